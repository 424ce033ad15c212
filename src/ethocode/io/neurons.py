"""Read spikes and their trials from whichever files a lab has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ethocode.checks import InputError, listed
from ethocode.io import rasters
from ethocode.io.cells import natural_order
from ethocode.io.files import Source, distinct_names
from ethocode.io.spike_tables import TIME, Columns, read_spike_table
from ethocode.io.tables import Table
from ethocode.spikes import Recording

_RASTER_FILES = (".mat", ".csv", ".csv.gz")


@dataclass(frozen=True)
class Neurons:
    """Recordings that share a set of stimuli.

    Attributes
    ----------
    label
        What the stimulus labels are called in the files.
    """

    recordings: tuple[Recording, ...]
    label: str = "stimulus"
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def stimuli(self) -> list[str]:
        """The distinct labels, sorted."""
        found = {label for recording in self.recordings for label in recording.stimulus}
        return sorted(found - {None}, key=natural_order)


def read_neurons(
    paths: Sequence[str | Path],
    stimulus: str,
    *,
    trials: str | Path | None = None,
    columns: Columns | None = None,
) -> Neurons:
    """Read raster files, a folder of them, or one spike table.

    Parameters
    ----------
    stimulus
        The label or column that names each trial's stimulus.
    trials
        For a spike table, the table of trials.
    columns
        Names and units, where the tables do not use the usual ones.
    """
    columns = columns or Columns()
    files, notes = _files([Path(path) for path in paths])
    names = distinct_names(files, [rasters.unit_name(path) for path in files])
    recordings, sources = [], []
    for path, name in zip(files, names, strict=True):
        if path.suffix.lower() == ".mat":
            recording, source = rasters.read_matlab_raster(path, name, stimulus)
        else:
            time = columns.time_column or TIME
            table = Table.open(path, [time], decimal=columns.decimal, also=rasters.is_raster)
            if not rasters.is_raster(table):
                return _from_spike_table(table, len(files), trials, stimulus, columns)
            recording, source = rasters.read_table_raster(table, name, stimulus), table.source
        recordings.append(recording)
        sources.append(source)
    if trials is not None:
        raise InputError("Raster files hold their own trials; leave out the trial table.")
    return Neurons(tuple(recordings), stimulus, tuple(sources), tuple(notes))


def _from_spike_table(
    table: Table, files: int, trials: str | Path | None, stimulus: str, columns: Columns
) -> Neurons:
    if files > 1:
        raise InputError(
            f"{table.source.path} is not a raster file. Give a spike table on its own, and its "
            "trial table with --trials."
        )
    trial_path = None if trials is None else Path(trials)
    recording, sources, notes = read_spike_table(table, trial_path, stimulus, columns)
    return Neurons((recording,), stimulus, tuple(sources), tuple(notes))


def _files(paths: list[Path]) -> tuple[list[Path], list[str]]:
    files, skipped = [], []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted((p for p in path.iterdir() if p.name[0] != "."), key=natural_order)
        files += [p for p in inside if p.name.lower().endswith(_RASTER_FILES)]
        skipped += [p.name for p in inside if not p.name.lower().endswith(_RASTER_FILES)]
    if not files:
        raise InputError(
            f"There are no raster files (.mat or .csv) in {listed(paths) or 'the input'}."
        )
    return files, [f"These are not raster files and were skipped: {listed(skipped)}."] * bool(
        skipped
    )
