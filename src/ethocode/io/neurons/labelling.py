"""Make labels from columns: check them for sense, join several, or cut a number into levels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted
from ethocode.core.sense.labels import checked_labels
from ethocode.core.sense.missing import without_missing_codes
from ethocode.io.neurons.columns import Column, Place, find_column
from ethocode.io.options import TableFormat
from ethocode.io.tables.frames import as_labels, as_numbers
from ethocode.spikes import Recording

_MOST_LEVELS = 1000
_NAMES = {(Place.UNITS, "unit"), (Place.SESSIONS, "recording"), (Place.SESSIONS, "animal")}


def with_checked_stimuli(
    recordings: Sequence[Recording], label: str, options: TableFormat
) -> tuple[list[Recording], list[Note]]:
    """Spell each stimulus one way in all recordings, and unlabel the trials that lack one."""
    own = [pd.Series(recording.stimulus, dtype=object) for recording in recordings]
    parts, notes = _checked(own, label, options)
    if parts is None:
        return list(recordings), notes
    return [
        replace(recording, stimulus=part.to_numpy(object, na_value=None))
        for recording, part in zip(recordings, parts, strict=True)
    ], notes


def with_checked_column(
    recordings: Sequence[Recording], column: Column, options: TableFormat
) -> tuple[list[Recording], list[Note]]:
    """Do the same for a column. The names of units, recordings and their animals stay."""
    if (column.place, column.name) in _NAMES:
        return list(recordings), []
    own = [column.cells(recording) for recording in recordings]
    parts, notes = _checked(own, column.name, options)
    if parts is None:
        return list(recordings), notes
    return [
        _with_cells(recording, column, part.to_numpy())
        for recording, part in zip(recordings, parts, strict=True)
    ], notes


def _checked(
    parts: list[pd.Series], name: str, options: TableFormat
) -> tuple[list[pd.Series] | None, list[Note]]:
    """Check the cells of all recordings together. Return each one's, or None if none changed."""
    cells = pd.concat(parts, ignore_index=True).rename(name)
    checked = cells
    notes: list[Note] = []
    if cells.dtype.kind not in "biuf":
        checked, notes = checked_labels(cells, options.spelling, options.missing)
    # A column of labels has few different ones, so only those are parsed.
    codes, distinct = pd.factorize(as_labels(checked))
    values = as_numbers(pd.Series(distinct, dtype=object))
    if len(values) > 0 and not values.hasnans:
        numbers = values.reindex(codes).set_axis(cells.index).rename(name)
        known, code_notes = without_missing_codes(numbers, options.missing)
        if code_notes:
            checked = checked.where(known.notna())
            notes += code_notes
    if checked is cells:
        return None, notes
    ends = np.cumsum([len(part) for part in parts])
    return [checked.iloc[start:end] for start, end in pairwise([0, *ends])], notes


def joined_labels(recording: Recording, columns: Sequence[Column]) -> np.ndarray:
    """Label each row by all the columns, as in "left, 0.5"; None where any is missing."""
    by_row = zip(*(column.labels(recording) for column in columns), strict=True)
    return np.array([None if None in row else ", ".join(row) for row in by_row], object)


def cut(
    recordings: Sequence[Recording], name: str, levels: int | Sequence[float]
) -> tuple[list[Recording], Column, list[Note]]:
    """Replace a numeric column by its levels, which have the same edges in every recording."""
    column = find_column(recordings, name)
    cells = column.all_cells(recordings)
    numbers = as_numbers(cells)
    if np.isfinite(numbers).sum() < cells.count() or numbers.nunique() < 2:
        raise InputError(
            f"`cut` needs a column of finite numbers that vary, and {name!r} is not one."
        )
    edges = _equally_frequent(numbers, levels) if isinstance(levels, int) else np.array(levels)
    if len(edges) < 3 or len(edges) > _MOST_LEVELS + 1 or not (np.diff(edges) > 0).all():
        raise InputError(
            f"`cut` must make 2 to {_MOST_LEVELS:,} levels of {name!r}, between rising edges; "
            f"its edges would be {', '.join(f'{edge:g}' for edge in edges[:12])}."
        )
    changed = [
        _with_cells(recording, column, _level_labels(as_numbers(column.cells(recording)), edges))
        for recording in recordings
    ]
    return changed, column, _cut_notes(column, numbers, edges)


def _equally_frequent(numbers: pd.Series, levels: int) -> np.ndarray:
    """Return the edges of levels with about equal numbers of rows. Ties can leave fewer."""
    if not 2 <= levels <= _MOST_LEVELS:
        raise InputError(f"`cut` must make 2 to {_MOST_LEVELS:,} levels; got {levels}.")
    return np.unique(numbers.quantile(np.linspace(0, 1, levels + 1)))


def _level_labels(numbers: pd.Series, edges: np.ndarray) -> np.ndarray:
    """Name each number's level, which holds its lower edge; the last holds both. Else None."""
    names = [
        f"{number}: {low:.4g} to {high:.4g}"
        for number, (low, high) in enumerate(pairwise(edges), 1)
    ]
    level = np.searchsorted(edges[1:-1], numbers, "right")
    labels = np.array(names, object)[level]
    labels[~numbers.between(edges[0], edges[-1]).to_numpy()] = None
    return labels


def _with_cells(recording: Recording, column: Column, cells: np.ndarray) -> Recording:
    """Return the recording with new cells in a column, if it has that column."""
    name = column.spelling(recording)
    if name is None:
        return recording
    if column.place is Place.TRIALS:
        return replace(recording, trials=recording.trials.assign(**{name: cells}))
    if column.place is Place.UNITS:
        return replace(recording, units=recording.units.assign(**{name: cells}))
    return replace(recording, properties={**recording.properties, name: cells[0]})


def _cut_notes(column: Column, numbers: pd.Series, edges: np.ndarray) -> list[Note]:
    """State the edges, and count the rows beyond them."""
    at = ", ".join(f"{edge:.4g}" for edge in edges)
    notes = [Note(f"{column.name} was cut into levels at {at}.", NoteKind.ALTERED)]
    outside = ((numbers < edges[0]) | (numbers > edges[-1])).sum()
    if outside > 0:
        text = f"Beyond those edges, {counted(outside, column.place.row)} got no level."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    return notes
