"""`ethocode rate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import ethocode as ec
from ethocode.analyses.commands.rate.settings import RateSettings
from ethocode.cli.neuron_files import Tables
from ethocode.cli.options import FIELDS, ColumnOptions, Run, seeded
from ethocode.cli.running import Job
from ethocode.io.options import Columns

if TYPE_CHECKING:
    from xarray import DataTree


def rate(
    data: Path | None = None,
    /,
    *,
    bin_width: float,
    variable: str | None = None,
    stimulus: Path | None = None,
    stimulus_column: str | None = None,
    tables: Tables = Tables(),
    settings: Annotated[RateSettings, FIELDS] = RateSettings(),
    columns: ColumnOptions = Columns(),
    run: Run = Run(),
) -> Job:
    """Estimate each neuron's information rate from repeats of one long stimulus.

    Parameters
    ----------
    data
        An array of counts, repeat x unit x time (.mat, .npy or .npz), or a table of spike times.
    bin_width
        In seconds: that of the array, or the one to count spike times in.
    variable
        The array's name, where the file holds several.
    stimulus
        The stimulus, one value a bin, as an array or a table. It adds the lower bound.
    stimulus_column
        Its column or variable.
    """

    def read() -> "ec.io.Neurons":
        """Read the one file, or else the recordings of the table of sessions."""
        tables.require_files_or_sessions([] if data is None else [data])
        if data is not None:
            return ec.io.read_repeated(
                data,
                bin_width,
                variable=variable,
                trials=tables.trials,
                units=tables.unit_table,
                columns=columns,
            )
        assert tables.sessions is not None
        return ec.io.read_repeated_sessions(
            tables.sessions, bin_width, variable=variable, columns=columns
        )

    def analyse() -> "DataTree":
        from ethocode.io.repeats import read_stimulus_values

        neurons = read()
        values = None
        if stimulus is not None:
            values, source = read_stimulus_values(stimulus, stimulus_column, columns)
            neurons = replace(neurons, sources=(*neurons.sources, source))
        return ec.analyses.rate(
            neurons, bin_width=bin_width, stimulus=values, **seeded(settings, run)
        )

    return Job(run, analyse)
