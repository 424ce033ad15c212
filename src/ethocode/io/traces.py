"""Read behaviour: a signal over time, or the times of events."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, in_hertz, listed
from ethocode.core.sense import Spelling
from ethocode.dynamics import Events, Trace, evenly_sampled
from ethocode.io.contents import Experiment
from ethocode.io.files import Source, about, distinct_names, read_each, short_name
from ethocode.io.options import DecimalMark, TableFormat, TimeUnit
from ethocode.io.readers import open_table, reader_for
from ethocode.io.tables.table import Table
from ethocode.io.tables.times import LONGEST_SAMPLING_STEP, column_units_per_second

_SAMPLE_TIME = ("time", "t", "timestamp")
# Events this far apart (s) suggest that times with no stated unit are not seconds.
_LONGEST_USUAL_INTERVAL = 30


@dataclass(frozen=True)
class Behaviour:
    """The behaviour of one or more animals.

    Attributes
    ----------
    records
        A trace or a list of events for each animal, by name.
    signal
        What was recorded, in words.
    sources
        Each animal's file, in the same order.
    groups
        Each animal's group, if there are groups.
    notes
        Which files could not be read.
    """

    records: dict[str, Trace | Events]
    signal: str = "signal"
    sources: tuple[Source, ...] = ()
    groups: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def grouped(self, texts: Sequence[str]) -> Self:
        """Sort the animals into groups by a text in the paths of their files.

        Parameters
        ----------
        texts
            For each group a text such as "wt", or "wild type=wt" to name it. Animals without files
            go by their names.

        Returns
        -------
        Behaviour
            The same animals, each in exactly one group.
        """
        if not texts:
            return self
        rules = [_group_rule(text) for text in texts]
        groups = {}
        for animal, label in zip(self.records, self._labels(), strict=True):
            groups[animal] = _only_fitting_group(label, rules)
        empty = {rule.group for rule in rules} - set(groups.values())
        if empty:
            raise InputError(f"No file fits the group {listed(sorted(empty))}.")
        return replace(self, groups=groups)

    def _labels(self) -> list[str]:
        """Return each animal's path below the folder that all share, or else its name."""
        if not self.sources:
            return list(self.records)
        paths = [Path(source.path).absolute() for source in self.sources]
        shared_folder = os.path.commonpath([path.parent for path in paths])
        return [path.relative_to(shared_folder).as_posix() for path in paths]


class _GroupRule(NamedTuple):
    """A group's name, and the text that marks its members."""

    group: str
    mark: str


def _group_rule(text: str) -> _GroupRule:
    """Read "name=mark", or a mark that is also the name."""
    if "=" not in text:
        return _GroupRule(text, text)
    group, mark = text.split("=", maxsplit=1)
    return _GroupRule(group, mark)


def _only_fitting_group(label: str, rules: list[_GroupRule]) -> str:
    """Return the group whose mark is in this label, and refuse none or several."""
    groups = sorted({rule.group for rule in rules if rule.mark in label})
    if len(groups) != 1:
        fitting = listed(groups) if groups else "none"
        raise InputError(
            f"{label} must fit one group, but fits {fitting}. In `groups`, give a text that only "
            "that group's paths hold."
        )
    return groups[0]


class _Animal(NamedTuple):
    """What one file gave."""

    record: Trace | Events
    source: Source


@dataclass(frozen=True)
class _TraceOptions:
    """The arguments of `read_traces` that say how to read each file."""

    signal: str
    minus: str | None
    time: str | None
    rate: float | None
    periods: Sequence[str]
    table_format: TableFormat


def read_traces(
    paths: Sequence[str | Path],
    signal: str,
    *,
    minus: str | None = None,
    time: str | None = None,
    rate: float | None = None,
    periods: Sequence[str] = (),
    time_unit: TimeUnit | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    missing: Sequence[str] = (),
    spelling: Spelling | None = None,
) -> Behaviour:
    """Read one animal's trace from each file.

    Parameters
    ----------
    paths
        Tables, files of arrays or DTS XML files. Among several, a bad one is named in a note.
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
        An evenly sampled trace for each animal, which is named after its file.
    """
    rate = in_hertz(rate)
    if rate is not None and (time is not None or not 0 < rate < np.inf):
        raise InputError("Give either a time column or a sampling rate above 0, not both.")
    table_format = TableFormat(time_unit=time_unit, decimal=decimal, encoding=encoding, sheet=sheet)
    options = _TraceOptions(signal, minus, time, rate, periods, table_format)
    description = f"{signal} minus {minus}" if minus else signal
    return _read_animals(paths, lambda path: _read_trace(path, options), description)


def read_events(
    paths: Sequence[str | Path],
    column: str,
    *,
    time_unit: TimeUnit | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    missing: Sequence[str] = (),
    spelling: Spelling | None = None,
) -> Behaviour:
    """Read one animal's event times from each file.

    Parameters
    ----------
    paths
        Tables or files of arrays. Among several, a bad one is named in a note.
    column
        The name of the column of times, or its number from "1" in a table without a header.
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
        The events of each animal, which is named after its file.
    """
    table_format = TableFormat(decimal=decimal, encoding=encoding, sheet=sheet)

    def read(path: Path) -> _Animal:
        table = open_table(path, [column], table_format)
        name = table.column(column)
        times = table.read(numbers=[name])[name]
        seconds = _in_seconds(table, times, time_unit, _LONGEST_USUAL_INTERVAL)
        with about(path):
            return _Animal(Events.of(seconds), table.source)

    return _read_animals(paths, read, "timing of events")


def _read_animals(
    paths: Sequence[str | Path], read: Callable[[Path], _Animal], description: str
) -> Behaviour:
    """Read each file as one animal."""
    files = [Path(path) for path in paths]
    if not files:
        raise InputError("Give at least one file.")
    names = distinct_names(files, [short_name(path) for path in files])
    name_of = dict(zip(files, names, strict=True))
    animals, notes = read_each(files, read)
    records = {name_of[path]: animal.record for path, animal in animals.items()}
    sources = tuple(animal.source for animal in animals.values())
    return Behaviour(records, description, sources, notes=notes)


def _read_trace(path: Path, options: _TraceOptions) -> _Animal:
    """Read a trace from an experiment in periods, or from a table."""
    reader = reader_for(path)
    if reader.experiment is not None:
        experiment = reader.experiment(path, options.table_format.time_unit)
        return _Animal(_trace_of_experiment(path, experiment, options), experiment.table.source)
    if options.periods:
        raise InputError(f"{path} is not a DTS file, so it has no periods.")
    wanted = [name for name in (options.signal, options.minus, options.time) if name]
    table = open_table(path, wanted, options.table_format)
    return _Animal(_trace_of_table(path, table, options), table.source)


def _trace_of_table(path: Path, table: Table, options: _TraceOptions) -> Trace:
    """Read the signal, timed by the rate if there is one, and otherwise by a column."""
    signal_column = table.column(options.signal)
    minus_column = table.column(options.minus) if options.minus else None
    time_column = None if options.rate else _time_column(table, options.time)
    columns = [name for name in (signal_column, minus_column, time_column) if name is not None]
    frame = table.read(numbers=columns)

    values = frame[signal_column]
    if minus_column is not None:
        values = values - frame[minus_column]
    if time_column is None:
        # With no clock, an empty row can only be a lost sample, so row numbers keep the time.
        seconds = (frame.index - frame.index.min()) / options.rate
    else:
        seconds = _in_seconds(
            table, frame[time_column], options.table_format.time_unit, LONGEST_SAMPLING_STEP
        )
    with about(path):
        return evenly_sampled(seconds, values.to_numpy())


def _time_column(table: Table, given: str | None) -> str:
    """Return the column of sample times, which must be there."""
    column = table.find(given if given else _SAMPLE_TIME)
    if column is None:
        raise InputError(
            f"{table.source.path} has no time column. Name one with `time`, or give `rate`."
        )
    return column


def _in_seconds(
    table: Table, times: pd.Series, unit: TimeUnit | None, longest_step: float
) -> np.ndarray:
    """Return times in seconds. With no unit, their usual step must be under `longest_step`."""
    far_apart = times.diff().median() >= longest_step
    per_second = column_units_per_second(
        table.source, times.name, unit, could_be_seconds=not far_apart
    )
    return times.to_numpy() / per_second


def _trace_of_experiment(path: Path, experiment: Experiment, options: _TraceOptions) -> Trace:
    """Return the signal during the wanted periods, with the file's notes."""
    table = experiment.table
    values = table.values[table.column(options.signal)]
    if options.minus:
        values = values - table.values[table.column(options.minus)]
    with about(path):
        kept = experiment.during(options.periods)
        trace = evenly_sampled(experiment.time[kept], values[kept])

    notes = list(experiment.notes)
    types = experiment.periods["type"].reindex(np.unique(experiment.period)).dropna().unique()
    if len(types) > 1 and not options.periods:
        text = f"The trace joins periods of the types {listed(types)}; choose with `periods`."
        notes.append(Note(text, NoteKind.ASSUMED))
    return replace(trace, notes=(*notes, *trace.notes))
