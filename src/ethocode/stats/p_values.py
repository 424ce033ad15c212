"""Monte Carlo p-values."""

import numpy as np
from numpy.typing import ArrayLike

# Discrete statistics tie often, and rounding must not split a tie. Two values tie if they differ
# by less than this share of the statistic's size, so that its unit does not matter.
TIE = 1e-10


def monte_carlo_p(
    observed: ArrayLike, null: ArrayLike, *, scale: float | None = None
) -> np.ndarray:
    """Test whether a statistic is larger than its draws from the null.

    Parameters
    ----------
    observed
        The statistic, or a batch of them.
    null
        The draws, on an extra last axis. One that failed (NaN) counts against the result.
    scale
        The size against which rounding is judged; by default that of the largest draw. Give it
        where every draw may be 0 but for rounding, such as 1 for bits or correlations.

    Returns
    -------
    np.ndarray
        (1 + draws at least as large as observed) / (1 + draws); NaN where `observed` is.

    References
    ----------
    Phipson & Smyth (2010). Permutation p-values should never be zero.

    Examples
    --------
    >>> float(monte_carlo_p(3.0, [1.0, 2.0, 3.0]))
    0.5
    """
    statistic = np.asarray(observed, float)
    draws = np.asarray(null, float)
    size = largest_size(draws, axis=-1) if scale is None else scale
    least_tie = statistic - TIE * size
    smaller = (draws < least_tie[..., None]).sum(axis=-1)
    at_least = draws.shape[-1] - smaller
    p_value = (1 + at_least) / (1 + draws.shape[-1])
    return np.where(np.isnan(statistic), np.nan, p_value)


def two_sided_p(observed: float, null: ArrayLike, *, scale: float | None = None) -> float:
    """Test whether a statistic is larger or smaller than its draws from the null.

    Parameters
    ----------
    observed, null
        The statistic and its draws.
    scale
        As for `monte_carlo_p`.

    Returns
    -------
    float
        Twice the smaller of the two one-sided Monte Carlo p-values, up to 1.
    """
    upper = monte_carlo_p(observed, null, scale=scale)
    lower = monte_carlo_p(-observed, np.negative(null), scale=scale)
    return float(np.minimum(2 * np.minimum(upper, lower), 1))


def largest_size(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return the largest finite magnitude, or 0 if there is none."""
    return np.max(np.abs(values), axis=axis, where=np.isfinite(values), initial=0)
