"""The two designs of `group_difference`: each has an interval, relabellings and a statistic."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from ethocode.compute import blocks
from ethocode.core import InputError, Values
from ethocode.stats.intervals import student_margin
from ethocode.stats.shuffles import trial_orders

_RELABELLINGS_AT_ONCE = 1000
# Keeps t and its degrees of freedom defined for groups whose values are all equal.
_LEAST_VARIANCE = 1e-100
# A group with less than this share of the variance of both has none but for rounding.
_ROUNDING = 1e-12


def _bounded_t(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return |t| / sqrt(1 + t^2). It ranks as |t| does, and rounding cannot split its ties."""
    return np.abs(difference) / np.sqrt(difference**2 + np.maximum(variance, 0) + _LEAST_VARIANCE)


@dataclass(frozen=True)
class Paired:
    """Each animal's difference, (animal, result). A relabelling is a sign for each animal."""

    differences: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "Paired":
        """Keep the animals that have both values."""
        if len(first) != len(second):
            raise InputError(f"Pairs need equal numbers; got {len(first)} and {len(second)}.")
        differences = _complete_rows(first - second)
        if len(differences) < 2:
            raise InputError(f"Too few animals: 2 must have both values; got {len(differences)}.")
        return cls(differences)

    @property
    def counts(self) -> tuple[int, int]:
        """The animals on each side."""
        return len(self.differences), len(self.differences)

    @property
    def as_recorded(self) -> np.ndarray:
        """The true labelling."""
        return np.ones(len(self.differences))

    def interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean difference, and half the width of Student's interval."""
        animals = len(self.differences)
        variance = self.differences.var(axis=0, ddof=1) / animals
        return self.differences.mean(axis=0), student_margin(variance, animals - 1, level)

    def relabellings(self, most: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
        """Yield blocks of all the other patterns of signs, or of `most` random ones."""
        animals = len(self.differences)
        if 2**animals - 1 <= most:
            yield np.array(list(product((1, -1), repeat=animals)))[1:]
            return
        generator = np.random.default_rng(seed)
        for block in blocks(most, _RELABELLINGS_AT_ONCE):
            yield generator.choice((1, -1), (block.stop - block.start, animals))

    def statistic(self, signs: np.ndarray) -> np.ndarray:
        """Return the bounded t, (relabelling, result). Signs leave the sum of squares as it is."""
        animals = len(self.differences)
        mean = signs @ self.differences / animals
        mean_square = (self.differences**2).mean(axis=0)
        return _bounded_t(mean, (mean_square - mean**2) / (animals - 1))


@dataclass(frozen=True)
class Independent:
    """Two groups, (animal, result). A relabelling flags the animals of the first group."""

    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "Independent":
        """Keep the animals that have a value."""
        groups = cls(_complete_rows(first), _complete_rows(second))
        if min(groups.counts) < 2:
            got = " and ".join(map(str, groups.counts))
            raise InputError(f"Too few animals: each group needs 2; got {got}.")
        return groups

    @property
    def counts(self) -> tuple[int, int]:
        """The animals on each side."""
        return len(self.first), len(self.second)

    @property
    def as_recorded(self) -> np.ndarray:
        """The true labelling."""
        return np.repeat([True, False], self.counts)

    def interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the difference of the means, and half the width of Welch's interval."""
        difference, variance, degrees = self._welch()
        return difference, student_margin(variance, degrees, level)

    def welch_p(self) -> np.ndarray:
        """Return the two-sided p-value of Welch's test, for use far in the tail.

        Its errors there come where the smaller group happens to vary little, which also overstates
        the degrees of freedom. So they are at most those of groups with equal spreads.
        """
        from scipy.special import stdtr

        difference, variance, degrees = self._welch()
        most_degrees = self._satterthwaite_degrees(1 / len(self.first), 1 / len(self.second))
        return 2 * stdtr(np.minimum(degrees, most_degrees), -np.abs(difference) / np.sqrt(variance))

    def relabellings(self, most: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
        """Yield blocks of all the other ways to make the groups, or of `most` random ones."""
        animals = sum(self.counts)
        if math.comb(animals, len(self.first)) - 1 <= most:
            members = np.array(list(combinations(range(animals), len(self.first))))[1:]
            in_first = np.zeros((len(members), animals), bool)
            np.put_along_axis(in_first, members, True, axis=1)
            yield in_first
            return
        for orders in trial_orders(seed, animals, most, most=_RELABELLINGS_AT_ONCE):
            yield orders < len(self.first)

    def statistic(self, in_first: np.ndarray) -> np.ndarray:
        """Return a score that ranks as Welch's p-value does, (relabelling, result).

        t itself has wider tails where few animals hold most of the variance. Relabelling evens
        the variances out, so a test of t would take that for a difference.
        """
        pooled = np.vstack([self.first, self.second])
        pooled = pooled - np.median(pooled, axis=0)  # so that the sums of squares do not cancel
        deviation = pooled.std(axis=0)
        pooled = pooled / np.where(deviation > 0, deviation, 1)
        means = []
        variances = []
        for members, size in zip((in_first, ~in_first), self.counts, strict=True):
            mean = members @ pooled / size
            mean_square = members @ pooled**2 / size
            means.append(mean)
            variances.append(np.maximum(mean_square - mean**2, _ROUNDING) / (size - 1))
        t_squared = (means[0] - means[1]) ** 2 / (variances[0] + variances[1])
        degrees = self._satterthwaite_degrees(*variances)
        # Nearly the normal deviate with the same tail as t, and far quicker than that tail.
        z = np.sqrt(degrees * np.log1p(t_squared / degrees)) * (8 * degrees + 1) / (8 * degrees + 3)
        return 1 - np.exp(-(z**2) / 2)  # bounded, so that rounding cannot split ties

    def _welch(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the difference of the means, its variance, and that one's degrees of freedom."""
        first = self.first.var(axis=0, ddof=1) / len(self.first) + _LEAST_VARIANCE
        second = self.second.var(axis=0, ddof=1) / len(self.second) + _LEAST_VARIANCE
        difference = self.first.mean(axis=0) - self.second.mean(axis=0)
        return difference, first + second, self._satterthwaite_degrees(first, second)

    def _satterthwaite_degrees(self, first: Values, second: Values) -> Values:
        """Return the degrees of freedom of the sum of the two means' variances."""
        first_degrees = len(self.first) - 1
        second_degrees = len(self.second) - 1
        return (first + second) ** 2 / (first**2 / first_degrees + second**2 / second_degrees)


def _complete_rows(values: np.ndarray) -> np.ndarray:
    """Return the animals that have no NaN."""
    return values[~np.isnan(values).any(axis=1)]
