"""Geometric random inner products (GRIP): how far intervals are from a Poisson process's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import LEAST_DRAWS, MOST_DRAWS, Estimate, require_whole
from ethocode.dynamics.events.intervals import as_intervals, resolution
from ethocode.stats import Seed, jackknife_blocks, jackknife_margin, two_sided_p

# The jackknife needs a few triples to leave out.
_LEAST_TRIPLES = 3
# Keeps the score finite where every wait that it uses is 0.
_LEAST_SQUARED_WAIT = 1e-300


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Grip(Estimate):
    """The mean inner product as a multiple of a Poisson process's, whose own `value` is 1.

    Attributes
    ----------
    p_value
        Against matched Poisson trains. This mostly tests the coefficient of variation.
    p_shuffled
        Against shuffles, which tests the order alone.
    """

    p_shuffled: float


class _Triples(NamedTuple):
    """For each triple of vectors a, b, c: (a - b).(c - b) / dimension, and their mean wait."""

    products: np.ndarray
    mean_waits: np.ndarray

    @classmethod
    def of(cls, intervals: np.ndarray, dimension: int) -> "_Triples":
        """Take off the dead time, and cut the waits into triples that do not overlap."""
        count = len(intervals) // (3 * dimension)
        waits = intervals[: count * 3 * dimension] - intervals.min()
        a, b, c = waits.reshape(count, 3, dimension).transpose(1, 0, 2)
        products = np.vecdot(a - b, c - b) / dimension
        return cls(products, (a + b + c).mean(axis=1) / 3)

    def without(self, block: slice) -> "_Triples":
        """Leave out a block of triples."""
        return _Triples(np.delete(self.products, block), np.delete(self.mean_waits, block))

    def score(self) -> float:
        """Return the mean product over the squared mean wait.

        Independent waits give their squared coefficient of variation, and so exponential ones 1.
        """
        count = len(self.products)
        mean_product = self.products.sum() / count
        mean_wait = self.mean_waits.sum() / count
        return float(mean_product / max(mean_wait * mean_wait, _LEAST_SQUARED_WAIT))


class _MatchedPoisson(NamedTuple):
    """The Poisson trains that share the data's shortest intervals and duration, on their clock.

    A dead time that ends between two ticks shapes the two shortest lengths that an interval can
    have, so those intervals are `kept`. The `free` others forget it: what they have beyond `start`
    is geometric, or exponential without a clock. Given its total, the `excess`, every division
    among them is then equally likely. So neither the dead time nor the rate needs a fit.
    """

    kept: np.ndarray
    free: int
    start: float
    excess: float
    tick: float

    @classmethod
    def of(cls, intervals: np.ndarray) -> "_MatchedPoisson":
        """Match the data."""
        tick = resolution(intervals)
        start = intervals.min() + 2 * tick
        is_free = intervals > start - tick / 2
        excess = max((intervals[is_free] - start).sum(), 0)
        return cls(intervals[~is_free], int(is_free.sum()), start, excess, tick)

    def draw(self, generator: np.random.Generator) -> np.ndarray:
        """Draw the intervals of one train."""
        if self.free == 0:
            return generator.permutation(self.kept)
        shares = generator.dirichlet(np.ones(self.free))
        if self.tick > 0:
            waits = self.tick * generator.multinomial(round(self.excess / self.tick), shares)
        else:
            waits = self.excess * shares
        return generator.permutation(np.r_[self.kept, self.start + waits])

    def score(self) -> float:
        """Return the mean score of these trains: their variance over their squared mean wait."""
        mean_excess = self.excess / max(self.free, 1)
        evened = np.r_[self.kept, np.full(self.free, self.start + mean_excess)]
        # The variance of one part of a Dirichlet-multinomial division with equal weights of 1.
        free_variance = mean_excess * (mean_excess + self.tick) * (self.free - 1) / (self.free + 1)
        variance = evened.var(ddof=1) + self.free * free_variance / (len(evened) - 1)
        return float(variance / (evened.mean() - self.kept.min()) ** 2)


def grip(
    intervals: ArrayLike,
    dimension: int = 3,
    simulations: int = 999,
    rng: Seed = 0,
    *,
    level: float = 0.95,
) -> Grip:
    """Measure the randomness of intervals by geometric random inner products.

    The intervals, less their dead time, are cut into vectors, and those into triples a, b, c. For
    a Poisson process with the mean wait m, the mean of (b - a).(c - b) is -dimension m^2. On a
    clock, it is compared with that of a Poisson process on the same clock.

    Parameters
    ----------
    intervals
        The times between successive events, in order; 30 or more.
    dimension
        The number of intervals in a vector.
    simulations
        How many Poisson trains, and how many shuffles, test the value. Both tests are two-sided,
        so p cannot fall below 2 / (simulations + 1).
    rng
        The seed.
    level
        The share that the interval should cover.

    Returns
    -------
    Grip
        The mean inner product over the Poisson process's, with a block-jackknife interval.

    References
    ----------
    Tu & Fischbach (2003). Geometric random inner products: a family of tests for random number
    generators.

    Examples
    --------
    >>> grip(np.random.default_rng(0).uniform(1, 2, 900)).p_value
    0.002
    """
    data = as_intervals(intervals)
    require_whole("dimension", dimension, 1, len(data) // (3 * _LEAST_TRIPLES))
    require_whole("simulations", simulations, LEAST_DRAWS, MOST_DRAWS)
    triples = _Triples.of(data, dimension)
    score = triples.score()
    matched = _MatchedPoisson.of(data)
    generator = np.random.default_rng(rng)
    poisson = np.empty(simulations)
    shuffled = np.empty(simulations)
    for draw in range(simulations):
        poisson[draw] = _Triples.of(matched.draw(generator), dimension).score()
        shuffled[draw] = _Triples.of(generator.permutation(data), dimension).score()

    blocks = jackknife_blocks(len(triples.products))
    left_out = np.array([triples.without(block).score() for block in blocks])
    # The products have a heavy tail, so the jackknife often finds too little variance. That of the
    # shuffles is its floor.
    margin = float(jackknife_margin(left_out, level, least_variance=shuffled.var()))
    poisson_score = matched.score()  # about 1, unless the clock is coarse
    return Grip(
        value=score / poisson_score,
        low=(score - margin) / poisson_score,
        high=(score + margin) / poisson_score,
        method="GRIP",
        level=level,
        p_value=two_sided_p(score, poisson),
        p_shuffled=two_sided_p(score, shuffled),
    )
