"""Test for a drift that runs through the blocks of a session, too slowly to show within one.

Under drift, a response that is higher in the next block than in the last also rises within this
one. Without drift a block's trials are exchangeable, so its slope has nothing to do with the
blocks' means, whatever the stimuli do to those.
"""

import numpy as np
from scipy.special import ndtr

from ethocode.compute import blocks
from ethocode.stats.drift import trials_by_group

_VALUES_AT_ONCE = 2**18


def block_slopes_p(responses: np.ndarray, groups: np.ndarray) -> float:
    """Test whether responses (trial, cell) slope within blocks as the neighbouring blocks do.

    The statistic is the sum over trials of t y, where t is the trial's place in its block, less the
    mean place, and y is from `_along_the_rise`. Over all orders of a block's n trials, its sum has
    the mean 0 and the variance sum(t^2) sum(y^2) / (n - 1), also if the cells share their noise.
    Group -1 is left out.
    """
    members = sorted(trials_by_group(groups), key=np.mean)
    if len(members) < 2:
        return 1.0
    trials = np.concatenate(members)
    sizes = np.array([len(own) for own in members])
    y = np.zeros(len(trials))
    for cells in blocks(responses.shape[1], _VALUES_AT_ONCE // len(trials)):
        y += _along_the_rise(responses[trials, cells].astype(float), sizes)

    block = np.repeat(np.arange(len(sizes)), sizes)
    t = np.concatenate([np.arange(size) - (size - 1) / 2 for size in sizes])
    variances = np.bincount(block, t**2) * np.bincount(block, y**2) / np.maximum(sizes - 1, 1)
    if variances.sum() == 0:
        return 1.0
    return float(ndtr(-(t @ y) / np.sqrt(variances.sum())))


def _along_the_rise(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Sum each trial's residuals over cells, weighted by the rise from the last block to the next.

    `values` is (trial, cell), block after block. Rises and residuals are scaled for each cell, so
    that no well-tuned or very active one drowns the others.
    """
    starts = np.cumsum(sizes) - sizes
    is_recorded = np.isfinite(values)
    values = np.where(is_recorded, values, 0)
    with np.errstate(invalid="ignore"):  # a block without a recorded trial has no mean
        means = np.add.reduceat(values, starts) / np.add.reduceat(is_recorded, starts)
    residuals = np.where(is_recorded, values - np.repeat(means, sizes, axis=0), 0)
    padded = np.vstack([means[0], means, means[-1]])
    rise = np.nan_to_num(padded[2:] - padded[:-2])
    scale = np.linalg.norm(rise, axis=0) * np.linalg.norm(residuals, axis=0)
    weights = rise / np.where(scale > 0, scale, np.inf)
    return (residuals * np.repeat(weights, sizes, axis=0)).sum(axis=1)
