"""Recordings of responses to the same continuous stimuli, from one animal or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.core import InputError, NoteKind, in_hertz, in_seconds
from ethocode.io.files import short_name
from ethocode.io.neurons.experiment import Neurons
from ethocode.io.neurons.sessions import Session, read_each_row
from ethocode.io.neurons.unit_tables import open_units, with_unit_table
from ethocode.io.options import Columns
from ethocode.io.readers import is_folder_of_recordings
from ethocode.io.stimuli.features import Stimulus, StimulusOptions
from ethocode.io.stimuli.loader import (
    Stimulated,
    notes_on,
    notes_on_stimuli,
    paired_with,
    read_responses,
    read_stimuli,
    record_stimulated,
)
from ethocode.spikes import Recording


@dataclass(frozen=True, eq=False)
class StimulatedNeurons:
    """Continuous stimuli, and the recordings of the responses to them.

    Attributes
    ----------
    stimuli
        For each stimulus, its features (time, feature).
    neurons
        In each recording, a trial is one repeat of a stimulus, labelled by that one's number from
        1. A unit's trace is its response in the bins of all trials, one after another.
    bin_width
        In seconds.
    silence
        The stimulus's value outside a trial, where that is known.
    """

    stimuli: list[xr.DataArray]
    neurons: Neurons
    bin_width: float
    silence: float | None = None

    @classmethod
    def of(cls, data: Stimulated) -> "StimulatedNeurons":
        """Make an experiment of one recording.

        Parameters
        ----------
        data
            As from `read_stimulated`.

        Returns
        -------
        StimulatedNeurons
            The same stimuli and responses.
        """
        lengths = [len(stimulus) for stimulus in data.stimuli]
        if not lengths or lengths != [response.sizes["time"] for response in data.responses]:
            raise InputError("Give a response for each stimulus, with the same number of bins.")
        recording = _recording(data.responses, data.bin_width, name="")
        neurons = Neurons((recording,), sources=data.sources, notes=data.notes)
        return cls(data.stimuli, neurons, data.bin_width, data.silence)

    def of_recording(self, recording: Recording) -> Stimulated:
        """Put one recording's responses beside the stimuli.

        Parameters
        ----------
        recording
            One of `neurons`, with all of its units or some.

        Returns
        -------
        Stimulated
            With responses (repeat, time, unit).
        """
        units = recording.unit_names
        traces = np.column_stack([recording.traces[unit] for unit in units])
        responses = []
        start = 0
        for number, stimulus in enumerate(self.stimuli, 1):
            repeats = int(np.count_nonzero(recording.stimulus == str(number)))
            stop = start + repeats * len(stimulus)
            values = traces[start:stop].reshape(repeats, len(stimulus), len(units))
            responses.append(xr.DataArray(values, {"unit": units}, ("repeat", "time", "unit")))
            start = stop
        return Stimulated(self.stimuli, responses, self.bin_width, self.silence)


def read_stimulated_neurons(
    responses: Sequence[str | Path],
    stimuli: Sequence[str | Path],
    bin_width: float,
    *,
    units: str | Path | None = None,
    sessions: str | Path | None = None,
    repeats: int | None = None,
    features: Sequence[str] = (),
    rate: float | None = None,
    log: bool = False,
    bands: int = 20,
    columns: Columns | None = None,
) -> StimulatedNeurons:
    """Read the responses of one recording with its table of units, or those of several.

    Parameters
    ----------
    responses
        One recording's file for each stimulus, or their folder. Empty if there are `sessions`.
    stimuli, bin_width
        As for `read_stimulated`.
    units
        For one recording, a table with a row for each unit, such as its area.
    sessions
        A table as for `read_sessions`. Each `file` is a recording's response to the only stimulus,
        or a folder with a file for each. A column `repeats` takes the place of that argument.
    repeats, features, rate, log, bands
        As for `read_stimulated`.
    columns
        Names and units, where the files do not use the usual ones.

    Returns
    -------
    StimulatedNeurons
        For `analyses.encode`.
    """
    bin_width = in_seconds(bin_width)
    rate = in_hertz(rate)
    if sessions is None and not responses:
        raise InputError("Give the files of the responses, or a table of `sessions`.")
    if sessions is not None and (responses or units is not None):
        raise InputError(
            "With `sessions`, the table names each recording's responses and units. Leave out "
            "other responses and `units`."
        )
    if not stimuli:
        raise InputError("Give the file of at least one stimulus.")
    options = StimulusOptions(bin_width, features, rate, log, bands, columns or Columns())
    reader = _Reader(read_stimuli(stimuli, options), options, repeats)
    if sessions is None:
        paths = [Path(path) for path in responses]
        neurons = reader.read(paths, None if units is None else Path(units), repeats)
    else:
        neurons = read_each_row(Path(sessions), reader.read_row, options.columns)
    sources = (*(stimulus.source for stimulus in reader.shown), *neurons.sources)
    values = [stimulus.values for stimulus in reader.shown]
    silence = reader.shown[0].silence
    neurons = replace(
        neurons, sources=sources, notes=(*notes_on_stimuli(reader.shown), *neurons.notes)
    )
    counts = {
        "animal": len(neurons.animals),
        "recording": len(neurons.recordings),
        "unit": sum(len(recording.unit_names) for recording in neurons.recordings),
        "repeat": sum(len(recording.onsets) for recording in neurons.recordings),
    }
    record_stimulated(sources, counts, reader.shown, bin_width, neurons.notes)
    return StimulatedNeurons(values, neurons, bin_width, silence)


@dataclass(frozen=True)
class _Reader:
    """Reads recordings into the bins of the stimuli that were `shown`."""

    shown: list[Stimulus]
    options: StimulusOptions
    usual_repeats: int | None

    def read(self, paths: Sequence[Path], units: Path | None, repeats: int | None) -> Neurons:
        """Read one recording, from its files or their folder."""
        files = [file for path in paths for file in _response_files(path, units)]
        files = paired_with([stimulus.source.path for stimulus in self.shown], files)
        evoked = read_responses(files, self.shown, self.options, repeats)
        values = [response.values for response in evoked]
        recording = _recording(values, self.options.bin_width, short_name(paths[0]))
        sources = [source for response in evoked for source in response.sources]
        notes = notes_on(evoked)
        if units is not None:
            table = open_units(units, self.options.columns)
            left_out = [unit for note in notes for unit in note.concerns]
            (recording,) = with_unit_table(
                [recording], table, left_out=left_out, is_numbered=evoked[0].is_numbered
            )
            sources.append(table.source)
        return Neurons((recording,), sources=tuple(sources), notes=notes)

    def read_row(self, row: Session) -> Neurons:
        """Read the recording in one row of a table of sessions."""
        if row.trials is not None:
            raise InputError("Responses to continuous stimuli have no table of trials; remove it.")
        neurons = self.read([row.file], row.units, self._repeats_of(row))
        # Equal counts of two recordings would otherwise be merged into one sentence.
        notes = [
            note.revised(f"{row.name}: {note}") if note.kind is NoteKind.LEFT_OUT else note
            for note in neurons.notes
        ]
        return replace(neurons, notes=tuple(notes))

    def _repeats_of(self, row: Session) -> int | None:
        """Return the number in a row's column of repeats, or else the one given for all."""
        cell = row.properties.get("repeats")
        if pd.isna(cell):
            return self.usual_repeats
        if not isinstance(cell, float | int | np.number) or not float(cell).is_integer():
            raise InputError(f"The column repeats must hold whole numbers; got {cell}.")
        return int(cell)


def _response_files(path: Path, units: Path | None) -> list[Path]:
    """Return a file, or what a folder holds apart from hidden files and the table of units."""
    if not is_folder_of_recordings(path):
        return [path]
    files = [file for file in path.iterdir() if not file.name.startswith(".")]
    if units is None:
        return files
    return [file for file in files if file.resolve() != units.resolve()]


def _recording(responses: Sequence[xr.DataArray], bin_width: float, name: str) -> Recording:
    """Lay each stimulus's responses (repeat, time, unit) end to end, on a made-up clock."""
    units = [str(unit) for unit in responses[0]["unit"].values]
    repeats = [response.sizes["repeat"] for response in responses]
    lengths = np.repeat([response.sizes["time"] for response in responses], repeats)
    labels = np.repeat(np.arange(1, len(responses) + 1).astype(str), repeats).astype(object)
    ordered = [response.transpose("repeat", "time", "unit").values for response in responses]
    samples = np.vstack([values.reshape(-1, len(units)) for values in ordered])
    return Recording(
        spikes={},
        onsets=(np.cumsum(lengths) - lengths) * bin_width,
        stimulus=labels,
        name=name,
        traces=dict(zip(units, samples.T, strict=True)),
        trace_times=(np.arange(len(samples)) + 0.5) * bin_width,
    )
