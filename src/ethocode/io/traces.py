"""Read a behavioural signal from a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ethocode.checks import InputError
from ethocode.dynamics import Trace, evenly_sampled
from ethocode.io.cells import units_per_second
from ethocode.io.files import Source, about, distinct_names
from ethocode.io.tables import Table, unit_of

_TIME = ("time", "t", "timestamp")


@dataclass(frozen=True)
class Behaviour:
    """One trace for each animal, by name."""

    traces: dict[str, Trace]
    signal: str = "signal"
    sources: tuple[Source, ...] = ()


def read_traces(
    paths: Sequence[str | Path],
    signal: str,
    *,
    time: str | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    decimal: str | None = None,
) -> Behaviour:
    """Read one animal from each table.

    Parameters
    ----------
    signal, time
        The names of the columns. A column named "time" is found by itself.
    rate
        Samples a second, for a table without times.
    time_unit
        "s", "ms" or "us", where the header does not say.
    decimal
        The decimal mark, where the values do not settle it.
    """
    files = [Path(path) for path in paths]
    if not files:
        raise InputError("Give at least one file.")
    if rate is not None and (time is not None or not 0 < rate < np.inf):
        raise InputError("Give either a time column or a sampling rate above 0, not both.")
    traces, sources = [], []
    for path in files:
        table = Table.open(path, [signal, *([time] if time else [])], decimal=decimal)
        column = table.column(signal)
        read = _by_rate(table, column, rate) if rate else _by_time(table, column, time, time_unit)
        traces.append(read)
        sources.append(table.source)
    names = distinct_names(files, [Path(path.name.removesuffix(".gz")).stem for path in files])
    return Behaviour(dict(zip(names, traces, strict=True)), signal, tuple(sources))


def _by_time(table: Table, signal: str, time: str | None, unit: str | None) -> Trace:
    path = table.source.path
    if (column := table.find(time or _TIME)) is None:
        raise InputError(f"{path} has no time column. Name one with --time, or give --rate.")
    frame = table.read(numbers=[column, signal])
    times = frame[column].to_numpy()
    plausible = not frame[column].diff().median() >= 1
    place = f"{path}, column {column!r}"
    per_second = units_per_second(unit_of(column), unit, plausible=plausible, place=place)
    with about(path):
        return evenly_sampled(times / per_second, frame[signal].to_numpy())


def _by_rate(table: Table, signal: str, rate: float) -> Trace:
    values = table.read(numbers=[signal])[signal]
    # With no clock, an empty row can only be a lost sample.
    with about(table.source.path):
        return evenly_sampled((values.index - values.index[0]) / rate, values.to_numpy())
