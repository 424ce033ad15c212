"""Turn the table of commands into a parser, and run what a command line asks for."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cyclopts import App, Parameter

from ethocode import __version__
from ethocode.cli.commands import COMMANDS
from ethocode.cli.patterns import expanded
from ethocode.cli.running import Job, essential, execute
from ethocode.core import InputError, require_unicode

if TYPE_CHECKING:
    from xarray import DataTree

_REPEATING = "An option that takes several values is repeated, as in --model delta --model step."


def run_line(words: Sequence[str], afterwards: Callable[["DataTree"], None] | None = None) -> None:
    """Parse a command line and carry it out. Its messages name flags in place of arguments.

    `afterwards` is called with the results, once they are saved and shown.
    """
    with_flags = partial(_with_flags, words)
    try:
        for word in essential(words):
            require_unicode(word)
        command, given, _ = _APP.parse_args(words, exit_on_error=False, print_error=False)
        options = {name: expanded(value) for name, value in given.kwargs.items()}
        job = command(*map(expanded, given.args), **options)
        if isinstance(job, Job):
            execute(job, words, with_flags, afterwards)
    except InputError as error:
        raise InputError(with_flags(str(error))) from error


def _build_app() -> App:
    """Return the parser, with a subcommand for each entry of the table."""
    app = App(
        name="ethocode",
        help="Information in spikes, order in behaviour and models of learning, with no bare "
        "numbers.",
        help_epilogue=_REPEATING,
        version=__version__,
        help_format="plaintext",
    )
    for position, (name, command) in enumerate(COMMANDS.items()):
        defaults = Parameter(
            negative="", name_transform=command.flag_name, show_default=_shown_default
        )
        app.command(command.function, name=name, sort_key=position, default_parameter=defaults)
    return app


def _shown_default(value: object) -> str | None:
    """Return a default as the help shows it, or None where it means "not given"."""
    if value is None or value is False or value == ():
        return None
    return str(value)


def _with_flags(words: Sequence[str], text: str) -> str:
    """Replace each `argument` in a message by its flag, if the command in `words` has one."""
    if "`" not in text or words[0] not in COMMANDS:
        return text
    command = COMMANDS[words[0]]
    arguments = _APP[words[0]].assemble_argument_collection()
    flags = {name for argument in arguments for name in argument.names}

    def as_flag(quoted: re.Match[str]) -> str:
        flag = "--" + command.flag_name(quoted["argument"])
        return flag if flag in flags else quoted[0]

    return re.sub(r"`(?P<argument>\w+)`", as_flag, text)


_APP = _build_app()
