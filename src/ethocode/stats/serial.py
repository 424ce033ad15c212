"""Blocks of a series that drifts: how alike neighbours are, and what that does to an interval."""

import numpy as np

from ethocode.stats.intervals import student_margin

# A variance needs two independent values, so a series is never taken to have fewer.
_LEAST_DEGREES = 1
# Noise hides part of a drift from the correlation of neighbours, and longer blocks average it out.
# So if they correlate by more than this, as 1 in 8 series of 20 independent blocks do, the variance
# is also taken from this many longer ones. `drift` in benchmarks/accuracy_encoding.py shows the
# coverage that results.
_CLEAR_CORRELATION = 0.3
_LONG_BLOCKS = 5


def neighbour_correlation(values: np.ndarray) -> np.ndarray:
    """Estimate the correlation between neighbours, as 1 less half of von Neumann's ratio.

    For n independent values it has the mean 1 / n, and a deviation of about 1 / sqrt(n).

    Parameters
    ----------
    values
        In time order, on the last axis.

    Returns
    -------
    np.ndarray
        One value for each series; 0 for one that is constant.

    Examples
    --------
    >>> float(neighbour_correlation(np.array([0, 0, 1, 1])))
    0.5
    """
    steps = (np.diff(values) ** 2).sum(axis=-1)
    squares = values.shape[-1] * values.var(axis=-1)
    varies = squares > 0
    return np.where(varies, 1 - steps / np.where(varies, 2 * squares, 1), 0)


def serial_variance(left_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimate a statistic's variance by the block jackknife, in a series that may drift.

    A drift makes neighbouring blocks correlate, by r. As in an autoregression, n blocks then tell
    as much as m = n (1 - r) / (1 + r) independent ones. The jackknife's variance is the mean square
    of its pseudo-values over n - 1, and here m takes the place of that n.

    Parameters
    ----------
    left_out
        The statistic with each of n blocks left out, in time order on the last axis.

    Returns
    -------
    variance : np.ndarray
        At least the plain jackknife's.
    degrees : np.ndarray
        Its degrees of freedom, m - 1.

    Examples
    --------
    >>> float(serial_variance(np.arange(20))[1])  # a steady drift
    1.0
    """
    blocks = left_out.shape[-1]
    pseudo_values = (blocks - 1) * left_out
    variance, degrees = _variance_of_mean(pseudo_values)
    if blocks <= _LONG_BLOCKS:
        return variance, degrees
    parts = np.array_split(pseudo_values, _LONG_BLOCKS, axis=-1)
    long_means = np.stack([part.mean(axis=-1) for part in parts], axis=-1)
    long_variance, long_degrees = _variance_of_mean(long_means)
    drifts = neighbour_correlation(pseudo_values) > _CLEAR_CORRELATION
    variance = np.where(drifts, np.maximum(variance, long_variance), variance)
    degrees = np.where(drifts, np.minimum(degrees, long_degrees), degrees)
    return variance, degrees


def serial_margin(
    left_out: np.ndarray, level: float, *, evidence: np.ndarray | None = None
) -> np.ndarray:
    """Find half the width of Student's interval, from the `serial_variance`.

    Parameters
    ----------
    left_out
        The statistic with each block left out, in time order on the last axis.
    level
        The share of experiments in which the interval should hold the truth.
    evidence
        What each block holds, such as its spikes, on the last axis. A variance that rests on few
        blocks has few degrees of freedom, which Satterthwaite's approximation counts.

    Returns
    -------
    np.ndarray
        What to add to and subtract from the estimate.

    Examples
    --------
    >>> float(serial_margin(np.array([2.5, 1.5, 2.5, 1.5]), 0.95).round(2))
    2.76
    """
    variance, degrees = serial_variance(left_out)
    if evidence is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            filled_blocks = evidence.sum(axis=-1) ** 2 / (evidence**2).sum(axis=-1)
        degrees = np.fmax(np.minimum(degrees, filled_blocks - 1), _LEAST_DEGREES)
    return np.asarray(student_margin(variance, degrees, level))


def _variance_of_mean(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the variance of an autoregression's mean, and its degrees of freedom."""
    r = neighbour_correlation(values).clip(min=0)
    independent = values.shape[-1] * (1 - r) / (1 + r)
    degrees = np.maximum(independent - 1, _LEAST_DEGREES)
    return values.var(axis=-1) / degrees, degrees
