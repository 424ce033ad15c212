"""The exponent of a scaling law, with a block-jackknife interval."""

from collections.abc import Sequence

import numpy as np

from ethocode.core import Estimate, Note
from ethocode.stats import student_margin, within_bounds


def log_log_slope(
    x: np.ndarray,
    y: np.ndarray,
    left_out: np.ndarray,
    blocks: int,
    *,
    most: float,
    method: str,
    notes: Sequence[Note],
    level: float,
) -> Estimate:
    """Fit ln y to ln x by least squares.

    Each column of `left_out` is y without a block of 1 / `blocks` of the series; those may overlap.
    The exponent can lie from 0 to `most`.
    """
    curves = np.column_stack([y, left_out])
    slopes, _ = np.polyfit(np.log(x), np.log(curves), 1)
    slope = float(slopes[0])
    jackknife_variance = (blocks - 1) * slopes[1:].var()
    margin = float(student_margin(jackknife_variance, blocks - 1, level))
    bounds = (0, most)
    low, high = within_bounds(slope, slope - margin, slope + margin, bounds)
    return Estimate(
        value=slope,
        low=float(low),
        high=float(high),
        method=method,
        notes=tuple(notes),
        level=level,
        bounds=bounds,
    )
