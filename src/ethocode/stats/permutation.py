"""Monte Carlo p-values and their correction for many tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethocode.stats.parallel import blocks

# Anything that `numpy.random.default_rng` takes.
Seed = int | np.random.Generator | np.random.SeedSequence | None

# The most permutations or surrogates that a test takes.
MOST_DRAWS = 1_000_000

# Discrete statistics tie often, and rounding must not split a tie. The statistics tested here
# (bits, correlations, exponents) have no physical unit, so the tolerance is absolute.
_TIE = 1e-10


def seeds(rng: Seed, count: int) -> list[np.random.SeedSequence]:
    """Make one independent stream for each piece of work, so workers cannot change a result."""
    entropy = np.random.default_rng(rng).integers(2**63, size=2)
    return np.random.SeedSequence(entropy.tolist()).spawn(count)


def trial_orders(
    seed: np.random.SeedSequence, trials: int, permutations: int, *, most: int
) -> Iterator[np.ndarray]:
    """Yield random orders of the trials, as rows, at most `most` at a time.

    The orders depend on the seed alone, so every block of a batch can draw the same ones.
    """
    generator = np.random.default_rng(seed)
    for block in blocks(permutations, most):
        orders = np.tile(np.arange(trials), (block.stop - block.start, 1))
        yield generator.permuted(orders, axis=1, out=orders)


def monte_carlo_p(observed: ArrayLike, null: ArrayLike) -> np.ndarray:
    """Return (1 + draws at least as large as observed) / (1 + draws); draws are the last axis.

    >>> float(monte_carlo_p(3.0, [1.0, 2.0, 3.0]))
    0.5
    """
    observed, null = np.asarray(observed, float)[..., None], np.asarray(null, float)
    # A draw that failed (NaN) counts against the result.
    reached = (~(null < observed - _TIE)).sum(axis=-1)
    return np.where(np.isnan(observed[..., 0]), np.nan, (1 + reached) / (1 + null.shape[-1]))


def two_sided_p(observed: float, null: ArrayLike) -> float:
    """Return twice the smaller of the two one-sided Monte Carlo p-values."""
    tails = monte_carlo_p([observed, -observed], np.multiply.outer([1, -1], null))
    return float(np.minimum(2 * tails.min(), 1))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct the p-values on the last axis for each other; NaN marks a test that was not made.

    >>> holm([0.01, np.nan, 0.04, 0.03])
    array([0.03,  nan, 0.06, 0.06])
    """
    p = np.asarray(p_values, float)
    order = np.argsort(p, axis=-1)
    left = (~np.isnan(p)).sum(axis=-1, keepdims=True) - np.arange(p.shape[-1])
    steps = np.maximum.accumulate(left * np.take_along_axis(p, order, -1), axis=-1)
    return np.take_along_axis(np.minimum(steps, 1), np.argsort(order, axis=-1), -1)


@dataclass(frozen=True)
class NullSummary:
    """What a block of tests keeps of its null draws.

    Attributes
    ----------
    p_value, high
        For each test, the uncorrected p-value and the 95th percentile of the draws.
    score
        Each observed value in standard deviations of its own null, so that tests compare.
    maxima
        For each draw, the largest score in the block.
    """

    p_value: np.ndarray
    high: np.ndarray
    score: np.ndarray
    maxima: np.ndarray

    @classmethod
    def of(cls, observed: np.ndarray, null: np.ndarray) -> "NullSummary":
        """Summarise `null` (test, draw); a draw is one permutation shared by all tests."""
        # Scaling by data and draws together treats them alike, which keeps the test exact.
        scores = np.column_stack([observed, null])
        scores -= scores.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ij,ij->i", scores, scores) / scores.shape[1])
        varies = spread > _TIE
        scores /= np.where(varies, spread, 1)[:, None]
        scores[~varies] = -np.inf
        scores[np.isnan(observed), 0] = np.nan
        rank = min(int(0.95 * (null.shape[1] + 1)), null.shape[1]) - 1
        high = np.partition(null, rank, axis=1)[:, rank].copy()
        maxima = scores[:, 1:].max(axis=0)
        return cls(monte_carlo_p(observed, null), high, scores[:, 0].copy(), maxima)


def max_statistic_p(score: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Correct for all tests at once, by comparing each score with the null of the largest.

    This holds the chance of any false alarm in the family at the level of the test.

    >>> max_statistic_p(np.array([0.5, 4.0]), np.array([1.0, 2.0, 3.0]))
    array([1.  , 0.25])
    """
    below = np.searchsorted(np.sort(maxima), score - 1e-7)
    return np.where(np.isnan(score), np.nan, (1 + len(maxima) - below) / (1 + len(maxima)))
