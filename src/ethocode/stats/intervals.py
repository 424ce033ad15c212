"""Intervals that more than one area needs."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.checks import InputError
from ethocode.stats.batch import Batch
from ethocode.stats.estimate import Estimate, Values

_STRETCHES = 20


def normal_quantile(level: float) -> float:
    """Return how many standard deviations each way hold `level` of a normal distribution.

    >>> round(normal_quantile(0.95), 2)
    1.96
    """
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    return NormalDist().inv_cdf((1 + level) / 2)


def student_quantile(level: float, degrees: Values) -> Values:
    """Return the same for Student's t, which suits a spread estimated from few values."""
    from scipy.special import stdtrit

    normal_quantile(level)
    return stdtrit(degrees, (1 + level) / 2)


def jackknife_variance(left_out: np.ndarray) -> np.ndarray:
    """Return a statistic's variance from its values with one block left out (last axis).

    >>> float(jackknife_variance(np.array([2.5, 2.0, 1.5])).round(4))  # the mean of 1, 2, 3
    0.3333
    """
    return (left_out.shape[-1] - 1) * left_out.var(axis=-1)


def stretches(length: int) -> list[slice]:
    """Cut a series into the stretches that a block jackknife leaves out."""
    count = min(length, _STRETCHES)
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def positive_estimate(
    statistic: Callable[[np.ndarray], float], series: np.ndarray, unit: str, level: float = 0.95
) -> Estimate:
    """Estimate a positive quantity from a series whose neighbouring values may be dependent.

    The interval is a block jackknife on the logarithm, so it stays above 0.
    """
    value, parts = float(statistic(series)), stretches(len(series))
    left_out = np.array([statistic(np.delete(series, part, axis=0)) for part in parts])
    if not value > 0:
        return Estimate(value=value, low=value, high=np.nan, unit=unit, level=level)
    spread = float(np.sqrt(jackknife_variance(left_out))) / value
    factor = float(np.exp(student_quantile(level, len(parts) - 1) * spread))
    low, high = value / factor, value * factor
    return Estimate(
        value=value, low=low, high=high, unit=unit, method="block jackknife", level=level
    )


def mean_estimate(estimates: Estimate | xr.Dataset) -> Estimate:
    """Average estimates over their first axis, such as animals, skipping NaN.

    The interval is Student's, but never narrower than the estimates' own intervals allow: a few
    noisy values can agree by chance.
    """
    batch = Batch.of(estimates.value, [estimates.value.dims[0]])
    values, margins = (
        pd.DataFrame(array.values.reshape(len(array), -1))
        for array in (estimates.value, (estimates.high - estimates.low) / 2)
    )
    mean, count = values.mean().to_numpy(), values.count().to_numpy()
    between = student_quantile(estimates.level, count - 1) * values.sem().to_numpy()
    margin = np.fmax(between, np.sqrt((margins**2).mean().to_numpy() / count))
    value, low, high = (batch.label(ends) for ends in (mean, mean - margin, mean + margin))
    unit, level = estimates.unit, estimates.level
    return Estimate(value=value, low=low, high=high, unit=unit, method="mean", level=level)


def about_value(
    value: np.ndarray, draws: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a bootstrap interval: the quantiles of `draws` (last axis), moved onto `value`.

    Resampling repeats an estimator's bias, so only the shape of the draws is used.
    """
    normal_quantile(level)
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)
    shift = value - draws.mean(axis=-1)
    return low + shift, high + shift


def jackknife(whole: np.ndarray, left_out: np.ndarray, level: float) -> np.ndarray:
    """Return the value without its first-order bias, and the ends of its interval, stacked.

    `left_out` has the statistic with each part of the data left out, on its last axis.
    """
    parts = left_out.shape[-1]
    value = whole - (parts - 1) * (left_out.mean(axis=-1) - whole)
    margin = student_quantile(level, parts - 1) * np.sqrt(jackknife_variance(left_out))
    return np.stack([value, value - margin, value + margin])
