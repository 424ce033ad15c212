"""Blocks of a series that drifts: how alike neighbours are, and what that does to an interval."""

import numpy as np

from ethocode.stats.intervals import student_margin

# A variance needs two independent values, so a series is never taken to have fewer.
_LEAST_DEGREES = 1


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
    of its pseudo-values over n - 1, and here m takes the place of that n. `drift` in
    benchmarks/accuracy_encoding.py measures the coverage.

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
    r = neighbour_correlation(left_out).clip(min=0)
    independent = blocks * (1 - r) / (1 + r)
    degrees = np.maximum(independent - 1, _LEAST_DEGREES)
    pseudo_values = (blocks - 1) * left_out
    return pseudo_values.var(axis=-1) / degrees, degrees


def degrees_of_evidence(evidence: np.ndarray) -> np.ndarray:
    """Count the degrees of freedom of a jackknife whose blocks hold unequal shares of the data.

    Parameters
    ----------
    evidence
        What each block holds, such as its spikes, on the last axis.

    Returns
    -------
    np.ndarray
        The number of equal blocks that would vary as much (Satterthwaite), less 1; at least 1.

    Examples
    --------
    >>> float(degrees_of_evidence(np.array([0, 5, 5, 0, 5])))
    2.0
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        filled_blocks = evidence.sum(axis=-1) ** 2 / (evidence**2).sum(axis=-1)
    return np.fmax(filled_blocks - 1, _LEAST_DEGREES)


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
        If given, the `degrees_of_evidence` in it limit those of the interval.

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
        degrees = np.minimum(degrees, degrees_of_evidence(evidence))
    return np.asarray(student_margin(variance, degrees, level))
