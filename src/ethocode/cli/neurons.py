"""The commands about neurons. A function's docstring is its help."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import ethocode as ec
from ethocode.cli.options import COLUMNS, RUN, Files, Run, Span, SpikeColumns, Texts
from ethocode.cli.running import execute

if TYPE_CHECKING:
    from xarray import DataTree


def information(
    data: Files,
    /,
    *,
    stimulus: str,
    window: Span,
    trials: Path | None = None,
    word: Literal["none", "time", "units"] = "none",
    letters: int = 4,
    levels: int | None = None,
    unit: Texts = (),
    method: str = "auto",
    permutations: int = 999,
    span: Span | None = None,
    bin_width: float | None = None,
    step: float | None = None,
    show: Texts = (),
    columns: SpikeColumns = COLUMNS,
    run: Run = RUN,
) -> None:
    """Estimate what each neuron's spike count tells about the stimulus.

    Parameters
    ----------
    data
        Raster files (MATLAB or CSV), a folder of them, or one table with a row for each spike.
    stimulus
        The label or column that names each trial's stimulus.
    window
        The start and end of the count, in seconds from the onset.
    trials
        For a spike table: a table with each trial's stimulus, and its onset or its number.
    word
        Make the response a word: of each unit's time bins, or of all the units' counts.
    letters
        How many bins a word over time has.
    levels
        Sort each count into this many equally frequent levels.
    unit
        A unit to analyse; repeat it for more. By default all.
    method
        The estimator, such as nsb, pt, qe, shuffle or plugin.
    permutations
        How often to shuffle the labels for the test.
    span
        The start and end of the time course. By default it surrounds the window.
    bin_width
        The time course's bins, in seconds.
    step
        The time from one bin to the next; half a bin by default.
    show
        A unit whose raster to draw; repeat it for more. By default the three most informative.
    """
    execute(
        "information",
        run,
        lambda: ec.analyses.information(
            ec.io.read_neurons(
                data, stimulus, trials=trials, columns=ec.io.Columns(**asdict(columns))
            ),
            window,
            word=word,
            letters=letters,
            levels=levels,
            units=unit,
            method=method,
            permutations=permutations,
            span=span,
            bin_width=bin_width,
            step=step,
            show=show,
            seed=run.seed,
        ),
    )


def decode(
    data: Files,
    /,
    *,
    stimulus: str,
    window: Span,
    trials: Path | None = None,
    decoder: str = "lda",
    folds: int = 5,
    repeats: int | None = None,
    resamples: int = 10,
    select: int | None = None,
    across: str | None = None,
    permutations: int = 199,
    span: Span | None = None,
    bin_width: float | None = None,
    step: float | None = None,
    columns: SpikeColumns = COLUMNS,
    run: Run = RUN,
) -> None:
    """Read the stimulus out of the whole population.

    Parameters
    ----------
    data
        Raster files (MATLAB or CSV), a folder of them, or one table with a row for each spike.
    stimulus
        The label or column that names each trial's stimulus.
    window
        The start and end of the count, in seconds from the onset.
    trials
        For a spike table: a table with each trial's stimulus, and its onset or its number.
    decoder
        lda, gaussian, poisson or correlation.
    folds
        The number of cross-validation folds.
    repeats
        The trials of each stimulus in each fold. By default, as many as there are.
    resamples
        How often to draw the folds and the pairing of separate recordings anew.
    select
        Keep this many units, the best in each training fold.
    across
        A second label, such as position: train on each of its values and test on the others.
    permutations
        How often to shuffle the labels for the test.
    span
        The start and end of the time course. By default it surrounds the window.
    bin_width
        The time course's bins, in seconds.
    step
        The time from one bin to the next; half a bin by default.
    """

    def analyse() -> "DataTree":
        read = partial(
            ec.io.read_neurons, data, trials=trials, columns=ec.io.Columns(**asdict(columns))
        )
        return ec.analyses.decode(
            read(stimulus),
            window,
            decoder=decoder,
            folds=folds,
            repeats=repeats,
            resamples=resamples,
            select=select,
            across=None if across is None else read(across),
            permutations=permutations,
            span=span,
            bin_width=bin_width,
            step=step,
            seed=run.seed,
        )

    execute("decode", run, analyse)


def rate(
    data: Path,
    /,
    *,
    bin_width: float,
    variable: str | None = None,
    trials: Path | None = None,
    window: Span | None = None,
    stimulus: Path | None = None,
    stimulus_column: str | None = None,
    max_length: int = 10,
    max_frequency: float | None = None,
    columns: SpikeColumns = COLUMNS,
    run: Run = RUN,
) -> None:
    """Estimate each neuron's information rate from repeats of one long stimulus.

    Parameters
    ----------
    data
        An array of counts, repeat x unit x time (.mat, .npy or .npz), or a table of spike times.
    bin_width
        In seconds: that of the array, or the one to count spike times in.
    variable
        The array's name, where the file holds several.
    trials
        For a spike table: a table with the onset of each repeat.
    window
        For a spike table: the start and end of a repeat, in seconds from its onset.
    stimulus
        The stimulus, one value a bin, as an array or a table. It adds the lower bound.
    stimulus_column
        Its column or variable.
    max_length
        The longest word and the longest context, in bins.
    max_frequency
        Where the bounds stop, in Hz: the stimulus's bandwidth.
    """

    def analyse() -> "DataTree":
        table = ec.io.Columns(**asdict(columns))
        repeats = ec.io.read_repeats(
            data, bin_width, variable=variable, trials=trials, window=window, columns=table
        )
        if stimulus is not None:
            repeats = repeats.with_stimulus(stimulus, stimulus_column, decimal=columns.decimal)
        return ec.analyses.rate(repeats, max_length=max_length, max_frequency=max_frequency)

    execute("rate", run, analyse)
