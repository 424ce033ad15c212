"""Count each unit's spikes in bins around each trial's onset."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.compute import blocks, parallel_map
from ethocode.core import InputError, Note, NoteKind, counted, in_seconds, listed
from ethocode.spikes._counting import count_in_bins, is_ascending
from ethocode.spikes.observation import is_unobserved, marked_missing
from ethocode.spikes.times import SpikeTimes, Train, as_onsets, as_trains

# Limits on memory: 8 GB of counts, and 0.8 GB of bin edges.
_MOST_COUNTS = 2**31
_MOST_BINS = 10**8
# Enough work to repay handing it to a thread.
_SPIKES_PER_TASK = 2**20
# A bin that overruns the window by this share of its length is taken to fit.
_FIT_TOLERANCE = 1e-6
# The relative error of a time: a few last digits of a double, after sums; half of a single's.
_DOUBLE_ROUNDING = 1e-15
_SINGLE_ROUNDING = 6e-8
# Milliseconds read as seconds make a recording about 1,000 times as long as its trials.
_SUSPECT_LENGTH_RATIO = 100


class Bins(NamedTuple):
    """The bins that fit in a window: their starts and width in seconds, and a note on any rest."""

    starts: np.ndarray
    width: float
    notes: list[Note]

    @property
    def ends(self) -> np.ndarray:
        """The end of each bin."""
        return self.starts + self.width


class _TrainSummary(NamedTuple):
    """Whether a train needed sorting, and its first and last spike; inf and -inf without any."""

    was_unsorted: bool
    first: float
    last: float


def align(
    spike_times: SpikeTimes,
    onsets: ArrayLike,
    window: tuple[float, float] = (-0.5, 1.0),
    bin_width: float | None = 0.01,
    *,
    step: float | None = None,
    check_clock: bool = True,
) -> xr.DataArray:
    """Count spikes in bins around each onset.

    A bin holds its start and not its end. A spike within rounding of an edge is on that edge, so
    times that came from a sample clock land in the right bin.

    Parameters
    ----------
    spike_times
        One array of times for each unit, in seconds: a list, or a mapping from unit names.
        pynapple and Neo objects serve too, here and as onsets.
    onsets
        The time of each trial's reference event, on the same clock. Trials may overlap.
    window
        The start and the end, relative to an onset.
    bin_width
        In seconds; None makes the whole window one bin.
    step
        The time from one bin's start to the next; less than `bin_width` makes sliding bins.
    check_clock
        Whether to look for signs that spikes and onsets are in different units of time.

    Returns
    -------
    DataArray
        Counts (trial, unit, time), where time is a bin's centre. Notes are in `attrs["notes"]`.
        Outside a train's own span, such as Neo's `t_stop` or pynapple's `time_support`, NaN.

    Examples
    --------
    >>> align([[0.1, 0.2, 1.25]], [0.0, 1.0], window=(0, 0.3), bin_width=0.1).values[:, 0]
    array([[0, 1, 1],
           [0, 0, 1]], dtype=int32)
    """
    window = in_seconds(window)
    bin_width = in_seconds(bin_width)
    step = in_seconds(step)
    trains = as_trains(spike_times)
    bins = whole_bins(window, bin_width, step)
    onset_times = as_onsets(onsets)
    counts, summaries = _count_trains(trains, onset_times, bins)

    notes = bins.notes + _sorting_notes(trains, summaries)
    if check_clock:
        first_spike = min(summary.first for summary in summaries)
        last_spike = max(summary.last for summary in summaries)
        notes += clock_notes(onset_times, bins, (first_spike, last_spike), counts)
    trials = onsets.index if isinstance(onsets, pd.Series) else np.arange(len(onset_times))
    coords: dict[str, object] = {
        "trial": np.asarray(trials),
        "unit": [train.unit for train in trains],
        # Rounded, so that `.sel(time=0.15)` finds its bin.
        "time": np.round(bins.starts + bins.width / 2, 12),
    }
    if (np.diff(onset_times) < 0).any():
        # Tests need the order in which the trials were recorded.
        coords["onset"] = ("trial", onset_times)
    attrs = {"bin_width": bins.width, "notes": notes}
    aligned = xr.DataArray(counts, coords, ("trial", "unit", "time"), name="count", attrs=attrs)
    return _without_unobserved(aligned, trains, onset_times, bins)


def _without_unobserved(
    counts: xr.DataArray, trains: list[Train], onsets: np.ndarray, bins: Bins
) -> xr.DataArray:
    """Mark as missing the trials outside the time for which a train says that it was recorded."""
    unobserved = np.zeros(counts.shape[:2], bool)
    for unit, train in enumerate(trains):
        if train.observed is not None:
            unobserved[:, unit] = is_unobserved(
                train.observed, onsets, bins.starts[0], bins.ends[-1]
            )
    return marked_missing(counts, unobserved) if unobserved.any() else counts


def whole_bins(
    window: tuple[float, float], bin_width: float | None, step: float | None = None
) -> Bins:
    """Return the bins that fit in a window. The arguments are those of `align`.

    >>> whole_bins((0.1, 0.4), 0.1).starts.round(9)
    array([0.1, 0.2, 0.3])
    """
    if np.shape(window) != (2,) or not -math.inf < window[0] < window[1] < math.inf:
        raise InputError(f"The window {window} is empty; give a start and a later end, in seconds.")
    start, end = window
    width = end - start if bin_width is None else bin_width
    if step is None:
        step = width
    starts = start + step * np.arange(_number_of_bins(end - start, width, step))

    notes = []
    rest = end - starts[-1] - width
    if rest > _FIT_TOLERANCE * step:
        text = f"The window's last {rest:.3g} s do not fill a bin and were left out."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    return Bins(starts, width, notes)


def _number_of_bins(length: float, width: float, step: float) -> int:
    """Return how many bins fit in a window of this length, if that is a usable number."""
    if not (0 < width <= length * (1 + _FIT_TOLERANCE) and step > 0):
        raise InputError(
            f"The bin width and step must be above 0, and a bin must fit in the window of "
            f"{length:g} s; got {width:g} s and {step:g} s."
        )
    steps = max((length - width) / step, 0)
    if steps > _MOST_BINS:
        raise InputError(f"A step of {step:g} s makes more than 100 million bins; use wider bins.")
    return math.floor(steps + _FIT_TOLERANCE) + 1


def _count_trains(
    trains: list[Train], onsets: np.ndarray, bins: Bins
) -> tuple[np.ndarray, list[_TrainSummary]]:
    """Return the counts (trial, unit, bin), and a summary of each train."""
    shape = (len(onsets), len(trains), len(bins.starts))
    size = math.prod(shape)
    if size > _MOST_COUNTS:
        raise InputError(f"That makes {size:,} counts, above the limit of 2^31; use wider bins.")
    counts = np.zeros(shape, np.int32)
    ends = bins.ends

    def count_block(units: slice) -> list[_TrainSummary]:
        return [
            _count_train(trains[unit], onsets, bins.starts, ends, out=counts[:, unit])
            for unit in range(units.start, units.stop)
        ]

    spikes = sum(len(train.times) for train in trains)
    units_per_task = len(trains) * _SPIKES_PER_TASK // (spikes + 1)
    tasks = blocks(len(trains), units_per_task)
    summaries = []
    for block in parallel_map(count_block, tasks, label="Aligning", shared=True):
        summaries.extend(block)
    return counts, summaries


def _count_train(
    train: Train, onsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, out: np.ndarray
) -> _TrainSummary:
    """Fill `out` (trial, bin) with one unit's counts, and summarise its train."""
    times = train.times
    if len(times) == 0:
        return _TrainSummary(was_unsorted=False, first=math.inf, last=-math.inf)
    was_unsorted = not is_ascending(times)
    if was_unsorted:
        times = np.sort(times)
    # Sorting puts NaN and infinities at the ends.
    if not (math.isfinite(times[0]) and math.isfinite(times[-1])):
        raise InputError(f"Unit {train.unit} has a missing or infinite spike time; remove it.")
    single_precision_arrays = [times.dtype, onsets.dtype].count(np.dtype(np.float32))
    rounding = _DOUBLE_ROUNDING + _SINGLE_ROUNDING * single_precision_arrays
    count_in_bins(times, onsets, starts, ends, rounding, out)
    return _TrainSummary(was_unsorted, float(times[0]), float(times[-1]))


def _sorting_notes(trains: list[Train], summaries: list[_TrainSummary]) -> list[Note]:
    """Name the units whose spike times had to be sorted, if there are any."""
    units = []
    for train, summary in zip(trains, summaries, strict=True):
        if summary.was_unsorted:
            units.append(train.unit)
    if not units:
        return []
    text = f"Spike times were out of order, and were sorted, for unit {listed(units)}."
    return [Note(text, NoteKind.ALTERED, concerns=units)]


def clock_notes(
    onsets: np.ndarray, bins: Bins, spike_span: tuple[float, float], counts: np.ndarray
) -> list[Note]:
    """Look for signs that spikes and onsets are on different clocks; refuse the plainest."""
    first_spike, last_spike = spike_span
    if first_spike > last_spike:  # no unit has a spike
        return []
    trial_starts = onsets + bins.starts[0]
    trial_ends = onsets + bins.ends[-1]
    ranges = (
        f"Spikes run from {first_spike:g} to {last_spike:g} s and trials from "
        f"{trial_starts.min():g} to {trial_ends.max():g} s, so the time unit may be wrong; both "
        "must be in seconds."
    )
    outside = (trial_ends < first_spike) | (trial_starts > last_spike)
    if outside.all() and not counts.any():
        raise InputError(f"No spike falls in any trial. {ranges}")
    covered = trial_ends.max() - trial_starts.min()
    if len(onsets) > 1 and last_spike - first_spike > _SUSPECT_LENGTH_RATIO * covered:
        text = f"The trials cover under {1 / _SUSPECT_LENGTH_RATIO:.0%} of the recording. {ranges}"
        return [Note(text, NoteKind.SUSPECT_INPUT)]
    if outside.any():
        text = (
            f"{counted(outside.sum(), 'trial')} of {len(outside):,} lie before the first spike or "
            "after the last, and count as silent. Leave them out if nothing was recorded then."
        )
        return [Note(text, NoteKind.SUSPECT_INPUT)]
    return []
