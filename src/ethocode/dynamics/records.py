"""Records of behaviour: a trace on an even clock, or the times of events."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import InputError, Note, NoteKind, counted, in_hertz, in_seconds
from ethocode.dynamics.series import as_series

# A step longer than this many median steps has skipped a sample.
_SKIPPING_STEP = 1.5
# Rounded time stamps can make one step twice another, though no sample was skipped.
_ROUNDED_STEP_RATIO = 2.1
# Time stamps fit a clock if their errors span less than this share of its step.
_MOST_JITTER = 0.9
# Interpolation bridges no more than this many usual steps.
_LONGEST_BRIDGE = 2.5
# Filling the gaps may make a record this many times longer. More suggests a wrong time stamp.
_MOST_GROWTH = 20

_SORTED = Note("The events were not in order, and were sorted.", NoteKind.ALTERED)


@dataclass(frozen=True, eq=False)
class Trace:
    """An evenly sampled signal.

    Attributes
    ----------
    values
        The samples; NaN marks a gap.
    rate
        Samples a second.
    start
        The time of the first sample, in seconds.
    notes
        What was done to the samples on the way.
    """

    values: np.ndarray
    rate: float
    start: float = 0.0
    notes: tuple[Note, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", in_hertz(self.rate))
        object.__setattr__(self, "start", in_seconds(self.start))

    @property
    def time(self) -> np.ndarray:
        """The time of each sample, in seconds."""
        return self.start + np.arange(len(self.values)) / self.rate


@dataclass(frozen=True, eq=False)
class Events:
    """The times of events.

    Attributes
    ----------
    times
        In seconds, and in order.
    notes
        What was done to the times on the way.
    """

    times: np.ndarray
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, times: ArrayLike) -> "Events":
        """Sort times, and merge equal ones.

        Parameters
        ----------
        times
            In seconds; NaN marks an event with no time.

        Returns
        -------
        Events
            With a note on anything that was changed.
        """
        given = as_series(in_seconds(times), "list of events")
        known = given[~np.isnan(given)]
        distinct = np.unique(known)
        notes = []
        if len(known) < len(given):
            untimed = counted(len(given) - len(known), "event")
            notes.append(Note(f"Left out {untimed} with no time.", NoteKind.LEFT_OUT))
        if (np.diff(known) < 0).any():
            notes.append(_SORTED)
        if len(distinct) < len(known):
            merged = counted(len(known) - len(distinct), "event")
            notes.append(Note(f"Merged {merged} into others at the same time.", NoteKind.ALTERED))
        return cls(distinct, tuple(notes))


class _Clock(NamedTuple):
    """An even clock: its `step` in seconds, and the number of the tick of each sample."""

    step: float
    ticks: np.ndarray


def evenly_sampled(time: ArrayLike, values: ArrayLike) -> Trace:
    """Put time-stamped samples on an even clock.

    Samples that were evenly spaced keep their values, even if their time stamps were rounded or
    some were skipped. Others are interpolated, but not across a gap.

    Parameters
    ----------
    time
        The time of each sample, in seconds and increasing.
    values
        The samples; NaN marks a lost one.

    Returns
    -------
    Trace
        With notes on gaps and on interpolation.

    Examples
    --------
    >>> evenly_sampled([0, 1, 2, 5, 6], [5, 6, 7, 8, 9]).values
    array([ 5.,  6.,  7., nan, nan,  8.,  9.])
    """
    stamps = as_series(in_seconds(time), "time")
    samples = as_series(values, "signal")
    if len(stamps) != len(samples):
        raise InputError(f"Got {len(stamps):,} times for {len(samples):,} samples; give one each.")
    notes = []
    timed = ~np.isnan(stamps)
    if not timed.all():
        untimed = counted(np.count_nonzero(~timed), "sample")
        notes.append(Note(f"Left out {untimed} with no time.", NoteKind.LEFT_OUT))
    stamps = stamps[timed]
    samples = samples[timed]

    step = _usual_step(stamps)
    clock = _find_clock(stamps, step)
    if clock is None:
        even = _interpolated(stamps, samples, step)
        text = f"The sampling is uneven; the signal was interpolated to {1 / step:.4g} Hz."
        notes.append(Note(text, NoteKind.ALTERED))
    else:
        step = clock.step
        even = np.full(clock.ticks[-1] + 1, np.nan)
        even[clock.ticks] = samples

    rate = float(f"{1 / step:.10g}")  # 20, and not 19.999999999999996
    return Trace(even, rate, float(stamps[0]), (*notes, *_gap_notes(even)))


def numbered_samples(ticks: np.ndarray, values: np.ndarray, rate: float) -> Trace:
    """Return the trace of samples at a known rate. `ticks` rise from 0, and skip the lost ones."""
    samples = as_series(values, "signal")
    require_few_gaps(ticks / rate, 1 / rate)
    even = np.full(ticks[-1] + 1, np.nan)
    even[ticks] = samples
    return Trace(even, rate, notes=_gap_notes(even))


def _gap_notes(samples: np.ndarray) -> tuple[Note, ...]:
    """Return the note that counts the missing samples, if any are."""
    missing = np.count_nonzero(np.isnan(samples))
    if missing == 0:
        return ()
    text = f"{missing:,} of {len(samples):,} samples are missing and are treated as gaps."
    return (Note(text, NoteKind.LEFT_OUT),)


def _usual_step(time: np.ndarray) -> float:
    """Return the mean of the steps that skip no sample, and refuse impossible time stamps."""
    steps = np.diff(time)
    if (steps <= 0).any():
        first = np.argmax(steps <= 0)
        raise InputError(
            f"Time must increase, but {time[first]:.12g} is followed by {time[first + 1]:.12g}. "
            "Sort the rows, keep one recording in each file, or save the times with more digits."
        )
    median = np.quantile(steps, 0.5, method="lower")
    step = float(steps[steps < _SKIPPING_STEP * median].mean())
    require_few_gaps(time, step)
    return step


def require_few_gaps(time: np.ndarray, step: float) -> None:
    """Refuse a record that would be nearly all gaps."""
    if time[-1] - time[0] > _MOST_GROWTH * len(time) * step:
        longest = np.argmax(np.diff(time))
        raise InputError(
            f"Over {1 - 1 / _MOST_GROWTH:.0%} of the record is gaps; the longest runs from "
            f"{time[longest]:.12g} to {time[longest + 1]:.12g} s. Mend that time, or split the "
            "recording there."
        )


def _find_clock(time: np.ndarray, usual_step: float) -> _Clock | None:
    """Return an even clock that explains the time stamps, if possible with no sample skipped."""
    steps = np.diff(time)
    if steps.max() < _ROUNDED_STEP_RATIO * steps.min():
        clock = _fit_clock(time, np.arange(len(time)))
        if clock is not None:
            return clock
    ticks = np.r_[0, np.cumsum(np.rint(steps / usual_step))]
    return _fit_clock(time, ticks.astype(int))


def _fit_clock(time: np.ndarray, ticks: np.ndarray) -> _Clock | None:
    """Regress the time stamps on their ticks; None if they drift, which rounding cannot cause."""
    step, _ = np.polyfit(ticks, time - time[0], 1)
    one_sample_a_tick = (np.diff(ticks) > 0).all()
    jitter = np.ptp(time - ticks * step)
    if one_sample_a_tick and jitter < _MOST_JITTER * step:
        return _Clock(step, ticks)
    return None


def _interpolated(time: np.ndarray, values: np.ndarray, step: float) -> np.ndarray:
    """Return the signal at even steps from its first sample, with NaN inside long gaps."""
    length = int((time[-1] - time[0]) / step) + 1
    grid = time[0] + step * np.arange(length)
    following = np.clip(np.searchsorted(time, grid), 1, len(time) - 1)
    bridged = time[following] - time[following - 1] <= _LONGEST_BRIDGE * step
    return np.where(bridged, np.interp(grid, time, values), np.nan)
