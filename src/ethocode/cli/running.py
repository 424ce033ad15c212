"""What every command does around its analysis: check, run, save, show."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.checks import require_whole
from ethocode.cli.options import Run
from ethocode.io.saving import OUTPUTS, fresh_folder, require_room

if TYPE_CHECKING:
    from xarray import DataTree

_RESULTS = Path("ethocode-results")


def execute(
    command: str, run: Run, analyse: Callable[[], "DataTree"], extra: dict[str, bytes] | None = None
) -> None:
    """Run an analysis, unless its results would have nowhere to go."""
    require_whole("--seed", run.seed, 0)
    require_room(run.out or fresh_folder(_RESULTS, command), OUTPUTS, overwrite=run.overwrite)
    with ec.stats.workers(run.jobs, progress=not run.quiet):
        tree = analyse()
    folder = run.out or fresh_folder(_RESULTS, command)
    ec.report.save(tree, folder, overwrite=run.overwrite, extra=extra)
    if not run.quiet:
        from ethocode.cli.terminal import show

        show(tree, folder)
