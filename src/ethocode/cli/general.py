"""The commands that serve all three questions. A function's docstring is its help."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Literal

import ethocode as ec
from ethocode.checks import InputError, listed
from ethocode.cli.options import RUN, Flag, Run
from ethocode.cli.running import essential, execute, folder_for, typed
from ethocode.io.files import damaged, require_file


def demo(*, run: Run = RUN) -> None:
    """Answer all three questions on simulated data whose truth is known."""
    execute("demo", run, lambda: ec.analyses.demo(seed=run.seed))


def inspect(path: Path, /, *, decimal: Literal[".", ","] | None = None) -> None:
    """Show what a file holds, and a command to run next.

    Parameters
    ----------
    path
        A file or a folder.
    decimal
        The decimal mark, where the values do not settle it.
    """
    print(ec.io.inspect(path, decimal=decimal))


def report(results: Path, /, *, figures: Flag = False, run: Run = RUN) -> None:
    """Draw the report of saved results again.

    Parameters
    ----------
    results
        A results.nc.
    figures
        Also write each figure as an SVG file.
    """
    tree = ec.io.load_results(results)
    with damaged(results, "results"):
        extra = ec.report.figures(tree) if figures else {}
    execute("report", run, lambda: tree, extra)


def rerun(results: Path, /, *, run: Run = RUN) -> None:
    """Repeat the analysis that made saved results, and check that the numbers are the same.

    Parameters
    ----------
    results
        A results.nc. Run this in the folder from which its inputs' paths start.
    """
    from ethocode.cli import app

    before = ec.io.load_results(results)
    words = essential(json.loads(before.attrs.get("arguments", "[]")))
    if words[:1] != [before.attrs["command"]] or words[0] in ("rerun", "lab"):
        raise InputError(f"{results} was not made from the command line, so it holds no command.")
    inputs = json.loads(before.attrs["inputs"])
    if changed := [
        one["path"]
        for one in inputs
        if require_file(Path(one["path"]), limited=False).sha256 != one["sha256"]
    ]:
        line = shlex.join(["ethocode", *words])
        raise InputError(
            f"These inputs have changed since: {listed(changed)}. To go on, run: {line}"
        )
    place = replace(run, out=folder_for(words[0], run))
    options = [
        f"--{key}={value}"
        for key, value in vars(place).items()
        if key != "seed" and value not in (None, False)
    ]
    token = typed.set(words)
    app([*words, *options], exit_on_error=False, print_error=False)
    typed.reset(token)
    same = ec.report.same_numbers(before, ec.io.load_results(folder_for("", place) / "results.nc"))
    version = before.attrs["ethocode_version"]
    print(
        f"The numbers {'are the same as' if same else 'differ from'} the saved ones (v{version})."
    )
