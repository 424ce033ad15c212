"""The estimators of information between two continuous vectors, in nats.

Each prepares a side (variable, trial) once. It then takes pairs of prepared sides: one pair of
independent trials, or several of one length that were thinned from the same series.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import polygamma

from ethocode.information.estimators import copula, ksg
from ethocode.information.estimators.spread import WEAK_CODE_SLOPE, ChiSquareSpread, Spread

# The least share of variance that a canonical correlation leaves, so that its log is finite.
_LEAST_UNEXPLAINED = 1e-16

Pairs = Sequence[tuple[np.ndarray, np.ndarray]]


class Fit(NamedTuple):
    """An estimate, and its variance."""

    value: float
    spread: Spread


class PairedEstimator(NamedTuple):
    """How to prepare one side, given a seed, and how to fit pairs, given KSG's k."""

    prepare: Callable[[np.ndarray, np.random.SeedSequence], np.ndarray]
    fit: Callable[[Pairs, int], Fit]


def _ksg_fit(pairs: Pairs, neighbours: int) -> Fit:
    """Average KSG's terms.

    Their variance has two parts: the noise of a k-th neighbour's distance, psi'(k), and that of
    the pointwise information. Few trials hide the second, so it is at least that of Gaussians.
    """
    terms = np.array([ksg.ksg_terms(x.T, y.T, neighbours) for x, y in pairs])
    trials = terms.shape[1]
    value = terms.mean()
    noise = polygamma(1, neighbours)
    floor = ksg.DEPENDENCE * noise / trials
    # A value within the noise cannot show how the variance grows with it.
    information = max(value, np.sqrt(floor))
    x, y = pairs[0]
    of_gaussians = _gaussian_variance(information, correlations=min(len(x), len(y)))
    pointwise = max(terms.var() - noise, of_gaussians)
    return Fit(float(value), Spread(floor, slope=pointwise / (information * trials)))


def _gaussian_variance(information: float, correlations: int) -> float:
    """Return the variance of the pointwise information, sum r^2, for equal correlations r."""
    return -correlations * np.expm1(-2 * information / correlations)


def _copula_fit(pairs: Pairs, neighbours: int) -> Fit:
    """Average -sum ln(1 - r^2) / 2 over the canonical correlations r of the normal scores."""
    values = []
    for x, y in pairs:
        first = copula.whitened(x)
        second = copula.whitened(y)
        correlations = np.linalg.svd(first @ second.T, compute_uv=False)
        unexplained = np.maximum(1 - correlations**2, _LEAST_UNEXPLAINED)
        trials = x.shape[1]
        bias = _copula_bias(trials, len(first), len(second))
        values.append(-np.log(unexplained).sum() / 2 - bias)
    # 2 N I is a likelihood ratio: a noncentral chi-square, with the variance 2 degrees + 8 N I.
    degrees = len(first) * len(second)
    floor = np.array(degrees / (2 * trials**2))
    return Fit(float(np.mean(values)), ChiSquareSpread(floor, np.array(WEAK_CODE_SLOPE / trials)))


def _copula_bias(trials: int, first: int, second: int) -> np.ndarray:
    """Return the bias of (ln det C_x + ln det C_y - ln det C_xy) / 2, for sides of these sizes."""
    of_sides = copula.log_det_bias(trials, first) + copula.log_det_bias(trials, second)
    return (of_sides - copula.log_det_bias(trials, first + second)) / 2


PAIRED_ESTIMATORS = {
    "ksg": PairedEstimator(ksg.jittered, _ksg_fit),
    "copula": PairedEstimator(copula.normal_scores, _copula_fit),
}
