"""Save a result tree as netCDF, and open it again."""

from pathlib import Path

import xarray as xr

from ethocode.checks import InputError

FORMAT_VERSION = 1


def results_bytes(tree: xr.DataTree) -> bytes:
    """Return the content of a `results.nc`."""
    stamped = tree.copy()
    stamped.attrs["format_version"] = FORMAT_VERSION
    return bytes(stamped.to_netcdf(engine="h5netcdf"))


def load_results(path: str | Path) -> xr.DataTree:
    """Read a `results.nc` back into memory, whole."""
    try:
        with xr.open_datatree(path, engine="h5netcdf", decode_timedelta=False) as stored:
            tree = stored.load()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as ethocode results: {error}.") from error
    version = tree.attrs.pop("format_version", None)
    if version is None:
        raise InputError(f"{path} was not written by ethocode.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has the format version {version}; upgrade ethocode to open it.")
    return tree
