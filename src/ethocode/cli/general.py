"""The commands that serve all three questions. A function's docstring is its help."""

from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.cli.options import RUN, Run
from ethocode.cli.running import execute

if TYPE_CHECKING:
    pass


def demo(*, run: Run = RUN) -> None:
    """Answer all three questions on simulated data whose truth is known."""
    execute("demo", run, lambda: ec.analyses.demo(seed=run.seed))
