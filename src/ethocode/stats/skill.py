"""How well predictions correlate with a series whose neighbouring values are dependent."""

import numpy as np
import xarray as xr

from ethocode.stats.estimate import Estimate
from ethocode.stats.intervals import jackknife_variance, stretches, student_quantile

_NEARLY_ONE = 1 - 1e-15


def correlations(predictions: np.ndarray, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's Pearson correlation, and the same with each stretch of time left out.

    Stretches, not single points, because neighbouring errors are dependent.
    """
    known = ~np.isnan(predictions)
    centre, unit = observed.mean(), observed.std() or 1.0
    x, y = np.where(known, (predictions - centre) / unit, 0), known * ((observed - centre) / unit)
    starts = [part.start for part in stretches(len(observed))]
    terms = (known, x, y, x * x, y * y, x * y)
    parts = np.array([np.add.reduceat(term, starts, axis=-1, dtype=float) for term in terms])
    whole = parts.sum(axis=-1, keepdims=True)
    return _pearson(*whole)[..., 0], _pearson(*(whole - parts))


def skill_estimate(
    rho: np.ndarray,
    left_out: np.ndarray,
    coords: dict[str, np.ndarray],
    level: float,
    method: str,
    notes: tuple[str, ...],
) -> Estimate:
    """Give correlations a block-jackknife interval, on Fisher's z scale."""
    z, z_left_out = (np.arctanh(np.clip(r, -_NEARLY_ONE, _NEARLY_ONE)) for r in (rho, left_out))
    margin = student_quantile(level, left_out.shape[-1] - 1) * jackknife_variance(z_left_out) ** 0.5
    ends = np.minimum(np.tanh(z - margin), rho), np.maximum(np.tanh(z + margin), rho)
    value, low, high = (xr.DataArray(values, coords) for values in (rho, *ends))
    if np.isnan(rho).any():
        notes += ("The forecasts or the values predicted do not vary, so skill is undefined.",)
    return Estimate(value=value, low=low, high=high, method=method, notes=notes, level=level)


def _pearson(*sums: np.ndarray) -> np.ndarray:
    n, x, y, xx, yy, xy = sums
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varies = (spread_x > 1e-13 * n * xx + 1e-24 * n * n) & (spread_y > 1e-13 * n * yy)
    scale = np.sqrt(np.where(varies, spread_x * spread_y, np.nan))
    return np.clip((n * xy - x * y) / scale, -1, 1)
