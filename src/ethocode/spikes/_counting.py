"""Compiled loops that count one unit's spikes in the bins of every trial.

One binary search a trial finds the first spike, and each spike then computes its own bin, so
nothing is searched or stored for each edge. That aligns 5 million spikes to 1,000 trials of 150
bins in 0.02 s, 17 times faster than pynapple (docs/speed.md).
"""

import math

import numpy as np

from ethocode.compute import kernel

# A spike this close to an edge, in seconds, is always on it: no clock ticks so fast.
_LEAST_SLACK = 1e-10
# However coarse the rounding, an edge moves by no more than this share of a bin.
_MOST_SLACK = 0.01
# Bins are adjacent if their width and their step agree to this share.
_SAME_LENGTH = 1e-9


@kernel()
def is_ascending(times: np.ndarray) -> bool:
    """Tell whether the times are in order, with no temporary array. NaN is out of order."""
    ordered = True
    for k in range(1, len(times)):
        ordered &= times[k - 1] <= times[k]
    return ordered


@kernel()
def count_in_bins(
    times: np.ndarray,
    onsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    rounding: float,
    out: np.ndarray,
) -> None:
    """Add sorted spike times to `out` (trial, bin).

    The bins are equally wide and evenly spaced, with `starts` and `ends` relative to an onset.
    `rounding` is the relative error of a time. Every edge moves back by that error, so that a
    spike on an edge falls in the later bin.
    """
    bins = len(starts)
    width = ends[0] - starts[0]
    steps_per_second = 1 / width
    if bins > 1:
        steps_per_second = (bins - 1) / (starts[-1] - starts[0])
    are_adjacent = abs(width * steps_per_second - 1) < _SAME_LENGTH
    farthest_edge = max(abs(starts[0]), abs(ends[-1]))
    most_slack = _MOST_SLACK * min(width, 1 / steps_per_second)
    for trial, onset in enumerate(onsets):
        error = rounding * (abs(onset) + farthest_edge)
        slack = min(max(error, _LEAST_SLACK), most_slack)
        origin = onset + starts[0] - slack
        later_times = times[np.searchsorted(times, origin) :]
        if are_adjacent:
            _count_adjacent(later_times, origin, steps_per_second, out[trial])
        else:
            _count_sliding(later_times, origin, steps_per_second, width, out[trial])


@kernel(inline="always")
def _count_adjacent(
    times: np.ndarray, origin: float, steps_per_second: float, counts: np.ndarray
) -> None:
    """Add each spike to its one bin. The first bin starts at `origin`, before all the times."""
    for spike in range(len(times)):
        position = int((times[spike] - origin) * steps_per_second)
        if position >= len(counts):
            break
        counts[np.uint64(position)] += 1  # an unsigned index skips the check for a negative one


@kernel(inline="always")
def _count_sliding(
    times: np.ndarray, origin: float, steps_per_second: float, width: float, counts: np.ndarray
) -> None:
    """Add each spike to every bin that holds it, where bins overlap or leave gaps."""
    for spike in range(len(times)):
        offset = times[spike] - origin
        first_bin = max(math.floor((offset - width) * steps_per_second) + 1, 0)
        if first_bin >= len(counts):
            break
        last_bin = int(offset * steps_per_second)
        for position in range(first_bin, min(last_bin + 1, len(counts))):
            counts[position] += 1
