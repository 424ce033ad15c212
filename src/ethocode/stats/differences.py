"""The difference between two groups of animals, or between two conditions within animals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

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
from ethocode.stats._two_samples import Independent, Paired
from ethocode.stats.corrections import max_statistic_p
from ethocode.stats.p_values import monte_carlo_p
from ethocode.stats.seeding import Seed, seeds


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
        two-sided test ranks the p-value of that t among the relabellings', so that unequal
        variances do not pass for unequal means. For a batch, `p_corrected` ranks it among the
        smallest of each relabelling. Between groups it is at least Welch's p-value times the
        number of independent tests that the batch is worth.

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
    design = Paired if paired else Independent
    samples = design.of(
        first_array.values.reshape(-1, batch.size), second_array.values.reshape(-1, batch.size)
    )
    difference, margin = samples.interval(level)

    (seed,) = seeds(rng, 1)
    observed = samples.statistic(samples.as_recorded[None])[0]
    null = np.vstack([samples.statistic(rows) for rows in samples.relabellings(permutations, seed)])
    p_corrected = None
    if batch.sizes:
        corrected = max_statistic_p(observed, null.max(axis=1))
        if isinstance(samples, Independent):
            # The correction reaches far into the tail, where relabelling unequal variances fails.
            bonferroni = np.minimum(_effective_tests(null) * samples.welch_p(), 1)
            corrected = np.maximum(corrected, bonferroni)
        p_corrected = batch.label(corrected)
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


def _effective_tests(null: np.ndarray) -> float:
    """Return how many times as often any result of a batch is extreme as a given one is.

    `null` is (relabelling, result). The answer runs from 1, if all results are alike, to their
    number.
    """
    threshold = np.quantile(null.max(axis=1), 1 - SIGNIFICANT, method="lower")
    is_extreme = null >= threshold
    return float(is_extreme.any(axis=1).mean() / is_extreme.mean())


def _power_notes(least_p: float) -> tuple[Note, ...]:
    """Warn of a test that cannot succeed."""
    if least_p <= SIGNIFICANT:
        return ()
    text = f"Too few animals or permutations: this test cannot give a p below {least_p:.2g}."
    return (Note(text, NoteKind.TOO_FEW),)
