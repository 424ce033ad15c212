"""The maximum-correlation decoder, which matches a response with each class's mean."""

import numpy as np

from ethocode.core import InputError
from ethocode.decoding.decoders.interface import linear_scores, standardised, sums_by_class

# Across two units, every correlation is 1 or -1.
LEAST_UNITS = 3
# A pattern shorter than this is flat, and correlates with nothing.
_LEAST_NORM = 1e-9


def correlation(
    train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Score each class by the correlation, across standardised units, with its mean response."""
    units = train.shape[1]
    if units < LEAST_UNITS:
        raise InputError(f"The correlation decoder needs {LEAST_UNITS} or more units.")
    train, test = standardised(train, test)
    # A correlation ignores scale, so a class's sum serves as its mean.
    templates = sums_by_class(train, sizes, orders)
    correlations = linear_scores(_normalised(templates), _normalised(test))
    # In standard errors of about 1 / sqrt(units), so that a prior can be weighed against it.
    return correlations * units**0.5


def _normalised(patterns: np.ndarray) -> np.ndarray:
    """Give patterns (..., unit) the mean 0 and the length 1: their dot product is Pearson's r."""
    centred = patterns - patterns.mean(axis=-1, keepdims=True)
    norms = np.linalg.norm(centred, axis=-1, keepdims=True)
    return centred / np.maximum(norms, _LEAST_NORM)
