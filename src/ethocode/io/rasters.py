"""Read the raster files of the Neural Decoding Toolbox: one neuron, as trials x time."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ethocode.checks import InputError, listed
from ethocode.io.arrays import read_variables
from ethocode.io.files import Source, about
from ethocode.io.tables import Table
from ethocode.spikes import Recording

_TIME_BIN = re.compile(r"time\.(-?\d+(?:\.\d+)?)_(-?\d+(?:\.\d+)?)", re.IGNORECASE)
_MILLISECOND = 1e-3


def unit_name(path: Path) -> str:
    """Name a neuron after its file."""
    return Path(path.name.removesuffix(".gz")).stem.removesuffix("_raster_data")


def is_raster(table: Table) -> bool:
    """Tell a raster by its columns, such as `time.-500_-499`."""
    return any(_TIME_BIN.fullmatch(column) for column in table.columns)


def read_matlab_raster(path: Path, name: str, stimulus: str) -> tuple[Recording, Source]:
    """Read `raster_data`, in which a column is a millisecond, with its labels and its onset."""
    content, source = read_variables(path)
    with about(path):
        labels = content.get("raster_labels")
        if "raster_data" not in content or not isinstance(labels, dict):
            raise InputError("A raster file needs the variables raster_data and raster_labels.")
        fields = [field for field in labels if field.casefold() == stimulus.casefold()]
        if not fields:
            raise InputError(f"There is no label {stimulus!r}; choose from {listed(labels, 12)}.")
        trials = np.atleast_1d(
            np.asarray(labels[stimulus if stimulus in labels else fields[0]], object)
        )
        raster = content["raster_data"]
        raster = np.atleast_2d(raster.toarray() if hasattr(raster, "toarray") else raster)
        site = content.get("raster_site_info")
        onset = site.get("alignment_event_time") if isinstance(site, dict) else None
        # MATLAB counts columns from 1. Without the field, time starts with the first column.
        start = 0.0 if onset is None else (1 - float(onset)) * _MILLISECOND
        text = np.array([_label(trial) for trial in trials], object)
        return _recording(name, raster, text, start, _MILLISECOND), source


def read_table_raster(table: Table, name: str, stimulus: str) -> Recording:
    """Read a row for each trial, with the columns `labels.*` and `time.<start>_<end>` in ms."""
    label = table.column((f"labels.{stimulus}", stimulus))
    bins = {column: match for column in table.columns if (match := _TIME_BIN.fullmatch(column))}
    edges = np.array([match.groups() for match in bins.values()], float) * _MILLISECOND
    frame = table.read(labels=[label], numbers=list(bins))
    with about(table.source.path):
        width = edges[0, 1] - edges[0, 0]
        expected = edges[0, 0] + width * (np.arange(len(edges))[:, None] + [0, 1])
        if width <= 0 or not np.allclose(edges, expected):
            raise InputError("The time columns must be equal bins that follow one another.")
        labels = frame[label].to_numpy(object, na_value=None)
        return _recording(name, frame[list(bins)].to_numpy(), labels, edges[0, 0], width)


def _label(value: Any) -> str | None:
    if isinstance(value, str):
        return value.strip() or None
    return f"{float(value):.15g}" if np.size(value) == 1 and not np.isnan(value) else None


def _recording(
    name: str, raster: np.ndarray, labels: np.ndarray, start: float, width: float
) -> Recording:
    if raster.ndim != 2 or raster.dtype.kind not in "biuf" or len(raster) != len(labels):
        raise InputError(
            f"The raster must be numbers, one row for each of the {len(labels):,} labels; "
            f"got the shape {raster.shape}."
        )
    trial, column = np.nonzero(raster)
    counts = raster[trial, column].astype(float)
    if (bad := ~((counts == np.rint(counts)) & (counts > 0) & (counts <= 1e4 * width + 1))).any():
        raise InputError(
            f"A raster holds spike counts, but trial {trial[bad][0] + 1} has the value "
            f"{counts[bad][0]:g}."
        )
    repeats = counts.astype(int)
    spikes = np.repeat(trial, repeats), start + (np.repeat(column, repeats) + 0.5) * width
    extent = round(start, 9), round(start + width * raster.shape[1], 9)
    return Recording.from_trials({name: spikes}, labels, extent, round(width, 12))
