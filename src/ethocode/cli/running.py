"""What every command does around its analysis: check, run, save, show."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.cli.options import Run
from ethocode.core import NoteKind, notes_from_attrs, printable
from ethocode.io.results.ownership import replaceable_files
from ethocode.io.results.saving import OUTPUTS, RESULTS, fresh_folder, require_writable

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
    redraws
        The results are the input, so they may be saved over themselves.
    """

    run: Run
    analyse: Callable[[], "DataTree"]
    extra_files: Mapping[str, bytes] = field(default_factory=dict)
    when_saved: Callable[[], None] | None = None
    redraws: bool = False


class StoppedAfterSaving(KeyboardInterrupt):
    """Ctrl-C came when the new results were already in their folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


def execute(
    job: Job,
    words: Sequence[str],
    with_flags: Callable[[str], str],
    afterwards: Callable[["DataTree"], None] | None = None,
) -> None:
    """Run the job of the command line `words`, unless its results would have nowhere to go."""
    run = job.run
    _require_room(job, words)
    with ec.stats.workers(run.jobs, progress=not run.quiet, scheduler=run.scheduler):
        tree = job.analyse()
    tree.attrs.setdefault("arguments", json.dumps(essential(words)))
    for key in ("account", "verdicts", "notes", "typed_notes"):
        tree.attrs[key] = with_flags(tree.attrs[key])

    with _folder_for(words[0], run) as folder:
        earlier = _identity(folder / RESULTS)
        try:
            ec.report.save(tree, folder, overwrite=run.overwrite, extra=job.extra_files)
            if job.when_saved is not None:
                job.when_saved()
            _show(tree, folder, run)
            if afterwards is not None:
                afterwards(tree)
        except KeyboardInterrupt:
            if _identity(folder / RESULTS) == earlier:  # only the disk knows how far saving got
                raise
            raise StoppedAfterSaving(folder) from None


def complain(message: str) -> None:
    """Print a message among the errors."""
    print(printable(f"ethocode: {message}"), file=sys.stderr)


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


def _require_room(job: Job, words: Sequence[str]) -> None:
    """Refuse, before the work is done, a folder that saving would refuse after it."""
    if job.run.out is None:
        require_writable(_RESULTS)
        return
    named = [] if job.redraws else [Path(word) for word in essential(words)[1:]]
    names = [*OUTPUTS, *job.extra_files]
    replaceable_files(job.run.out, names, inputs=named, overwrite=job.run.overwrite)


def _folder_for(command: str, run: Run) -> AbstractContextManager[Path]:
    """Give the folder where the results go."""
    if run.out is not None:
        return nullcontext(run.out)
    return fresh_folder(_RESULTS, command)


def _identity(path: Path) -> tuple[int, int] | None:
    """Return what tells a file from another that takes its place; None if there is none."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def _show(tree: "DataTree", folder: Path, run: Run) -> None:
    """Show the results. Even a quiet run names the recordings that were not analysed."""
    if not run.quiet:
        from ethocode.cli.terminal import show

        show(tree, folder)
        return
    for note in notes_from_attrs(tree.attrs):
        if note.kind is NoteKind.NOT_ANALYSED:
            complain(note)
