"""Read a table with a row for each trial."""

from pathlib import Path

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.io.options import Columns
from ethocode.io.readers import open_table
from ethocode.io.tables.frames import as_numbers, whole_table
from ethocode.io.tables.names import ONSET, TRIAL, matching_columns
from ethocode.io.tables.table import MOST_OFFERED, Table
from ethocode.io.tables.times import column_units_per_second
from ethocode.io.tables.variables import Variables
from ethocode.spikes import Recording

# The label of every trial, where no stimulus is named.
REPEAT = "repeat"
# Longer trials (s) suggest that times with no stated unit are not seconds.
LONGEST_TRIAL = 200
# Trials without an onset are given distinct ones, this far apart and after all the others.
_PLACEHOLDER_STEP = 1e-3


def open_trials(path: Path, stimulus: str, columns: Columns) -> Table:
    """Open a table of trials, whose header is found by the first column that the user named."""
    for name in (stimulus, columns.onset_column, columns.trial_column):
        if name:
            return open_table(path, [name], columns)
    return open_table(path, [ONSET + TRIAL], columns)


def on_one_clock(
    trains: dict[str, np.ndarray], table: Table, stimulus: str, columns: Columns
) -> Recording:
    """Join units with the onsets and stimuli of a table."""
    trials = read_trials(table, stimulus, columns, by_number=False)
    onsets = trials["onset"].to_numpy()
    return Recording(
        trains, onsets, stimulus_labels(trials), trials=whole_table(table, len(trials))
    )


def labels_in_order(table: Table, stimulus: str) -> np.ndarray:
    """Return the stimulus of each row of a table, or None where it has none."""
    return stimulus_labels(table.read_roles(labels={"stimulus": table.column(stimulus)}))


def stimulus_labels(trials: pd.DataFrame) -> np.ndarray:
    """Return the stimulus of each trial that was read, or None where it has none."""
    return trials["stimulus"].to_numpy(object, na_value=None)


def read_trials(table: Table, stimulus: str, columns: Columns, *, by_number: bool) -> pd.DataFrame:
    """Return each trial's `stimulus`, and its `onset` (s), its `trial` number, or both.

    Numbers are read only if `by_number`. With no name for the stimulus, all trials are repeats.
    """
    number_column = _number_column(table, columns) if by_number else None
    onset_column = table.named_or_usual(columns.onset_column, ONSET)
    if onset_column is None and number_column is None:
        raise InputError(
            f"{table.source.path} has no column of onsets; name one with `onset_column`. "
            f"It has: {', '.join(table.columns[:MOST_OFFERED])}."
        )
    stimulus_column = table.column(stimulus) if stimulus else None
    trials = table.read_roles(
        labels={"stimulus": stimulus_column, "trial": number_column},
        numbers={"onset": onset_column},
    )
    if not stimulus:
        trials["stimulus"] = REPEAT

    if isinstance(table, Variables) and number_column is None:
        trials = _unlabelled_without_onset(trials)
    else:
        table.require_filled(trials.drop(columns="stimulus"))
    if onset_column is not None:
        trials["onset"] /= _onset_units_per_second(table, onset_column, trials["onset"], columns)
    _require_distinct(table, trials)
    return trials


def _number_column(table: Table, columns: Columns) -> str | None:
    """Return the column of trial numbers. One that was named may be only in the spike table."""
    if columns.trial_column:
        return table.find(columns.trial_column)
    return table.find(TRIAL)


def session_times(recording: Recording) -> np.ndarray | None:
    """Return when in the session each trial was, or None if only the order of the rows tells.

    Data that came cut into trials have made-up onsets, but their table may have real ones. A column
    of times within each trial is not taken for those: real trials do not overlap.
    """
    if recording.extent is None:
        return recording.onsets
    start, end = recording.extent
    for name in matching_columns([str(name) for name in recording.trials], ONSET):
        times = as_numbers(recording.trials[name]).to_numpy()
        if (np.diff(np.sort(times)) >= (end - start) / 2).all():  # half allows for margins
            return times
    return None


def _unlabelled_without_onset(trials: pd.DataFrame) -> pd.DataFrame:
    """Unlabel trials whose onset is NaN, by which arrays say that the event never came."""
    onsets = trials["onset"]
    if not onsets.hasnans:
        return trials
    placeholders = pd.Series(onsets.max() + _PLACEHOLDER_STEP * trials.index, trials.index)
    labels = trials["stimulus"].where(onsets.notna())
    return trials.assign(stimulus=labels, onset=onsets.fillna(placeholders))


def _onset_units_per_second(table: Table, name: str, onsets: pd.Series, columns: Columns) -> float:
    """Return what to divide the onsets by, to get seconds."""
    far_apart = onsets.sort_values().diff().median() > LONGEST_TRIAL
    return column_units_per_second(
        table.source, name, columns.time_unit, could_be_seconds=not far_apart
    )


def _require_distinct(table: Table, trials: pd.DataFrame) -> None:
    """Refuse a trial that is listed twice: it would look like a perfectly repeatable response."""
    identity = ["stimulus", "trial"] if "trial" in trials else ["onset"]
    is_copy = trials.duplicated(identity)
    if is_copy.any():
        raise InputError(
            f"{table.source.path}, row {is_copy.idxmax()}: this trial is listed twice; remove one."
        )
