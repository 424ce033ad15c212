"""Intervals between events: their checks, and the clock that timed them."""

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import InputError, Note, NoteKind, in_seconds
from ethocode.dynamics.series import as_series

# With fewer intervals, the features that the tests compare are mostly noise.
LEAST_INTERVALS = 30

# Intervals whose range is below this share of the longest differ only by rounding.
_CONSTANT_SHARE = 1e-7
# As shares of the median interval: a smaller difference between two intervals is rounding error,
# and a smaller tick is too fine to matter.
_ROUNDING_SHARE = 1e-5
_FINE_TICK_SHARE = 1e-3
# On a clock, every interval is within this many ticks of a whole number of them.
_TICK_TOLERANCE = 0.05
# A correlation of this many standard errors takes a two-sided test of it from 5% to 6.4%.
_TOLERATED_ERRORS = 0.35

_THINNED = Note(
    "The clock is so coarse that its rounding links neighbouring intervals, so their order is "
    "tested on every second one.",
    NoteKind.LEFT_OUT,
)


def as_intervals(x: ArrayLike) -> np.ndarray:
    """Check that intervals can be tested: they are enough, are above 0, and vary.

    Parameters
    ----------
    x
        The times between successive events.

    Returns
    -------
    np.ndarray
        The same, as one axis of floats.
    """
    count = np.size(x)
    if count < LEAST_INTERVALS:
        raise InputError(
            f"Too few events: the tests need {LEAST_INTERVALS} intervals; got {count}."
        )
    intervals = as_series(in_seconds(x), "intervals")
    if not (intervals > 0).all():
        raise InputError("Every interval must be above 0; sort the times and merge equal ones.")
    if np.ptp(intervals) <= _CONSTANT_SHARE * intervals.max():
        raise InputError(f"The intervals are constant at {intervals[0]:g}, like a clock's.")
    return intervals


def resolution(intervals: np.ndarray) -> float:
    """Find the tick of the clock that timed the events.

    Parameters
    ----------
    intervals
        The times between successive events.

    Returns
    -------
    float
        The step of which all intervals are multiples; 0 if there is none, or it is too fine to
        matter.

    Examples
    --------
    >>> resolution(np.array([0.3, 0.35, 1.0, 0.3]))
    0.05
    """
    intervals = in_seconds(intervals)
    median = np.median(intervals)
    differences = np.diff(np.unique(np.r_[0, intervals]))
    least_difference = differences[differences > _ROUNDING_SHARE * median].min()
    tick = float(f"{least_difference:.10g}")  # 0.05, and not 0.04999999999999999
    in_ticks = intervals / tick
    on_ticks = np.abs(in_ticks - np.rint(in_ticks)).max() < _TICK_TOLERANCE
    if on_ticks and tick > _FINE_TICK_SHARE * median:
        return tick
    return 0.0


def unlinked_by_clock(intervals: np.ndarray) -> tuple[np.ndarray, tuple[Note, ...]]:
    """Return intervals that the clock has left as independent as they were, and any note.

    An event that is timed late lengthens one interval and shortens the next. Its error is uniform
    over a tick, so neighbours have a covariance of -tick^2 / 12. Where a test would see that, only
    every second interval is kept: those share no event.
    """
    correlation = resolution(intervals) ** 2 / 12 / intervals.var()
    standard_error = 1 / np.sqrt(len(intervals))
    if correlation <= _TOLERATED_ERRORS * standard_error:
        return intervals, ()
    return intervals[::2], (_THINNED,)


def on_clock(intervals: np.ndarray, tick: float) -> np.ndarray:
    """Return the intervals (last axis) that remain when the events' times are rounded to ticks."""
    if tick == 0:
        return intervals
    times_in_ticks = np.rint(np.cumsum(intervals, axis=-1) / tick)
    # Events within one tick are told apart by it, as in the data, where no interval is 0.
    return tick * np.diff(times_in_ticks, prepend=0).clip(1)
