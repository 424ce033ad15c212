"""The command about spontaneous behaviour. Its docstring is its help."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import ethocode as ec
from ethocode.checks import InputError
from ethocode.cli.options import FORMAT, RUN, Format, Run, Texts
from ethocode.cli.running import execute

if TYPE_CHECKING:
    pass


def spontaneous(
    files: Annotated[tuple[Path, ...], Parameter(negative="", show_default=False)] = (),
    /,
    *,
    signal: str | None = None,
    minus: str | None = None,
    time: str | None = None,
    rate: float | None = None,
    events: str | None = None,
    periods: Texts = (),
    group: Texts = (),
    agent: Texts = (),
    threshold: float = 4.0,
    dimension: int | Literal["auto"] = 4,
    delay: int | Literal["auto"] = 1,
    surrogates: int = 199,
    table: Format = FORMAT,
    run: Run = RUN,
) -> None:
    """Test a spontaneous behaviour against one kind of noise after another.

    Parameters
    ----------
    files
        One table, array file or DTS XML file for each animal.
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
    periods
        For DTS files: the periods to use, as 3, 1-4 or a type such as yt. Repeat it for more.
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
        return ec.io.read_traces(
            files, signal, minus=minus, time=time, rate=rate, periods=periods, **asdict(table)
        )

    from ethocode.io.unfinished import Unfinished, usual_folder

    unfinished = Unfinished(usual_folder())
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
            unfinished=unfinished,
        ),
    )
    unfinished.clear()
