"""The command line: parse, call, show. It computes nothing."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError

from ethocode import __version__
from ethocode.checks import InputError
from ethocode.cli import behaviour, general, learning, neurons
from ethocode.cli.running import typed

_INTERRUPTED = 130

app = App(
    name="ethocode",
    help="Information in spikes, order in behaviour and models of learning, with no bare numbers.",
    version=__version__,
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    general.demo,
    general.inspect,
    neurons.information,
    neurons.decode,
    neurons.encode,
    neurons.rate,
    behaviour.spontaneous,
    learning.learn,
    learning.phenomena,
    learning.fit,
    learning.lab,
    general.report,
    general.rerun,
)
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input, and 130 after Ctrl-C."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    typed.set(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every label
    try:
        app(words, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError, OSError) as error:
        print(f"ethocode: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("ethocode: Stopped. Earlier results are untouched.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def program() -> None:
    """Be the `ethocode` program."""
    # Up to 2026.9, xarray loads Dask if it is installed, which outlasts a small analysis.
    eager = [int(part) for part in version("xarray").split(".")[:2]] <= [2026, 9]
    if eager and not any(word.startswith("--scheduler") for word in sys.argv):
        sys.modules.update(dict.fromkeys(("dask", "distributed")))  # type: ignore[arg-type]
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    status = main()
    gc.freeze()
    if status == _INTERRUPTED:  # a normal exit would wait for the tasks that are still running
        os._exit(status)
    sys.exit(status)
