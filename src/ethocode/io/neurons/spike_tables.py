"""Read a table with a row for each spike, and join it with its trials."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.io.files import about
from ethocode.io.neurons.further_columns import with_further_columns
from ethocode.io.neurons.trials import LONGEST_TRIAL, REPEAT, read_trials, stimulus_labels
from ethocode.io.options import Columns
from ethocode.io.tables.cells import natural_order
from ethocode.io.tables.frames import typed_frame, whole_table
from ethocode.io.tables.names import TIME, TRIAL, UNIT
from ethocode.io.tables.table import MOST_OFFERED, Table
from ethocode.io.tables.times import column_units_per_second
from ethocode.io.tables.variables import Variables
from ethocode.spikes import Recording

# With both trial numbers and onsets, the effect of subtracting the onsets shows the spikes' clock.
# If the range of their times shrinks below this share, one clock runs through all trials.
_SHRINKAGE_ON_ONE_CLOCK = 0.5
# If it grows beyond this factor, the spikes are timed within trials but the onsets are not.
_GROWTH_ON_TWO_CLOCKS = 1.5

_SILENT_TRIALS_MISSING = Note(
    "Trials were taken from the spike table, so any trial without a spike is missing, and every "
    "unit counts as recorded on every trial. A trial table (`trials`) avoids this.",
    NoteKind.UNRELIABLE,
)
_ONSETS_UNUSED = Note(
    "Spike times restart on each trial, so the onset column was not used.", NoteKind.ASSUMED
)


def join_spike_table(
    table: Table, trial_table: Table | None, stimulus: str, columns: Columns
) -> tuple[Recording, list[Note]]:
    """Join spikes with their trials, by a shared clock or by trial number.

    With an empty name for the stimulus, every trial is a repeat of the same one.
    """
    spikes, notes = read_spikes(table, stimulus, columns)
    if trial_table is None:
        trials = _trials_with_spikes(table, spikes, stimulus)
        notes.append(_SILENT_TRIALS_MISSING)
    else:
        trials = read_trials(trial_table, stimulus, columns, by_number="trial" in spikes)
    if "trial" in trials:
        trials = _in_order_of_numbers(trials)
        with about(table.source.path):
            recording, join_notes = _joined_by_number(spikes, trials)
        notes += join_notes
    else:
        recording = _joined_by_clock(spikes, trials)

    roles = _label_columns(table, stimulus, columns)
    if trial_table is None:
        names = {role: roles[role] for role in trials if roles[role]}
        rows = typed_frame(trials[list(names)], table.decimal).rename(columns=names)
    else:
        rows = whole_table(trial_table, len(trials)).loc[trials.index]
    recording = replace(recording, trials=rows)
    used = {table.column(columns.time_column or TIME), *roles.values()}
    if used.issuperset(table.columns):
        return recording, notes
    position = _trial_of_each_spike(spikes, trials) if "trial" in trials else -1
    recording, further_notes = with_further_columns(
        recording, table, spikes.assign(position=position), used
    )
    return recording, [*notes, *further_notes]


def _in_order_of_numbers(trials: pd.DataFrame) -> pd.DataFrame:
    """Put trials in recorded order, if they are numbered through the whole recording."""
    numbers = pd.to_numeric(trials["trial"].astype("str"), errors="coerce")
    if numbers.hasnans or not numbers.is_unique:
        return trials
    return trials.loc[numbers.sort_values().index]


def read_spikes(table: Table, stimulus: str, columns: Columns) -> tuple[pd.DataFrame, list[Note]]:
    """Return each spike's `unit` and `time` (s), and its `trial` and `stimulus` if it has them."""
    path = table.source.path
    time_column = table.column(columns.time_column if columns.time_column else TIME)
    label_columns = _label_columns(table, stimulus, columns)
    if label_columns["unit"] is None:
        _require_one_unit(table, used={time_column, *label_columns.values()})

    spikes = table.read_roles(labels=label_columns, numbers={"time": time_column})
    if not stimulus:
        spikes["stimulus"] = REPEAT
    if "unit" not in spikes:
        spikes["unit"] = pd.Categorical([Path(path).stem] * len(spikes))
    table.require_filled(spikes[["unit"]])
    if spikes["time"].isna().all():
        raise InputError(f"{path}, column {time_column!r}: there are no spike times.")
    spikes["time"] /= column_units_per_second(
        table.source, time_column, columns.time_unit, could_be_seconds=_could_be_seconds(spikes)
    )
    return _without_timeless_units(spikes, path)


def _label_columns(table: Table, stimulus: str, columns: Columns) -> dict[str, str | None]:
    """Return the columns of the `unit`, the `trial` and the `stimulus`; None if there is none."""
    unit_column = table.named_or_usual(columns.unit_column, UNIT)
    trial_column = table.named_or_usual(columns.trial_column, TRIAL)
    stimulus_column = table.find(stimulus) if stimulus else None
    if isinstance(table, Variables) and trial_column is None:
        stimulus_column = None  # it belongs to the trials, which share the file
    return {"unit": unit_column, "trial": trial_column, "stimulus": stimulus_column}


def _require_one_unit(table: Table, used: set[str | None]) -> None:
    """Refuse a table with no column of units, if a column that is not used could be that."""
    if isinstance(table, Variables):  # a file of arrays holds much else
        return
    if any(column and column not in used for column in table.columns):
        raise InputError(
            f"{table.source.path} has no column of units. Name one with `unit_column`; for a "
            "single unit, remove the other columns; for a column of samples for each unit, give "
            "`read_as`. It has: "
            f"{', '.join(table.columns[:MOST_OFFERED])}."
        )


def _could_be_seconds(spikes: pd.DataFrame) -> bool:
    """Tell whether spike times have fractions, and span a usual time within trials."""
    if "trial" in spikes:
        spans = spikes.groupby("trial")["time"].agg(np.ptp)
        if spans.median() > LONGEST_TRIAL:
            return False
    times = spikes["time"].dropna()
    return bool((times != times.round()).any())


def _without_timeless_units(spikes: pd.DataFrame, path: str) -> tuple[pd.DataFrame, list[Note]]:
    """Leave out names that have no time: a closing row such as "Total" is no silent unit."""
    has_time = spikes["time"].notna()
    if has_time.all():
        return spikes, []
    text = f"{path} has {counted((~has_time).sum(), 'row')} without a time, taken as no spike."
    notes = [Note(text, NoteKind.ASSUMED)]

    is_unit = spikes["unit"].isin(spikes["unit"][has_time].unique())
    if not is_unit.all():
        names = spikes["unit"][~is_unit].unique()
        text = f"Left out {listed(names)}, with no spike time."
        notes.append(Note(text, NoteKind.LEFT_OUT, concerns=names))
    return spikes[is_unit], notes


def _trials_with_spikes(table: Table, spikes: pd.DataFrame, stimulus: str) -> pd.DataFrame:
    """Return the `stimulus` and `trial` number of each trial that the spike table shows."""
    if "trial" not in spikes:
        raise InputError(
            f"{table.source.path} has no trial column, so it needs a table of trials with their "
            "onsets and stimuli; give it with `trials`."
        )
    if "stimulus" not in spikes:
        raise table.missing_column(stimulus)
    return spikes[["stimulus", "trial"]].drop_duplicates()


def _by_unit(spikes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each unit's rows that have a time, with the units in natural order."""
    units = {str(name): rows.dropna(subset="time") for name, rows in spikes.groupby("unit")}
    return {name: units[name] for name in sorted(units, key=natural_order)}


def _joined_by_clock(spikes: pd.DataFrame, trials: pd.DataFrame) -> Recording:
    """Make a recording of spikes and onsets that share a clock."""
    trains = {name: rows["time"].to_numpy() for name, rows in _by_unit(spikes).items()}
    return Recording(trains, trials["onset"].to_numpy(), stimulus_labels(trials))


def _joined_by_number(spikes: pd.DataFrame, trials: pd.DataFrame) -> tuple[Recording, list[Note]]:
    """Make a recording of spikes and trials that are both numbered."""
    trial_of_spike = _trial_of_each_spike(spikes, trials)
    is_listed = trial_of_spike >= 0
    times = spikes["time"].where(is_listed)
    if times.isna().all():
        raise InputError("No trial number of the spike table is in the trial table.")

    notes = []
    if "onset" in trials:
        from_onset = times - trials["onset"].to_numpy()[trial_of_spike]
        if _range(from_onset) < _SHRINKAGE_ON_ONE_CLOCK * _range(times):
            return _joined_by_clock(spikes, trials), []
        if _range(from_onset) > _GROWTH_ON_TWO_CLOCKS * _range(times):
            notes.append(_ONSETS_UNUSED)
        else:
            times = from_onset
    if not is_listed.all():
        text = f"Left out {(~is_listed).sum():,} spikes from trials that the trial table lacks."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    return _cut_into_trials(spikes.assign(trial=trial_of_spike, time=times), trials), notes


def _trial_of_each_spike(spikes: pd.DataFrame, trials: pd.DataFrame) -> np.ndarray:
    """Return the position of each spike's trial in `trials`, or -1 if it is not there."""
    keys = ["trial"]
    if trials["trial"].duplicated().any():  # the numbers start again for each stimulus
        if "stimulus" not in spikes:
            raise InputError(
                "Trial numbers repeat, so the spike table needs the stimulus column too."
            )
        keys = ["stimulus", "trial"]
    listed_trials = pd.MultiIndex.from_frame(trials[keys])
    return listed_trials.get_indexer(pd.MultiIndex.from_frame(spikes[keys]))


def _range(times: pd.Series) -> float:
    """Return the largest time minus the smallest, leaving NaN aside."""
    return times.max() - times.min()


def _cut_into_trials(spikes: pd.DataFrame, trials: pd.DataFrame) -> Recording:
    """Make a recording of spikes whose `trial` is a position, and whose `time` is within it."""
    trains = {}
    for name, rows in _by_unit(spikes).items():
        trains[name] = (rows["trial"].to_numpy(), rows["time"].to_numpy())
    extent = (spikes["time"].min(), spikes["time"].max())
    return Recording.from_trials(trains, stimulus_labels(trials), extent)
