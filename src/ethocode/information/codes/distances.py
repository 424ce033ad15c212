"""Distances between spike trains (Victor & Purpura 1996)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import InputError, in_hertz, in_seconds
from ethocode.information.codes._edit_distance import edit_distances

# Their distances take 800 MB.
_MOST_TRAINS = 10_000


def spike_distances(trains: Sequence[ArrayLike], cost: float) -> np.ndarray:
    """Find the least cost of turning each train into each other one.

    Parameters
    ----------
    trains
        The spike times of each train, in seconds.
    cost
        That of moving a spike by one second. Adding or deleting a spike costs 1.

    Returns
    -------
    np.ndarray
        The Victor-Purpura distances, (train, train).

    References
    ----------
    Victor & Purpura (1996). Nature and precision of temporal coding in visual cortex: a
    metric-space analysis. J Neurophysiol 76:1310.

    Examples
    --------
    >>> spike_distances([[0.1], [0.15, 0.9]], cost=10)
    array([[0. , 1.5],
           [1.5, 0. ]])
    """
    cost = in_hertz(cost)
    if not 0 <= cost < np.inf:
        raise InputError(f"A cost must be 0 or more, in 1/s; got {cost!r}.")
    if not 1 <= len(trains) <= _MOST_TRAINS:
        raise InputError(f"`trains` must hold 1 to {_MOST_TRAINS:,} trains; got {len(trains):,}.")
    sorted_trains = [np.sort(np.asarray(in_seconds(train), float).ravel()) for train in trains]
    times = np.concatenate(sorted_trains)
    if not np.isfinite(times).all():
        raise InputError("A spike time is missing or infinite.")
    lengths = [len(train) for train in sorted_trains]
    return edit_distances(times * cost, np.cumsum([0, *lengths]))
