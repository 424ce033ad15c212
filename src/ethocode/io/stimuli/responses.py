"""Read the responses to one stimulus, and put them into its bins."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ethocode import spikes
from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.io.contents import ArrayFile, spikes_of_quality
from ethocode.io.files import Source, about
from ethocode.io.formats import lines
from ethocode.io.neurons.copies import notes_on_copies
from ethocode.io.neurons.keys import RECORDING_KEYS, TRIAL_KEYS, varies_within
from ethocode.io.neurons.spike_tables import read_spikes
from ethocode.io.options import Columns
from ethocode.io.readers import read_text_file, reader_for
from ethocode.io.tables.cells import natural_order
from ethocode.io.tables.frames import typed_frame
from ethocode.io.tables.headers import TextFile
from ethocode.io.tables.samples import require_usual_size

# One repeat: each unit's spike times in seconds.
Trains = dict[str, np.ndarray]

# The name of a file's only unit. It is the same in every file, so that they can be joined.
_ONLY_UNIT = "neuron"
# A wrong time unit scales times by 1,000. It is suspected, given enough spikes, if too small a
# share of them falls within the stimulus, or if they all fall within too small a share of it.
_FEWEST_SPIKES_TO_JUDGE = 10
_LEAST_SHARE_OF_SPIKES = 0.1
_LEAST_SHARE_OF_STIMULUS = 0.01

_SAY_HOW_MANY = "Say how many there were with `repeats`, or give each a row with an empty time."
_REPEATS_FROM_SPIKES = Note(
    "The repeats were taken from the spike tables, so a last one without a spike would be missing. "
    + _SAY_HOW_MANY,
    NoteKind.ASSUMED,
)
_FIRST_REPEATS_MISSING = Note(
    "A spike table's trial numbers start above 1. If its first repeats had no spike, they are "
    f"missing, and the responses are too high. {_SAY_HOW_MANY}",
    NoteKind.SUSPECT_INPUT,
)


class StimulusBins(NamedTuple):
    """A stimulus's bins: where the first starts, how many there are, and their width (s)."""

    start: float
    number: int
    width: float

    @property
    def duration(self) -> float:
        """The time that they cover."""
        return self.number * self.width


class Response(NamedTuple):
    """Responses (repeat, time, unit), their files, the spikes in no bin, and notes on reading.

    `is_numbered` says that the units have no names but their positions in an array.
    """

    values: xr.DataArray
    sources: Sequence[Source]
    spikes_outside: int = 0
    notes: Sequence[Note] = ()
    is_numbered: bool = False


def read_response(
    path: Path, bins: StimulusBins, columns: Columns, repeats: int | None = None
) -> Response:
    """Read an array that is already in these bins, or count spike times in them.

    `repeats` is how often the stimulus was given, which a table of spikes cannot show.
    """
    response = _read(path, bins, columns, repeats)
    found = response.values.sizes["repeat"]
    if repeats is not None and found != repeats:
        raise InputError(f"{path} holds {counted(found, 'repeat')}, but `repeats` is {repeats:,}.")
    return response


def _read(path: Path, bins: StimulusBins, columns: Columns, repeats: int | None) -> Response:
    """Read whichever kind of content the file has."""
    reader = reader_for(path)
    if reader.arrays is not None:
        return _from_array(reader.arrays(path), bins, columns)
    if columns.series or columns.read_as:
        raise InputError(f"{path} is read as spike times here; leave out `series` and `read_as`.")
    if reader.units is not None:
        units = reader.units(path, columns.sample_rate)
        with about(path):
            trains, quality_notes = spikes_of_quality(units, columns.quality)
        return _counted(path, [trains], bins, units.sources, [*units.notes, *quality_notes])
    file = read_text_file(path, columns)
    table = lines.spike_table_unless_lines(file, columns)
    if table is None:
        return _counted(path, _repeats_in_lines(file, columns), bins, [file.source], notes=[])
    rows, notes = read_spikes(table, stimulus="", columns=columns)
    if "trial" in rows:
        table.require_filled(rows[["trial"]])
        if repeats is None:
            _require_the_same_trials(rows, path)
        rows = _with_distinct_trials(rows, table.source)
        if repeats is None:
            notes += _notes_on_silent_repeats(rows, path)
    by_repeat = _repeats_in_table(rows, path, repeats)
    with about(path):
        notes += _notes_on_copies(by_repeat, rows["time"])
    return _counted(path, by_repeat, bins, [table.source], notes)


def _with_distinct_trials(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Name each trial with its block or session, where a unit's trials are counted within those."""
    for key in TRIAL_KEYS:
        if key in rows and varies_within(rows, key, ["unit", "trial"]):
            rows = rows.assign(trial=rows[key].astype(str) + ": " + rows["trial"].astype(str))
            source.account.take("one repeat", f"each trial of each {key}")
    return rows


def _require_the_same_trials(rows: pd.DataFrame, path: Path) -> None:
    """Refuse recordings with units and trials of their own: each would be silent in the others'."""
    for key in RECORDING_KEYS:
        if key not in rows or varies_within(rows, key, ["unit"]):
            continue
        trials = rows.groupby(key)["trial"].nunique()
        if (trials < rows["trial"].nunique()).any():
            raise InputError(
                f"{path}: {key} {trials.idxmin()} has spikes in fewer trials than the table has. "
                f"If it had as many repeats as the others, give their number with `repeats`. If "
                f"not, give each {key} a file, and list them in a table of `sessions`."
            )


def _notes_on_copies(repeats: list[Trains], times: pd.Series) -> list[Note]:
    """Look for spikes that are listed twice within a repeat."""
    apart = 2 * (times.max() - times.min()) + 1
    trains = {
        unit: np.concatenate(
            [trains[unit] + number * apart for number, trains in enumerate(repeats)]
        )
        for unit in repeats[0]
    }
    return notes_on_copies(trains)


def _from_array(file: ArrayFile, bins: StimulusBins, columns: Columns) -> Response:
    """Label an array (time,), (time, unit) or (repeat, time, unit), with units numbered from 1."""
    array = file.array(columns.series or columns.time_column, dimensions=(1, 2, 3))
    require_usual_size(array, file.source.path)
    if array.ndim < 3:
        array = array.reshape(1, len(array), -1)
    _, sample_count, unit_count = array.shape
    if sample_count != bins.number:
        raise InputError(
            f"{file.source.path} has {sample_count:,} samples, but its stimulus has "
            f"{bins.number:,} bins of {bins.width:g} s. They need the same length and rate."
        )
    names = np.arange(1, unit_count + 1).astype(str)
    values = xr.DataArray(array, coords={"unit": names}, dims=("repeat", "time", "unit"))
    return Response(values, [file.source], is_numbered=True)


def _repeats_in_lines(file: TextFile, columns: Columns) -> list[Trains]:
    """Return the repeats of a file that is one train, or that has a line for each repeat."""
    times_by_line = lines.seconds_by_line(file, columns)
    train = lines.one_train(times_by_line)
    if train is not None:
        return [{_ONLY_UNIT: train}]
    return [{_ONLY_UNIT: times} for times in times_by_line]


def _notes_on_silent_repeats(rows: pd.DataFrame, path: Path) -> list[Note]:
    """Say that repeats without a spike may be missing, and refuse trial numbers that show it."""
    lists_silent_repeats = (rows.groupby("trial")["time"].count() == 0).any()
    if lists_silent_repeats:
        return []
    trials = typed_frame(rows[["trial"]].drop_duplicates())["trial"].sort_values()
    if trials.dtype.kind != "i":
        return [_REPEATS_FROM_SPIKES]
    if (trials.diff() > 1).any():
        # They may as well belong to other stimuli, or have been rejected, so they are not filled.
        raise InputError(
            f"{path} has spikes in the trials {listed(trials)}, whose numbers have gaps. Repeats "
            f"without a spike must count too. {_SAY_HOW_MANY}"
        )
    return [_FIRST_REPEATS_MISSING if trials.min() > 1 else _REPEATS_FROM_SPIKES]


def _repeats_in_table(rows: pd.DataFrame, path: Path, count: int | None) -> list[Trains]:
    """Return a repeat for each trial that is listed, and silent ones to make up `count`."""
    units = sorted(rows["unit"].unique(), key=natural_order)
    is_named_after_file = units == [path.stem]
    names = [_ONLY_UNIT] if is_named_after_file else units

    rows_by_repeat = [rows]
    if "trial" in rows:
        rows_by_repeat = _rows_by_trial(rows, count)
    repeats = []
    for own_rows in rows_by_repeat:
        spike_rows = own_rows.dropna(subset="time")
        trains = [spike_rows["time"][spike_rows["unit"] == unit].to_numpy() for unit in units]
        repeats.append(dict(zip(names, trains, strict=True)))
    return repeats


def _rows_by_trial(rows: pd.DataFrame, count: int | None) -> list[pd.DataFrame]:
    """Return the rows of each of `count` trials. Silent ones take the free numbers, or go last."""
    by_trial = {str(trial): own_rows for trial, own_rows in rows.groupby("trial")}
    if count is None or len(by_trial) >= count:
        return list(by_trial.values())
    no_rows = rows.iloc[:0]
    first = 0 if "0" in by_trial else 1
    numbers = [str(number) for number in range(first, first + count)]
    if set(by_trial) <= set(numbers):
        return [by_trial.get(number, no_rows) for number in numbers]
    return [*by_trial.values(), *[no_rows] * (count - len(by_trial))]


def _counted(
    path: Path,
    repeats: list[Trains],
    bins: StimulusBins,
    sources: Sequence[Source],
    notes: Sequence[Note],
) -> Response:
    """Count each repeat's spikes in the bins."""
    window = (0.0, bins.duration)
    by_repeat = [
        spikes.align(trains, [bins.start], window, bins.width, check_clock=False)
        for trains in repeats
    ]
    counts = xr.concat(by_repeat, "trial").drop_vars(["trial", "time"]).drop_attrs()
    counts = counts.rename(trial="repeat").transpose("repeat", "time", "unit")

    times = np.concatenate([train for trains in repeats for train in trains.values()])
    spikes_inside = int(counts.sum())
    _require_same_clock(path, times - bins.start, spikes_inside, bins.duration)
    return Response(counts, sources, spikes_outside=len(times) - spikes_inside, notes=notes)


def _require_same_clock(path: Path, times: np.ndarray, spikes_inside: int, duration: float) -> None:
    """Refuse spike times, from the stimulus's start, that seem to be in another unit."""
    if len(times) < _FEWEST_SPIKES_TO_JUDGE:
        return
    too_long = spikes_inside / len(times) < _LEAST_SHARE_OF_SPIKES
    too_short = times.max() / duration < _LEAST_SHARE_OF_STIMULUS
    if too_long or too_short:
        raise InputError(
            f"The spikes of {path} run from {times.min():g} to {times.max():g} s, but the "
            f"stimulus lasts {duration:g} s. Check the time unit and the rate."
        )
