"""Results that ethocode saved. `ethocode.io.results` reads and writes them."""

from pathlib import Path

from ethocode.io.descriptions.facts import Inspection
from ethocode.io.options import TableFormat


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Say which command, version and settings made the results."""
    from ethocode.io.results.netcdf import load_results  # no other reader needs xarray

    tree = load_results(path)
    facts = {key: tree.attrs[key] for key in ("command", "ethocode_version", "settings")}
    return Inspection("Saved results", facts, ["report", str(path)])
