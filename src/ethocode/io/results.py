"""Save a result tree as netCDF, and open it again."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import xarray as xr

from ethocode.checks import InputError
from ethocode.io.files import require_file

FORMAT_VERSION = 1


def results_bytes(tree: xr.DataTree) -> bytes:
    """Return the content of a `results.nc`."""
    stamped = tree.copy()
    stamped.attrs["format_version"] = FORMAT_VERSION
    with _locally():
        return bytes(stamped.to_netcdf(engine="h5netcdf"))


def load_results(path: str | Path) -> xr.DataTree:
    """Read a `results.nc` back into memory, whole."""
    require_file(Path(path), limited=False)
    try:
        with (
            _locally(),
            xr.open_datatree(path, engine="h5netcdf", decode_timedelta=False) as stored,
        ):
            tree = stored.load()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as ethocode results: {error}.") from error
    version = tree.attrs.pop("format_version", None)
    if version is None:
        raise InputError(f"{path} was not written by ethocode.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has the format version {version}; upgrade ethocode to open it.")
    return tree


def _locally() -> Any:
    """Keep xarray from asking a connected Dask cluster for its file locks."""
    dask = sys.modules.get("dask")
    return dask.config.set(scheduler="synchronous") if dask else nullcontext()
