"""The command line: parse, call, show. It computes nothing."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from ethocode.cli.app import run_line
from ethocode.cli.commands.rerun import NumbersDiffer
from ethocode.cli.running import StoppedAfterSaving, complain
from ethocode.core import InputError

_NUMBERS_DIFFER = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status.

    That is 1 if a rerun gives other numbers, 2 for bad input, and 130 after Ctrl-C.
    """
    if arguments is None:
        arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every label
    try:
        run_line(list(arguments))
    except NumbersDiffer:
        return _NUMBERS_DIFFER
    except (InputError, CycloptsError, OSError) as error:
        complain(str(error))
        return _BAD_INPUT
    except MemoryError:
        complain("The memory ran out. Use wider bins, a shorter span, fewer units or fewer --jobs.")
        return _BAD_INPUT
    except StoppedAfterSaving as stop:
        complain(f"Stopped, but the new results were already saved in {stop.folder}.")
        return _INTERRUPTED
    except KeyboardInterrupt:
        complain("Stopped. Earlier results are untouched.")
        return _INTERRUPTED
    return 0


def program() -> None:
    """Be the `ethocode` program."""
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    status = main()
    gc.freeze()  # nor is there any point in collecting them at exit
    if status == _INTERRUPTED:  # a normal exit would wait for the tasks that are still running
        os._exit(status)
    sys.exit(status)
