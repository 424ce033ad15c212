"""Keep each finished recording's results until its run ends, so that a rerun can skip it."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np
import xarray as xr

from ethocode.compute.code_version import code_checksum
from ethocode.core import InputError
from ethocode.io.results.netcdf import load_results, results_bytes
from ethocode.io.results.saving import draft_folder, write_file

# An upgrade of these can change a number or a random draw.
_LIBRARIES = ("numpy", "scipy", "numba")


def usual_folder() -> Path:
    """Return the folder in the user's cache."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache) / "ethocode" / "unfinished"


def _present_code() -> tuple[str, ...]:
    """Return what identifies the code that computes the results."""
    return code_checksum(), *map(version, _LIBRARIES)


@dataclass(frozen=True)
class Unfinished:
    """Results in a folder, under a checksum of all that they depend on. Losing them is harmless.

    Attributes
    ----------
    folder
        Where they are kept.
    used
        The names of this run's results.
    code
        The state of the code when the run began. Results of any other are never found.
    """

    folder: Path
    used: set[str] = field(default_factory=set)
    code: tuple[str, ...] = field(default_factory=_present_code)

    def name(self, data: np.ndarray, *settings: object) -> str:
        """Return the name for the result of these data and settings."""
        checksum = hashlib.sha256(data.tobytes())
        checksum.update(repr((self.code, settings)).encode())
        name = f"{checksum.hexdigest()}.nc"
        self.used.add(name)
        return name

    def get(self, name: str) -> xr.DataTree | None:
        """Return a result, if it was kept."""
        try:
            return load_results(self.folder / name)
        except InputError:
            return None

    def keep(self, name: str, tree: xr.DataTree) -> None:
        """Keep a result, if there is room."""
        with suppress(OSError), draft_folder(self.folder) as drafts:
            write_file(drafts / name, results_bytes(tree))
            (drafts / name).replace(self.folder / name)

    def clear(self) -> None:
        """Remove this run's results, once they are saved elsewhere."""
        for name in self.used:
            with suppress(OSError):
                (self.folder / name).unlink()
