"""Check responses to a repeated stimulus, which every rate starts from, and label its result."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import Batch, Estimate, InputError, Note, labelled
from ethocode.information.rates.replicates import NON_NEGATIVE
from ethocode.information.samples.counts import as_counts
from ethocode.stats import JACKKNIFE_BLOCKS

# The noise entropy is estimated at each time from the repeats alone, and again from half of them.
LEAST_REPEATS = 8
# Words may take up half of the bins, and each block of the jackknife needs a start time.
_LEAST_BINS = 2 * JACKKNIFE_BLOCKS


def as_repeats(
    responses: ArrayLike, bin_width: float, least_repeats: int
) -> tuple[np.ndarray, Batch]:
    """Return (cell, repeat, time) and the cells' labels, from (repeat, ..., time) or (time)."""
    if not 0 < bin_width < np.inf:
        raise InputError(f"`bin_width` must be above 0, in seconds; got {bin_width!r}.")
    array = labelled(responses, "responses")
    if array.ndim == 1:
        array = array.expand_dims("repeat")
    time_dim = "time" if "time" in array.dims else array.dims[-1]
    repeat_dim = _repeat_dim(array, time_dim)
    repeats = array.sizes[repeat_dim]
    bins = array.sizes[time_dim]
    if repeats < least_repeats or bins < _LEAST_BINS:
        raise InputError(
            f"Too few data: this rate needs {least_repeats} or more repeats of {_LEAST_BINS} or "
            f"more bins; got {repeats:,} of {bins:,}. Put repeats on the first axis and time on "
            "the last."
        )
    cells = array.transpose(..., repeat_dim, time_dim).values.reshape(-1, repeats, bins)
    return cells, Batch.of(array, [repeat_dim, time_dim])


def unrepeated_cells(
    unrepeated: ArrayLike | None, cells: np.ndarray, bin_width: float
) -> np.ndarray | None:
    """Return the same cells' responses to fresh stimuli as (cell, record, time), if given."""
    if unrepeated is None:
        return None
    records, _ = as_repeats(unrepeated, bin_width, least_repeats=1)
    if len(records) != len(cells):
        raise InputError(
            f"`unrepeated` has {len(records)} units, but the repeats have {len(cells)}."
        )
    return records


def cell_counts(cell: np.ndarray) -> np.ndarray:
    """Return one cell's (repeat, time) as counts."""
    return as_counts(cell, "responses")


def labelled_rate(
    ends: np.ndarray,
    batch: Batch,
    method: str,
    notes: Sequence[Note],
    level: float,
    unit: str = "bits/s",
    **inner: np.ndarray,
) -> Estimate:
    """Make the Estimate from each cell's value, low and high: (cell, 3), and any `inner` axes."""
    estimate = batch.estimate(ends, inner, unit=unit, method=method, notes=notes, level=level)
    return replace(estimate, bounds=NON_NEGATIVE)


def _repeat_dim(array: xr.DataArray, time_dim: Hashable) -> Hashable:
    """Return the dimension of the repeats: the one with such a name, or the first besides time."""
    for name in ("repeat", "trial"):
        if name in array.dims:
            return name
    others = [name for name in array.dims if name != time_dim]
    return others[0]
