"""The likelihood of a population, with each animal's own values integrated out.

Two weak penalties keep its maximum finite; benchmarks/accuracy_groups.py measures the coverage that
results. A regression weight has a normal one. A deviation s over animals has log(s) - s. Its first
term turns the divisor n of a variance into n - 1, and keeps s from 0, where the animals would count
as identical. The second makes s = 1 where the data say nothing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting.population.design import Design, Population
from ethocode.learning.fitting.population.quadrature import Posterior, Quadrature

# On its own, this penalty gives a median the interval from 0.3% to 99.7% of its range.
WEIGHT_DEVIATION = 3.0
_DIFFERENCE_STEP = 1e-3
# That of the penalty on the weights, halved. A flatter direction is on its way to a saddle.
_LEAST_CURVATURE = 0.5 / WEIGHT_DEVIATION**2
# An animal's draws are placed anew once the variance of its integral has about doubled.
_LEAST_SHARE_KEPT = 0.5


class Slope(NamedTuple):
    """The penalised log likelihood's `value` and `gradient` at some `coefficients`.

    `scores` (animal, coefficient) are the gradients of each animal's log likelihood, and
    `effective_draws` is how many draws count in its integral.
    """

    coefficients: np.ndarray
    value: float
    gradient: np.ndarray
    scores: np.ndarray
    effective_draws: np.ndarray


@dataclass(frozen=True, eq=False)
class Marginal:
    """The penalised log likelihood of a design's coefficients, for the animals that are `used`.

    An animal's draws no longer suit a point where fewer than its `least_draws` count.
    """

    design: Design
    quadrature: Quadrature
    used: np.ndarray
    least_draws: np.ndarray | float = 0

    def slope(self, coefficients: np.ndarray) -> Slope:
        """Return the value and its derivatives."""
        posterior, of_population = self._scores(self.design.population(coefficients))
        scores = (of_population[:, None] @ self.design.jacobian)[:, 0]
        weights, deviations = self._split(coefficients)
        penalty = np.sum(np.log(deviations) - deviations)
        penalty -= 0.5 * np.sum((weights / WEIGHT_DEVIATION) ** 2)
        penalty_gradient = np.concatenate([-weights / WEIGHT_DEVIATION**2, 1 - deviations])
        return Slope(
            coefficients=coefficients,
            value=self.used @ posterior.log_likelihood + penalty,
            gradient=self.used @ scores + penalty_gradient,
            scores=scores,
            effective_draws=posterior.effective_draws(),
        )

    def adapted(
        self, coefficients: np.ndarray, animals: np.ndarray | bool = True
    ) -> tuple["Marginal", Slope]:
        """Place the marked animals' draws to suit a point. Return that likelihood and its slope."""
        quadrature = self.quadrature.adapted(self.design.population(coefficients), animals)
        marginal = replace(self, quadrature=quadrature)
        here = marginal.slope(coefficients)
        least_draws = np.where(animals, _LEAST_SHARE_KEPT * here.effective_draws, self.least_draws)
        return replace(marginal, least_draws=least_draws), here

    def followed_to(self, here: Slope) -> tuple["Marginal", Slope]:
        """Adapt the draws of the animals whose posteriors have moved away from them, if any have.

        An animal that never responds has a low ceiling in one population, and a low rate in
        another. Draws that suit the first miss it in the second, and give a false gradient there.
        """
        is_lost = here.effective_draws < self.least_draws
        if not is_lost.any():
            return self, here
        return self.adapted(here.coefficients, is_lost)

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

    def _scores(self, population: Population) -> tuple[Posterior, np.ndarray]:
        """Return the posterior, and each animal's gradient in the means and log deviations.

        That is the posterior mean of the gradient that known effects would have (Fisher's
        identity). For x from N(m, s^2) it is (x - m) / s^2 in m, and (x - m)^2 / s^2 - 1 in log s.
        """
        posterior = self.quadrature.posterior(population)
        distances = posterior.effects - population.mean[..., None]
        weighted = distances * posterior.weights[:, None]
        variance = population.deviation**2
        for_means = weighted.sum(axis=2) / variance
        for_deviations = np.vecdot(weighted, distances) / variance - 1
        return posterior, np.hstack([for_means, for_deviations])

    def _hessians(self, population: Population) -> np.ndarray:
        """Return each animal's second derivatives in those, by differences of the gradient."""
        _, here = self._scores(population)
        steps = _DIFFERENCE_STEP * np.eye(self.design.effects)
        moved = [population._replace(mean=population.mean + step) for step in steps]
        moved += [population._replace(deviation=population.deviation * np.exp(s)) for s in steps]
        columns = [self._scores(other)[1] - here for other in moved]
        return np.stack(columns, axis=2) / _DIFFERENCE_STEP
