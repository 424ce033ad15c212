"""Save a result tree as netCDF, and open it again."""

import json
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import xarray as xr

from ethocode.core import InputError
from ethocode.io.files import damaged, require_file
from ethocode.io.results.migrations import FORMAT_VERSION, migrate
from ethocode.io.results.ownership import COMPANIONS

# The attribute that keeps the format version in which an older result was first saved.
FIRST_FORMAT = "first_format_version"


def results_bytes(tree: xr.DataTree, companions: Mapping[str, str] | None = None) -> memoryview:
    """Return the content of a `results.nc`, with the checksums of the files beside it."""
    stamped = _without_nul(tree)
    stamped.attrs["format_version"] = FORMAT_VERSION
    stamped.attrs[COMPANIONS] = json.dumps(companions or {})
    with _local_file_locks():
        return memoryview(stamped.to_netcdf(engine="h5netcdf"))


def load_results(path: str | Path) -> xr.DataTree:
    """Read saved results back into memory, whole.

    Parameters
    ----------
    path
        A `results.nc` of this or any earlier version.

    Returns
    -------
    xr.DataTree
        The result tree, in today's format.
    """
    require_file(Path(path), limited=False)
    try:
        with (
            _local_file_locks(),
            xr.open_datatree(path, engine="h5netcdf", decode_timedelta=False) as stored,
        ):
            tree = stored.load()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as ethocode results: {error}.") from error
    version = tree.attrs.pop("format_version", None)
    if version is None:
        raise InputError(f"{path} was not written by ethocode.")
    tree.attrs.pop(COMPANIONS, None)  # they belong to the folder, not to the result
    with damaged(Path(path), "results"):
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has the format version {version}; upgrade ethocode to open it."
            )
        if version < FORMAT_VERSION:
            tree.attrs.setdefault(FIRST_FORMAT, int(version))
        migrate(tree, int(version))
    return tree


def _without_nul(tree: xr.DataTree) -> xr.DataTree:
    """Return a copy without the character 0, which a label can hold and netCDF cannot."""
    nodes = {}
    for node in tree.subtree:
        data = node.to_dataset(inherit=False).copy()
        for name, variable in list(data.variables.items()):
            if variable.dtype.kind in "OU" and "\0" in "".join(map(str, variable.values.flat)):
                mended = np.frompyfunc(_storable, 1, 1)(variable.values)
                data[name] = (variable.dims, mended, variable.attrs)
        for attrs in (data.attrs, *(variable.attrs for variable in data.variables.values())):
            attrs.update({key: _storable(value) for key, value in attrs.items()})
        nodes[node.relative_to(tree)] = data
    return xr.DataTree.from_dict(nodes)


def _storable(value: object) -> object:
    """Replace the character 0 in text, and leave other values as they are."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def _local_file_locks() -> AbstractContextManager[object]:
    """Keep xarray from asking a connected Dask cluster for its file locks."""
    if "distributed" not in sys.modules:  # then no cluster is connected
        return nullcontext()
    import dask

    return dask.config.set(scheduler="synchronous")
