"""Decoders that treat the units as independent, given the stimulus."""

import numpy as np

from ethocode.decoding.decoders.interface import linear_scores, standardised, sums_by_class

# Added to each class's total count (Jeffreys' prior), so that one spike cannot rule a class out.
_ADDED_SPIKES = 0.5
# A class's variance counts at least this many trials of the pooled variance among its own. Sparse
# counts would otherwise give a class no variance, and a posterior of 0 or 1.
_POOLED_TRIALS = 10
# Added to the pooled variance of a standardised unit, which may vary only between classes.
_LEAST_VARIANCE = 1e-3
# The variance of z² for a standard normal z.
_GAUSSIAN_VARIANCE_OF_SQUARES = 2


def poisson(
    train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Score independent Poisson counts: the sum over units of count * ln(rate) - rate."""
    rates = (sums_by_class(train, sizes, orders) + _ADDED_SPIKES) / sizes[..., None]
    return linear_scores(np.log(rates), test) - rates.sum(axis=2, keepdims=True)


def gaussian(
    train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Score independent Gaussians: the sum over units of (ln(p) - p (x - mean)²) / 2.

    The precision p is 1 / variance, with each class's variance shrunk towards the pooled one.
    """
    train, test = standardised(train, test)
    moments = sums_by_class(np.hstack([train, train**2]), sizes, orders)
    sums, sums_of_squares = np.split(moments, 2, axis=2)
    means = sums / sizes[..., None]
    degrees = np.maximum(sizes - 1, 1)
    variances = (sums_of_squares - sums * means) / degrees[..., None]
    precision = 1 / _shrunk_variances(variances, degrees, train)
    # The square is expanded, so that the test trials enter through two matrix products.
    weights = means * precision
    constant = np.log(precision).sum(axis=2) - np.vecdot(means, weights)
    quadratic = linear_scores(precision, test**2)
    return linear_scores(weights, test) + (constant[..., None] - quadratic) / 2


def _shrunk_variances(variances: np.ndarray, degrees: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Shrink variances (labelling, class, unit) towards each unit's pooled variance.

    Classes keep their own variances only as far as these differ by more than chance. The share
    kept is 1 - (squared deviation by chance) / (observed), as in the James-Stein rule.
    """
    shares = degrees / degrees.sum(axis=-1, keepdims=True)
    pooled = shares[..., None, :] @ variances + _LEAST_VARIANCE
    deviation = variances / pooled - 1
    observed = np.vecdot(deviation, deviation).mean(axis=1) / train.shape[1]
    by_chance = _squared_deviation_by_chance(train, degrees)
    beyond_chance = 1 - by_chance / np.maximum(observed, by_chance)
    kept = np.minimum(beyond_chance[:, None], degrees / (degrees + _POOLED_TRIALS))
    return pooled * (1 + kept[..., None] * deviation)


def _squared_deviation_by_chance(train: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Return the mean of (class variance / pooled variance - 1)² if all classes are alike.

    A variance from d degrees of freedom has the relative variance var(z²) / d. Measuring it from
    the pooled variance of K classes leaves (K - 1) / K of that.
    """
    kurtosis = np.vdot(train**2, train**2) / train.size
    variance_of_squares = max(kurtosis - 1, _GAUSSIAN_VARIANCE_OF_SQUARES)
    return variance_of_squares * (degrees.shape[-1] - 1) / degrees.sum(axis=-1)
