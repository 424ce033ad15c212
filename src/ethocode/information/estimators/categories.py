"""Information in responses that are categories, whose names and order mean nothing.

It is the estimator of `neighbours`, with all distinct categories equally far apart. So it is also
exactly 0 on average over all labellings, and exact for a perfect code.
"""

import numpy as np
from scipy.special import digamma

from ethocode.compute import blocks
from ethocode.information.estimators.neighbours import from_rank_terms
from ethocode.information.samples.sample import Sample

_TRIALS_AT_ONCE = 2**18


def category_information(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return the information in nats, (cell, order), with the trials taken in `orders`."""
    category_sizes, size_of_category = np.unique(sample.marginal.counts, return_inverse=True)
    lone_terms = _lone_terms(category_sizes, sample.sizes)
    sums = []
    for block in blocks(len(orders), _TRIALS_AT_ONCE // (len(sample) * sample.trials)):
        table, words = sample.conditional_with_words(orders[block])
        rows_of_cell = len(table.occupied) // len(sample)
        category = table.repeat(np.repeat(sample.marginal.starts, rows_of_cell)) + words
        stimulus = table.repeat(np.arange(len(table.occupied)) % len(sample.sizes))
        shared = digamma(table.counts) - digamma(sample.marginal.counts[category])
        lone = lone_terms[size_of_category[category], stimulus]
        terms = table.counts * np.where(table.counts > 1, shared, lone)
        sums.append(table.sum(terms).reshape(len(sample), -1, len(sample.sizes)).sum(axis=2))
    return from_rank_terms(np.hstack(sums), sample)


def _lone_terms(category_sizes: np.ndarray, stimulus_sizes: np.ndarray) -> np.ndarray:
    """Return the mean of psi(1) - psi(m) for a trial alone in its cell, (category, stimulus).

    The n_r - 1 other trials of its category come first, and the N - n_r others follow at random.
    Each of those is the first of its stimulus with the chance (n_s - 1) / (trials left). A
    stimulus that has no other trial gets m = N.
    """
    trials = stimulus_sizes.sum()
    sizes, size_of_stimulus = np.unique(stimulus_sizes, return_inverse=True)
    terms = np.empty((len(category_sizes), len(sizes)))
    for row, category_size in enumerate(category_sizes):
        ranks = np.arange(category_size, trials + 1)
        left = trials - ranks[:-1]
        hazard = np.minimum((sizes[:, None] - 1) / left, 1)
        # psi(m) grows by 1 / m with each rank that is passed.
        passed = np.cumprod(1 - hazard, axis=1)
        terms[row] = digamma(1) - digamma(category_size) - passed @ (1 / ranks[:-1])
    return terms[:, size_of_stimulus]
