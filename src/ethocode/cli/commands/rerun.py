"""`ethocode rerun`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import ethocode as ec
from ethocode.cli.options import Run
from ethocode.cli.running import essential
from ethocode.core import InputError, listed, printable, shell_line
from ethocode.io.files import damaged, require_file
from ethocode.io.results.ownership import is_same_file
from ethocode.io.results.saving import RESULTS

if TYPE_CHECKING:
    from xarray import DataTree


class NumbersDiffer(Exception):
    """The repeated analysis was saved, and it did not give the earlier numbers."""


def rerun(results: Path, /, *, run: Run = Run()) -> None:
    """Repeat the analysis that made saved results, and check that the numbers are the same.

    If they differ, the exit status is 1.

    Parameters
    ----------
    results
        A results.nc. Run this in the folder from which its inputs' paths start.
    """
    from ethocode.cli.app import run_line

    before = ec.io.load_results(results)
    if run.out is not None and is_same_file(results, run.out / RESULTS):
        raise InputError(f"The rerun would replace {results}, its input. Choose another folder.")
    with damaged(results, "results"):
        words = _saved_command(before, results)
        _require_same_inputs(before, words)
    command, *arguments = words
    # Before the saved words, since those may hold a "--", after which nothing is an option.
    run_line([command, *_where_and_how(run), *arguments], afterwards=partial(_compare, before))


def _compare(before: "DataTree", after: "DataTree") -> None:
    """Say whether the numbers are the same, and if not, what may be the cause."""
    from ethocode.report.differences import changed_measures, possible_causes

    saved = f"the saved ones (v{before.attrs['ethocode_version']})"
    changed = changed_measures(before, after)
    if not changed:
        print(printable(f"The numbers are the same as {saved}."))
        return
    print(printable(f"The numbers differ from {saved}, in: {listed(changed)}."))
    print(printable("\n".join(possible_causes(before, after))))
    raise NumbersDiffer


def _saved_command(tree: "DataTree", results: Path) -> list[str]:
    """Return the command line that made the tree. A file cannot ask for any other command."""
    words = essential(json.loads(tree.attrs.get("arguments", "[]")))
    command = tree.attrs["command"]
    if words[:1] != [command] or command in ("rerun", "lab"):
        raise InputError(f"{results} was not made from the command line, so it holds no command.")
    return words


def _require_same_inputs(tree: "DataTree", words: list[str]) -> None:
    """Refuse inputs whose checksums are not the saved ones."""
    changed = []
    for saved in json.loads(tree.attrs["inputs"]):
        source = require_file(Path(saved["path"]), limited=False)
        if source.sha256 != saved["sha256"]:
            changed.append(saved["path"])
    if changed:
        line = shell_line(["ethocode", *words])
        raise InputError(
            f"These inputs have changed since: {listed(changed)}. To go on, run: {line}"
        )


def _where_and_how(run: Run) -> list[str]:
    """Return this run's options as words, but for the seed, which stays the saved one."""
    words = []
    if run.out is not None:
        words.append(f"--out={run.out}")
    if run.jobs is not None:
        words.append(f"--jobs={run.jobs}")
    if run.scheduler is not None:
        words.append(f"--scheduler={run.scheduler}")
    if run.overwrite:
        words.append("--overwrite")
    if run.quiet:
        words.append("--quiet")
    return words
