"""Integrate over each animal's random effects, by importance sampling that follows the population.

The draws are fixed standard points, moved to where an animal's posterior is expected in the
population at hand. So the integral is a smooth function of the population, and about as exact far
from the peak as at it. Fixed draws that are only reweighted would be quicker, but with a few binary
trials their noise has peaks of its own, which are higher than the likelihood's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting._newton import climb, even_points, hessians
from ethocode.learning.fitting.population.design import Population

# From random effects (animal, effect, draw) and those animals' indices to (animal, draw).
LogLikelihood = Callable[[np.ndarray, np.ndarray], np.ndarray]

# A proposal takes the likelihood as this many times wider in variance, so that its tails get draws.
_INFLATION = 1.5
# This share of the draws comes from the population itself, so that no weight can be very large
# (Hesterberg 1995, Weighted average importance sampling and defensive mixture distributions).
_DEFENSIVE_SHARE = 0.25
# A covariance of k effects takes several times k draws that count.
_LEAST_DRAWS_AN_EFFECT = 4
# The search for an animal's mode runs on the unit cube, which stands for effects within this size.
_LARGEST_EFFECT = 15.0
_MODE_PRECISION = 0.05


class Posterior(NamedTuple):
    """Draws of the `effects` (animal, effect, draw), with `weights` (animal, draw) that sum to 1.

    `log_likelihood` is each animal's, with its effects integrated out.
    """

    effects: np.ndarray
    weights: np.ndarray
    log_likelihood: np.ndarray

    def mean(self) -> np.ndarray:
        """Return (animal, effect)."""
        return np.vecdot(self.effects, self.weights[:, None])

    def covariance(self) -> np.ndarray:
        """Return (animal, effect, effect)."""
        deviations = self.effects - self.mean()[..., None]
        return (deviations * self.weights[:, None]) @ deviations.mT

    def effective_draws(self) -> np.ndarray:
        """Return how many draws of equal weight each animal's are worth (Kish's formula)."""
        return 1 / np.vecdot(self.weights, self.weights)


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The points at which each animal's likelihood is taken.

    Attributes
    ----------
    score
        The log likelihood of random effects.
    own_points, defensive_points
        Standard normal points (animal, effect, draw), for an animal's proposal and the population.
    slope, precision
        A Gaussian guess of each animal's log likelihood: slope' x - x' precision x / 2.
    """

    score: LogLikelihood
    own_points: np.ndarray
    defensive_points: np.ndarray
    slope: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(
        cls, score: LogLikelihood, shape: tuple[int, int, int], generator: np.random.Generator
    ) -> "Quadrature":
        """Make points (animal, effect, draw), with every likelihood taken as flat."""
        animals, effects, draws = shape
        defensive = int(_DEFENSIVE_SHARE * draws)
        return cls(
            score=score,
            own_points=_standard_points(animals, effects, draws - defensive, generator),
            defensive_points=_standard_points(animals, effects, defensive, generator),
            slope=np.zeros((animals, effects)),
            precision=np.zeros((animals, effects, effects)),
        )

    def with_draws(self, draws: int, generator: np.random.Generator) -> "Quadrature":
        """Return the same guesses with new points."""
        animals, effects = self.slope.shape
        new = self.of(self.score, (animals, effects, draws), generator)
        return replace(new, slope=self.slope, precision=self.precision)

    def posterior(self, population: Population) -> Posterior:
        """Place and score the draws, and weigh each by likelihood * population / proposal."""
        mean = population.mean[..., None]
        deviation = population.deviation[..., None]
        centre, root = self._proposal(population)
        # All of this is in the population's standard units, where its own density is N(0, 1).
        own = centre + np.linalg.inv(root).mT @ self.own_points
        standard = np.concatenate([own, self.defensive_points], axis=2)
        whitened = root.mT @ (standard - centre)
        log_determinant = np.log(np.einsum("aee->ae", root)).sum(axis=1, keepdims=True)
        log_ratio = log_determinant + 0.5 * (_squared_length(standard) - _squared_length(whitened))
        with np.errstate(over="ignore"):  # a draw far out in the population then has no weight
            mixture_over_population = _DEFENSIVE_SHARE + (1 - _DEFENSIVE_SHARE) * np.exp(log_ratio)
        effects = mean + deviation * standard
        log_weights = self.score(effects, np.arange(len(effects))) - np.log(mixture_over_population)
        largest = log_weights.max(axis=1)
        weights = np.exp(log_weights - largest[:, None])
        log_likelihood = largest + np.log(weights.mean(axis=1))
        return Posterior(effects, weights / weights.sum(axis=1, keepdims=True), log_likelihood)

    def adapted(self, population: Population, animals: np.ndarray | bool = True) -> "Quadrature":
        """Return guesses that give the posteriors' moments or, if few draws count, Laplace's.

        Only the `animals` that are marked get a new guess.
        """
        posterior = self.posterior(population)
        mean = posterior.mean()
        precision = np.zeros_like(self.precision)
        is_new = np.broadcast_to(animals, len(mean))
        has_few = posterior.effective_draws() < _LEAST_DRAWS_AN_EFFECT * mean.shape[1]
        is_good = is_new & ~has_few
        is_poor = is_new & has_few
        precision[is_good] = np.linalg.inv(posterior.covariance()[is_good])
        if is_poor.any():
            poor = np.flatnonzero(is_poor)
            mean[poor], precision[poor] = self._laplace(population, poor, mean[poor])
        # The likelihood has the posterior's precision less the population's, but never under 0.
        scale = _outer(population.deviation)
        curvatures, directions = np.linalg.eigh(precision * scale)
        excess = np.maximum(curvatures - 1, 0)
        of_likelihood = (directions * excess[:, None]) @ directions.mT / scale
        slope_of_population = (population.mean - mean) / population.deviation**2
        slope = (of_likelihood @ mean[..., None])[..., 0] - slope_of_population
        return replace(
            self,
            slope=np.where(is_new[:, None], slope, self.slope),
            precision=np.where(is_new[:, None, None], of_likelihood, self.precision),
        )

    def _proposal(self, population: Population) -> tuple[np.ndarray, np.ndarray]:
        """Return the guessed posterior's mean, and the Cholesky root of its lowered precision.

        Both are in the population's standard units.
        """
        identity = np.eye(self.slope.shape[1])
        precision = self.precision * _outer(population.deviation)
        slope_at_mean = self.slope[..., None] - self.precision @ population.mean[..., None]
        slope = slope_at_mean * population.deviation[..., None]
        centre = np.linalg.solve(precision + identity, slope)
        return centre, np.linalg.cholesky(precision / _INFLATION + identity)

    def _laplace(
        self, population: Population, animals: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the modes of some animals' posteriors, and minus the Hessians there."""
        width = 2 * _LARGEST_EFFECT

        def log_posterior(points: np.ndarray, animals: np.ndarray) -> np.ndarray:
            """Return (variant, animal) for points (effect, variant, animal) in the unit cube."""
            effects = width * (points.transpose(2, 0, 1) - 0.5)
            distances = effects - population.mean[animals, :, None]
            standard = distances / population.deviation[animals, :, None]
            return (self.score(effects, animals) - 0.5 * _squared_length(standard)).T

        in_cube = (start.T / width + 0.5).clip(0, 1)
        mode = climb(log_posterior, in_cube, animals, precision=_MODE_PRECISION).point
        return width * (mode.T - 0.5), -hessians(log_posterior, mode, animals) / width**2


def _standard_points(
    animals: int, effects: int, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Return evenly spread normal points (animal, effect, draw), which each animal shifts anew.

    They come in opposite pairs and have a covariance of exactly 1. So an animal whose likelihood is
    flat adds no noise, and one that says little adds little.
    """
    from scipy.special import ndtri

    uniform = (even_points(count // 2, effects) + generator.random((animals, effects, 1))) % 1
    half = ndtri(uniform)
    points = np.concatenate([half, -half], axis=2)
    root = np.linalg.cholesky(points @ points.mT / points.shape[2])
    return np.linalg.solve(root, points)


def _squared_length(vectors: np.ndarray) -> np.ndarray:
    """Return (animal, draw) for (animal, effect, draw)."""
    return np.einsum("aed,aed->ad", vectors, vectors)


def _outer(vectors: np.ndarray) -> np.ndarray:
    """Return each row's outer product with itself."""
    return vectors[:, :, None] * vectors[:, None, :]
