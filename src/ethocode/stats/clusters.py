"""The cluster-mass test (Maris & Oostenveld 2007)."""

import numpy as np
from scipy import ndimage

from ethocode.stats.permutation import max_statistic_p

_THRESHOLD = 1.645


def cluster_p(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Give each point the p-value of the run of high values that it lies in, or 1.

    `null` has the draws on an extra last axis. A small p-value shows that there is an effect, not
    where it starts.
    """
    # Scaling by data and draws together treats them alike, which keeps the test exact.
    scores = np.concatenate([observed[None], np.moveaxis(null, -1, 0)])
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-10)
    neighbours = np.zeros((3,) * scores.ndim, bool)
    neighbours[1] = ndimage.generate_binary_structure(observed.ndim, 1)
    runs = ndimage.label(scores > _THRESHOLD, neighbours)[0]
    mass = np.bincount(runs.ravel(), scores.ravel())
    mass[0] = 0
    return max_statistic_p(mass[runs[0]], mass[runs[1:]].reshape(null.shape[-1], -1).max(axis=1))
