"""Assign trials to folds, and shuffle labels in ways that respect them."""

import numpy as np
import pandas as pd

from ethocode.checks import InputError


def assign_folds(
    strata: np.ndarray, folds: int, generator: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Give each trial a fold, so that every stratum spreads evenly and no group is split.

    >>> assign_folds(np.array([0, 0, 1, 1]), 2, np.random.default_rng(0)).reshape(2, 2).sum(axis=1)
    array([1, 1])
    """
    if groups is None:
        fold = np.empty(len(strata), int)
        fold[np.argsort(strata + generator.random(len(strata)))] = np.arange(len(strata)) % folds
        return fold
    group = pd.factorize(groups)[0]
    if group.max() + 1 < folds:
        raise InputError(f"{folds} folds need as many groups; there are {group.max() + 1}.")
    shares = np.zeros((group.max() + 1, strata.max() + 1))
    np.add.at(shares, (group, strata), 1 / np.bincount(strata)[strata])
    load, fold_of_group = np.zeros((folds, shares.shape[1])), np.empty(len(shares), int)
    # The largest groups go first, each to the fold that has least of what it holds.
    for k in np.lexsort((generator.random(len(shares)), -shares.sum(axis=1).round(9))):
        fold_of_group[k] = np.lexsort((load.sum(axis=1), (load @ shares[k]).round(12)))[0]
        load[fold_of_group[k]] += shares[k]
    return fold_of_group[group]


def orders_within(
    blocks: np.ndarray, count: int, generator: np.random.Generator, units: np.ndarray | None = None
) -> np.ndarray:
    """Draw orders of the trials that leave each in its block.

    With `units`, trials move only as whole units, between units of equal size.
    """
    trials = len(blocks)
    unit = np.arange(trials) if units is None else pd.factorize(units)[0]
    block = np.unique(
        np.column_stack([blocks, np.bincount(unit)[unit]]), axis=0, return_inverse=True
    )[1]
    keys = block + generator.random((count, unit.max() + 1))[:, unit]
    orders = np.empty((count, trials), int)
    orders[:, np.lexsort((unit, block))] = np.argsort(keys, axis=1, kind="stable")
    return orders
