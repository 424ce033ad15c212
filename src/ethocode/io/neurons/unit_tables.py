"""Join a table with a row for each unit to the recordings of those units."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ethocode.core import InputError, counted, listed
from ethocode.io.neurons.keys import UNIT_KEYS, qualified_names
from ethocode.io.options import TableFormat
from ethocode.io.readers import open_table, read_text_file, reader_for
from ethocode.io.tables.frames import as_labels, whole_table
from ethocode.io.tables.headers import guess_table
from ethocode.io.tables.names import ANIMAL, UNIT, matching_columns
from ethocode.io.tables.table import Table
from ethocode.spikes import Recording

_NAME_COLUMNS = (*UNIT, "id", "roi")


def open_units(path: Path, table_format: TableFormat) -> Table:
    """Open a table of units. It need not have a column of their names."""
    if reader_for(path).arrays is not None:
        return open_table(path, [], table_format)
    return guess_table(read_text_file(path, table_format), table_format.decimal)


def with_unit_table(
    recordings: Sequence[Recording],
    table: Table,
    *,
    left_out: Collection[str],
    is_numbered: bool,
    unit_keys: Sequence[str] = (),
) -> list[Recording]:
    """Add the table's columns to the recordings' units, and refuse a table of other units.

    Rows go with units by name or, without a column of names, in order. The table may also list
    the units that were `left_out` in reading. Units that are merely numbered by their position
    in an array (`is_numbered`) take the table's names, if those are not their numbers. The table
    needs a column for each of the `unit_keys`, such as the channel, that are part of the names.
    """
    units = [name for recording in recordings for name in recording.unit_names]
    rows = whole_table(table, rows=len(units) + len(left_out))
    name_column = table.find(_NAME_COLUMNS)
    if name_column is None or name_column not in rows:
        _require_a_row_each(table, rows, units, left_out)
        rows = rows.set_axis(units)
        table.source.account.take("paired with the units", "row by row")
    else:
        table.require_filled(rows[[name_column]])
        names = _unit_names(table, rows, name_column, unit_keys)
        rows = rows.set_axis(names).drop(columns=name_column)
        _require_distinct(table, rows.index)
        table.source.account.take_columns({"unit": name_column})
        if is_numbered and len(rows) == len(units) and set(rows.index) != set(units):
            old_names = dict(zip(_by_position(rows.index), units, strict=True))
            recordings = [recording.with_unit_names(old_names) for recording in recordings]
        else:
            _require_same_units(table, rows.index, units, left_out)
    return [_with_columns(recording, rows) for recording in recordings]


def with_animal_column(recording: Recording) -> Recording:
    """Name the units' column of animals `animal`, if it has another usual name, such as Mouse."""
    units = recording.units
    names = matching_columns([str(name) for name in units], ANIMAL)
    if not names or "animal" in units or recording.animal is not None:
        return recording
    other_spellings = matching_columns(names, "animal")  # two would be ambiguous
    return replace(
        recording, units=units.assign(animal=units[names[0]]).drop(columns=other_spellings)
    )


def _unit_names(
    table: Table, rows: pd.DataFrame, name_column: str, keys: Sequence[str]
) -> list[str]:
    """Name the table's units as the recording names its own: with their keys, if it has any."""
    labels = {"unit": as_labels(rows[name_column])}
    if not keys:
        return list(labels["unit"])
    for key in keys:
        labels[key] = as_labels(rows[table.column(UNIT_KEYS.get(key, key))])
    return list(qualified_names(pd.DataFrame(labels), keys))


def _by_position(names: pd.Index) -> list[str]:
    """Return the name of each position in an array: by its number from 0, or else by its row."""
    from_zero = [str(position) for position in range(len(names))]
    return from_zero if set(names) == set(from_zero) else list(names)


def _with_columns(recording: Recording, rows: pd.DataFrame) -> Recording:
    """Add columns to a recording's units. They replace its own columns of the same name."""
    own = recording.units.drop(columns=rows.columns, errors="ignore")
    return replace(recording, units=own.join(rows))


def _require_a_row_each(
    table: Table, rows: pd.DataFrame, units: list[str], left_out: Collection[str]
) -> None:
    """Refuse a table without names, unless its rows can only be the units in their order."""
    if len(rows) != len(units) or left_out or rows.columns.empty:
        raise InputError(
            f"{table.source.path} has {counted(len(rows), 'row')} and no column that names the "
            f"units, for {counted(len(units), 'unit')}. Add a column unit, with names such as "
            f"{listed(units, 3)}."
        )


def _require_distinct(table: Table, names: pd.Index) -> None:
    """Refuse a unit that is listed twice."""
    if names.has_duplicates:
        repeated = listed(names[names.duplicated()].unique())
        raise InputError(f"{table.source.path} lists unit {repeated} twice; give each one row.")


def _require_same_units(
    table: Table, names: pd.Index, units: list[str], left_out: Collection[str]
) -> None:
    """Refuse a table that lacks a unit of the recording, or lists one that it does not have."""
    known = {*units, *left_out}
    problems = []
    missing = [unit for unit in units if unit not in names]
    if missing:
        problems.append(f"it has no row for unit {listed(missing)}")
    foreign = [name for name in names if name not in known]
    if foreign:
        problems.append(f"the recording has no unit {listed(foreign)}")
    if problems:
        raise InputError(
            f"{table.source.path} does not fit its recording: {', and '.join(problems)}. Give a "
            f"table with a row for each of its {counted(len(units), 'unit')}."
        )
