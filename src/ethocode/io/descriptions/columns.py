"""Describe a table's columns, and guess from their names which analysis it is for."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ethocode.core import InputError, counted, listed
from ethocode.io.descriptions.facts import (
    MOST_DESCRIBED,
    SOME_COLUMN,
    SOME_TIME_UNIT,
    SOME_TRIALS,
    Inspection,
    information_command,
    sampling_facts,
)
from ethocode.io.tables.cells import parse_numbers
from ethocode.io.tables.delimited import DelimitedTable
from ethocode.io.tables.names import FILE, TIME, UNIT, matching_columns, stated_unit
from ethocode.io.tables.table import MOST_OFFERED
from ethocode.io.tables.times import LONGEST_SAMPLING_STEP, column_units_per_second

# A column with more labels than this holds names or remarks, and no stimulus.
_MOST_STIMULI = 100
_FEWEST_WIDE_TRIALS = 3
_TRIAL_OF_WIDE_TABLE = re.compile(r"(E|T|trial.?)\d+", re.IGNORECASE)
_SUBJECT = re.compile("subject|animal|ppt|participant|.{0,5}id", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TableSurvey:
    """A table's first columns, each read as numbers if it can be, and otherwise as labels.

    Attributes
    ----------
    table
        The table.
    names
        All columns that have a name of their own.
    kind, facts
        As in an `Inspection`.
    numbers, labels
        The columns of each type, by name.
    """

    table: DelimitedTable
    names: list[str]
    kind: str
    facts: dict[str, str]
    numbers: dict[str, pd.Series]
    labels: dict[str, pd.Series]


def survey_table(table: DelimitedTable) -> TableSurvey:
    """Read a table's first columns, and summarise each."""
    names = [name for name in table.columns if name and table.columns.count(name) == 1]
    frame = table.read(labels=names[:MOST_DESCRIBED])
    if not names:
        raise InputError(f"{table.source.path}: no column has a name of its own; rename them.")
    facts = {}
    numbers = {}
    labels = {}
    for name, cells in frame.items():
        try:
            numbers[name] = parse_numbers(cells.astype("str"), table.decimal, name)
        except InputError:
            labels[name] = cells
            facts[name] = _summary_of_labels(cells)
        else:
            facts[name] = _summary_of_numbers(numbers[name])
    size = f"{counted(len(frame), 'row')} and {counted(len(names), 'column')}"
    kind = f"A table of {size}, from row {table.skipped_rows + 1}"
    return TableSurvey(table, names, kind, facts, numbers, labels)


def summary_of(column: pd.Series) -> str:
    """Summarise a column of numbers or of labels."""
    if column.isna().all():
        return "empty"
    if column.dtype.kind in "iuf":
        return _summary_of_numbers(column)
    return _summary_of_labels(column)


def _summary_of_numbers(values: pd.Series) -> str:
    """Write a column's range, and how many values are different and missing."""
    summary = (
        f"numbers from {values.min():.7g} to {values.max():.7g}, {values.nunique():,} different"
    )
    if values.hasnans:
        summary += f"; {values.isna().sum():,} missing"
    return summary


def _summary_of_labels(cells: pd.Series) -> str:
    """Write a column's commonest labels, and how many cells are empty."""
    commonest = listed(cells.value_counts().index, MOST_OFFERED)
    summary = f"{counted(cells.nunique(), 'label')}: {commonest}"
    if cells.hasnans:
        summary += f"; {cells.isna().sum():,} empty"
    return summary


def describe_table(survey: TableSurvey) -> Inspection:
    """Take times and units for spikes, times alone for a trace, and the rest for conditioning."""
    if _lists_sessions(survey):
        return _describe_sessions(survey)
    if _lists_units(survey):
        arguments = ["--units", survey.table.source.path, "--stimulus", SOME_COLUMN]
        return Inspection(survey.kind, survey.facts, information_command("DATA", arguments))
    has_no_header = survey.names[0] == "1"
    time = "1" if has_no_header else survey.table.find(TIME)
    if time is None or time not in survey.numbers:
        return Inspection(survey.kind, survey.facts, _fit_command(survey))
    if survey.table.find(UNIT) is not None:
        return Inspection(survey.kind, survey.facts, _spikes_command(survey))
    return _describe_trace(survey, time)


def _lists_sessions(survey: TableSurvey) -> bool:
    """Tell a table in which each row names another file."""
    files = matching_columns(list(survey.labels), FILE)
    return len(files) == 1 and survey.labels[files[0]].dropna().is_unique


def _describe_sessions(survey: TableSurvey) -> Inspection:
    """Describe a table of recordings, and name the files in it that are not there."""
    path = survey.table.source.path
    cells: list[str] = []
    for names in (FILE, "trials", "units"):
        for column in matching_columns(list(survey.labels), names):
            cells.extend(survey.labels[column].dropna())
    absent = [cell for cell in cells if not _exists(Path(path).parent / cell.replace("\\", "/"))]
    facts = dict(survey.facts)
    if absent:
        facts["not found"] = listed(absent, MOST_OFFERED)
    command = information_command("--sessions", [path, "--stimulus", SOME_COLUMN])
    return Inspection(f"{survey.kind}, with a row for each recording", facts, command)


def _exists(path: Path) -> bool:
    """Tell whether there is such a file. A cell may be too long to be the name of one."""
    try:
        return path.exists()
    except OSError:
        return False


def _lists_units(survey: TableSurvey) -> bool:
    """Tell a table that names each unit once, and has no times."""
    columns = {**survey.numbers, **survey.labels}
    units = matching_columns(list(columns), UNIT)
    if len(units) != 1 or survey.table.has(TIME):
        return False
    return columns[units[0]].is_unique


def _spikes_command(survey: TableSurvey) -> list[str]:
    """Suggest the information about the first column that could hold the stimulus."""
    arguments: list[str] = []
    if survey.table.find("trial") is None:
        arguments += SOME_TRIALS
    stimuli = [
        name for name, cells in survey.labels.items() if 1 < cells.nunique() <= _MOST_STIMULI
    ]
    arguments += ["--stimulus", _first_column(stimuli)]
    return information_command(survey.table.source.path, arguments)


def _describe_trace(survey: TableSurvey, time: str) -> Inspection:
    """Describe a trace, with its sampling if the unit of its times is clear."""
    path = survey.table.source.path
    signals = [
        name for name, values in survey.numbers.items() if name != time and values.nunique() > 1
    ]
    command = ["spontaneous", path, "--signal", _first_column(signals), "--time", time]

    times = survey.numbers[time]
    if stated_unit(time) is None and times.diff().median() >= LONGEST_SAMPLING_STEP:
        return Inspection(survey.kind, survey.facts, [*command, *SOME_TIME_UNIT])
    per_second = column_units_per_second(survey.table.source, time, None, could_be_seconds=True)
    seconds = times.to_numpy() / per_second
    return Inspection(survey.kind, survey.facts | sampling_facts(seconds), command)


def _fit_command(survey: TableSurvey) -> list[str]:
    """Suggest a fit to a wide table if it has numbered trials, and otherwise to a long one."""
    command = ["fit", survey.table.source.path]
    trials = [name for name in survey.names if _TRIAL_OF_WIDE_TABLE.fullmatch(name)]
    if len(trials) >= _FEWEST_WIDE_TRIALS:
        span = f"{trials[0]}:{trials[-1]}"
        return [*command, "--wide", span, "--code", "CELL=1+", "--code", "CELL=0+"]

    subjects = [name for name in survey.names if _SUBJECT.fullmatch(name)]
    command += ["--subject", _first_column(subjects)]
    for role, column in _columns_by_role(survey.table).items():
        command += [f"--{role}", column]
    return command


def _columns_by_role(table: DelimitedTable) -> dict[str, str]:
    """Return the columns of a long table of conditioning that have the usual names."""
    columns = {}
    for role in ("choice", "reward", "block", "cue"):
        column = table.find(role)
        if column is not None:
            columns[role] = column
    if "choice" not in columns:
        response = table.find(("response", "rating"))
        columns["response"] = SOME_COLUMN if response is None else response
    elif "reward" not in columns:
        # Without their rewards, choices can only be modelled as right or wrong.
        columns["response"] = columns.pop("choice")
    return columns


def _first_column(names: list[str]) -> str:
    """Return the first of these columns, or a placeholder if there is none."""
    return names[0] if names else SOME_COLUMN
