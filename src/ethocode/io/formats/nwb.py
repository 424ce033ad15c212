"""Neurodata Without Borders (NWB) files: their units, intervals, subject and series.

They are read with h5py, which docs/speed.md measures as 1.7 times as fast as pynwb.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.io.contents import Units
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.descriptions.sorted_units import describe_units
from ethocode.io.files import Source, damaged, require_file
from ethocode.io.formats.invalid_times import observed_outside
from ethocode.io.formats.nwb_series import list_series
from ethocode.io.formats.nwb_tables import (
    loaded,
    plain_columns,
    split_into_rows,
    unit_names,
    unit_table,
)
from ethocode.io.options import TableFormat
from ethocode.io.tables.cells import label_of
from ethocode.io.tables.frames import as_labels
from ethocode.io.tables.variables import Variables

if TYPE_CHECKING:
    import h5py

# These take 8 GiB. The file itself may be of any size, since its raw data are not read.
_MOST_SPIKES = 2**30
_PHY_LABELS = ("good", "mua", "noise", "unsorted")
_EVENT_TIMES = "timestamp"
# Where tables of times lie, and how far down: a module's are within that module.
_DEPTH_OF_TABLES = {"intervals": 1, "events": 1, "processing": 2}


def read(path: Path, sample_rate: float | None = None) -> Units:
    """Read a file's units. Their times are in seconds, so `sample_rate` is not used."""
    import h5py

    source = require_file(path, limited=False)
    with damaged(path, "NWB"), h5py.File(path) as file:
        series, variables = list_series(path, file)
        if "units/spike_times" in file:
            units = _sorted_units(path, file["units"], source)
        elif series:
            units = Units({}, (source,))
        else:
            raise InputError(f"{path} has no sorted spikes (units/spike_times), and no traces.")
        tables = _tables(path, file, source)
        subject = _subject(file)
    invalid = np.empty((0, 2))
    if "invalid_times" in tables:
        invalid = tables.pop("invalid_times").read(numbers=["start_time", "stop_time"]).to_numpy()
    animal = subject.pop("subject_id", None)
    return replace(
        units,
        observed=observed_outside(invalid, units.spikes, units.observed),
        intervals=tables,
        event_times={
            name: _EVENT_TIMES for name in tables if "start_time" not in tables[name].columns
        },
        animal=animal,
        properties=dict(subject),
        series=series,
        variables=variables,
        invalid_times=invalid,
    )


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a file's units, tables and series."""
    return describe_units("An NWB file", path, read(path))


def _sorted_units(path: Path, units: "h5py.Group", source: Source) -> Units:
    """Read the table of units."""
    columns = plain_columns(path, units)
    names = unit_names(columns)
    spikes = dict(zip(names, _spike_trains(path, units), strict=True))
    observed = _observed_intervals(path, units, spikes)
    table, notes = unit_table(path, units, columns, names)
    quality = _quality_labels(table, source)
    return Units(spikes, (source,), quality, observed, notes=tuple(notes), table=table)


def _subject(file: "h5py.File") -> dict[str, str]:
    """Return the fields of the subject that are filled in, such as its genotype and sex."""
    fields = {}
    for name, dataset in file.get("general/subject", {}).items():
        is_one_value = getattr(dataset, "size", None) == 1
        value = label_of(dataset[()]) if is_one_value else None
        if value is not None:
            fields[name] = value
    return fields


def _spike_trains(path: Path, units: "h5py.Group") -> list[np.ndarray]:
    """Return each unit's spike times."""
    times = units["spike_times"]
    if times.size > _MOST_SPIKES:
        raise InputError(f"{path} holds more than the limit of {_MOST_SPIKES:,} spikes.")
    return split_into_rows(path, units, "spike_times", times[()])


def _observed_intervals(
    path: Path, units: "h5py.Group", spikes: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return each unit's starts and stops (interval, 2), if the file lists them."""
    if "obs_intervals" not in units:
        return {}
    values = loaded(path, units["obs_intervals"])
    rows = split_into_rows(path, units, "obs_intervals", values)
    observed = {}
    for (name, times), intervals in zip(spikes.items(), rows, strict=True):
        # No interval means never observed, unless spikes show that the list was only left empty.
        if len(intervals) > 0 or (len(times) == 0 and len(values) > 0):
            observed[name] = intervals.reshape(-1, 2)
    return observed


def _quality_labels(table: pd.DataFrame, source: Source) -> dict[str, str]:
    """Return the label of each unit that has one: its quality, or else Phy's or Kilosort's."""
    for column in ("quality", "group", "KSLabel"):
        if column not in table:
            continue
        labels = pd.Series(as_labels(table[column]), table.index).dropna()
        # A column "group" may as well name the electrodes' group.
        if column == "quality" or (len(labels) > 0 and labels.isin(_PHY_LABELS).all()):
            source.account.take_columns({"quality": column})
            return labels.to_dict()
    return {}


def _timed_tables(group: "h5py.Group", depth: int) -> Iterator[tuple[str, "h5py.Group"]]:
    """Yield the name and the group of each table of intervals or of events."""
    import h5py

    for name, child in group.items():
        if not isinstance(child, h5py.Group):
            continue
        if "colnames" in child.attrs and ("start_time" in child or _EVENT_TIMES in child):
            yield name, child
        elif depth > 1:
            yield from _timed_tables(child, depth - 1)


def _tables(path: Path, file: "h5py.File", source: Source) -> dict[str, Variables]:
    """Return the tables that can serve as trials. Of two with one name, the later has its place."""
    tables = {}
    for root, depth in _DEPTH_OF_TABLES.items():
        for name, group in _timed_tables(file.get(root, {}), depth):
            if name in tables:
                name = group.name.removeprefix("/")
            tables[name] = Variables.of(plain_columns(path, group), source)
    return tables
