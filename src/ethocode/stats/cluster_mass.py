"""The cluster-mass test."""

import numpy as np
from scipy import ndimage

from ethocode.stats.corrections import max_statistic_p
from ethocode.stats.p_values import TIE, largest_size

# The one-sided 5% point of a normal distribution. Any fixed threshold keeps the test exact.
_THRESHOLD = 1.645


def cluster_p(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Test runs of neighbouring high values by their sum.

    A small p-value shows that there is an effect, not where it starts.

    Parameters
    ----------
    observed
        A statistic over time, or over a grid.
    null
        Its draws from the null, on an extra last axis.

    Returns
    -------
    np.ndarray
        For each point, the corrected p-value of the cluster that it lies in, or 1.

    References
    ----------
    Maris & Oostenveld (2007). Nonparametric statistical testing of EEG- and MEG-data.
    """
    # Scaling by data and draws together treats them alike, which keeps the test exact.
    values = np.concatenate([observed[None], np.moveaxis(null, -1, 0)])
    deviations = values.std(axis=0)
    varies = deviations > TIE * largest_size(values)
    scores = (values - values.mean(axis=0)) / np.where(varies, deviations, np.inf)
    masses = _cluster_masses(scores)
    draws = null.shape[-1]
    largest_by_draw = masses[1:].reshape(draws, -1).max(axis=1)
    return max_statistic_p(masses[0], largest_by_draw)


def _cluster_masses(scores: np.ndarray) -> np.ndarray:
    """Give each point of (draw, ...) the summed score of its cluster, or 0 outside any."""
    # Points are neighbours within a draw, never across draws.
    neighbours = np.zeros((3,) * scores.ndim, bool)
    neighbours[1] = ndimage.generate_binary_structure(scores.ndim - 1, 1)
    cluster, _ = ndimage.label(scores > _THRESHOLD, neighbours)
    mass = np.bincount(cluster.ravel(), scores.ravel())
    mass[0] = 0  # the label of points below the threshold
    return mass[cluster]
