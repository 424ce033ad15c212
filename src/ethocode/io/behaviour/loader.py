"""Read behaviour: a signal over time, or the times of events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, distinct_notes, in_hertz, listed
from ethocode.core.sense import Spelling
from ethocode.dynamics import Events, Trace, evenly_sampled
from ethocode.dynamics.records import numbered_samples
from ethocode.io.account import record_totals
from ethocode.io.behaviour.animals import (
    BLANKS,
    Animals,
    Wanted,
    require_named_turns,
    rows_by_animal,
)
from ethocode.io.behaviour.experiment import Behaviour
from ethocode.io.contents import Experiment
from ethocode.io.files import Source, about, distinct_names, not_analysed, read_each, short_name
from ethocode.io.options import DecimalMark, TableFormat, TimeUnit
from ethocode.io.readers import READERS, open_table, reader_for, recording_files
from ethocode.io.tables.samples import SAMPLE_TIME, read_counters, sample_numbers
from ethocode.io.tables.table import Table
from ethocode.io.tables.times import LONGEST_SAMPLING_STEP, column_units_per_second

# Events this far apart (s) suggest that times with no stated unit are not seconds.
_LONGEST_USUAL_INTERVAL = 30
_SUFFIXES = tuple(
    suffix
    for reader in READERS.values()
    if reader.text or reader.arrays or reader.experiment
    for suffix in reader.suffixes
)


class _File(NamedTuple):
    """Each animal's record in one file, and notes on reading it. A lone animal's name is ""."""

    records: dict[str, Trace | Events]
    source: Source
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class _TraceOptions:
    """The arguments of `read_traces` that say how to read each file."""

    signal: str
    minus: str | None
    time: str | None
    rate: float | None
    periods: Sequence[str]
    wanted: Wanted


def read_traces(
    paths: Sequence[str | Path],
    signal: str,
    *,
    minus: str | None = None,
    time: str | None = None,
    rate: float | None = None,
    periods: Sequence[str] = (),
    subject: str | None = None,
    only: Sequence[str] = (),
    time_unit: TimeUnit | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    missing: Sequence[str] = (),
    spelling: Spelling | None = None,
) -> Behaviour:
    """Read each animal's trace, from a file of its own or by a column of animals.

    Parameters
    ----------
    paths
        Tables, files of arrays, DTS XML files or their folders. Among several, a bad one is named
        in a note.
    signal
        The name of its column. In a table without a header, give columns by number, from "1".
    minus
        A column to subtract from the signal, such as the other wing's angle.
    time
        The column of times. One that is named "time" is found by itself.
    rate
        Samples a second, for a table without times.
    periods
        For DTS files: the periods to keep, such as "3", "1-4" or the type "yt"; by default all.
    subject
        The column that names the animals, if not animal, subject, fly or the like; or "none".
    only
        Keep only the rows that fit these rules, such as "session=2".
    time_unit
        The unit of the times, where the header does not say.
    decimal
        The decimal mark, where the values do not settle it.
    encoding
        The code page of text that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis.
    sheet
        The name of a workbook's sheet, where several fit; or names for several workbooks.
    missing
        What stands for a missing value, such as "-999"; or "none". By default, a usual code that
        lies apart from the data.
    spelling
        Whether the names of animals that differ only in case are kept apart ("exact") or not.

    Returns
    -------
    Behaviour
        An evenly sampled trace for each animal, which is named after its file if it has its own.
    """
    rate = in_hertz(rate)
    if rate is not None and (time is not None or not 0 < rate < np.inf):
        raise InputError("Give either a time column or a sampling rate above 0, not both.")
    table_format = TableFormat(
        time_unit=time_unit,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        missing=missing,
        spelling=spelling,
    )
    wanted = Wanted(subject, only, table_format)
    options = _TraceOptions(signal, minus, time, rate, periods, wanted)
    description = f"{signal} minus {minus}" if minus else signal
    return _read_animals(paths, lambda path: _read_traces(path, options), description)


def read_events(
    paths: Sequence[str | Path],
    column: str,
    *,
    subject: str | None = None,
    only: Sequence[str] = (),
    time_unit: TimeUnit | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    missing: Sequence[str] = (),
    spelling: Spelling | None = None,
) -> Behaviour:
    """Read each animal's event times, from a file of its own or by a column of animals.

    Parameters
    ----------
    paths
        Tables, files of arrays or their folders. Among several, a bad one is named in a note.
    column
        The name of the column of times, or its number from "1" in a table without a header.
    subject
        The column that names the animals, if not animal, subject, fly or the like; or "none".
    only
        Keep only the rows that fit these rules, such as "session=2".
    time_unit
        The unit of the times, where the header does not say.
    decimal
        The decimal mark, where the values do not settle it.
    encoding
        The code page of text that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis.
    sheet
        The name of a workbook's sheet, where several fit; or names for several workbooks.
    missing
        What stands for a missing value, such as "-999"; or "none". By default, a usual code that
        lies apart from the data.
    spelling
        Whether the names of animals that differ only in case are kept apart ("exact") or not.

    Returns
    -------
    Behaviour
        The events of each animal, which is named after its file if it has its own.
    """
    table_format = TableFormat(
        time_unit=time_unit,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        missing=missing,
        spelling=spelling,
    )
    wanted = Wanted(subject, only, table_format)
    return _read_animals(paths, lambda path: _read_events(path, column, wanted), "timing of events")


def _read_animals(
    paths: Sequence[str | Path], read: Callable[[Path], _File], description: str
) -> Behaviour:
    """Read each file, and name its animals."""
    if not paths:
        raise InputError("Give at least one file.")
    files, folder_notes = recording_files([Path(path) for path in paths], _SUFFIXES)
    names = distinct_names(files, [short_name(path) for path in files])
    name_of = dict(zip(files, names, strict=True))
    contents, failures = read_each(files, read)

    records = {}
    sources = []
    notes = [*failures, *folder_notes]
    for path, file in contents.items():
        for animal, record in file.records.items():
            records[_full_name(name_of[path], animal, len(files))] = record
            sources.append(file.source)
        prefix = f"{name_of[path]}: " if len(files) > 1 else ""
        notes += [note.revised(prefix + note) for note in file.notes]
    behaviour = Behaviour(records, description, tuple(sources), notes=distinct_notes(notes))
    _record(behaviour)
    return behaviour


def _full_name(file_name: str, animal: str, file_count: int) -> str:
    """Name an animal after its file, by its own name, or by both if other files may use that."""
    if not animal:
        return file_name
    return animal if file_count == 1 else f"{file_name}: {animal}"


def _record(behaviour: Behaviour) -> None:
    """Enter what the files held in their account."""
    records = behaviour.records.values()
    traces = [record for record in records if isinstance(record, Trace)]
    counts = {
        "animal": len(records),
        "sample": sum(len(trace.values) for trace in traces),
        "event": sum(len(record.times) for record in records if isinstance(record, Events)),
    }
    rates = dict.fromkeys(f"{rate:.4g}" for rate in sorted(trace.rate for trace in traces))
    response = f"a trace at {listed(rates)} Hz" if traces else "the times of events"
    record_totals(behaviour.sources, counts, response=response, notes=behaviour.notes)


def _read_events(path: Path, column: str, wanted: Wanted) -> _File:
    """Read the events of each animal in a table."""
    table = open_table(path, [column], wanted.table_format)
    name = table.column(column)
    table.source.account.take_columns({"events": name})
    animals = rows_by_animal(table, [name], name, wanted)
    per_second = _units_per_second(table, animals, name, wanted, _LONGEST_USUAL_INTERVAL)
    return _each_animal(table, animals, lambda rows: Events.of(rows[name].to_numpy() / per_second))


def _read_traces(path: Path, options: _TraceOptions) -> _File:
    """Read a trace from an experiment in periods, or the traces in a table."""
    reader = reader_for(path)
    table_format = options.wanted.table_format
    if reader.experiment is not None:
        if options.wanted.only:
            raise InputError(f"{path} is a DTS file; pick its rows with `periods`, not `only`.")
        experiment = reader.experiment(path, table_format.time_unit)
        trace = _trace_of_experiment(path, experiment, options)
        return _File({"": trace}, experiment.table.source)
    if options.periods:
        raise InputError(f"{path} is not a DTS file, so it has no periods.")
    names = [name for name in (options.signal, options.minus, options.time) if name]
    return _traces_of_table(open_table(path, names, table_format), options)


def _traces_of_table(table: Table, options: _TraceOptions) -> _File:
    """Read the signal, timed by the rate if there is one, and otherwise by a column."""
    signal, minus = _signal_columns(table, options)
    time = None if options.rate else _time_column(table, options.time)
    table.source.account.take_columns({"time": time})
    numbers = [name for name in (signal, minus, time) if name is not None]
    counters = read_counters(table, numbers) if options.rate else {}
    animals = rows_by_animal(table, numbers, time, options.wanted)
    if len(animals.rows) > 1 and not options.wanted.subject:
        with about(table.source.path):
            require_named_turns(animals, time)
    if time is not None:
        per_second = _units_per_second(table, animals, time, options.wanted, LONGEST_SAMPLING_STEP)

    def trace_of(rows: pd.DataFrame) -> Trace:
        values = rows[signal] if minus is None else rows[signal] - rows[minus]
        if options.rate:
            ticks = sample_numbers(rows, counters, rows[BLANKS].to_numpy(), table)
            return numbered_samples(ticks, values.to_numpy(), options.rate)
        return evenly_sampled(rows[time].to_numpy() / per_second, values.to_numpy())

    return _each_animal(table, animals, trace_of)


def _each_animal(
    table: Table, animals: Animals, record_of: Callable[[pd.DataFrame], Trace | Events]
) -> _File:
    """Make each animal's record, and go on past a bad one with a note, unless all are bad."""
    path = table.source.path
    records = {}
    errors = {}
    for animal, rows in animals.rows.items():
        try:
            with about(f"{path}, animal {animal}" if animal else path):
                records[animal] = record_of(rows)
        except InputError as error:
            errors[animal] = error
    if not records:
        raise next(iter(errors.values()))
    failures = [not_analysed(animal, error) for animal, error in errors.items()]
    return _File(records, table.source, [*animals.notes, *failures])


def _signal_columns(table: Table, options: _TraceOptions) -> tuple[str, str | None]:
    """Return the column of the signal and any that is subtracted, and account for them."""
    signal = table.column(options.signal)
    minus = table.column(options.minus) if options.minus else None
    table.source.account.take_columns({"signal": signal, "minus": minus})
    return signal, minus


def _time_column(table: Table, given: str | None) -> str:
    """Return the column of sample times, which must be there."""
    column = table.find(given if given else SAMPLE_TIME)
    if column is None:
        raise InputError(
            f"{table.source.path} has no time column. Name one with `time`, or give `rate`."
        )
    return column


def _units_per_second(
    table: Table, animals: Animals, time: str, wanted: Wanted, longest_step: float
) -> float:
    """Return what to divide times by. With no unit, their usual step must be under the longest."""
    steps = pd.concat(
        [rows[time].drop_duplicates().sort_values().diff() for rows in animals.rows.values()]
    )
    far_apart = steps.median() >= longest_step
    return column_units_per_second(
        table.source, time, wanted.table_format.time_unit, could_be_seconds=not far_apart
    )


def _trace_of_experiment(path: Path, experiment: Experiment, options: _TraceOptions) -> Trace:
    """Return the signal during the wanted periods, with the file's notes."""
    table = experiment.table
    signal, minus = _signal_columns(table, options)
    values = table.values[signal]
    if minus is not None:
        values = values - table.values[minus]
    with about(path):
        kept = experiment.during(options.periods)
        trace = evenly_sampled(experiment.time[kept], values[kept])

    notes = list(experiment.notes)
    types = experiment.periods["type"].reindex(np.unique(experiment.period)).dropna().unique()
    if len(types) > 1 and not options.periods:
        text = f"The trace joins periods of the types {listed(types)}; choose with `periods`."
        notes.append(Note(text, NoteKind.ASSUMED))
    return replace(trace, notes=(*notes, *trace.notes))
