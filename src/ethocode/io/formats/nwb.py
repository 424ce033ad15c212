"""Neurodata Without Borders (NWB) files: their units, intervals, subject and series.

They are read with h5py, which docs/speed.md measures as 1.7 times as fast as pynwb.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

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
    row_names,
    split_into_rows,
    unit_table,
)
from ethocode.io.options import TableFormat
from ethocode.io.tables.cells import label_of
from ethocode.io.tables.variables import Variables

if TYPE_CHECKING:
    import h5py

# These take 8 GiB. The file itself may be of any size, since its raw data are not read.
_MOST_SPIKES = 2**30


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
        tables = {}
        for name, group in file.get("intervals", {}).items():
            tables[name] = Variables.of(plain_columns(path, group), source)
        subject = _subject(file)
    invalid = np.empty((0, 2))
    if "invalid_times" in tables:
        invalid = tables.pop("invalid_times").read(numbers=["start_time", "stop_time"]).to_numpy()
    animal = subject.pop("subject_id", None)
    return replace(
        units,
        observed=observed_outside(invalid, units.spikes, units.observed),
        intervals=tables,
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
    names = row_names(loaded(path, units["id"]))
    spikes = dict(zip(names, _spike_trains(path, units), strict=True))
    observed = _observed_intervals(path, units, names)
    quality = _quality_labels(path, units, names)
    table, notes = unit_table(path, units, names)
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


def _observed_intervals(path: Path, units: "h5py.Group", names: list[str]) -> dict[str, np.ndarray]:
    """Return the starts and stops (interval, 2) of each unit that lists any."""
    if "obs_intervals" not in units:
        return {}
    values = loaded(path, units["obs_intervals"])
    rows = split_into_rows(path, units, "obs_intervals", values)
    observed = {}
    for name, intervals in zip(names, rows, strict=True):
        if len(intervals) > 0:
            observed[name] = intervals.reshape(-1, 2)
    return observed


def _quality_labels(path: Path, units: "h5py.Group", names: list[str]) -> dict[str, str]:
    """Return the label of each unit that has one."""
    if "quality" not in units:
        return {}
    quality = {}
    for name, value in zip(names, loaded(path, units["quality"]), strict=False):
        label = label_of(value)
        if label is not None:
            quality[name] = label
    return quality
