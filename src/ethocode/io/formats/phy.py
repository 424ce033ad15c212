"""The folders that Kilosort writes and Phy curates. Their params.py is parsed, and never run."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind
from ethocode.io.contents import Units
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.descriptions.sorted_units import describe_units
from ethocode.io.files import Source
from ethocode.io.formats import npy, text
from ethocode.io.options import TableFormat
from ethocode.io.tables.frames import as_labels, as_numbers, whole_table
from ethocode.io.tables.headers import find_table
from ethocode.io.tables.names import matching_columns

SPIKE_TIMES = "spike_times.npy"
_INFO_FILE = "cluster_info.tsv"
_ID_COLUMNS = ("cluster_id", "id")
_SPIKEINTERFACE_IDS = "si_unit_id"
# The first of these files and columns that labels any cluster gives all labels. Kilosort also
# copies its own into cluster_group.tsv, under its own header.
_LABELS = (
    ("cluster_group.tsv", "group"),
    ("cluster_groups.csv", "group"),
    (_INFO_FILE, "group"),
    ("cluster_group.tsv", "KSLabel"),
    ("cluster_KSLabel.tsv", "KSLabel"),
    (_INFO_FILE, "KSLabel"),
)
_RATE_LINE = re.compile(
    r"^\s*sample_rate\s*=\s*(\d+\.?\d*(?:[eE]\+?\d+)?)\s*(?:#.*)?$", re.MULTILINE
)
_UNCURATED = Note(
    "The folder has no spike_clusters.npy, so the uncurated templates were used.", NoteKind.ASSUMED
)


class MissingSampleRateError(InputError):
    """A folder's times are sample numbers, and nothing says how many make a second."""


def read(folder: Path, sample_rate: float | None = None) -> Units:
    """Read a folder's units. A `sample_rate` overrides the one in params.py."""
    cluster_path = folder / "spike_clusters.npy"
    notes = []
    if not cluster_path.exists():
        cluster_path = folder / "spike_templates.npy"
        notes.append(_UNCURATED)
    samples, sample_source = _read_vector(folder / SPIKE_TIMES)
    clusters, cluster_source = _read_vector(cluster_path)
    _require_one_of_each_a_spike(folder, samples, clusters)

    rate, rate_sources = _sample_rate(folder, sample_rate)
    labels, label_sources = _cluster_labels(folder)
    spikes = by_cluster(clusters.ravel(), samples.ravel() / rate)
    quality = {name: labels[name] for name in spikes if name in labels}
    table, table_sources, table_notes = _cluster_table(folder, list(spikes))
    if quality and "quality" not in table:
        table["quality"] = pd.Series(quality, dtype="str")
    sources = (sample_source, cluster_source, *rate_sources, *label_sources, *table_sources)
    distinct_sources = tuple(dict.fromkeys(sources))
    units = Units(spikes, distinct_sources, quality, notes=(*notes, *table_notes), table=table)
    return _with_spikeinterface_ids(units)


def describe(folder: Path, table_format: TableFormat) -> Inspection:
    """Describe a folder's units, with their times in samples if it states no rate."""
    kind = "A Phy folder"
    try:
        return describe_units(kind, folder, read(folder))
    except MissingSampleRateError:
        return describe_units(kind, folder, read(folder, sample_rate=1), in_samples=True)


def _read_vector(path: Path) -> tuple[np.ndarray, Source]:
    """Return a value for each spike, as (spike,) or, as Kilosort writes it, (spike, 1)."""
    file = npy.read(path)
    return file.array(None, dimensions=(1, 2)), file.source


def _require_one_of_each_a_spike(folder: Path, samples: np.ndarray, clusters: np.ndarray) -> None:
    """Refuse arrays that do not pair up, and times that are not sample numbers."""
    is_vector = samples.size == len(samples)
    has_fractions = samples.dtype.kind == "f" and (samples % 1).any()
    if samples.size != clusters.size or not is_vector or has_fractions:
        raise InputError(
            f"{folder} needs one whole sample number and one cluster for each spike; got "
            f"{samples.size:,} times and {clusters.size:,} clusters."
        )


def _sample_rate(folder: Path, given: float | None) -> tuple[float, list[Source]]:
    """Return the rate that was given or else the last in params.py, and that file if it exists."""
    rate = given
    sources = []
    if (folder / "params.py").exists():
        parameters = text.read(folder / "params.py")
        sources.append(parameters.source)
        stated = _RATE_LINE.findall(parameters.text)
        if stated and not given:
            rate = float(stated[-1])
    if rate is None or not 0 < rate < np.inf:
        raise MissingSampleRateError(
            f"{folder} does not state its sampling rate in params.py. Give `sample_rate`, such as "
            "30000."
        )
    return rate, sources


def _cluster_labels(folder: Path) -> tuple[dict[str, str], list[Source]]:
    """Return the curator's labels or, if there are none at all, the sorter's; and their file."""
    for name, column in _LABELS:
        if not (folder / name).exists():
            continue
        rows, source = _rows_by_cluster(folder / name)
        for spelling in matching_columns(list(rows), column):
            labels = rows[spelling].dropna()
            if len(labels) > 0:
                source.account.take_columns({"quality": spelling})
                return dict(zip(labels.index, as_labels(labels), strict=True)), [source]
    return {}, []


def _with_spikeinterface_ids(units: Units) -> Units:
    """Give the units the ids that they had before SpikeInterface exported them, if it did."""
    if _SPIKEINTERFACE_IDS not in units.table:
        return units
    ids = units.table[_SPIKEINTERFACE_IDS]
    # A cluster that was split or merged in Phy has no id of its own, and gets the next free one.
    is_new = ids.isna() | ids.duplicated(keep=False)
    first_free = int(as_numbers(ids).fillna(-1).max()) + 1
    names = as_labels(ids)
    names[is_new] = [str(first_free + k) for k in range(is_new.sum())]
    name_of = dict(zip(ids.index, names, strict=True))
    units.sources[0].account.take_columns({"names of the units": _SPIKEINTERFACE_IDS})
    return replace(
        units,
        spikes={name_of[cluster]: times for cluster, times in units.spikes.items()},
        quality={name_of[cluster]: label for cluster, label in units.quality.items()},
        table=units.table.assign(cluster_id=ids.index).set_axis(names),
    )


def _cluster_table(folder: Path, names: list[str]) -> tuple[pd.DataFrame, list[Source], list[Note]]:
    """Join the columns of all cluster_*.tsv. The summary cluster_info.tsv yields to the others."""
    paths = sorted(folder.glob("cluster_*.tsv"), key=lambda path: (path.name != _INFO_FILE, path))
    columns: dict[str, pd.Series] = {}
    sources = []
    notes = []
    for path in paths:
        try:
            rows, source = _rows_by_cluster(path)
        except InputError as error:
            notes.append(Note(f"Left out a table of clusters: {error}", NoteKind.LEFT_OUT))
            continue
        sources.append(source)
        for name, cells in rows.reindex(names).dropna(axis="columns", how="all").items():
            if name in columns:
                cells = cells.where(cells.notna(), columns[str(name)])
            columns[str(name)] = cells
    return pd.DataFrame(columns, index=names), sources, notes


def _rows_by_cluster(path: Path) -> tuple[pd.DataFrame, Source]:
    """Read a table with a row for some clusters. Of two rows for one, the later counts."""
    file = text.read(path)
    if "\n" not in file.text.strip():  # nothing has been entered yet
        return pd.DataFrame(), file.source
    table = find_table(file, [_ID_COLUMNS])
    ids = table.read(labels=[table.column(_ID_COLUMNS)]).iloc[:, 0]
    rows = whole_table(table).drop(columns=table.column(_ID_COLUMNS)).set_axis(as_labels(ids))
    return rows[~rows.index.duplicated(keep="last")], file.source


def by_cluster(clusters: np.ndarray, times: np.ndarray) -> dict[str, np.ndarray]:
    """Split times by the cluster of each, keeping their order."""
    codes, ids = pd.factorize(clusters, sort=True)
    # A stable sort of small integers is a radix sort, and so takes linear time.
    small_codes = codes.astype(np.min_scalar_type(len(ids)))
    order = np.argsort(small_codes, kind="stable")
    ends = np.cumsum(np.bincount(codes))
    trains = np.split(times[order], ends[:-1])
    return {str(cluster): train for cluster, train in zip(ids, trains, strict=True)}
