"""Choose the column of a trial table that holds the onsets, and ask if two could."""

from ethocode.core import InputError, listed
from ethocode.io.options import Columns
from ethocode.io.tables.frames import as_numbers
from ethocode.io.tables.names import ONSET, STIMULUS_ONSET, matching_columns, words_of
from ethocode.io.tables.table import Table
from ethocode.io.tables.variables import Variables

# As the name of a column, this says that none is to be used.
NO_COLUMN = "none"
# The words of names such as "stimOn_times", "cue_onset" and "stim_time".
_BEGINNINGS = {"on", "onset", "onsets", "ontime", "start"}
_TIMES = {"time", "times"}
_STIMULI = {"stim", "stimulus", "cue", "cs", "tone", "sound", "odor", "odour", "image", "light"}
# What the animal does, or gets for it, is no stimulus.
_OUTCOMES = {"move", "movement", "response", "choice", "lick", "saccade", "reward", "feedback"}


def choose_onset_column(table: Table, stimulus: str, columns: Columns) -> str | None:
    """Return the column that the user named, or else the only one that could be the onsets."""
    if columns.onset_column == NO_COLUMN:
        return None
    if columns.onset_column:
        return table.column(columns.onset_column)
    usual = table.find(ONSET)
    if usual is None:
        return None
    rivals = [name for name in _other_onsets(table, usual, stimulus) if _differ(table, usual, name)]
    if rivals:
        raise InputError(
            f"{table.source.path} has several columns that could be the onsets: "
            f"{listed([usual, *rivals])}. Name one with `onset_column`."
        )
    return usual


def _other_onsets(table: Table, usual: str, stimulus: str) -> list[str]:
    """Return the other columns whose names make them as likely to be the stimulus's onsets."""
    others = [name for name in table.columns if name not in (usual, table.find(stimulus))]
    of_stimulus = {"stim", "stimulus", *words_of(stimulus)}
    if not matching_columns([usual], STIMULUS_ONSET):  # it may be only the start of the trial
        return [name for name in others if _names_an_onset(name, of_stimulus | _STIMULI)]
    return [
        name
        for name in others
        if matching_columns([name], STIMULUS_ONSET)
        or (_names_an_onset(name, of_stimulus) and of_stimulus.intersection(words_of(name)))
    ]


def _names_an_onset(column: str, stimuli: set[str]) -> bool:
    """Tell a name for the time of one of these stimuli, or for the onset of anything else."""
    words = set(words_of(column))
    if words & _OUTCOMES:
        return False
    if words & stimuli:
        rest = words - stimuli
        return bool(rest & _BEGINNINGS) or (bool(rest) and rest <= _TIMES)
    return bool(words & (_BEGINNINGS - {"start"}))


def _differ(table: Table, usual: str, other: str) -> bool:
    """Tell whether another column holds other times. A flag such as laser_on holds none."""
    if isinstance(table, Variables) and table.length_of(other) != table.length_of(usual):
        return False
    cells = table.read(labels=[usual, other])
    times = as_numbers(cells[other])
    is_flag = times.dropna().isin([0, 1]).all()
    return not is_flag and not times.equals(as_numbers(cells[usual]))
