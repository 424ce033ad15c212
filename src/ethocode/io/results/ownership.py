"""Tell ethocode's own files in a folder from the user's, which are never replaced."""

import json
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ethocode.core import InputError, listed
from ethocode.io.results.saving import RESULTS, WORKBOOK, checksum, require_writable

# The attribute of `results.nc` that has the checksum of each file that was written with it.
COMPANIONS = "companion_files"

# Results before format version 3 list no companions. Theirs are known by name and first bytes.
_OLDER_FILES = {
    r"report\.html": b'<div class="brand">ethocode ',
    r"(summary|time_courses)\.csv": b"source,measure,value,low,high,p_value,unit",
    r"\d+-[\w-]*\.svg": b'width="691.2pt"',
}
_FIRST_BYTES = 8192
# An older workbook that is this much younger than its results has been saved again by its user.
_WRITTEN_TOGETHER_S = 60


def replaceable_files(
    folder: Path, names: Collection[str], inputs: Iterable[Path], *, overwrite: bool
) -> set[str]:
    """Return the earlier results that must make way for files of these names.

    Refuse if that would cost an input, a file of the user's or, without `overwrite`, any file.
    """
    require_writable(folder)
    taken = [name for name in names if os.path.lexists(folder / name)]
    earlier = own_files(folder) if taken or overwrite else set()
    for path in inputs:
        if any(is_same_file(path, folder / name) for name in {*taken, *earlier}):
            raise InputError(
                f"{path} is an input, and the results would replace it. Choose another folder."
            )
    foreign = [name for name in taken if name not in earlier]
    if foreign:
        raise InputError(
            f"{folder} already holds {listed(foreign)}, which ethocode did not write or which was "
            "changed since. Even `overwrite` leaves that alone; move it, or choose another folder."
        )
    if taken and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(taken)}. Choose another folder, or give `overwrite`."
        )
    return earlier


def own_files(folder: Path) -> set[str]:
    """Return the names of the files that ethocode wrote into a folder, and nobody has changed."""
    attrs = _attributes(folder / RESULTS)
    if "format_version" not in attrs:
        return set()
    files = [path for path in folder.iterdir() if path.is_file()]
    if COMPANIONS in attrs:
        written = json.loads(attrs[COMPANIONS])
        companions = [path for path in files if path.name in written]
        return {RESULTS} | {one.name for one in companions if checksum(one) == written[one.name]}
    names = {RESULTS} | {path.name for path in files if _looks_like_ours(path)}
    if "--xlsx" in attrs.get("arguments", "") and _is_as_old_as_results(folder / WORKBOOK):
        names.add(WORKBOOK)
    return names


def is_same_file(first: Path, second: Path) -> bool:
    """Tell whether two paths lead to one file, by whatever links and spellings."""
    try:
        return first.samefile(second)
    except (OSError, ValueError):  # one of them is no file, or not even a path
        return False


def _attributes(path: Path) -> dict[str, str]:
    """Return the root attributes of a netCDF file, and none of anything else."""
    if not path.is_file():
        return {}
    import h5netcdf

    # Opened here, so that a file that is locked is not taken for one of another kind.
    with path.open("rb") as content, suppress(OSError), h5netcdf.File(content) as file:
        return dict(file.attrs)
    return {}


def _looks_like_ours(path: Path) -> bool:
    """Tell whether a file is named and begins as one of ethocode's."""
    for name, mark in _OLDER_FILES.items():
        if re.fullmatch(name, path.name):
            with path.open("rb") as file:
                return mark in file.read(_FIRST_BYTES)
    return False


def _is_as_old_as_results(path: Path) -> bool:
    """Tell whether a file was last written together with the results beside it."""
    if not path.is_file():
        return False
    return path.stat().st_mtime < path.with_name(RESULTS).stat().st_mtime + _WRITTEN_TOGETHER_S
