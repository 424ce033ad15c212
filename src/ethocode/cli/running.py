"""What every command does around its analysis: check, run, save, show."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.cli.options import Run
from ethocode.core import NoteKind, notes_from_attrs
from ethocode.io.results.saving import OUTPUTS, fresh_folder, require_room

if TYPE_CHECKING:
    from xarray import DataTree

_RESULTS = Path("ethocode-results")
# The options that do not change the numbers.
_INCIDENTAL_WITH_VALUE = ("--out", "--jobs", "--scheduler")
_INCIDENTAL_SWITCHES = ("--overwrite", "--quiet")


@dataclass(frozen=True)
class Job:
    """An analysis that a command asks for.

    Attributes
    ----------
    analyse
        Reads the data and returns the result tree.
    extra_files
        Further files to write, by name.
    when_saved
        Called once the results are safe.
    """

    run: Run
    analyse: Callable[[], "DataTree"]
    extra_files: Mapping[str, bytes] = field(default_factory=dict)
    when_saved: Callable[[], None] | None = None


def execute(job: Job, words: Sequence[str], with_flags: Callable[[str], str]) -> None:
    """Run the job of the command line `words`, unless its results would have nowhere to go."""
    run = job.run
    command = words[0]
    require_room(folder_for(command, run), [*OUTPUTS, *job.extra_files], overwrite=run.overwrite)
    with ec.stats.workers(run.jobs, progress=not run.quiet, scheduler=run.scheduler):
        tree = job.analyse()
    tree.attrs.setdefault("arguments", json.dumps(essential(words)))
    for key in ("account", "verdicts", "notes", "typed_notes"):
        tree.attrs[key] = with_flags(tree.attrs[key])

    folder = folder_for(command, run)  # another run may have taken the first choice meanwhile
    ec.report.save(tree, folder, overwrite=run.overwrite, extra=job.extra_files)
    if job.when_saved is not None:
        job.when_saved()
    if run.quiet:
        _print_skipped(tree)
    else:
        from ethocode.cli.terminal import show

        show(tree, folder)


def essential(words: Sequence[str]) -> list[str]:
    """Return a command line without the options that say only where and how it runs.

    >>> essential(["demo", "--out", "x", "--seed", "3", "--jobs=2", "--quiet"])
    ['demo', '--seed', '3']
    """
    kept = []
    remaining = iter(words)
    for word in remaining:
        option = word.partition("=")[0]
        if word in _INCIDENTAL_WITH_VALUE:
            next(remaining, None)  # its value
        elif option not in _INCIDENTAL_WITH_VALUE + _INCIDENTAL_SWITCHES:
            kept.append(word)
    return kept


def folder_for(command: str, run: Run) -> Path:
    """Return where the results go."""
    if run.out is not None:
        return run.out
    return fresh_folder(_RESULTS, command)


def _print_skipped(tree: "DataTree") -> None:
    """Name the recordings that were not analysed, which even a quiet run must do."""
    for note in notes_from_attrs(tree.attrs):
        if note.kind is NoteKind.NOT_ANALYSED:
            print(f"ethocode: {note}", file=sys.stderr)
