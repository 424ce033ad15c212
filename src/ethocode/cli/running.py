"""What every command does around its analysis: check, run, save, show."""

import json
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.checks import require_whole
from ethocode.cli.options import Run
from ethocode.io.files import SKIPPED
from ethocode.io.saving import OUTPUTS, fresh_folder, require_room

if TYPE_CHECKING:
    from xarray import DataTree

_RESULTS = Path("ethocode-results")
# The options that do not change the numbers, and how many values each takes.
_INCIDENTAL = {"--out": 1, "--jobs": 1, "--scheduler": 1, "--overwrite": 0, "--quiet": 0}
typed: ContextVar[Sequence[str]] = ContextVar("typed", default=())


def essential(words: Sequence[str]) -> list[str]:
    """Return a command line without the options that say only where and how it runs.

    >>> essential(["demo", "--out", "x", "--seed", "3", "--jobs=2", "--quiet"])
    ['demo', '--seed', '3']
    """
    kept, skip = [], 0
    for word in words:
        option, joined, _ = word.partition("=")
        if not skip and option not in _INCIDENTAL:
            kept.append(word)
        skip = skip - 1 if skip else _INCIDENTAL.get(option, 0) * (not joined)
    return kept


def folder_for(command: str, run: Run) -> Path:
    """Return where the results go."""
    return run.out or fresh_folder(_RESULTS, command)


def execute(
    command: str, run: Run, analyse: Callable[[], "DataTree"], extra: dict[str, bytes] | None = None
) -> None:
    """Run an analysis, unless its results would have nowhere to go."""
    require_whole("--seed", run.seed, 0)
    require_room(folder_for(command, run), [*OUTPUTS, *(extra or ())], overwrite=run.overwrite)
    with ec.stats.workers(run.jobs, progress=not run.quiet, scheduler=run.scheduler):
        tree = analyse()
    tree.attrs.setdefault("arguments", json.dumps(essential(typed.get())))
    folder = folder_for(command, run)
    ec.report.save(tree, folder, overwrite=run.overwrite, extra=extra)
    if run.quiet:
        for text in (verdict["text"] for verdict in json.loads(tree.attrs["verdicts"])):
            if text.startswith(SKIPPED):
                print(f"ethocode: {text}", file=sys.stderr)
    else:
        from ethocode.cli.terminal import show

        show(tree, folder)
