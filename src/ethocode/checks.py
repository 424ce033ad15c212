"""The error for bad input, and the checks and phrases that every area shares."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from numbers import Integral
from typing import Any, TypeVar

Choice = TypeVar("Choice")


class InputError(ValueError):
    """The data or settings cannot be used. The message gives the cause and the remedy."""


def choose(option: str, name: str, table: Mapping[str, Choice]) -> Choice:
    """Look a name up in a table of methods."""
    if name not in table:
        raise InputError(f"Unknown {option} {name!r}; choose from {', '.join(table)}.")
    return table[name]


def require_whole(option: str, value: Any, least: int, most: int | None = None) -> None:
    """Refuse anything but a whole number within its limits."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more; got {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"{option} is limited to {most:,}; got {int(value):,}.")


def require_extra(extra: str, module: str) -> None:
    """Refuse to go on without an optional dependency, and say how to get it."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs the extra {extra!r}. In ethocode's folder, run: pip install '.[{extra}]' "
            f"(or uv sync --extra {extra})."
        )


def listed(names: Iterable[object], most: int = 6) -> str:
    """Name the first few and count the rest.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def applying(doubts: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the notes whose conditions hold."""
    return tuple(text for text, holds in doubts.items() if holds)


def counted(number: Any, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun.

    >>> counted(1, "trial"), counted(1200, "stimulus", "stimuli")
    ('1 trial', '1,200 stimuli')
    """
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"
