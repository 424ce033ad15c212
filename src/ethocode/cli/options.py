"""Options that mean the same in every command that has them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Flag = Annotated[bool, Parameter(negative="")]
Files = Annotated[list[Path], Parameter(negative="")]
Texts = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
Span = Annotated[tuple[float, float], Parameter(negative="")]


@Parameter(name="*", group="Every command")
@dataclass(frozen=True, kw_only=True)
class Run:
    """How to run, and where the results go.

    Parameters
    ----------
    out
        The folder for report.html, summary.csv and results.nc. By default a new one.
    overwrite
        Replace earlier results in that folder.
    seed
        The same seed gives the same numbers.
    jobs
        How many cores to use; all by default. It does not change the numbers.
    scheduler
        The address of a Dask scheduler to run on, in place of this computer's cores.
    quiet
        Print nothing but errors.
    """

    out: Path | None = None
    overwrite: Flag = False
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    quiet: Flag = False


@Parameter(name="*", group="Reading tables")
@dataclass(frozen=True, kw_only=True)
class Format:
    """What a table may leave unsaid.

    Parameters
    ----------
    time_unit
        The unit of time columns whose header does not give one.
    decimal
        The decimal mark, where the values do not settle it.
    """

    time_unit: Literal["s", "ms", "us", "min"] | None = None
    decimal: Literal[".", ","] | None = None


@Parameter(name="*", group="Reading tables")
@dataclass(frozen=True, kw_only=True)
class SpikeColumns(Format):
    """Columns that do not have the usual names.

    Parameters
    ----------
    unit_column
        The spike table's column of units, if not unit, neuron, cluster or cell.
    time_column
        The spike table's column of times, or the variable of spikes, if not time or spike_time.
    trial_column
        The column of trial numbers, if not trial.
    onset_column
        The trial table's column of onsets, if not onset or start_time.
    sample_rate
        The sampling rate of a Phy folder without params.py.
    quality
        A label of the units to keep, such as good. Repeat it for more; by default all but noise.
    intervals
        The NWB table that holds the trials.
    array_bin
        For counts in an array (trial x time, or trial x unit x time): a bin's width in seconds.
    array_start
        The time at which that array's first bin starts, in seconds from the onset.
    """

    unit_column: str | None = None
    time_column: str | None = None
    trial_column: str | None = None
    onset_column: str | None = None
    sample_rate: float | None = None
    quality: Texts = ()
    intervals: str = "trials"
    array_bin: float | None = None
    array_start: float = 0.0


RUN, FORMAT, COLUMNS = Run(), Format(), SpikeColumns()
