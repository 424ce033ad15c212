"""Find the highest peak of a population's likelihood, and a second one.

With a few binary trials, fast learning to a low ceiling fits about as well as slow learning to a
high one. The likelihood then has a long, bent ridge, which can have several peaks. The study
`seeds` of benchmarks/accuracy_groups.py measures how much the results still depend on the search.
"""

import numpy as np

from ethocode.learning.fitting.population.design import Design
from ethocode.learning.fitting.population.marginal import Marginal, Slope
from ethocode.learning.fitting.population.quadrature import Quadrature
from ethocode.learning.fitting.population.searches import Peak, Quantity, largest_within, maximum

# A uniform place has a logit of deviation pi / sqrt(3), so this start favours no part of a range.
_FIRST_DEVIATION = np.pi / np.sqrt(3)
# The quadrature is adapted anew until the peak moves by less than this many nats a coefficient.
_SETTLED = 0.25
_MOST_ROUNDS = 10
_EM_STEPS = 3
# A ridge is a principal axis of the regression weights' correlations with at least this variance,
# as a correlation of 0.5 between two of them gives.
_RIDGE_VARIANCE = 1.5
# It is followed about as far as a 95% interval reaches: on a quadratic, for 2 standard errors.
_RIDGE_ERRORS = 2.0
_RIDGE_DROP = _RIDGE_ERRORS**2 / 2
# In nats. The end of a ridge only starts another search, so it may be rough.
_RIDGE_PRECISION = 0.05
# In logits. The logistic function is almost straight over less, so a shorter ridge cannot bend.
_SHORTEST_RIDGE = 0.5


def find_peak(design: Design, quadrature: Quadrature) -> Peak:
    """Climb from a neutral start, and then from the far ends of that peak's ridges."""
    first = _first_peak(design, quadrature)
    others = _other_tops(first)
    if not others:
        return first
    other = max(others, key=lambda top: top.value)
    if other.value < first.top.value:
        return first._replace(rival=other)
    return _settled_peak(first.marginal, other.coefficients)._replace(rival=first.top)


def _first_peak(design: Design, quadrature: Quadrature) -> Peak:
    """Return the peak that is reached from a population which spreads over all the ranges."""
    coefficients = np.zeros(design.size)
    coefficients[design.regression_size :] = np.log(_FIRST_DEVIATION)
    # Expectation-maximisation is safe far from the peak, but too slow along a ridge.
    for _ in range(_EM_STEPS):
        population = design.population(coefficients)
        quadrature = quadrature.adapted(population)
        posterior = quadrature.posterior(population)
        coefficients = design.fitted_to(posterior.mean(), posterior.covariance())
    marginal = Marginal(design, quadrature, used=np.ones(design.animals, bool))
    return _settled_peak(marginal, coefficients)


def _settled_peak(marginal: Marginal, coefficients: np.ndarray) -> Peak:
    """Adapt the quadrature to the population, and fit the population with it, until both settle."""
    for _ in range(_MOST_ROUNDS):
        marginal, start = marginal.adapted(coefficients)
        top = maximum(marginal, start, marginal.covariance(coefficients))
        coefficients = top.coefficients
        if top.value - start.value < _SETTLED * marginal.design.size:
            break
    return Peak(marginal, top, marginal.covariance(coefficients))


def _other_tops(peak: Peak) -> list[Slope]:
    """Climb from the end of each ridge that is too long for one peak, and keep the new tops."""
    tops = []
    for along in _ridges(peak):
        end = largest_within(peak, along, _RIDGE_DROP, peak.top, _RIDGE_PRECISION)
        if not _is_far(peak, end):
            continue
        marginal, start = peak.marginal.followed_to(peak.marginal.slope(end))
        top = maximum(marginal, start, marginal.covariance(end))
        if _is_far(peak, top.coefficients):
            tops.append(top)
    return tops


def _ridges(peak: Peak) -> list[Quantity]:
    """Return the position along each long ridge, in each of its two directions.

    The deviations take no part in it: their penalty is too weak to end a search towards 0.
    """
    design = peak.marginal.design
    size = design.regression_size
    covariance = peak.covariance[:size, :size]
    errors = np.sqrt(np.diag(covariance))
    variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    ridges = []
    for variance, axis in zip(variances, axes.T, strict=True):
        length = _RIDGE_ERRORS * np.sqrt(variance) * np.abs(errors * axis).max()
        if variance >= _RIDGE_VARIANCE and length >= _SHORTEST_RIDGE:
            weights = np.pad(axis / errors, (0, design.size - size))[None]
            ridges += [Quantity(weights, np.array([side]), link=np.asarray) for side in (-1, 1)]
    return ridges


def _is_far(peak: Peak, coefficients: np.ndarray) -> bool:
    """Say whether a point is over twice as far from a peak as its ridges would be, if quadratic."""
    step = coefficients - peak.top.coefficients
    errors_away = np.sqrt(step @ np.linalg.solve(peak.covariance, step))
    return bool(errors_away > 2 * _RIDGE_ERRORS)
