"""Whether two sets of responses, given apart, may differ by drift alone.

Drift is harmless if the two stimuli were interleaved. Bare arrays cannot show that: two blocks that
each adapt, or that share one trend, change just as two interleaved sets do.
"""

import numpy as np
import xarray as xr

from ethocode.stats import Null, design_of, marked_interleaved


def may_differ_by_drift(first: xr.DataArray, second: xr.DataArray) -> bool:
    """Tell whether two sets (trial, ...) drift, with nothing to show that they were interleaved."""
    first_values = as_matrix(first)
    second_values = as_matrix(second)
    if _is_sorted(first_values) and _is_sorted(second_values):
        return False  # the order is then that of the values, and not of time
    codes = np.repeat([0, 1], [len(first), len(second)])
    responses = np.vstack([first_values, second_values])

    rows = _order_by(first, second, "onset")
    if rows is None:
        if marked_interleaved(first) and marked_interleaved(second):
            return False
        rows = _order_by(first, second, str(first.dims[0]))
    if rows is None:  # each set is taken for a block of its own
        rows = np.arange(len(codes))
    return design_of(codes[rows], responses[rows]).null is not Null.TRIALS


def as_matrix(responses: xr.DataArray) -> np.ndarray:
    """Return floats (trial, unit); all axes after the first count as units."""
    return responses.values.astype(float).reshape(len(responses), -1)


def _order_by(first: xr.DataArray, second: xr.DataArray, name: str) -> np.ndarray | None:
    """Order the rows of both sets by a coordinate, if it gives every trial a number of its own."""
    for own in (first, second):
        if name not in own.coords or own[name].dims != own.dims[:1]:
            return None
        if own[name].dtype.kind not in "iuf":
            return None
    numbers = np.concatenate([first[name].values, second[name].values])
    if len(np.unique(numbers)) < len(numbers):
        return None
    return np.argsort(numbers)


def _is_sorted(responses: np.ndarray) -> bool:
    """Tell whether each unit's responses (trial, unit) only rise, or only fall."""
    steps = np.diff(responses, axis=0)
    rises = (steps > 0).any(axis=0)
    falls = (steps < 0).any(axis=0)
    return not (rises & falls).any()
