"""The block jackknife over time, for statistics that are functions of sums, and a rate's interval.

A quantity comes as its *replicates*, on the first axis: from all the data, and then without each
block of `jackknife_blocks`. Subtracting a block's sum from the whole spares a pass for each block.
"""

from dataclasses import dataclass, field

import numpy as np

from ethocode.stats import jackknife_blocks, jackknife_margin, within_bounds

# The repeats are rotated this often. Subtracting their mean adds a tenth to the variance of noise.
ROTATIONS = 10
NON_NEGATIVE = (0.0, np.inf)


@dataclass(frozen=True)
class Replicated:
    """An entropy or an information, with all that its interval needs.

    Attributes
    ----------
    replicates
        (replicate).
    bias
        About how much too high or too low it may still be.
    null
        What each rotation of the repeats gives in its place; zeros if they were not rotated.
    """

    replicates: np.ndarray
    bias: float = 0.0
    null: np.ndarray = field(default_factory=lambda: np.zeros(ROTATIONS))

    def __add__(self, other: "Replicated") -> "Replicated":
        return Replicated(
            self.replicates + other.replicates, self.bias + other.bias, self.null + other.null
        )

    def __mul__(self, factor: float) -> "Replicated":
        return Replicated(factor * self.replicates, factor * self.bias, factor * self.null)

    def __sub__(self, other: "Replicated") -> "Replicated":
        return self + other * -1

    @property
    def value(self) -> float:
        """The estimate, without the first-order bias of a short stimulus."""
        return float(without_bias(self.replicates))

    def margin(self, level: float) -> float:
        """Return how far chance alone may move the estimate.

        The blocks miss changes that are slower than a block. The rotations keep those, so their
        variance is a floor.
        """
        null_variance = self.null.var(ddof=1)
        return jackknife_margin(
            self.replicates[1:],
            level,
            least_variance=null_variance,
            added_variance=null_variance / ROTATIONS,
        )

    def ends(self, level: float, least_reach: float = 0.0) -> np.ndarray:
        """Return the value, and the ends of an interval that allows for the bias."""
        margin = self.margin(level)
        reach_down = max(margin + abs(self.bias), least_reach)
        reach_up = max(_upward_margin(self.value, margin) + abs(self.bias), least_reach)
        return non_negative_ends(self.value, reach_down, reach_up)


def _upward_margin(value: float, margin: float) -> float:
    """Return how far above the value the truth may lie, if the variance grows with the truth.

    A rate comes from events in the stimulus. One that by chance holds few of them shows both too
    low a rate and too little variance. So, as in Wilson's interval, the reach r solves
    r^2 = margin^2 (value + r) / value. Within its margin of 0 a value is noise, and this fades.
    """
    if value <= 0:
        return margin
    shift = margin**2 * value / (2 * max(value, margin) ** 2)
    return shift + float(np.hypot(shift, margin))


def non_negative_ends(value: float, reach_down: float, reach_up: float) -> np.ndarray:
    """Return the value and the ends of its interval, for a quantity that cannot be below 0.

    The value may be, since clipping it would bias means. One far below 0 is bad luck, and must
    not leave an interval without any truth.
    """
    high = max(value + reach_up, reach_up / 2)
    return np.array([value, *within_bounds(value, value - reach_down, high, NON_NEGATIVE)])


def without_bias(replicates: np.ndarray) -> np.ndarray:
    """Return the jackknife's estimate from (replicate, ...)."""
    whole = replicates[0]
    left_out = replicates[1:]
    return whole - (len(left_out) - 1) * (left_out - whole).mean(axis=0)


def replicates_from_blocks(block_sums: np.ndarray) -> np.ndarray:
    """Turn the sum within each block, (block, ...), into the whole sum as (replicate, ...)."""
    whole = block_sums.sum(axis=0, keepdims=True)
    return np.concatenate([whole, whole - block_sums])


def replicated_sum(per_time: np.ndarray) -> np.ndarray:
    """Return the sum of (time, ...) over time, as (replicate, ...)."""
    block_starts = [block.start for block in jackknife_blocks(len(per_time))]
    return replicates_from_blocks(np.add.reduceat(per_time, block_starts))


def replicated_mean(per_time: np.ndarray) -> np.ndarray:
    """Return the mean of (time), as (replicate)."""
    return replicated_sum(per_time) / replicated_sum(np.ones(len(per_time)))
