"""ALF folders, as the International Brain Laboratory (IBL) shares them.

A session is SUBJECT/DATE/NUMBER. Its folder `alf` holds the trials, and below that each probe's
spikes. Smaller data sets keep everything in one folder. All times are in seconds.
"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, listed
from ethocode.io.contents import OnDemand, Units, frame_of
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.descriptions.sorted_units import describe_units
from ethocode.io.files import about
from ethocode.io.formats.alf_files import files_of, read_array, read_attributes, revised_files_of
from ethocode.io.formats.phy import by_cluster
from ethocode.io.options import TableFormat
from ethocode.io.tables.variables import Variables
from ethocode.spikes import Sampled
from ethocode.spikes.clocks import require_sample_times

SPIKE_TIMES = "spikes.times.npy"
_SESSION = re.compile(r".*/(?P<subject>[^/]+)/\d{4}-\d\d-\d\d/\d{1,3}(?:/alf(?:/.*)?)?")
# The stimulus's onset in the IBL's data, and in those of Steinmetz et al. (2019).
_STIMULUS_ONSETS = ("stimOn_times", "visualStim_times")
# The folders probe, sorter and revision may lie between `alf` and the spikes.
_DEEPEST = 3


def recognises(path: Path) -> bool:
    """Tell a folder with spikes, or a session with some below it."""
    return path.is_dir() and bool(_spike_folders(path))


def read(folder: Path, sample_rate: float | None = None) -> Units:
    """Read a probe's units or a whole session's, with the trials. `sample_rate` is not used."""
    probes = {name: _read_probe(own) for name, own in _folder_by_probe(folder).items()}
    units = _merged(probes)
    session = _session_folder(folder)
    named = _SESSION.fullmatch(folder.absolute().as_posix())
    animal = None if named is None else named["subject"]
    units = replace(units, animal=animal, variables=_wheel(session))
    return _with_trials(units, revised_files_of(session, "trials"))


def describe(folder: Path, table_format: TableFormat) -> Inspection:
    """Describe a folder's units and trials."""
    return describe_units("An ALF folder", folder, read(folder))


def _alf_folder(folder: Path) -> Path | None:
    """Return the folder `alf` that this one holds, is, or lies in."""
    if (folder / "alf").is_dir():
        return folder / "alf"
    if folder.absolute().name == "alf":
        return folder
    for candidate in folder.absolute().parents[:_DEEPEST]:
        if candidate.name == "alf":
            return candidate
    return None


def _session_folder(folder: Path) -> Path:
    """Return the folder that should hold the trials."""
    alf = _alf_folder(folder)
    if alf is None or revised_files_of(folder, "trials"):
        return folder
    return alf


def _spike_folders(folder: Path) -> list[Path]:
    """Return this folder if it has spike times, or else those within a session that have."""
    if "times" in files_of(folder, "spikes"):
        return [folder]
    if _alf_folder(folder) is None:
        return []
    top = folder / "alf" if (folder / "alf").is_dir() else folder
    holders = {path.parent for path in top.rglob("*spikes.times*.npy")}
    return sorted(holder for holder in holders if "times" in files_of(holder, "spikes"))


def _folder_by_probe(folder: Path) -> dict[str, Path]:
    """Return the folder of each probe's spikes, and refuse to choose among sortings of one."""
    by_probe: dict[str, Path] = {}
    for holder in _spike_folders(folder):
        probes = [part for part in holder.parts[-_DEEPEST:] if part.startswith("probe")]
        earlier = by_probe.setdefault(probes[-1] if probes else "", holder)
        if earlier != holder:
            raise InputError(
                f"{earlier} and {holder} are two sortings of one probe. Give the folder of one."
            )
    return by_probe


def _read_probe(folder: Path) -> Units:
    """Read the spikes in one folder, and the attributes of their clusters."""
    files = files_of(folder, "spikes")
    times, time_source = read_array(files["times"])
    clusters, cluster_source = read_array(files.get("clusters", folder / "spikes.clusters.npy"))
    _require_one_of_each_a_spike(folder, times, clusters)
    spikes = by_cluster(clusters.astype(np.int64), times.astype(float, copy=False))

    own = read_attributes(files_of(folder, "clusters"), required=False)
    channels = read_attributes(files_of(folder, "channels"), required=False)
    table, notes = _cluster_table(folder, own.columns, channels.columns, list(spikes))
    sources = (time_source, cluster_source, *own.sources, *channels.sources)
    return Units(spikes, sources, notes=(*own.notes, *channels.notes, *notes), table=table)


def _require_one_of_each_a_spike(folder: Path, times: np.ndarray, clusters: np.ndarray) -> None:
    """Refuse arrays that do not pair up, and clusters that are not row numbers."""
    are_numbers = times.dtype.kind in "iuf" and clusters.dtype.kind in "iuf"
    are_paired = times.ndim == 1 and times.shape == clusters.shape and times.size > 0
    if not are_numbers or not are_paired or clusters.min() < 0 or (clusters % 1).any():
        raise InputError(
            f"{folder} needs one time and one cluster number for each spike; got "
            f"{times.size:,} times and {clusters.size:,} clusters."
        )


def _cluster_table(
    folder: Path, clusters: dict[str, np.ndarray], channels: dict[str, np.ndarray], names: list[str]
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the attributes of the named clusters, and of the channel of each.

    A cluster's number is its row, from 0. Attributes that lack rows come from another sorting.
    """
    rows = np.array(names, int)
    columns = {name: values[rows] for name, values in clusters.items() if len(values) > rows.max()}
    if not np.array_equal(columns.pop("cluster_id", rows), rows):
        raise InputError(f"{folder}: the clusters' rows must be in the order of their cluster_id.")
    too_short = [name for name in clusters if len(clusters[name]) <= rows.max()]
    if "channels" in columns and columns["channels"].dtype.kind in "iu":
        channel = columns["channels"]
        for name, values in channels.items():
            if len(values) > channel.max():
                columns.setdefault(name, values[channel])
            else:
                too_short.append(name)
    table = frame_of(columns, names)
    if not too_short:
        return table, []
    text = f"{folder}: left out {listed(too_short)}, with too few rows for these spikes."
    return table, [Note(text, NoteKind.SUSPECT_INPUT)]


def _merged(probes: dict[str, Units]) -> Units:
    """Join probes, which share the session's clock. Their units are then named after them."""
    if len(probes) == 1:
        (only,) = probes.values()
        return only
    spikes = {}
    tables = []
    for probe, units in probes.items():
        spikes.update({f"{probe}: {name}": train for name, train in units.spikes.items()})
        tables.append(units.table.add_prefix(f"{probe}: ", axis="index").assign(probe=probe))
    sources = tuple(source for units in probes.values() for source in units.sources)
    notes = tuple(note for units in probes.values() for note in units.notes)
    return Units(spikes, sources, notes=notes, table=pd.concat(tables))


def _with_trials(units: Units, files: dict[str, Path]) -> Units:
    """Add the table of trials, if there is one."""
    trials = read_attributes(files, required=True)
    if not trials.columns:
        return units
    if len({len(values) for values in trials.columns.values()}) > 1:
        sizes = listed((f"{key} has {len(row):,}" for key, row in trials.columns.items()), 30)
        raise InputError(f"{trials.sources[0].path}: the trials' lengths differ: {sizes}.")
    onsets = [name for name in _STIMULUS_ONSETS if name in trials.columns]
    return replace(
        units,
        sources=(*units.sources, *trials.sources),
        intervals={"trials": Variables.of(trials.columns, trials.sources[0])},
        onset_column=onsets[0] if onsets else None,
    )


def _wheel(session: Path) -> OnDemand:
    """List the wheel's position, if the session has it."""
    files = revised_files_of(session, "wheel")
    if "position" not in files or "timestamps" not in files:
        return OnDemand({})
    return OnDemand({"wheel": partial(_read_sampled, files["timestamps"], files["position"])})


def _read_sampled(time_file: Path, value_file: Path) -> Sampled:
    """Read a series. Timestamps with two columns give the times of some samples, by number."""
    times, _ = read_array(time_file)
    values, _ = read_array(value_file)
    if times.shape[1:] == (2,):
        times = np.interp(np.arange(len(values)), times[:, 0], times[:, 1])
    with about(time_file):
        require_sample_times(times, len(values))
    return Sampled(times, values)
