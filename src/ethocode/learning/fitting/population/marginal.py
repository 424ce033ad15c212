"""The likelihood of a population, with each animal's own values integrated out.

Two weak penalties keep its maximum finite; benchmarks/accuracy_groups.py measures the coverage that
results. A regression weight has a normal one. A deviation s over animals has log(s) - s. Its first
term turns the divisor n of a variance into n - 1, and keeps s from 0, where the animals would count
as identical. The second makes s = 1 where the data say nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting.population.design import Design, Population
from ethocode.learning.fitting.population.quadrature import Quadrature

# On its own, this penalty gives a median the interval from 0.3% to 99.7% of its range.
WEIGHT_DEVIATION = 3.0
_DIFFERENCE_STEP = 1e-3
# That of the penalty on the weights, halved. A flatter direction is on its way to a saddle.
_LEAST_CURVATURE = 0.5 / WEIGHT_DEVIATION**2


class Slope(NamedTuple):
    """The penalised log likelihood's `value` and `gradient` at some `coefficients`.

    `scores` (animal, coefficient) are the gradients of each animal's log likelihood.
    """

    coefficients: np.ndarray
    value: float
    gradient: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Marginal:
    """The penalised log likelihood of a design's coefficients, for the animals that are `used`."""

    design: Design
    quadrature: Quadrature
    used: np.ndarray

    def slope(self, coefficients: np.ndarray) -> Slope:
        """Return the value and its derivatives."""
        log_likelihood, of_population = self._scores(self.design.population(coefficients))
        scores = (of_population[:, None] @ self.design.jacobian)[:, 0]
        weights, deviations = self._split(coefficients)
        penalty = np.sum(np.log(deviations) - deviations)
        penalty -= 0.5 * np.sum((weights / WEIGHT_DEVIATION) ** 2)
        penalty_gradient = np.concatenate([-weights / WEIGHT_DEVIATION**2, 1 - deviations])
        return Slope(
            coefficients=coefficients,
            value=self.used @ log_likelihood + penalty,
            gradient=self.used @ scores + penalty_gradient,
            scores=scores,
        )

    def covariance(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the inverse of the curvature, which counts by its size where it is upwards."""
        jacobian = self.design.jacobian[self.used]
        by_animal = self._hessians(self.design.population(coefficients))[self.used]
        hessian = np.tensordot(jacobian, by_animal @ jacobian, axes=([0, 1], [0, 1]))
        weights, deviations = self._split(coefficients)
        of_penalty = np.concatenate([np.full(len(weights), WEIGHT_DEVIATION**-2), deviations])
        curvatures, directions = np.linalg.eigh(np.diag(of_penalty) - (hessian + hessian.T) / 2)
        return (directions / np.maximum(np.abs(curvatures), _LEAST_CURVATURE)) @ directions.T

    def _split(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the regression weights, and the deviations."""
        size = self.design.regression_size
        return coefficients[:size], np.exp(coefficients[size:])

    def _scores(self, population: Population) -> tuple[np.ndarray, np.ndarray]:
        """Return each animal's log likelihood, and its gradient in the means and log deviations.

        That is the posterior mean of the gradient that known effects would have (Fisher's
        identity). For x from N(m, s^2) it is (x - m) / s^2 in m, and (x - m)^2 / s^2 - 1 in log s.
        """
        posterior = self.quadrature.posterior(population)
        distances = posterior.effects - population.mean[..., None]
        weighted = distances * posterior.weights[:, None]
        variance = population.deviation**2
        for_means = weighted.sum(axis=2) / variance
        for_deviations = np.vecdot(weighted, distances) / variance - 1
        return posterior.log_likelihood, np.hstack([for_means, for_deviations])

    def _hessians(self, population: Population) -> np.ndarray:
        """Return each animal's second derivatives in those, by differences of the gradient."""
        _, here = self._scores(population)
        steps = _DIFFERENCE_STEP * np.eye(self.design.effects)
        moved = [population._replace(mean=population.mean + step) for step in steps]
        moved += [population._replace(deviation=population.deviation * np.exp(s)) for s in steps]
        columns = [self._scores(other)[1] - here for other in moved]
        return np.stack(columns, axis=2) / _DIFFERENCE_STEP
