"""Read spike times and onsets from arrays, pynapple's objects and Neo's."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import InputError, in_seconds
from ethocode.spikes.foreign import is_pynapple, observed_intervals

SpikeTimes = Sequence[ArrayLike] | Mapping[str, ArrayLike] | Mapping[int, ArrayLike] | np.ndarray


class Train(NamedTuple):
    """One unit's name, its spike times in seconds, and when it was recorded if it says so."""

    unit: Hashable
    times: np.ndarray
    observed: np.ndarray | None = None


def as_trains(spike_times: SpikeTimes) -> list[Train]:
    """Return each unit's train. Units without names are numbered from 0."""
    if hasattr(spike_times, "items"):
        given = list(spike_times.items())
    else:
        given = list(enumerate(spike_times))
    is_flat = len(given) > 1 and all(_is_one_time(times) for _, times in given)
    if not given or is_flat:
        raise InputError("`spike_times` needs one array for each unit; for one unit, give [times].")
    arrays = [_as_seconds(times, f"times of unit {unit}") for unit, times in given]
    if is_pynapple(spike_times):  # a group has one time support for all its units
        observed = [observed_intervals(spike_times, arrays)] * len(arrays)
    else:
        observed = [
            observed_intervals(train, [times])
            for (_, train), times in zip(given, arrays, strict=True)
        ]
    units = [unit for unit, _ in given]
    return [Train(*parts) for parts in zip(units, arrays, observed, strict=True)]


def _is_one_time(value: object) -> bool:
    """Tell a single number, also one with a unit."""
    return np.isscalar(value) or getattr(value, "shape", None) == ()


def as_onsets(onsets: ArrayLike) -> np.ndarray:
    """Return one finite time for each trial, in seconds."""
    times = _as_seconds(onsets, "onsets")
    if len(times) == 0 or not np.isfinite(times).all():
        raise InputError("The onsets must be at least one time, with none missing or infinite.")
    return times


def _as_seconds(times: ArrayLike, what: str) -> np.ndarray:
    """Return one axis of floats. `what` names the times in errors."""
    array = _plain_array(times)
    if array.dtype.kind not in "iuf" or np.squeeze(array).ndim > 1:
        raise InputError(
            f"The {what} must be one list of numbers, in seconds; "
            f"got the type {array.dtype} and the shape {array.shape}."
        )
    if array.dtype == np.float32:
        return array.ravel()  # the type tells the counting that its rounding is coarser
    return array.ravel().astype(float, copy=False)


def _plain_array(times: Any) -> np.ndarray:
    """Take the seconds out of an object of pynapple, or out of times that carry their unit."""
    if is_pynapple(times) and hasattr(times, "t"):  # a series
        return np.asarray(times.t)
    if is_pynapple(times) and hasattr(times, "start"):  # a set of intervals
        return np.asarray(times.start)
    return np.asarray(in_seconds(times))
