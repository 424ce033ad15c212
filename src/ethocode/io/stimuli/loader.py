"""Pair files of stimuli with files of responses, and read each pair into the same bins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ethocode.core import (
    InputError,
    Note,
    NoteKind,
    counted,
    distinct_notes,
    in_hertz,
    in_seconds,
    listed,
    require_whole,
)
from ethocode.io.account import record_totals
from ethocode.io.files import Source
from ethocode.io.options import Columns
from ethocode.io.stimuli.features import Stimulus, StimulusOptions, read_stimulus
from ethocode.io.stimuli.responses import Response, StimulusBins, read_response
from ethocode.io.tables.cells import natural_order

# More repeats than this are a mistyped number.
_MOST_REPEATS = 10_000


@dataclass(frozen=True, eq=False)
class Stimulated:
    """Continuous stimuli and the responses to them, in the same bins.

    Attributes
    ----------
    stimuli
        For each stimulus, its features (time, feature).
    responses
        For each stimulus, the responses (repeat, time, unit).
    bin_width
        In seconds.
    silence
        The stimulus's value outside a trial, where that is known.
    sources
        The files that were read.
    notes
        What was left out or assumed in reading.
    """

    stimuli: list[xr.DataArray]
    responses: list[xr.DataArray]
    bin_width: float
    silence: float | None = None
    sources: tuple[Source, ...] = ()
    notes: tuple[Note, ...] = ()


def read_stimulated(
    responses: Sequence[str | Path],
    stimuli: Sequence[str | Path],
    bin_width: float,
    *,
    features: Sequence[str] = (),
    rate: float | None = None,
    log: bool = False,
    bands: int = 20,
    repeats: int | None = None,
    **columns: Any,
) -> Stimulated:
    """Pair the files in the natural order of their names, and put each pair into bins.

    Parameters
    ----------
    responses
        A file for each stimulus: spike times, or an array that is already in the bins.
    stimuli
        Sounds, which become spectrograms; or tables or arrays, whose samples are averaged within a
        bin, or held across several.
    bin_width
        In seconds.
    features
        For tables, the columns to use; by default all but the time. For arrays, the variable.
    rate
        Samples a second, for tables and arrays without times.
    log
        For tables and arrays, whether to take logarithms.
    bands
        For sounds, as for `encoding.spectrogram`.
    repeats
        How often each stimulus was given. A table of spikes cannot show repeats without one.
    **columns
        The fields of `Columns`.

    Returns
    -------
    Stimulated
        Each stimulus with its responses.
    """
    bin_width = in_seconds(bin_width)
    rate = in_hertz(rate)
    response_paths = paired_with(stimuli, responses)
    options = StimulusOptions(bin_width, features, rate, log, bands, Columns(**columns))
    shown = read_stimuli(stimuli, options)
    evoked = read_responses(response_paths, shown, options, repeats)
    sources: list[Source] = []
    for stimulus, response in zip(shown, evoked, strict=True):
        sources += [stimulus.source, *response.sources]
    notes = (*notes_on_stimuli(shown), *notes_on(evoked))
    counts = {
        "unit": evoked[0].values.sizes["unit"],
        "repeat": sum(response.values.sizes["repeat"] for response in evoked),
    }
    record_stimulated(sources, counts, shown, options.bin_width, notes)
    return Stimulated(
        stimuli=[stimulus.values for stimulus in shown],
        responses=[response.values for response in evoked],
        bin_width=bin_width,
        silence=shown[0].silence,
        sources=tuple(sources),
        notes=notes,
    )


def read_stimuli(paths: Sequence[str | Path], options: StimulusOptions) -> list[Stimulus]:
    """Read the stimuli, in the natural order of their names."""
    _require_positive(options.bin_width, options.rate)
    shown = [read_stimulus(path, options) for path in sorted(map(Path, paths), key=natural_order)]
    for stimulus in shown[1:]:
        _require_same_features(stimulus, shown[0])
    return shown


def read_responses(
    paths: Sequence[Path], shown: Sequence[Stimulus], options: StimulusOptions, repeats: int | None
) -> list[Response]:
    """Read one recording's response to each stimulus, all with the same units."""
    if repeats is not None:
        require_whole("repeats", repeats, 1, _MOST_REPEATS)
    evoked = []
    for path, stimulus in zip(paths, shown, strict=True):
        start = float(stimulus.values.time[0])
        bins = StimulusBins(start, len(stimulus.values), options.bin_width)
        evoked.append(read_response(path, bins, options.columns, repeats))
    return _with_the_same_units(evoked)


def record_stimulated(
    sources: Sequence[Source],
    counts: dict[str, int],
    shown: Sequence[Stimulus],
    bin_width: float,
    notes: Sequence[Note],
) -> None:
    """Enter the `counts` of units and repeats, and the size of the stimuli, in the account."""
    seconds = sum(len(stimulus.values) for stimulus in shown) * bin_width
    stimuli = counted(len(shown), "stimulus", "stimuli")
    response = f"in bins of {bin_width:g} s, to {stimuli} of {seconds:.4g} s in all"
    counts = counts | {"feature": len(shown[0].features)}
    record_totals(sources, counts, response=response, notes=notes)


def notes_on_stimuli(shown: Sequence[Stimulus]) -> list[Note]:
    """Return the notes of reading the stimuli, each with its file."""
    return [
        note.revised(f"{stimulus.source.path}: {note}")
        for stimulus in shown
        for note in stimulus.notes
    ]


def notes_on(responses: Sequence[Response]) -> tuple[Note, ...]:
    """Return the notes of reading, and count the spikes that fell in no bin."""
    notes = [note for response in responses for note in response.notes]
    outside = sum(response.spikes_outside for response in responses)
    if outside > 0:
        text = f"Left out {counted(outside, 'spike')} outside the stimuli's whole bins."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    return distinct_notes(notes)


def paired_with(stimuli: Sequence[str | Path], responses: Sequence[str | Path]) -> list[Path]:
    """Return the responses' files in the order of the stimuli, and refuse any that do not pair."""
    response_paths = sorted(map(Path, responses), key=natural_order)
    stimulus_paths = sorted(map(Path, stimuli), key=natural_order)
    equally_many = 0 < len(response_paths) == len(stimulus_paths)
    if not equally_many or _numbered_differently(response_paths, stimulus_paths):
        response_names = listed(path.name for path in response_paths)
        stimulus_names = listed(path.name for path in stimulus_paths)
        raise InputError(
            "Give one response file for each stimulus, numbered alike; got "
            f"{response_names} for {stimulus_names}."
        )
    return response_paths


def _numbered_differently(response_paths: list[Path], stimulus_paths: list[Path]) -> bool:
    """Tell whether there are several pairs, all with numbers in their names, and some disagree."""
    response_numbers = [_last_number(path) for path in response_paths]
    stimulus_numbers = [_last_number(path) for path in stimulus_paths]
    if len(stimulus_paths) == 1 or None in response_numbers or None in stimulus_numbers:
        return False
    return response_numbers != stimulus_numbers


def _last_number(path: Path) -> int | None:
    """Return the last number in a file's name, if it has any."""
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else None


def _require_positive(bin_width: float, rate: float | None) -> None:
    """Refuse a bin width or a rate that is negative or not finite. A rate of 0 counts as none."""
    rate_is_bad = rate is not None and not 0 <= rate < np.inf
    if not 0 < bin_width < np.inf or rate_is_bad:
        raise InputError("`bin_width` and `rate` must be above 0.")


def _require_same_features(stimulus: Stimulus, first: Stimulus) -> None:
    """Refuse a stimulus whose columns or frequency bands are not those of the first."""
    if stimulus.is_sound != first.is_sound or not np.array_equal(stimulus.features, first.features):
        raise InputError(
            f"{stimulus.source.path} has other features than {first.source.path}; give each the "
            "same columns or sampling rate."
        )


def _with_the_same_units(responses: list[Response]) -> list[Response]:
    """Give every response all units: one that a spike table does not list was silent."""
    units = [unit for response in responses for unit in response.values.unit.values]
    distinct_units = list(dict.fromkeys(units))
    filled = []
    for response in responses:
        own_units = response.values.sizes["unit"]
        if response.is_numbered and own_units < len(distinct_units):
            raise InputError(
                f"{response.sources[0].path} has {counted(own_units, 'unit')}, but the responses "
                f"to all stimuli have {len(distinct_units):,}. Give each array the same units."
            )
        values = response.values.reindex(unit=distinct_units, fill_value=0)
        filled.append(response._replace(values=values))
    return filled
