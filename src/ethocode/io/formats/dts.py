"""The Drosophila Time Series (DTS) XML of the Brembs lab.

Real files often misstate their rate, their time unit or their periods, so each is checked against
the samples.
"""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
from defusedxml.ElementTree import fromstring

from ethocode.core import InputError, Note, NoteKind, listed
from ethocode.io.contents import Experiment
from ethocode.io.descriptions.facts import MOST_DESCRIBED, SOME_COLUMN, Inspection, sampling_facts
from ethocode.io.files import damaged, read_bytes
from ethocode.io.options import TableFormat, TimeUnit
from ethocode.io.tables.table import MOST_OFFERED
from ethocode.io.tables.times import units_per_second
from ethocode.io.tables.variables import Variables

_MS_PER_SECOND = 1000
# Seconds that are read as ms give 1,000 times the stated rate, here within a factor of 10.
_LEAST_RATIO_FOR_SECONDS = 100
_MOST_RATIO_FOR_SECONDS = 10_000
# Clocks jitter, so only a rate that is off by more than this share gets a note.
_RATE_TOLERANCE = 0.1
# This keeps the rate finite when most time stamps repeat.
_LEAST_STEP = 1e-12
# Real periods overrun by seconds. A column of which less than this share is within one period of
# the declared sequence counts something else.
_LEAST_AGREEMENT = 0.8
# Yaw torque, and the position of the joystick.
_USUAL_SIGNALS = ("torque", "j_pos")

_SECONDS_NOT_MS = Note(
    "The times are declared as ms, but only seconds fit the stated rate; they were read as "
    "seconds.",
    NoteKind.SUSPECT_INPUT,
)
_PERIOD_COLUMN_UNUSED = Note(
    "The period column does not fit the declared periods, so their durations were used.",
    NoteKind.SUSPECT_INPUT,
)


class _Declared(NamedTuple):
    """What a file says: its columns by type, time unit, rate in Hz (or NaN), and periods."""

    columns: dict[str, np.ndarray]
    time_unit: str | None
    rate: float
    periods: pd.DataFrame


def read_dts(path: str | Path, time_unit: TimeUnit | None = None) -> Experiment:
    """Read a Drosophila Time Series (DTS) file. The rate is taken from its samples.

    Parameters
    ----------
    path
        The XML file, perhaps gzipped.
    time_unit
        The unit of its times, in place of the one that it declares.

    Returns
    -------
    Experiment
        Its columns, and each sample's time and period.
    """
    path = Path(path)
    content, source = read_bytes(path)
    with damaged(path, "DTS XML"):
        declared = _parse(path, content)
    time, time_notes = _seconds(path, declared, time_unit)
    period, period_notes = _period_of_each_sample(time, declared.columns, declared.periods)
    table = Variables.of(declared.columns, source)
    return Experiment(table, time, period, declared.periods, (*time_notes, *period_notes))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a file's columns, sampling and periods."""
    experiment = read_dts(path)
    columns = experiment.table.columns
    periods = [
        f"{number} {period['type']} ({period['duration']:g} s, outcome {period['outcome']})"
        for number, period in experiment.periods.iterrows()
    ]
    facts = {"columns": listed(columns, MOST_OFFERED)}
    facts.update(sampling_facts(experiment.time))
    facts["periods"] = listed(periods, MOST_DESCRIBED)
    for number, note in enumerate(experiment.notes, 1):
        facts[f"note {number}"] = note

    signals = [name for name in _USUAL_SIGNALS if name in columns]
    signal = signals[0] if signals else SOME_COLUMN
    command = ["spontaneous", str(path), "--signal", signal, "--periods", "1"]
    return Inspection("A DTS file", facts, command)


def _parse(path: Path, content: bytes) -> _Declared:
    """Return what the XML says, unchecked."""
    root = fromstring(content)
    for element in root.iter():
        element.tag = element.tag.lower()  # the specification and real files differ in case
    data = _text(root, ".//csv_data")
    if not data:
        raise InputError(f"{path} is not a DTS file: it has no csv_data.")

    variables = sorted(root.iter("variable"), key=lambda variable: int(variable.get("number", 0)))
    types = [_text(variable, "type").lower() for variable in variables]
    if "time" not in types:
        raise InputError(f"{path} declares no variable of the type time.")
    rows = np.loadtxt(io.StringIO(data), ndmin=2)
    time_unit = _text(variables[types.index("time")], "unit")
    rate = _text(root, ".//sample_rate")
    return _Declared(
        columns=dict(zip(types, rows.T, strict=True)),
        time_unit=time_unit if time_unit else None,
        rate=float(rate) if rate else np.nan,
        periods=_declared_periods(root),
    )


def _declared_periods(root: Element) -> pd.DataFrame:
    """Return each period's type, duration and outcome, indexed from 1."""
    rows = [
        (_text(period, "type"), float(_text(period, "duration")), _text(period, "outcome"))
        for period in root.iter("period")
    ]
    numbers = np.arange(1, len(rows) + 1)
    return pd.DataFrame(rows, index=numbers, columns=["type", "duration", "outcome"])


def _text(element: Element, child: str) -> str:
    """Return the text of an element's child, which is empty if there is none."""
    return element.findtext(child, "").strip()


def _seconds(
    path: Path, declared: _Declared, given_unit: TimeUnit | None
) -> tuple[np.ndarray, list[Note]]:
    """Return each sample's time in seconds, with notes where the header does not fit them."""
    unit = declared.time_unit if given_unit is None else given_unit
    time = declared.columns["time"] / units_per_second(unit, str(path))
    rate = 1 / max(np.nanmedian(np.diff(time)), _LEAST_STEP)

    notes = []
    could_be_seconds = _LEAST_RATIO_FOR_SECONDS < rate / declared.rate < _MOST_RATIO_FOR_SECONDS
    if given_unit is None and unit == "ms" and could_be_seconds:
        time = time * _MS_PER_SECOND
        rate = rate / _MS_PER_SECOND
        notes.append(_SECONDS_NOT_MS)
    if abs(rate / declared.rate - 1) > _RATE_TOLERANCE:
        text = (
            f"The header states {declared.rate:g} Hz, but the times give {rate:.3g} Hz, which was "
            "used."
        )
        notes.append(Note(text, NoteKind.ASSUMED))
    return time, notes


def _period_of_each_sample(
    time: np.ndarray, columns: Mapping[str, np.ndarray], periods: pd.DataFrame
) -> tuple[np.ndarray, list[Note]]:
    """Return each sample's period, from 1: the recorded one if it is credible, or else by time."""
    ends = periods["duration"].cumsum()
    periods_passed = np.searchsorted(ends, time - time[0], side="right")
    by_time = periods_passed.clip(0, len(periods) - 1) + 1
    if "period" not in columns:
        return by_time, []

    recorded = columns["period"]
    if np.nanmin(recorded) == 0:  # some programs count from 0
        recorded = recorded + 1
    agreement = np.mean(np.abs(recorded - by_time) <= 1)
    if np.nanmax(recorded) <= len(periods) and agreement > _LEAST_AGREEMENT:
        return recorded, []
    return by_time, [_PERIOD_COLUMN_UNUSED]
