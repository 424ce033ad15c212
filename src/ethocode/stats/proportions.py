"""Intervals for a proportion."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import betaincinv

from ethocode.checks import InputError, choose
from ethocode.stats.estimate import Estimate
from ethocode.stats.intervals import normal_quantile


def _wilson(hits: Any, trials: Any, level: float) -> Any:
    z = normal_quantile(level)
    return (hits + z * z / 2 - z * np.sqrt(hits * (trials - hits) / trials + z * z / 4)) / (
        trials + z * z
    )


def _exact(hits: Any, trials: Any, level: float) -> Any:
    return betaincinv(np.maximum(hits, 1), trials - hits + 1, (1 - level) / 2)


def _jeffreys(hits: Any, trials: Any, level: float) -> Any:
    return betaincinv(hits + 0.5, trials - hits + 0.5, (1 - level) / 2)


# Each gives the lower end; the upper end follows by symmetry.
_LOWER_ENDS = {"wilson": _wilson, "exact": _exact, "jeffreys": _jeffreys}


def proportion(
    successes: Any, trials: Any, *, method: str = "wilson", level: float = 0.95
) -> Estimate:
    """Estimate a probability from independent trials.

    "exact" (Clopper-Pearson) never covers less than `level`. "wilson" and "jeffreys" are narrower,
    and cover that much on average.

    >>> proportion(8, 10)
    0.800 (95% interval 0.490 to 0.943; wilson).
    """
    lower_end = choose("method", method, _LOWER_ENDS)
    normal_quantile(level)
    hits, total = xr.DataArray(successes), xr.DataArray(trials)
    if not ((hits >= 0) & (hits <= total) & (total > 0) & (hits % 1 == 0) & (total % 1 == 0)).all():
        raise InputError("successes must be whole numbers from 0 to trials, and trials 1 or more.")
    low, miss = (lower_end(count, total, level) * (count > 0) for count in (hits, total - hits))
    value, low, high = (a if a.ndim else float(a) for a in (hits / total, low, 1 - miss))
    return Estimate(value=value, low=low, high=high, method=method, level=level)


def wilson_interval(share: Any, trials: Any, level: float) -> tuple[Any, Any]:
    """Return Wilson's interval for a share of an effective (fractional) number of trials."""
    hits = np.clip(share, 0, 1) * trials
    low, miss = (_wilson(count, trials, level) for count in (hits, trials - hits))
    return np.minimum(low, share), np.maximum(1 - miss, share)
