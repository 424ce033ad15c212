"""The table of estimators of mutual information. All work in nats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ethocode.information.entropies import ESTIMATORS, EntropyEstimator
from ethocode.information.neighbours import neighbour_information, neighbour_null_variance
from ethocode.information.sample import Sample
from ethocode.information.shuffled import shuffle_information
from ethocode.information.spread import Spread, chi_square_variance, variance_slope


def _chi_square_spread(sample: Sample) -> Spread:
    return Spread(chi_square_variance(sample), variance_slope(sample))


@dataclass(frozen=True)
class Method:
    """One way to estimate mutual information.

    Attributes
    ----------
    information
        (sample, orders of its trials) -> the estimate for each (cell, order).
    spread
        Sample -> the variance of the estimate for each cell.
    counts_only
        Whether it needs a single count, whose values have an order.
    """

    information: Callable[[Sample, np.ndarray], np.ndarray]
    spread: Callable[[Sample], Spread] = _chi_square_spread
    counts_only: bool = False


def _entropy_difference(
    estimator: EntropyEstimator, sample: Sample, orders: np.ndarray
) -> np.ndarray:
    """Return H(R) - H(R|S), with each entropy estimated on its own."""
    return estimator.point(sample.marginal)[:, None] - sample.noise_entropy(estimator.point, orders)


def _posterior_spread(estimator: EntropyEstimator, sample: Sample) -> Spread:
    noise = estimator.moments(sample.conditional(sample.as_recorded))[1].reshape(len(sample), -1)
    variance = estimator.moments(sample.marginal)[1] + noise @ sample.weights**2
    return Spread(variance, np.zeros_like(variance))


def _from_entropy(estimator: EntropyEstimator) -> Method:
    spread = partial(_posterior_spread, estimator) if estimator.posterior else _chi_square_spread
    return Method(partial(_entropy_difference, estimator), spread)


def _neighbour_spread(sample: Sample) -> Spread:
    return Spread(neighbour_null_variance(sample), variance_slope(sample))


METHODS = {
    "neighbour": Method(neighbour_information, _neighbour_spread, counts_only=True),
    **{name: _from_entropy(estimator) for name, estimator in ESTIMATORS.items()},
    "shuffle": Method(shuffle_information),
}
