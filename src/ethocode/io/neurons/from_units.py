"""Make a recording of a file that has units or series, and may have trials of its own."""

from dataclasses import replace

from ethocode.core import InputError, Note, NoteKind, listed
from ethocode.io.contents import Units, chosen_series, spikes_of_quality
from ethocode.io.files import about
from ethocode.io.formats.invalid_times import observed_outside
from ethocode.io.neurons import sampled
from ethocode.io.neurons.requests import FileRecordings, Request
from ethocode.io.neurons.trials import on_one_clock
from ethocode.io.options import Columns
from ethocode.io.tables.table import MOST_OFFERED
from ethocode.spikes import Recording


def recording_of_units(units: Units, request: Request) -> FileRecordings:
    """Join the chosen series, or the sorted units of the wanted quality, with their trials."""
    columns = request.columns
    with about(request.path):
        series = chosen_series(units, columns.series, needs_traces=columns.read_as == "traces")
    trials, trial_notes = _trials_beside(units, request)
    if series is None:
        with about(request.path):
            trains, notes = spikes_of_quality(units, columns.quality)
        notes = [*units.notes, *notes]
        recording = replace(trials, spikes=trains, observed=units.observed, units=units.table)
    else:
        recording, notes = _with_series(trials, units, series, request)
    recording = replace(
        recording, animal=units.animal, properties=units.properties, variables=units.variables
    )
    return FileRecordings([recording], units.sources, [*notes, *trial_notes])


def _trials_beside(units: Units, request: Request) -> tuple[Recording, list[Note]]:
    """Return a recording without units, of the user's trials or else of the file's own."""
    columns = request.columns
    name = _table_of_trials(units, request)
    own_trials = units.intervals.get(name)
    notes = []
    if request.trials is None:
        if units.intervals and own_trials is None:
            raise InputError(
                f"{request.path} has no table {columns.intervals!r}. Choose from "
                f"{listed(units.intervals, MOST_OFFERED)} with `intervals`."
            )
        columns = replace(columns, time_unit="s")  # the file's own tables are in seconds
        if units.intervals:
            units.sources[0].account.take("trials", f"table {name!r}")
        if name in units.event_times and not columns.onset_column:
            columns = replace(columns, onset_column=units.event_times[name])
        if units.onset_column and not columns.onset_column:
            columns = replace(columns, onset_column=units.onset_column)
            notes.append(Note(f"Times are from {units.onset_column}.", NoteKind.ASSUMED))
    return on_one_clock({}, request.trial_table(own_trials), request.stimulus, columns), notes


def _table_of_trials(units: Units, request: Request) -> str:
    """Return the wanted table or, in a file without trials, the one that has the stimulus."""
    wanted = request.columns.intervals
    if wanted in units.intervals or wanted != Columns.intervals:
        return wanted
    fitting = [name for name, table in units.intervals.items() if table.has(request.stimulus)]
    return fitting[0] if len(fitting) == 1 else wanted


def _with_series(
    trials: Recording, units: Units, name: str, request: Request
) -> tuple[Recording, list[Note]]:
    """Read one of a file's series as the responses. They are traces, unless the user says not."""
    columns = request.columns
    if columns.quality:
        raise InputError(f"{request.path}: {name} has no labels of `quality`; pick with `only`.")
    traces = units.series[name].read()
    with about(f"{request.path}, {name}"):
        recording, notes = sampled.with_samples(trials, traces, columns.read_as or "traces")
    if columns.series != name:
        notes.append(Note(f"The responses are the series {name}.", NoteKind.ASSUMED))
    observed = observed_outside(units.invalid_times, traces.by_unit, dict(recording.observed))
    return replace(recording, observed=observed), notes
