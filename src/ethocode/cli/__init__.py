"""The command line: parse, call, show. It computes nothing."""

import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError

from ethocode import __version__
from ethocode.checks import InputError
from ethocode.cli import behaviour, general, learning, neurons

app = App(
    name="ethocode",
    help="Information in spikes, order in behaviour and models of learning, with no bare numbers.",
    version=__version__,
    help_format="plaintext",
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    general.demo,
    neurons.information,
    neurons.decode,
    neurons.rate,
    behaviour.spontaneous,
    learning.learn,
    learning.phenomena,
    learning.fit,
    learning.lab,
)
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError, OSError) as error:
        print(f"ethocode: {error}", file=sys.stderr)
        return 2
    return 0
