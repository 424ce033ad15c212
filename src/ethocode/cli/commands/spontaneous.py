"""`ethocode spontaneous`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import ethocode as ec
from ethocode.analyses.commands.spontaneous.settings import SpontaneousSettings
from ethocode.cli.options import FIELDS, FormatOptions, Run, seeded
from ethocode.cli.running import Job
from ethocode.core import InputError
from ethocode.io.options import TableFormat

if TYPE_CHECKING:
    from xarray import DataTree


def spontaneous(
    files: tuple[Path, ...] = (),
    /,
    *,
    signal: str | None = None,
    minus: str | None = None,
    time: str | None = None,
    rate: float | None = None,
    events: str | None = None,
    subject: str | None = None,
    only: tuple[str, ...] = (),
    periods: tuple[str, ...] = (),
    groups: tuple[str, ...] = (),
    settings: Annotated[SpontaneousSettings, FIELDS] = SpontaneousSettings(),
    table: FormatOptions = TableFormat(),
    run: Run = Run(),
) -> Job:
    """Test a spontaneous behaviour against one kind of noise after another.

    Parameters
    ----------
    files
        A table, array file or DTS XML file for each animal, or their folder; or a table with a
        column of animals.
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
    subject
        The column that names the animals, if not animal, subject, fly or the like; or none.
    only
        Keep only the rows with COLUMN=VALUE.
    periods
        For DTS files: the periods to use, as 3, 1-4 or a type such as yt.
    groups
        For each group: a text in the paths of its files, or NAME=TEXT.
    """
    from ethocode.io.results.unfinished import Unfinished, usual_folder

    unfinished = Unfinished(usual_folder())

    def read() -> "ec.io.Behaviour":
        """Read the files as events or as traces, whichever the options name."""
        if not files:  # agents alone
            return ec.io.Behaviour({}, "torque")
        if events and not signal:
            return ec.io.read_events(files, events, subject=subject, only=only, **vars(table))
        if signal and not events:
            return ec.io.read_traces(
                files,
                signal,
                minus=minus,
                time=time,
                rate=rate,
                periods=periods,
                subject=subject,
                only=only,
                **vars(table),
            )
        raise InputError("Name the column to analyse, with either --signal or --events.")

    def analyse() -> "DataTree":
        behaviour = read().grouped(groups)
        return ec.analyses.spontaneous(behaviour, unfinished=unfinished, **seeded(settings, run))

    return Job(run, analyse, when_saved=unfinished.clear)
