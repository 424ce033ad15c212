"""Intervals for a proportion."""

from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from ethocode.core import Estimate, InputError, Values, choose
from ethocode.stats.intervals import normal_quantile, require_level


def _wilson_lower_end(successes: Values, trials: Values, level: float) -> Values:
    """Return the lowest probability that the score test does not reject."""
    z = normal_quantile(level)
    centre = successes + z * z / 2
    reach = z * np.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return (centre - reach) / (trials + z * z)


def _exact_lower_end(successes: Values, trials: Values, level: float) -> Values:
    """Return the lowest probability that the binomial test does not reject (Clopper-Pearson)."""
    return betaincinv(np.maximum(successes, 1), trials - successes + 1, (1 - level) / 2)


def _jeffreys_lower_end(successes: Values, trials: Values, level: float) -> Values:
    """Return the lower quantile of the posterior under the prior Beta(1/2, 1/2)."""
    return betaincinv(successes + 0.5, trials - successes + 0.5, (1 - level) / 2)


# The upper end is 1 less the lower end for the failures.
_LOWER_ENDS = {
    "wilson": _wilson_lower_end,
    "exact": _exact_lower_end,
    "jeffreys": _jeffreys_lower_end,
}


def proportion(
    successes: ArrayLike,
    trials: ArrayLike,
    *,
    method: Literal["wilson", "exact", "jeffreys"] = "wilson",
    level: float = 0.95,
) -> Estimate:
    """Estimate a probability from independent trials.

    Parameters
    ----------
    successes, trials
        Whole numbers, or batches of them.
    method
        "exact" (Clopper-Pearson) never covers less than `level`. "wilson" and "jeffreys" are
        narrower, and cover that much on average.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        The share of successes.

    References
    ----------
    Brown, Cai & DasGupta (2001). Interval estimation for a binomial proportion.

    Examples
    --------
    >>> proportion(8, 10)
    0.800 (95% interval 0.490 to 0.943; wilson).
    """
    lower_end = choose("method", method, _LOWER_ENDS)
    require_level(level)
    hits = xr.DataArray(successes)
    total = xr.DataArray(trials)
    _require_counts(hits, total)
    misses = total - hits
    low = xr.where(hits > 0, lower_end(hits, total, level), 0.0)
    high = xr.where(misses > 0, 1 - lower_end(misses, total, level), 1.0)
    return Estimate(
        value=_float_if_single(hits / total),
        low=_float_if_single(low),
        high=_float_if_single(high),
        method=method,
        level=level,
        bounds=(0, 1),
    )


def wilson_interval(
    share: float | np.ndarray, trials: float | np.ndarray, level: float
) -> tuple[Values, Values]:
    """Find Wilson's interval for a share of an effective number of trials.

    Parameters
    ----------
    share
        The share of successes.
    trials
        The number of independent trials that the data are worth. It need not be whole.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    low, high : float or array
        The ends of the interval, which always holds `share`.

    References
    ----------
    Brown, Cai & DasGupta (2001). Interval estimation for a binomial proportion.
    """
    hits = np.clip(share, 0, 1) * trials
    low = _wilson_lower_end(hits, trials, level)
    high = 1 - _wilson_lower_end(trials - hits, trials, level)
    return np.minimum(low, share), np.maximum(high, share)


def _require_counts(hits: xr.DataArray, total: xr.DataArray) -> None:
    """Refuse numbers that cannot be successes out of trials."""
    are_whole = (hits % 1 == 0) & (total % 1 == 0)
    are_in_range = (hits >= 0) & (hits <= total) & (total > 0)
    if not (are_whole & are_in_range).all():
        raise InputError(
            "`successes` must be whole numbers from 0 to `trials`, and `trials` 1 or more."
        )


def _float_if_single(array: xr.DataArray) -> Values:
    """Return a batch as it is, and a lone number as a float."""
    if array.ndim == 0:
        return float(array)
    return array
