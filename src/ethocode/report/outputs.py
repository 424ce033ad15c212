"""The files that every analysis writes."""

from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from ethocode.io.results.netcdf import results_bytes
from ethocode.io.results.saving import (
    REPORT,
    RESULTS,
    SUMMARY,
    TIME_COURSES,
    TRIALS,
    Content,
    write_files,
)
from ethocode.report.html import report_html
from ethocode.report.summary import summary_csv, time_course_csv, time_course_nodes, trials_csv


def save(
    tree: xr.DataTree,
    folder: str | Path,
    *,
    overwrite: bool = False,
    extra: Mapping[str, bytes] | None = None,
) -> None:
    """Write `report.html`, `summary.csv` and `results.nc`; each appears whole or not at all.

    A result with time courses also gets `time_courses.csv`, and a fit `fitted_trials.csv`.

    Parameters
    ----------
    tree
        From one of `analyses`, or from `io.load_results`.
    folder
        Where to write. It is made if need be.
    overwrite
        Whether to replace earlier results.
    extra
        Further files to write with them, by name.
    """
    files: dict[str, Content] = {
        REPORT: report_html(tree).encode(),
        SUMMARY: summary_csv(tree).encode(),
        RESULTS: results_bytes(tree),
    }
    if time_course_nodes(tree):
        files[TIME_COURSES] = time_course_csv(tree)
    if tree.attrs.get("command") == "fit" and "trials" in tree:  # older fits have none
        files[TRIALS] = trials_csv(tree).encode()
    if extra is not None:
        files.update(extra)
    write_files(Path(folder), files, overwrite=overwrite)
