"""Empirical Bayes: each animal has its own parameters, drawn from a population that is fitted too.

The population is Gaussian on the logit of each parameter's place in its range. Each animal's
posterior comes from adaptive importance sampling, which needs no normal approximation and so
also suits a few binary trials. EM then reweights those draws.
"""

from dataclasses import dataclass

import numpy as np

from ethocode.learning.search import Objective

_ROUNDS, _EM_STEPS = 7, 25


@dataclass(frozen=True, eq=False)
class Draws:
    """Logits (parameter, draw, animal), and for each its log likelihood less its log density."""

    logits: np.ndarray
    log_ratio: np.ndarray

    def posterior(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weight of each draw, and each animal's marginal log likelihood."""
        log_weights = self.log_ratio + _log_density(self.logits, mean, variance)
        top = log_weights.max(axis=0)
        weights = np.exp(log_weights - top)
        return weights / weights.sum(axis=0), top + np.log(weights.mean(axis=0))

    def population(
        self, mean: np.ndarray, variance: np.ndarray, used: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improve the population's mean and variance, from the `used` animals."""
        own, count = Draws(self.logits[..., used], self.log_ratio[:, used]), used.sum()
        logits = own.logits.reshape(len(mean), -1)
        squares = logits * logits
        for _ in range(_EM_STEPS):
            weights = own.posterior(mean, variance)[0].ravel() / count
            before, mean = mean, logits @ weights
            # One imagined animal keeps the spread from collapsing, and with it the intervals.
            variance = ((count * (squares @ weights - mean**2) + 1) / (count + 1)).clip(0.01, 25)
            if np.abs(mean - before).max() < 1e-3:
                break
        return mean, variance


def sample(
    objective: Objective, animals: int, size: int, generator: np.random.Generator
) -> tuple[Draws, np.ndarray, np.ndarray]:
    """Return draws that cover each animal's posterior, and the population's mean and variance."""
    mean, variance, each = np.zeros(size), np.full(size, 3.0), np.arange(animals)
    centre, cloud = np.zeros((size, animals)), np.tile(3 * np.eye(size), (animals, 1, 1))
    for turn in range(1, _ROUNDS + 1):
        # Half of the draws come from the population, so no weight can be very large.
        half = 32 * size * (4 if turn == _ROUNDS else 1)
        factor = np.linalg.cholesky(2 * cloud)
        near, wide = generator.standard_normal((2, size, half, animals))
        near = centre[:, None] + np.einsum("aij,jda->ida", factor, near)
        logits = np.hstack([near, mean[:, None, None] + np.sqrt(variance)[:, None, None] * wide])
        white = np.einsum("aij,jda->ida", np.linalg.inv(factor), logits - centre[:, None])
        own = _log_density(white, 0 * mean, 1 + 0 * mean) - np.log(
            np.einsum("aii->ai", factor)
        ).sum(axis=1)
        density = np.logaddexp(own, _log_density(logits, mean, variance)) - np.log(2)
        draws = Draws(logits, objective(place(logits), each) - density)
        mean, variance = draws.population(mean, variance, each >= 0)
        weights = draws.posterior(mean, variance)[0]
        centre, worth = (logits * weights).sum(axis=1), 1 / (weights**2).sum(axis=0)[:, None, None]
        offsets = logits - centre[:, None]
        cloud = (worth * np.einsum("ida,jda->aij", offsets * weights, offsets) + cloud) / (
            worth + 2
        )
    return draws, mean, variance


def place(logits: np.ndarray) -> np.ndarray:
    """Return the point in the unit cube."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _log_density(logits: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    squares = np.tensordot(1 / variance, (logits - mean[:, None, None]) ** 2, 1)
    return -0.5 * (squares + np.log(2 * np.pi * variance).sum())
