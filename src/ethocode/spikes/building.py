"""Build a recording from arrays and tables, or from pynapple's objects."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ethocode.core import InputError, in_hertz, in_seconds, listed
from ethocode.spikes.binned import recording_of_counts, recording_of_trial_traces
from ethocode.spikes.clocks import require_sample_times, require_shared_clock, times_at_rate
from ethocode.spikes.foreign import (
    is_pynapple,
    metadata_of,
    table_of_trials,
    timed_values,
    times_in_seconds,
)
from ethocode.spikes.recordings import Recording
from ethocode.spikes.times import SpikeTimes, as_onsets, as_trains
from ethocode.spikes.traces import Sampled

_ONSET_COLUMNS = ("onset", "start_time", "start")
_MOST_OFFERED = 12

TableLike: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike]


class _Trials(NamedTuple):
    """Each trial's row, its label, and its onset if that is known."""

    table: pd.DataFrame
    labels: np.ndarray
    onsets: np.ndarray | None

    def required_onsets(self) -> np.ndarray:
        """Return the onsets, without which responses on a running clock cannot be cut."""
        if self.onsets is None:
            raise InputError(
                "These responses run through all trials, so give `onsets`: the times, or their "
                "column in `trials`."
            )
        return self.onsets


def make_recording(
    spikes: SpikeTimes | None = None,
    *,
    counts: ArrayLike | None = None,
    traces: ArrayLike | None = None,
    stimulus: str | ArrayLike,
    onsets: str | ArrayLike | None = None,
    trials: TableLike | None = None,
    units: TableLike | None = None,
    times: ArrayLike | None = None,
    rate: float | None = None,
    bin_width: float | None = None,
    start: float = 0.0,
    variables: Mapping[str, Sampled | tuple[ArrayLike, ArrayLike]] | None = None,
    animal: str | None = None,
    name: str = "",
    properties: Mapping[str, object] | None = None,
) -> Recording:
    """Make a recording of spikes, of counts in bins, or of traces. All times are in seconds.

    Parameters
    ----------
    spikes
        Each unit's times, in a list, a dict or a `TsGroup`, whose metadata describe the units.
    counts
        In place of spikes: (trial, unit, bin), with `bin_width`.
    traces
        In place of spikes: (time, unit), with `times` or `rate`; a `TsdFrame`, with its metadata;
        or (trial, unit, bin), with `bin_width`. NaN marks a lost sample.
    stimulus
        Each trial's label, or their column in `trials`. Labels become text.
    onsets
        Each trial's reference time, or their column. By default the column onset, start_time or
        start. Responses that are cut into trials need none, and are only put in order by them.
    trials
        A row for each trial, or an `IntervalSet` with its metadata.
    units
        A row for each unit: by name, in a column `unit` or in the index, or else in order.
    times, rate
        When the traces were sampled, or how many times a second.
    bin_width
        The width of a bin, for responses that are cut into trials.
    start
        When their first bin starts, from the onset. With `rate`, the time of the first sample.
    variables
        What else was sampled, by name: pairs of times and values, or a `Tsd` or `TsdFrame` each.
    animal, name, properties
        The animal, the recording's name, and whatever else is known, such as a genotype.

    Returns
    -------
    Recording
        With its trials in the order of their onsets. Units without names are numbered from 0.

    Examples
    --------
    >>> trials = {"onset": [2.0, 0.0], "angle": [90.0, 0.0]}
    >>> recording = make_recording({"u": [0.2, 2.1, 2.3]}, trials=trials, stimulus="angle")
    >>> recording.stimulus, recording.counts((0, 0.5), None, None).values.ravel()
    (array(['0', '90'], dtype=object), array([1, 2], dtype=int32))
    """
    times = in_seconds(times)
    bin_width = in_seconds(bin_width)
    start = in_seconds(start)
    rate = in_hertz(rate)
    if sum(responses is not None for responses in (spikes, counts, traces)) != 1:
        raise InputError("Give exactly one of `spikes`, `counts` and `traces`.")
    listed_trials = _trials_in(table_of_trials(trials), stimulus, onsets)
    if spikes is not None:
        recording = _of_spikes(spikes, listed_trials)
    elif counts is not None:
        if bin_width is None:
            raise InputError("`counts` need `bin_width`, in seconds.")
        by_unit = _cut_into_trials(counts, "counts")
        recording = recording_of_counts(by_unit, listed_trials.labels, start, bin_width)
    elif bin_width is not None:
        by_unit = _cut_into_trials(traces, "traces")
        recording = recording_of_trial_traces(by_unit, listed_trials.labels, start, bin_width)
    else:
        recording = _of_traces(traces, times, rate, start, listed_trials)

    if units is not None:
        has_names = hasattr(spikes, "items") or hasattr(traces, "columns")
        recording = _with_unit_rows(recording, _as_table(units, "units"), has_names)
    described = replace(
        recording,
        name=name,
        animal=None if animal is None else _label(animal),
        properties=dict(properties or {}),
        trials=listed_trials.table,
        variables={key: _sampled(key, value) for key, value in (variables or {}).items()},
    )
    return _in_recorded_order(described, listed_trials.onsets)


def _label(value: object) -> str | None:
    """Write a value as the readers of files do, with 1.0 as "1"; None if it is missing."""
    if pd.isna(value) is True:
        return None
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value + 0, trim="-")  # adding 0 turns -0 into 0
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return str(value).strip() or None


def _as_table(table: TableLike, argument: str) -> pd.DataFrame:
    """Return a table whose columns have text for names."""
    if isinstance(table, Mapping):  # pandas would drop the unit of a column of Neo's times
        table = {name: times_in_seconds(column) for name, column in table.items()}
    try:
        return pd.DataFrame(table).rename(columns=str)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{argument}` must be a table with equally long columns.") from error


def _trials_in(
    given: TableLike | None, stimulus: str | ArrayLike, onsets: str | ArrayLike | None
) -> _Trials:
    """Find the labels and the onsets, and refuse lengths that differ."""
    table = _as_table({} if given is None else given, "trials").reset_index(drop=True)
    values = np.asarray(_column_or_values(table, stimulus, "stimulus"))
    if values.ndim != 1 or len(values) == 0:
        raise InputError(f"`stimulus` needs one label a trial; got the shape {values.shape}.")
    if not isinstance(stimulus, str):
        values = pd.Series(stimulus).to_numpy()  # NumPy would write a NaN among text as "nan"
    labels = np.array([_label(value) for value in values], object)
    if not table.columns.empty and len(table) != len(labels):
        raise InputError(f"`trials` has {len(table):,} rows, for {len(labels):,} labels.")
    if not isinstance(stimulus, str):
        table = table.assign(stimulus=values)

    if onsets is None:
        usual = [column for column in _ONSET_COLUMNS if column in table]
        if not usual:
            return _Trials(table, labels, None)
        onsets = usual[0]
    times = as_onsets(_column_or_values(table, onsets, "onsets"))
    if len(times) != len(labels):
        raise InputError(f"There are {len(times):,} `onsets`, for {len(labels):,} labels.")
    return _Trials(table, labels, times)


def _column_or_values(table: pd.DataFrame, given: str | ArrayLike, argument: str) -> ArrayLike:
    """Return the column that an argument names, or else the argument's own values."""
    if not isinstance(given, str):
        return given
    if given not in table:
        present = "none" if table.columns.empty else listed(table.columns, _MOST_OFFERED)
        raise InputError(f"`{argument}` names the column {given!r}, but `trials` has {present}.")
    return table[given]


def _names(keys: Iterable[object]) -> list[str]:
    """Write units' names as text, and refuse two that are then the same."""
    names = pd.Index([str(_label(key)) for key in keys])
    if names.has_duplicates:
        raise InputError(f"The unit {listed(names[names.duplicated()])} comes twice.")
    return list(names)


def _distinct_onsets(trials: _Trials) -> np.ndarray:
    """Refuse a trial that is listed twice: it would look like a perfectly repeatable response."""
    onsets = trials.required_onsets()
    copies = onsets[pd.Index(onsets).duplicated()]
    if len(copies) > 0:
        raise InputError(f"Two trials have the onset {copies[0]:g} s; remove one.")
    return onsets


def _of_spikes(spikes: SpikeTimes, trials: _Trials) -> Recording:
    """Make a recording of spike times on the clock of the onsets."""
    if is_pynapple(spikes) and not hasattr(spikes, "items"):
        raise InputError("`spikes` needs a TsGroup. Give a Tsd or a TsdFrame as `traces`.")
    trains = as_trains(spikes)
    names = _names(train.unit for train in trains)
    by_unit = {name: train.times for name, train in zip(names, trains, strict=True)}
    observed = {
        name: train.observed
        for name, train in zip(names, trains, strict=True)
        if train.observed is not None
    }
    onsets = _distinct_onsets(trials)
    return Recording(
        by_unit, onsets, trials.labels, observed=observed, units=metadata_of(spikes, names)
    )


def _numbers(values: object, argument: str) -> np.ndarray:
    """Return an array of numbers, none of them infinite."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"`{argument}` must be one array, with equally long rows.") from error
    if array.dtype.kind not in "biuf" or array.size == 0 or np.isinf(array).any():
        raise InputError(
            f"`{argument}` must hold finite numbers or NaN; got the type {array.dtype} and the "
            f"shape {array.shape}."
        )
    return array


def _cut_into_trials(values: object, argument: str) -> dict[str, np.ndarray]:
    """Return each unit's values (trial, bin)."""
    array = _numbers(values, argument)
    if array.ndim != 3:
        raise InputError(
            f"`{argument}` in bins need the axes (trial, unit, bin); got the shape {array.shape}."
        )
    return {str(unit): array[:, unit] for unit in range(array.shape[1])}


def _of_traces(
    traces: Any, times: ArrayLike | None, rate: float | None, start: float, trials: _Trials
) -> Recording:
    """Make a recording of traces on the clock of the onsets."""
    own_times, values = timed_values(traces)
    array = _numbers(values, "traces")
    if array.ndim not in (1, 2) or sum(one is not None for one in (own_times, times, rate)) != 1:
        raise InputError(
            f"`traces` has the shape {array.shape}. For (time, unit), give either `times` or "
            "`rate`, unless it has its own times. For (trial, unit, bin), give `bin_width`."
        )
    if rate is not None:
        seconds = times_at_rate(len(array), rate, start)
    else:
        seconds = _numbers(own_times if times is None else times, "times").astype(float)
    require_sample_times(seconds, len(array))
    onsets = _distinct_onsets(trials)
    require_shared_clock(seconds, onsets)

    by_row = array.reshape(len(array), -1).T
    names = _names(getattr(traces, "columns", range(len(by_row))))
    return Recording(
        {},
        onsets,
        trials.labels,
        units=metadata_of(traces, names),
        traces=dict(zip(names, by_row, strict=True)),
        trace_times=seconds,
    )


def _with_unit_rows(recording: Recording, rows: pd.DataFrame, has_names: bool) -> Recording:
    """Add the rows to the units. Units that have no names of their own take those of the rows."""
    units = recording.unit_names
    if len(rows) != len(units):
        raise InputError(f"`units` has {len(rows):,} rows, for {len(units):,} units.")
    if "unit" in rows:
        names = _names(rows.pop("unit"))
    elif isinstance(rows.index, pd.RangeIndex):
        names = units
    else:
        names = _names(rows.index)

    if set(names) != set(units):
        if has_names:
            missing = [unit for unit in units if unit not in names]
            raise InputError(f"`units` has no row for unit {listed(missing)}.")
        recording = recording.with_unit_names(dict(zip(names, units, strict=True)))
    own = recording.units.drop(columns=rows.columns, errors="ignore")
    return replace(recording, units=own.join(rows.set_axis(names)))


def _sampled(name: str, variable: Any) -> Sampled:
    """Return a variable's times and values."""
    times, values = timed_values(variable)
    if times is None:
        if not isinstance(variable, tuple) or len(variable) != 2:
            raise InputError(f"The variable {name!r} must be a pair (times, values), or a Tsd.")
        times, values = variable
    sampled = Sampled(
        _numbers(in_seconds(times), name).astype(float), np.atleast_1d(_numbers(values, name))
    )
    try:
        require_sample_times(sampled.times, len(sampled.values))
    except InputError as error:
        raise InputError(f"The variable {name!r}: {error}") from error
    return sampled


def _in_recorded_order(recording: Recording, onsets: np.ndarray | None) -> Recording:
    """Sort the trials by their onsets, if those are known."""
    if onsets is None:
        return recording
    ordered = recording.with_trials(np.argsort(onsets, kind="stable"))
    return replace(ordered, trials=ordered.trials.reset_index(drop=True))
