"""The error for bad input, and the checks that every area shares."""

from collections.abc import Mapping
from importlib.util import find_spec
from numbers import Integral
from typing import TypeVar

from ethocode.core.wording import printable

Choice = TypeVar("Choice")

# In seconds: a sample at 200 kHz. A narrower bin is a slip in the unit.
_NARROWEST_BIN = 5e-6


class InputError(ValueError):
    """The data or settings cannot be used. The message gives the cause and the remedy.

    A message names an argument in backticks, and the command line shows its own flag there.
    """

    def __str__(self) -> str:
        return printable(super().__str__())  # messages quote labels and the names of files


def choose(option: str, name: str, table: Mapping[str, Choice]) -> Choice:
    """Look a name up in a table of methods; `option` says what kind of thing it names."""
    if name not in table:
        raise InputError(f"Unknown {option} {name!r}; choose from {', '.join(table)}.")
    return table[name]


def require_whole(argument: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number within its limits."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{argument}` must be a whole number, {least} or more; got {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"`{argument}` is limited to {most:,}; got {int(value):,}.")


def require_at_most(count: float, most: int, things: str, remedy: str) -> None:
    """Refuse a size above its limit, before any memory is set aside for it."""
    if count > most:
        whole = round(float(count), 0)
        raise InputError(
            f"That makes {whole:,.10g} {things}, above the limit of {most:,}. {remedy}"
        )


def require_bin_width(width: float) -> None:
    """Refuse bins that are narrower than any recording's samples."""
    if not width >= _NARROWEST_BIN:
        raise InputError(
            f"`bin_width` is in seconds, and must be {_NARROWEST_BIN:g} or more; got {width:g}."
        )


def require_unicode(name: str) -> None:
    """Refuse a name whose bytes are not text, since no result could hold it."""
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InputError(
            f"{name} is not written in UTF-8. Rename it, or type its accents again."
        ) from None


def require_extra(extra: str, module: str) -> None:
    """Refuse to go on without an optional dependency, and say how to get it."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs the extra {extra!r}. In ethocode's folder, run: pip install '.[{extra}]' "
            f"(or uv sync --extra {extra})."
        )
