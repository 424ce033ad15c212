"""One function for each command. Its docstring is the command's help."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import ethocode as ec
from ethocode.checks import InputError, listed
from ethocode.cli.options import Format, Run, SpikeColumns
from ethocode.cli.running import execute

if TYPE_CHECKING:
    from xarray import DataTree

Files = Annotated[list[Path], Parameter(negative="")]
Texts = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
Span = Annotated[tuple[float, float], Parameter(negative="")]
_RUN, _FORMAT, _COLUMNS = Run(), Format(), SpikeColumns()


def demo(*, run: Run = _RUN) -> None:
    """Answer all three questions on simulated data whose truth is known."""
    execute("demo", run, lambda: ec.analyses.demo(seed=run.seed))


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
    columns: SpikeColumns = _COLUMNS,
    run: Run = _RUN,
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
    columns: SpikeColumns = _COLUMNS,
    run: Run = _RUN,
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
    columns: SpikeColumns = _COLUMNS,
    run: Run = _RUN,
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


def spontaneous(
    files: Annotated[tuple[Path, ...], Parameter(negative="", show_default=False)] = (),
    /,
    *,
    signal: str | None = None,
    minus: str | None = None,
    time: str | None = None,
    rate: float | None = None,
    events: str | None = None,
    group: Texts = (),
    agent: Texts = (),
    threshold: float = 4.0,
    dimension: int | Literal["auto"] = 4,
    delay: int | Literal["auto"] = 1,
    surrogates: int = 199,
    table: Format = _FORMAT,
    run: Run = _RUN,
) -> None:
    """Test a spontaneous behaviour against one kind of noise after another.

    Parameters
    ----------
    files
        One table for each animal.
    signal
        The column to analyse, such as torque. Without a header, its number, from 1.
    minus
        A column to subtract from it.
    time
        The column of times, if it is not named time.
    rate
        Samples a second, for a table without times.
    events
        In place of a signal: the column that lists the times of events.
    group
        A text in the paths of one group's files, or NAME=TEXT. Repeat it for each group.
    agent
        A model to test beside the animals: automat-fly-like, automat-unstable, input-output,
        noisy-input-output or initiator. Repeat it for more.
    threshold
        The least height of a spike, in robust standard deviations.
    dimension
        How many past samples a forecast of the trace uses, or auto.
    delay
        The spacing of those samples, or auto.
    surrogates
        How many series of linear noise to compare with.
    """

    def read() -> "ec.io.Behaviour":
        if not files:
            return ec.io.Behaviour({}, "torque")
        if events and not signal:
            return ec.io.read_events(files, events, **asdict(table))
        if events or not signal:
            raise InputError("Name the column to analyse, with either --signal or --events.")
        return ec.io.read_traces(files, signal, minus=minus, time=time, rate=rate, **asdict(table))

    execute(
        "spontaneous",
        run,
        lambda: ec.analyses.spontaneous(
            read().grouped(group),
            agents=agent,
            threshold=threshold,
            dimension=None if dimension == "auto" else dimension,
            delay=None if delay == "auto" else delay,
            surrogates=surrogates,
            seed=run.seed,
        ),
    )


def learn(
    design: Annotated[list[str], Parameter(negative="")],
    /,
    *,
    alpha: Texts = (),
    beta: float | None = None,
    beta_off: float | None = None,
    rate: float | None = None,
    lambda_: Annotated[float, Parameter(name="--lambda")] = 1.0,
    orders: int = 200,
    run: Run = _RUN,
) -> None:
    """Simulate what the Rescorla-Wagner model learns from a training design.

    Parameters
    ----------
    design
        One quoted string for each group, such as "Blocking|10A+|rand/10AB+/10C-".
    alpha
        The salience of every cue (0.4 by default), or of one, as in B=0.2. Repeat it for more.
    beta
        The learning rate with the US; 0.4 by default.
    beta_off
        The learning rate without the US; by default the same.
    rate
        One rate in place of alpha times beta.
    lambda_
        The strength that the US supports.
    orders
        How many random orders of the rand phases to average over.
    """
    if rate is not None and (alpha or beta is not None):
        raise InputError("--rate stands for alpha times beta; give it or them, not both.")

    def analyse() -> "DataTree":
        plan, usual = ec.learning.parse_design(design), ec.learning.RescorlaWagner
        model = ec.learning.RescorlaWagner(
            alpha=_saliences(alpha, plan.cues, 0.4) if rate is None else 1.0,
            beta=next(value for value in (rate, beta, usual.beta) if value is not None),
            beta_off=beta_off,
            lambda_=lambda_,
        )
        return ec.analyses.learn(plan, model, orders=orders, seed=run.seed)

    execute("learn", run, analyse)


def _saliences(given: tuple[str, ...], cues: list[str], usual: float) -> float | dict[str, float]:
    try:
        values = {cue: float(value) for cue, _, value in (text.rpartition("=") for text in given)}
    except ValueError as error:
        raise InputError(f"--alpha takes 0.4 or CUE=0.4; got {listed(given)}.") from error
    usual = values.pop("", usual)
    if unknown := set(values) - set(cues):
        raise InputError(f"--alpha names {listed(unknown)}, but the cues are {listed(cues)}.")
    return dict.fromkeys(cues, usual) | values if values else usual


ALL: tuple[Callable[..., None], ...] = (demo, information, decode, rate, spontaneous, learn)
