"""The commands about neurons. A function's docstring is its help."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import ethocode as ec
from ethocode.cli.options import COLUMNS, RUN, Files, Flag, Run, Span, SpikeColumns, Texts
from ethocode.cli.running import execute

if TYPE_CHECKING:
    from xarray import DataTree


def _read_labelled(
    data: Files, label: str, trials: Path | None, columns: SpikeColumns, window: Span
) -> "ec.io.Neurons":
    return ec.io.read_neurons(
        data, label, trials=trials, columns=ec.io.Columns(**asdict(columns)), edge=window[0]
    )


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
        NWB files, a Phy folder, raster files or their folder, or spike times as a table or arrays.
    stimulus
        The label or column that names each trial's stimulus.
    window
        The start and end of the count, in seconds from the onset.
    trials
        For files without trials: a table of each trial's stimulus, and its onset or number.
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
            _read_labelled(data, stimulus, trials, columns, window),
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
        NWB files, a Phy folder, raster files or their folder, or spike times as a table or arrays.
    stimulus
        The label or column that names each trial's stimulus.
    window
        The start and end of the count, in seconds from the onset.
    trials
        For files without trials: a table of each trial's stimulus, and its onset or number.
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
        read = partial(_read_labelled, data, trials=trials, columns=columns, window=window)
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


def encode(
    responses: Files,
    /,
    *,
    stimulus: Annotated[list[Path], Parameter(negative="", consume_multiple=True)],
    bin_width: float,
    max_lag: float | None = None,
    prior: Texts = (),
    model: Literal["linear", "ln", "volterra", "kernel", "svr"] = "ln",
    noise: Literal["gaussian", "poisson", "bernoulli"] = "gaussian",
    history: int = 0,
    test: int = 0,
    folds: int = 5,
    permutations: int = 199,
    feature: Texts = (),
    stimulus_rate: float | None = None,
    log: Flag = False,
    bands: int = 20,
    max_frequency: float | None = None,
    columns: SpikeColumns = COLUMNS,
    run: Run = RUN,
) -> None:
    """Find what in a continuous stimulus drives each neuron, and read the stimulus back.

    Parameters
    ----------
    responses
        Spike times from each stimulus's start, or an array (time x output): a file for each.
    stimulus
        WAV files, tables or arrays (time x feature). They pair with the responses by name order.
    bin_width
        In seconds.
    max_lag
        How far back the field reaches, in seconds; by default 20 bins.
    prior
        flat, ridge, smooth, sparse, asd or ald. Repeat it; by default all are ranked.
    model
        A filter; with a fitted nonlinearity; with products of lags; kernel ridge; or SVR.
    noise
        How responses scatter.
    history
        How many of its own past bins a neuron also depends on.
    test
        Keep this many of the last stimuli out of every choice, for a final score.
    folds
        The number of cross-validation folds.
    permutations
        How often to shift the response in time for the test.
    feature
        A column or variable of the stimulus; repeat it for more. By default all but the time.
    stimulus_rate
        Samples a second, for a stimulus without times.
    log
        Take the logarithm of a table's or an array's values.
    bands
        The frequency bands of a sound's spectrogram.
    max_frequency
        Where the bound from reconstruction stops, in Hz: the stimulus's bandwidth.
    """
    execute(
        "encode",
        run,
        lambda: ec.analyses.encode(
            ec.io.read_stimulated(
                responses,
                stimulus,
                bin_width,
                features=feature,
                rate=stimulus_rate,
                log=log,
                bands=bands,
                **asdict(columns),
            ),
            max_lag=max_lag,
            priors=prior,
            model=model,
            noise=noise,
            history=history,
            test=test,
            folds=folds,
            permutations=permutations,
            max_frequency=max_frequency,
            seed=run.seed,
        ),
    )
