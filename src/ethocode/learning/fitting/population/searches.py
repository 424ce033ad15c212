"""Searches on the marginal likelihood: for a maximum, for null models, and for ends of intervals.

Each step maximises a quadratic model of the Lagrangian, log likelihood + multiplier * constraint.
Its inverse curvature starts as a given `covariance`, and is updated by BFGS. SciPy's SLSQP does the
same, but its steps have no limit, and it diverged on the ridges of short experiments.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting.population.marginal import Marginal, Slope

# From logits to a parameter's values.
Link = Callable[[np.ndarray], np.ndarray]

_MOST_STEPS = 40
_MOST_HALVINGS = 5
# In logits. A quadratic model is no guide to populations that are further away.
_LONGEST_STEP = 1.0
# The last step to an interval's end is not checked. Where the Lagrangian is flat it can be long.
_LONGEST_LAST_STEP = 0.5
# A search ends when its next step would gain less than this many nats, and so be shorter than a
# tenth of a standard error.
_PRECISION = 4e-3
# The quadrature's value and gradient have errors of their own, so a good step may lose this much.
_ROUGHNESS = 0.05
_DIFFERENCE_STEP = 1e-4


class Peak(NamedTuple):
    """The `top` of a `marginal` likelihood, and the `covariance` of its coefficients.

    `rival` is the top of a second, lower peak, if there is one.
    """

    marginal: Marginal
    top: Slope
    covariance: np.ndarray
    rival: Slope | None = None


class Quantity(NamedTuple):
    """A sum of values with `signs`, each of which is the `link` of `logits` @ coefficients."""

    logits: np.ndarray
    signs: np.ndarray
    link: Link

    def at(self, coefficients: np.ndarray) -> float:
        """Return the quantity."""
        return float(self.signs @ self.link(self.logits @ coefficients))

    def gradient(self, coefficients: np.ndarray) -> np.ndarray:
        """Return its derivatives, with those of the link from a central difference."""
        logits = self.logits @ coefficients
        rise = self.link(logits + _DIFFERENCE_STEP) - self.link(logits - _DIFFERENCE_STEP)
        return (self.signs * rise / (2 * _DIFFERENCE_STEP)) @ self.logits


def maximum(marginal: Marginal, start: Slope, covariance: np.ndarray) -> Slope:
    """Return the highest point that is reached along the directions that `covariance` allows."""
    here = start
    for _ in range(_MOST_STEPS):
        marginal, here = marginal.followed_to(here)
        step = covariance @ here.gradient
        if step @ here.gradient / 2 < _PRECISION:
            break
        there = _uphill(marginal, here, step)
        if there is None:
            break
        step = there.coefficients - here.coefficients
        covariance = _updated(covariance, step, here.gradient - there.gradient)
        here = there
    return here


def best_for(peak: Peak, used: np.ndarray) -> np.ndarray:
    """Return the best coefficients for only the animals that are marked."""
    marginal = replace(peak.marginal, used=used)
    covariance = peak.covariance / used.mean()
    # Without the other animals, the gradient at the peak is minus the sum of their scores.
    first_step = _shortened(-covariance @ peak.top.scores[~used].sum(axis=0))
    start = marginal.slope(peak.top.coefficients + first_step)
    best = maximum(marginal, start, covariance)
    return best.coefficients + _shortened(covariance @ best.gradient)


def best_without(peak: Peak, contrasts: np.ndarray, near: np.ndarray) -> Slope:
    """Return the best point `near` another at which `contrasts` (contrast, coefficient) are 0."""
    covariance = peak.covariance
    # The mean and covariance of a Gaussian, given contrasts of 0. No step then moves those.
    regression = covariance @ contrasts.T @ np.linalg.inv(contrasts @ covariance @ contrasts.T)
    start = peak.marginal.slope(near - regression @ contrasts @ near)
    return maximum(peak.marginal, start, covariance - regression @ contrasts @ covariance)


def largest_within(
    peak: Peak, quantity: Quantity, drop: float, start: Slope, precision: float = _PRECISION
) -> np.ndarray:
    """Return the coefficients that maximise a quantity within a drop from the peak."""
    marginal, top, covariance, _ = peak
    floor = top.value - drop
    here = start
    for _ in range(_MOST_STEPS):
        marginal, here = marginal.followed_to(here)
        rise = quantity.gradient(here.coefficients)
        # The multiplier with which the quadratic model's value, after the step, is the floor.
        room = 2 * (here.value - floor) + here.gradient @ covariance @ here.gradient
        multiplier = np.sqrt(max(room, 0) / (rise @ covariance @ rise))
        gradient = here.gradient + multiplier * rise
        step = covariance @ gradient
        if step @ gradient / 2 < precision and np.abs(step).max() < _LONGEST_LAST_STEP:
            return here.coefficients + step
        there = _uphill(marginal, here, step, quantity, multiplier)
        if there is None:
            break
        new_gradient = there.gradient + multiplier * quantity.gradient(there.coefficients)
        step = there.coefficients - here.coefficients
        covariance = _updated(covariance, step, gradient - new_gradient)
        here = there
    return here.coefficients


def _uphill(
    marginal: Marginal,
    here: Slope,
    step: np.ndarray,
    quantity: Quantity | None = None,
    multiplier: float = 0,
) -> Slope | None:
    """Halve a step until the Lagrangian rises, and return the slope at its end; or else None."""
    step = _shortened(step)
    for _ in range(_MOST_HALVINGS):
        there = marginal.slope(here.coefficients + step)
        gain = there.value - here.value
        if quantity is not None:
            gain += multiplier * (quantity.at(there.coefficients) - quantity.at(here.coefficients))
        if gain > -_ROUGHNESS:
            return there
        step = step / 2
    return None


def _shortened(step: np.ndarray) -> np.ndarray:
    """Return a step in the same direction that moves no coefficient further than the limit."""
    return step / max(np.abs(step).max() / _LONGEST_STEP, 1)


def _updated(covariance: np.ndarray, step: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """Return the BFGS update of the inverse curvature, for a step and the gradient's fall on it."""
    curvature = step @ fall
    if curvature <= 0:  # the update would then lead downhill
        return covariance
    projection = np.eye(len(step)) - np.outer(step, fall) / curvature
    return projection @ covariance @ projection.T + np.outer(step, step) / curvature
