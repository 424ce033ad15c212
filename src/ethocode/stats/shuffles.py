"""Random orders of the trials: free, or within strata."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ethocode.compute import blocks
from ethocode.core import MOST_DRAWS, require_whole


def trial_orders(
    seed: np.random.SeedSequence, trials: int, permutations: int, *, most: int
) -> Iterator[np.ndarray]:
    """Draw random orders of all the trials, a block at a time.

    The orders depend on the seed alone, so every block of a batch can draw the same ones.

    Parameters
    ----------
    seed
        The stream to draw from.
    trials, permutations
        The length of an order, and how many to draw.
    most
        The most orders in one block, which bounds memory.

    Yields
    ------
    np.ndarray
        Indices of trials, (order, trial).
    """
    generator = np.random.default_rng(seed)
    for block in blocks(permutations, most):
        orders = np.tile(np.arange(trials), (block.stop - block.start, 1))
        yield generator.permuted(orders, axis=1, out=orders)


def shuffled_by_stratum(
    strata: np.ndarray, generator: np.random.Generator, *, axis: int = -1
) -> np.ndarray:
    """List the trials stratum by stratum, in a random order within each.

    Parameters
    ----------
    strata
        Each trial's stratum, as a whole number. To draw several orders at once, broadcast it.
    generator
        The source of randomness.
    axis
        The axis of the trials.

    Returns
    -------
    np.ndarray
        Indices of trials, in the shape of `strata`.

    Examples
    --------
    >>> strata = np.array([1, 0, 1, 0])
    >>> strata[shuffled_by_stratum(strata, np.random.default_rng(0))]
    array([0, 0, 1, 1])
    """
    # A fraction below 1 breaks the ties within a stratum, and cannot reach the next one.
    return np.argsort(strata + generator.random(strata.shape), axis=axis)


def orders_within(
    strata: np.ndarray,
    count: int,
    generator: np.random.Generator,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """Draw permutations that exchange trials only within their stratum.

    Parameters
    ----------
    strata
        Each trial's stratum, as a whole number.
    count
        How many permutations.
    generator
        The source of randomness.
    groups
        Each trial's group. Trials then move only as whole groups, between groups of equal size.

    Returns
    -------
    np.ndarray
        For each permutation and trial, the trial that takes its place.
    """
    require_whole("count", count, 0, MOST_DRAWS)
    trials = len(strata)
    if groups is None:
        group = np.arange(trials)
    else:
        group, _ = pd.factorize(groups)
    group_size = np.bincount(group)[group]
    _, exchangeable = np.unique(np.column_stack([strata, group_size]), axis=0, return_inverse=True)
    # A group's trials share one random key, so a stable sort keeps them together and in order.
    group_keys = generator.random((count, group.max() + 1))
    shuffled = np.argsort(exchangeable + group_keys[:, group], axis=1, kind="stable")
    unshuffled = np.lexsort((group, exchangeable))
    orders = np.empty((count, trials), int)
    orders[:, unshuffled] = shuffled
    return orders
