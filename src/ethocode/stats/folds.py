"""Assign trials or samples to the folds of a cross-validation or a jackknife."""

import numpy as np
import pandas as pd

from ethocode.compute import equal_parts
from ethocode.core import MOST_DRAWS, InputError, require_whole
from ethocode.stats.shuffles import shuffled_by_stratum


def contiguous_folds(length: int, folds: int) -> list[slice]:
    """Cut a series into folds of neighbouring samples.

    Parameters
    ----------
    length, folds
        The numbers of samples and of folds.

    Returns
    -------
    list of slice
        The samples of each fold, in order.
    """
    require_whole("folds", folds, 1, MOST_DRAWS)
    return equal_parts(length, folds)


def consecutive_folds(groups: np.ndarray, folds: int, shift: float = 0.0) -> np.ndarray:
    """Cut trials into folds of neighbours, as equal as whole groups allow.

    Parameters
    ----------
    groups
        Each trial's group, in recorded order. Give every trial its own to cut anywhere.
    folds
        The number of folds.
    shift
        Cut later by this share of a fold, or earlier if it is negative. The first and the last fold
        then differ in size.

    Returns
    -------
    np.ndarray
        Each trial's fold. Groups go to the folds in the order in which they began.

    Examples
    --------
    >>> consecutive_folds(np.array([7, 7, 7, 7, 2, 5]), 2)
    array([0, 0, 0, 0, 1, 1])
    """
    group, _ = pd.factorize(groups)
    sizes = np.bincount(group)
    middles = np.cumsum(sizes) - sizes / 2
    fold = np.floor(middles * folds / len(groups) - shift).clip(0, folds - 1)
    return fold.astype(int)[group]


def label_memory(codes: np.ndarray, most: int) -> int:
    """Find the first lag at which labels agree no more often than by chance.

    A training trial that is nearer to a test trial shares its label, and so lets drift pass for the
    stimulus. For two labels in equal runs, the lag is half a run.

    Parameters
    ----------
    codes
        Each trial's label as a whole number from 0, in recorded order.
    most
        The longest lag to return.

    Returns
    -------
    int
        The lag, in trials.

    Examples
    --------
    >>> label_memory(np.arange(400) // 20 % 2, 40)
    11
    """
    by_chance = np.sum((np.bincount(codes) / len(codes)) ** 2)
    for lag in range(1, most):
        if np.mean(codes[lag:] == codes[:-lag]) <= by_chance:
            return lag
    return most


def beyond_gap(is_tested: np.ndarray, gap: int) -> np.ndarray:
    """Flag the trials that are more than `gap` trials away from every tested one.

    Parameters
    ----------
    is_tested
        A mask of the trials, in recorded order.
    gap
        How many neighbours to leave out on each side.

    Returns
    -------
    np.ndarray
        A mask of the trials that may train.

    Examples
    --------
    >>> np.flatnonzero(beyond_gap(np.arange(7) == 2, 1))
    array([0, 4, 5, 6])
    """
    tested_before = np.concatenate([[0], np.cumsum(is_tested)])
    trial = np.arange(len(is_tested))
    start = np.maximum(trial - gap, 0)
    stop = np.minimum(trial + gap + 1, len(is_tested))
    return tested_before[stop] == tested_before[start]


def interleaved_folds(length: int, folds: int) -> np.ndarray:
    """Deal items out to the folds in turn.

    Parameters
    ----------
    length, folds
        The numbers of items and of folds.

    Returns
    -------
    np.ndarray
        Each item's fold.

    Examples
    --------
    >>> interleaved_folds(5, 3)
    array([0, 1, 2, 0, 1])
    """
    return np.arange(length) % folds


def assign_folds(
    strata: np.ndarray, folds: int, generator: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Give each trial a random fold, so that every stratum spreads evenly over the folds.

    Parameters
    ----------
    strata
        Each trial's stratum, as a whole number from 0.
    folds
        The number of folds.
    generator
        The source of randomness.
    groups
        Each trial's group. No group is split between folds.

    Returns
    -------
    np.ndarray
        Each trial's fold.

    Examples
    --------
    >>> assign_folds(np.array([0, 0, 1, 1]), 2, np.random.default_rng(0)).reshape(2, 2).sum(axis=1)
    array([1, 1])
    """
    if groups is not None:
        return _assign_whole_groups(strata, folds, generator, groups)
    fold = np.empty(len(strata), int)
    fold[shuffled_by_stratum(strata, generator)] = interleaved_folds(len(strata), folds)
    return fold


def _assign_whole_groups(
    strata: np.ndarray, folds: int, generator: np.random.Generator, groups: np.ndarray
) -> np.ndarray:
    """Return each trial's fold. Large groups go first, to the fold with least of their strata."""
    group, _ = pd.factorize(groups)
    group_count = group.max() + 1
    if group_count < folds:
        raise InputError(f"{folds} folds need as many groups; there are {group_count}.")
    # (group, stratum): the share of each stratum's trials that lies in each group.
    shares = np.zeros((group_count, strata.max() + 1))
    np.add.at(shares, (group, strata), 1 / np.bincount(strata)[strata])
    # Sums are rounded so that equal ones tie, and the next key decides.
    sizes = shares.sum(axis=1).round(9)
    largest_first = np.lexsort((generator.random(group_count), -sizes))
    fold_shares = np.zeros((folds, shares.shape[1]))
    fold_of_group = np.empty(group_count, int)
    for chosen in largest_first:
        overlap = (fold_shares @ shares[chosen]).round(12)
        emptiest = np.lexsort((fold_shares.sum(axis=1), overlap))[0]
        fold_of_group[chosen] = emptiest
        fold_shares[emptiest] += shares[chosen]
    return fold_of_group[group]
