"""Put the recordings of several files together: as separate ones, or as one on a shared clock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ethocode.core import InputError, listed
from ethocode.io.neurons.requests import FileRecordings
from ethocode.spikes import Recording


def with_distinct_units(parts: Mapping[str, FileRecordings]) -> list[FileRecordings]:
    """If any two units share a name, put its part's name before that of every unit."""
    units: list[str] = []
    for part in parts.values():
        for recording in part.recordings:
            units.extend(recording.unit_names)
    if len(set(units)) == len(units):
        return list(parts.values())
    return [_with_prefix(part, f"{name}: ") for name, part in parts.items()]


def recorded_together(recordings: Sequence[Recording]) -> Recording:
    """Merge recordings of the same trials, such as those of two probes, into one."""
    first, *others = recordings
    if not others:
        return first
    if not all(_has_same_clock(first, other) for other in others):
        names = listed(recording.name for recording in recordings)
        raise InputError(f"{names} cannot be one recording: their trials or their clocks differ.")
    spikes: dict[str, np.ndarray] = {}
    traces: dict[str, np.ndarray] = {}
    observed: dict[str, np.ndarray] = {}
    for recording in recordings:
        spikes.update(recording.spikes)
        traces.update(recording.traces)
        observed.update(recording.observed)
    units = pd.concat([recording.units for recording in recordings])
    return replace(
        first, spikes=spikes, traces=traces, observed=observed, units=units, spike_span=None
    )


def _has_same_clock(first: Recording, second: Recording) -> bool:
    """Tell whether two recordings have the same trials, bins and sampling times."""
    return (
        np.array_equal(first.onsets, second.onsets)
        and np.array_equal(first.stimulus, second.stimulus)
        and np.array_equal(first.trace_times, second.trace_times)
        and (first.extent, first.resolution) == (second.extent, second.resolution)
    )


def _with_prefix(part: FileRecordings, prefix: str) -> FileRecordings:
    """Rename a part's units, also in the notes that concern them."""
    recordings = [recording.renamed(prefix) for recording in part.recordings]
    notes = []
    for note in part.notes:
        notes.append(note.revised(concerns=[prefix + unit for unit in note.concerns]))
    return part._replace(recordings=recordings, notes=notes)
