"""Sum features by class, for many labellings at once: what most permutation tests reduce to."""

import numpy as np

from ethocode.stats.kernels import kernel

# This many features of all trials stay in cache while the labellings pass.
_FEATURES = 64


def class_sums(features: np.ndarray, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return (order, class, feature) sums of `features` (trial, feature).

    Each order lists the trials of the first class, then those of the second, and so on.

    >>> class_sums(np.array([[1.0], [2.0], [4.0]]), np.array([1, 2]), np.array([[2, 0, 1]]))[0]
    array([[4.],
           [3.]])
    """
    return _class_sums(np.ascontiguousarray(features, float), sizes, np.ascontiguousarray(orders))


@kernel()
def _class_sums(features: np.ndarray, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    sums = np.empty((len(orders), len(sizes), features.shape[1]))
    for first in range(0, features.shape[1], _FEATURES):
        part = features[:, first : first + _FEATURES].copy()
        total = np.empty(part.shape[1])
        for order in range(len(orders)):
            k = 0
            for group, size in enumerate(sizes):
                total[:] = 0
                for _ in range(size // 4):
                    a, b = orders[order, k], orders[order, k + 1]
                    c, d = orders[order, k + 2], orders[order, k + 3]
                    for j in range(len(total)):
                        total[j] += (part[a, j] + part[b, j]) + (part[c, j] + part[d, j])
                    k += 4
                for _ in range(size % 4):
                    for j in range(len(total)):
                        total[j] += part[orders[order, k], j]
                    k += 1
                for j in range(len(total)):
                    sums[order, group, first + j] = total[j]
    return sums
