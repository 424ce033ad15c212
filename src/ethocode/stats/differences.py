"""The difference between two groups of animals, or between two conditions within animals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import blocks
from ethocode.core import (
    MOST_DRAWS,
    SIGNIFICANT,
    Batch,
    Estimate,
    InputError,
    Note,
    NoteKind,
    labelled,
    require_whole,
)
from ethocode.stats.corrections import max_statistic_p
from ethocode.stats.intervals import student_margin
from ethocode.stats.p_values import monte_carlo_p
from ethocode.stats.seeding import Seed, seeds
from ethocode.stats.shuffles import trial_orders

_RELABELLINGS_AT_ONCE = 1000
# Keeps t and its degrees of freedom defined for groups whose values are all equal.
_LEAST_VARIANCE = 1e-100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Difference(Estimate):
    """A difference of means, with what its test could have shown.

    Attributes
    ----------
    least_p
        The smallest p-value that this many animals can give, however large the difference.
    paired
        Whether each animal gave both values.
    first_count, second_count
        The animals on each side.
    """

    least_p: float
    paired: bool
    first_count: int
    second_count: int


def group_difference(
    first: ArrayLike,
    second: ArrayLike,
    permutations: int = 9999,
    rng: Seed = 0,
    *,
    paired: bool = False,
    level: float = 0.95,
) -> Difference:
    """Compare the means of two groups of animals, or of two conditions within the same animals.

    Parameters
    ----------
    first, second
        Values with the animals on the first axis; other axes, such as time, are a batch. An animal
        with a NaN is skipped.
    permutations
        How often to relabel the animals. If there are no more ways than that, all are tried.
    rng
        A seed or a generator.
    paired
        The two have the same animals in the same order.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Difference
        The first mean less the second, with Student's interval if paired and else Welch's. The
        two-sided test ranks that t, so that unequal variances do not pass for unequal means. For a
        batch, `p_corrected` compares each t with the largest of each relabelling.

    References
    ----------
    Welch (1947). The generalization of "Student's" problem when several different population
    variances are involved.

    Examples
    --------
    >>> difference = group_difference([4, 5, 6], [1, 2, 3])
    >>> difference.value, difference.p_value, difference.least_p
    (3.0, 0.1, 0.1)
    """
    require_whole("permutations", permutations, 1, MOST_DRAWS)
    first_array = labelled(first, "first values").astype(float)
    second_array = labelled(second, "second values").astype(float)
    if first_array.shape[1:] != second_array.shape[1:]:
        raise InputError(f"The shapes differ: {first_array.shape} and {second_array.shape}.")
    batch = Batch.of(first_array, first_array.dims[:1])
    design = _Paired if paired else _Independent
    samples = design.of(
        first_array.values.reshape(-1, batch.size), second_array.values.reshape(-1, batch.size)
    )
    difference, margin = samples.interval(level)

    (seed,) = seeds(rng, 1)
    observed = samples.statistic(samples.as_recorded[None])[0]
    null = np.vstack([samples.statistic(rows) for rows in samples.relabellings(permutations, seed)])
    p_corrected = None
    if batch.sizes:
        p_corrected = batch.label(max_statistic_p(observed, null.max(axis=1)))
    least_p = max(_least_p(*samples.counts, paired=paired), 1 / (1 + len(null)))
    return Difference(
        value=batch.label(difference),
        low=batch.label(difference - margin),
        high=batch.label(difference + margin),
        p_value=batch.label(monte_carlo_p(observed, null.T, scale=1)),
        p_corrected=p_corrected,
        method="paired t, signs flipped" if paired else "Welch, permuted",
        notes=_power_notes(least_p),
        level=level,
        least_p=least_p,
        paired=paired,
        first_count=samples.counts[0],
        second_count=samples.counts[1],
    )


def animals_needed(*, paired: bool, comparisons: int = 1) -> int:
    """Find the fewest animals with which the test of `group_difference` can succeed at all.

    A difference of ordinary size takes more.

    Parameters
    ----------
    paired
        Whether each animal gives both values.
    comparisons
        How many tests the p-value is corrected for.

    Returns
    -------
    int
        The animals in all if paired, and else in each group.

    Examples
    --------
    >>> animals_needed(paired=True), animals_needed(paired=False)
    (6, 4)
    """
    require_whole("comparisons", comparisons, 1)
    animals = 2
    while comparisons * _least_p(animals, animals, paired=paired) > SIGNIFICANT:
        animals += 1
    return animals


def _least_p(first: int, second: int, *, paired: bool) -> float:
    """Return the share of relabellings that are sure to tie with the most extreme one."""
    if paired:
        return 2 / 2**first  # flipping every sign leaves the size of t
    ties = 2 if first == second else 1  # and so does swapping two equal groups
    return ties / math.comb(first + second, first)


def _power_notes(least_p: float) -> tuple[Note, ...]:
    """Warn of a test that cannot succeed."""
    if least_p <= SIGNIFICANT:
        return ()
    text = f"Too few animals or permutations: this test cannot give a p below {least_p:.2g}."
    return (Note(text, NoteKind.TOO_FEW),)


def _bounded_t(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return |t| / sqrt(1 + t^2). It ranks as |t| does, and rounding cannot split its ties."""
    return np.abs(difference) / np.sqrt(difference**2 + np.maximum(variance, 0) + _LEAST_VARIANCE)


@dataclass(frozen=True)
class _Paired:
    """Each animal's difference, (animal, result). A relabelling is a sign for each animal."""

    differences: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "_Paired":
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
class _Independent:
    """Two groups, (animal, result). A relabelling flags the animals of the first group."""

    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "_Independent":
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
        sizes = np.array(self.counts)[:, None]
        spreads = np.stack([self.first.var(axis=0, ddof=1), self.second.var(axis=0, ddof=1)])
        variances = spreads / sizes + _LEAST_VARIANCE
        total = variances.sum(axis=0)
        satterthwaite_degrees = total**2 / (variances**2 / (sizes - 1)).sum(axis=0)
        difference = self.first.mean(axis=0) - self.second.mean(axis=0)
        return difference, student_margin(total, satterthwaite_degrees, level)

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
        """Return the bounded Welch's t, (relabelling, result)."""
        pooled = np.vstack([self.first, self.second])
        pooled = pooled - np.median(pooled, axis=0)  # so that the sums of squares do not cancel
        means = []
        variances = []
        for members, size in zip((in_first, ~in_first), self.counts, strict=True):
            mean = members @ pooled / size
            mean_square = members @ pooled**2 / size
            means.append(mean)
            variances.append((mean_square - mean**2) / (size - 1))
        return _bounded_t(means[0] - means[1], variances[0] + variances[1])


def _complete_rows(values: np.ndarray) -> np.ndarray:
    """Return the animals that have no NaN."""
    return values[~np.isnan(values).any(axis=1)]
