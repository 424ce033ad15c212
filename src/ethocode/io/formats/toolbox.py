"""The Neural Decoding Toolbox's raster and binned files, in MATLAB's format or as tables.

A raster file holds one neuron, with a column for each millisecond. A binned file holds several
neurons, which it calls sites, each with trials of its own. All their times are in milliseconds.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, listed
from ethocode.io.contents import ArrayFile, frame_of
from ethocode.io.descriptions.arrays import array_facts
from ethocode.io.descriptions.columns import TableSurvey
from ethocode.io.descriptions.facts import SOME_COLUMN, Inspection, information_command
from ethocode.io.files import about
from ethocode.io.tables.cells import label_of
from ethocode.io.tables.frames import typed_frame
from ethocode.io.tables.table import MOST_OFFERED, Table
from ethocode.spikes.binned import as_matrix, is_whole

FILE_NAME_ENDING = "_raster_data"
_LABEL_PREFIX = "labels."
_INFO_PREFIX = "site_info."
_TIME_BIN = re.compile(r"time\.(?P<start>-?\d+(?:\.\d+)?)_(?P<end>-?\d+(?:\.\d+)?)", re.IGNORECASE)
_MILLISECOND = 1e-3
# The rounding error allowed in a bin's start, as a share of its width.
_BIN_TOLERANCE = 1e-6
_RATES_TO_COUNTS = Note(
    "The values were taken as spikes a millisecond, and turned into counts.", NoteKind.ALTERED
)


class Site(NamedTuple):
    """One neuron's values (trial, bin), each trial's stimulus and row, and the site's own cells."""

    values: np.ndarray
    labels: np.ndarray
    trials: pd.DataFrame
    info: dict[str, object]


@dataclass(frozen=True, eq=False)
class Rasters:
    """Each site's values, in bins of `width` that follow one another from `start`, in seconds."""

    sites: dict[str, Site]
    start: float
    width: float
    notes: tuple[Note, ...] = ()


def is_raster_table(table: Table) -> bool:
    """Tell a table of the toolbox by its columns, such as `time.-500_-499`."""
    return any(_TIME_BIN.fullmatch(column) for column in table.columns)


def is_raster_file(file: ArrayFile) -> bool:
    """Tell a MATLAB file of the toolbox by its variables."""
    return "raster_data" in file.stored or "binned_data" in file.stored


def from_table(table: Table, name: str, stimulus: str, edge: float | None) -> Rasters:
    """Read a row for each trial. Without a column of sites, the one neuron gets this `name`."""
    label_column = table.column((_LABEL_PREFIX + stimulus, stimulus))
    site_column = table.find("siteID")
    edges = _edges_by_column(table)
    others = [name for name in table.columns if name and name not in edges]
    frame = table.read(labels=list(dict.fromkeys(others)), numbers=list(edges))
    table.require_filled(frame[[name for name in frame if name in edges or name == site_column]])
    of_sites = [name for name in others if name.startswith(_INFO_PREFIX)]
    of_trials = [name for name in others if name not in (*of_sites, site_column)]
    info = typed_frame(frame[of_sites], table.decimal)
    trials = typed_frame(frame[of_trials], table.decimal)
    trials = trials.rename(columns=lambda name: name.removeprefix(_LABEL_PREFIX))
    trials = trials.loc[:, ~trials.columns.duplicated()]

    if site_column is None:
        rows_by_site = {name: frame}
    else:
        rows_by_site = {f"site {key}": rows for key, rows in frame.groupby(site_column, sort=False)}
    sites = {}
    for site, rows in rows_by_site.items():
        labels = rows[label_column].to_numpy(object, na_value=None)
        cells = _site_cells(info.loc[rows.index[0]].to_dict())
        sites[site] = Site(rows[list(edges)].to_numpy(), labels, trials.loc[rows.index], cells)
    starts, ends = np.transpose(list(edges.values())) * _MILLISECOND
    with about(table.source.path):
        return _in_adjoining_bins(sites, starts, ends, edge)


def _site_cells(fields: Mapping[Any, Any]) -> dict[str, object]:
    """Return a site's single values. Its letter on the electrode is not the name of the unit."""
    cells: dict[str, object] = {}
    for key, value in fields.items():
        name = key.removeprefix(_INFO_PREFIX)
        if isinstance(value, str | int | float | np.number):
            cells["site_unit" if name == "unit" else name] = value
    return cells


def _edges_by_column(table: Table) -> dict[str, tuple[float, float]]:
    """Return the start and the end, in ms, of each column that is a bin."""
    edges = {}
    for column in table.columns:
        match = _TIME_BIN.fullmatch(column)
        if match is not None:
            edges[column] = (float(match["start"]), float(match["end"]))
    return edges


def from_arrays(file: ArrayFile, name: str, stimulus: str, edge: float | None) -> Rasters:
    """Read `raster_data` as one neuron with this `name`, or else the sites of `binned_data`."""
    with about(file.source.path):
        if "raster_data" in file.stored:
            return _from_raster_data(file.stored, name, stimulus)
        return _from_binned_data(file.stored, stimulus, edge)


def _from_raster_data(stored: Mapping[str, Any], name: str, stimulus: str) -> Rasters:
    """Read one neuron's raster."""
    labels = _as_labels(_stimulus_field(stored, "raster", stimulus))
    info = _struct(stored, "raster_site_info")
    onset = _onset_column(info)
    trials = _trial_rows(_struct(stored, "raster_labels"), len(labels))
    site = Site(as_matrix(stored["raster_data"]), labels, trials, _site_cells(info))
    return Rasters({name: site}, start=(1 - onset) * _MILLISECOND, width=_MILLISECOND)


def _from_binned_data(stored: Mapping[str, Any], stimulus: str, edge: float | None) -> Rasters:
    """Read each site's bins, whose times follow from the parameters that made them."""
    labels = _stimulus_field(stored, "binned", stimulus)
    site_info = _struct(stored, "binned_site_info")
    binning = _struct(site_info, "binning_parameters")
    if "bin_width" not in binning or "sampling_interval" not in binning:
        raise InputError("A binned file needs binned_site_info.binning_parameters.")
    sites = _binned_sites(
        stored["binned_data"], labels, _struct(stored, "binned_labels"), site_info
    )

    first_columns, widths = _bin_columns(binning, sites["site 1"].values.shape[1])
    starts = first_columns - _onset_column(site_info | binning)
    return _in_adjoining_bins(sites, starts * _MILLISECOND, (starts + widths) * _MILLISECOND, edge)


def _bin_columns(binning: Mapping[str, Any], bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the raster's column at which each bin starts, counted from 1, and each bin's width."""
    # For bins of the user's own, the toolbox takes their starts in place of the interval.
    starts = binning.get("the_bin_start_times", binning["sampling_interval"])
    if "the_bin_start_times" not in binning and np.size(starts) == 1:
        starts = binning.get("start_time", 1) + float(starts) * np.arange(bins)
    widths = binning.get("the_bin_widths", binning["bin_width"])
    if np.size(starts) != bins or np.size(widths) not in (1, bins):
        raise InputError(f"The binning parameters do not fit the {bins:,} bins of the data.")
    return np.ravel(starts).astype(float), np.ravel(widths).astype(float)


def _binned_sites(
    data: Any, labels: Any, all_labels: dict[str, Any], info: dict[str, Any]
) -> dict[str, Site]:
    """Pair each site's values with its labels, and with its entry in each field of the structs."""
    if not isinstance(data, list):  # a cell array of one site arrives as its only element
        data = [data]
        labels = [labels]
        all_labels = {name: [values] for name, values in all_labels.items()}
        info = {name: [value] for name, value in info.items()}
    sites = {}
    try:
        for number, (values, own_labels) in enumerate(zip(data, labels, strict=True), 1):
            texts = _as_labels(own_labels)
            trials = _trial_rows(_entries(all_labels, number - 1, len(data)), len(texts))
            cells = _site_cells(_entries(info, number - 1, len(data)))
            raster = np.reshape(values, (len(texts), -1))
            sites[f"site {number}"] = Site(raster, texts, trials, cells)
    except (TypeError, ValueError) as error:
        raise InputError("A binned file needs one label for each trial of each site.") from error
    if not sites:
        raise InputError("The binned file has no site.")
    return sites


def _entries(fields: Mapping[str, Any], site: int, sites: int) -> dict[str, Any]:
    """Return one site's entry in each field that has one for all, or one text for them all."""
    entries = {}
    for name, values in fields.items():
        if isinstance(values, str):
            entries[name] = values
        elif isinstance(values, list | np.ndarray) and len(values) == sites:
            entries[name] = values[site]
    return entries


def _trial_rows(labels: Mapping[str, Any], trials: int) -> pd.DataFrame:
    """Return each field of labels that has a value for every trial as a column."""
    vectors = {
        name: values if isinstance(values, list) else np.atleast_1d(values)
        for name, values in labels.items()
    }
    return frame_of(vectors, range(trials))


def _struct(stored: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Return a struct's fields, or none if it is missing."""
    value = stored.get(name)
    return value if isinstance(value, dict) else {}


def _stimulus_field(stored: Mapping[str, Any], kind: str, stimulus: str) -> Any:
    """Return the field of the labels that is named `stimulus`, whatever its letter case."""
    fields = _struct(stored, f"{kind}_labels")
    if not fields:
        raise InputError(f"A {kind} file needs the variable {kind}_labels.")
    if stimulus in fields:
        return fields[stimulus]
    for name, labels in fields.items():
        if name.casefold() == stimulus.casefold():
            return labels
    raise InputError(f"There is no label {stimulus!r}; choose from {listed(fields, MOST_OFFERED)}.")


def _onset_column(fields: Mapping[str, Any]) -> float:
    """Return the raster's column at which time is 0, counted from 1; by default the first."""
    return float(np.ravel(fields.get("alignment_event_time", 1))[0])


def _as_labels(values: Any) -> np.ndarray:
    """Return a cell array or a vector as labels (trial,)."""
    if not isinstance(values, list):
        values = np.atleast_1d(values)
    return np.array([label_of(value) for value in values], object)


def _in_adjoining_bins(
    sites: dict[str, Site], starts: np.ndarray, ends: np.ndarray, edge: float | None
) -> Rasters:
    """Keep bins that follow one another, through `edge`."""
    width = ends[0] - starts[0]
    if width <= 0 or not np.allclose(ends - starts, width):
        raise InputError("The time columns must be equally wide.")
    kept = _adjoining(starts, width, edge)

    notes = []
    if not kept.all():
        text = (
            f"The bins overlap, so {kept.sum()} of the {len(kept)} were used: those that follow "
            "one another."
        )
        notes.append(Note(text, NoteKind.LEFT_OUT))
    sites = {name: site._replace(values=site.values[:, kept]) for name, site in sites.items()}
    return Rasters(sites, starts[kept][0], width, tuple(notes))


def in_counts(rasters: Rasters) -> Rasters | None:
    """Turn spikes a millisecond, which binning gives, into counts; None for any other values."""
    floats = [site.values for site in rasters.sites.values() if site.values.dtype.kind == "f"]
    if not any((values % 1).any() for values in floats):
        return None
    counts = {}
    for name, site in rasters.sites.items():
        values = site.values * (rasters.width / _MILLISECOND)
        if not is_whole(values).all():
            return None
        counts[name] = site._replace(values=values)
    return replace(rasters, sites=counts, notes=(*rasters.notes, _RATES_TO_COUNTS))


def _adjoining(starts: np.ndarray, width: float, edge: float | None) -> np.ndarray:
    """Mark the bins that start whole widths from `edge`, or from the first if none starts there."""
    anchor = starts[0]
    if edge is not None and np.isclose(starts, edge).any():
        anchor = edge
    widths_from_anchor = (starts - anchor) / width
    kept = np.isclose(widths_from_anchor, np.rint(widths_from_anchor), atol=_BIN_TOLERANCE)
    if not np.allclose(np.diff(widths_from_anchor[kept]), 1):
        raise InputError("The time columns must be equal bins that follow one another.")
    return kept


def label_names(file: ArrayFile) -> list[str]:
    """Return the names of the labels in a MATLAB file; none if it is not the toolbox's."""
    return [*_struct(file.stored, "raster_labels"), *_struct(file.stored, "binned_labels")]


def describe_arrays(file: ArrayFile) -> Inspection:
    """Describe a MATLAB file of the toolbox."""
    command = information_command(file.source.path, ["--stimulus", label_names(file)[0]])
    facts = array_facts(file.variables())
    return Inspection("A file of the Neural Decoding Toolbox", facts, command)


def describe_table(survey: TableSurvey) -> Inspection:
    """Describe a table of the toolbox."""
    labels = [name for name in survey.names if name.startswith(_LABEL_PREFIX)]
    stimulus = labels[0].removeprefix(_LABEL_PREFIX) if labels else SOME_COLUMN
    command = information_command(survey.table.source.path, ["--stimulus", stimulus])
    return Inspection(survey.kind, survey.facts, command)
