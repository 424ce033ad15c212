"""The skill of forecasts, with its interval."""

from collections.abc import Mapping, Sequence

import numpy as np

from ethocode.core import Estimate, Note
from ethocode.stats import correlations, jackknife_margin, skill_estimate


def forecast_skill(
    predictions: np.ndarray,
    observed: np.ndarray,
    coords: Mapping[str, np.ndarray],
    level: float,
    method: str,
    notes: Sequence[Note],
) -> Estimate:
    """Correlate forecasts, (..., time), with what happened; see `stats.skill_estimate`."""
    rho, left_out = correlations(predictions, observed)
    # In a skewed series, the jackknife finds too little variance unless a large forecast happened
    # to meet a large value. That of Fisher's z for independent pairs, 1 / n, is its floor.
    pairs = np.maximum(np.count_nonzero(~np.isnan(predictions), axis=-1), 1)

    def margin_of(left_out_z: np.ndarray, level: float) -> np.ndarray:
        """Return half the width of the interval of z."""
        return jackknife_margin(left_out_z, level, least_variance=1 / pairs)

    return skill_estimate(rho, left_out, coords, level, method, notes, margin_of)
