"""Describe a table's columns."""

from dataclasses import dataclass

import pandas as pd

from ethocode.core import InputError, counted, listed
from ethocode.io.descriptions.facts import (
    MOST_DESCRIBED,
)
from ethocode.io.tables.cells import parse_numbers
from ethocode.io.tables.delimited import DelimitedTable
from ethocode.io.tables.table import MOST_OFFERED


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
    if len(names) > MOST_DESCRIBED:
        facts["further columns"] = listed(names[MOST_DESCRIBED:], MOST_OFFERED)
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
