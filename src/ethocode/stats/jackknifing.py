"""The jackknife: bias and variance from leaving out one part of the data at a time."""

from collections.abc import Callable

import numpy as np

from ethocode.core import Estimate, Values
from ethocode.stats.folds import contiguous_folds
from ethocode.stats.intervals import student_margin
from ethocode.stats.serial import serial_margin

# Blocks must be long to be nearly independent, and many to give a steady variance. With 20,
# Student's interval is only 7% wider than a normal one.
JACKKNIFE_BLOCKS = 20


def jackknife_blocks(length: int) -> list[slice]:
    """Cut a series into the blocks that a block jackknife leaves out.

    Parameters
    ----------
    length
        The number of samples.

    Returns
    -------
    list of slice
        `JACKKNIFE_BLOCKS` blocks of neighbouring samples, or one for each sample if fewer.

    References
    ----------
    Künsch (1989). The jackknife and the bootstrap for general stationary observations.
    """
    return contiguous_folds(length, min(length, JACKKNIFE_BLOCKS))


def jackknife_variance(left_out: np.ndarray) -> np.ndarray:
    """Estimate the variance of a statistic.

    Parameters
    ----------
    left_out
        The statistic with each of n parts left out, on the last axis.

    Returns
    -------
    np.ndarray
        (n - 1) / n times the sum of their squared deviations from their mean.

    References
    ----------
    Efron & Tibshirani (1993). An Introduction to the Bootstrap, chapter 11.

    Examples
    --------
    >>> float(jackknife_variance(np.array([2.5, 2.0, 1.5])).round(4))  # the mean of 1, 2, 3
    0.3333
    """
    parts = left_out.shape[-1]
    return (parts - 1) * left_out.var(axis=-1)


def jackknife_margin(
    left_out: np.ndarray,
    level: float,
    *,
    scale: float = 1.0,
    least_variance: Values | None = None,
    added_variance: Values = 0.0,
) -> Values:
    """Find half the width of a jackknife interval: Student's, with n - 1 degrees of freedom.

    Parameters
    ----------
    left_out
        The statistic with each of n parts left out, on the last axis.
    level
        The share of experiments in which the interval should hold the truth.
    scale
        A factor on the jackknife's variance, where the parts show only a share of it.
    least_variance
        A floor for that variance, known from elsewhere. It also stands in for NaN.
    added_variance
        Variance from an independent source, such as a simulation.

    Returns
    -------
    float or np.ndarray
        What to add to and subtract from the estimate.
    """
    variance = scale * jackknife_variance(left_out)
    if least_variance is not None:
        variance = np.fmax(variance, least_variance)
    parts = left_out.shape[-1]
    return student_margin(variance + added_variance, parts - 1, level)


def jackknife(
    whole: np.ndarray,
    left_out: np.ndarray,
    level: float,
    *,
    scale: float = 1.0,
    correct_bias: bool = True,
) -> np.ndarray:
    """Remove a statistic's first-order bias, and give it an interval.

    Parameters
    ----------
    whole
        The statistic of all the data.
    left_out
        The statistic with each of n parts left out, on an extra last axis.
    level
        The share of experiments in which the interval should hold the truth.
    scale
        A factor on both the bias and the variance, for parts that are not exchangeable.
    correct_bias
        If False, the interval is centred on `whole`.

    Returns
    -------
    np.ndarray
        The value, and the low and high ends of its interval, on a new first axis.

    References
    ----------
    Efron & Tibshirani (1993). An Introduction to the Bootstrap, chapters 10 and 11.
    """
    value = whole
    if correct_bias:
        value = whole - scale * _jackknife_bias(whole, left_out)
    margin = jackknife_margin(left_out, level, scale=scale)
    return np.stack([value, value - margin, value + margin])


def positive_estimate(
    statistic: Callable[[np.ndarray], float], series: np.ndarray, unit: str, level: float = 0.95
) -> Estimate:
    """Estimate a positive quantity from a series whose neighbouring values may be dependent.

    Parameters
    ----------
    statistic
        Computes the quantity from a series.
    series
        Values in time order, on the first axis.
    unit
        The unit of the quantity.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        Less the bias that a block jackknife finds, and with its interval on the logarithm, so that
        both stay above 0. The interval allows for correlation between neighbouring blocks.

    References
    ----------
    Künsch (1989). The jackknife and the bootstrap for general stationary observations.
    """
    whole = float(statistic(series))
    bounds = (0, np.inf)
    if not whole > 0:
        return Estimate(value=whole, low=np.nan, high=np.nan, unit=unit, level=level, bounds=bounds)
    shortened = (np.delete(series, block, axis=0) for block in jackknife_blocks(len(series)))
    left_out = np.array([statistic(rest) for rest in shortened])
    bias = float(_jackknife_bias(whole, left_out))
    value = whole - bias
    if bias > 0:  # the same to first order, and never below 0
        value = whole / (1 + bias / whole)
    # By the delta method, the standard error of ln(value) is that of the value, over the value.
    log_margin = float(serial_margin(left_out, level)) / whole
    # A strong drift leaves almost no degrees of freedom, and so a margin without limit. But the
    # quantity is a mean of what each block says of it, its pseudo-value, and lies among those.
    pseudo_values = whole + (len(left_out) - 1) * (whole - left_out)
    with np.errstate(over="ignore"):
        ends = value * np.exp([-log_margin, log_margin])
    low, high = ends.clip(min(pseudo_values.min(), value), max(pseudo_values.max(), value))
    return Estimate(
        value=value,
        low=float(low),
        high=float(high),
        unit=unit,
        method="block jackknife",
        level=level,
        bounds=bounds,
    )


def _jackknife_bias(whole: Values, left_out: np.ndarray) -> Values:
    """Return the first-order bias of a statistic (Efron & Tibshirani 1993, chapter 10)."""
    parts = left_out.shape[-1]
    return (parts - 1) * (left_out.mean(axis=-1) - whole)
