"""Expand patterns such as flies/*.csv, which the shells of Windows pass on as they are."""

import glob
from pathlib import Path

from ethocode.core import InputError, listed

_WILDCARDS = frozenset("*?[")


def expanded(argument: object) -> object:
    """Return a command's argument, with any pattern among its paths replaced by the matches."""
    if isinstance(argument, Path):
        matches = _matches(argument)
        if len(matches) > 1:
            raise InputError(f"{argument} matches {listed(matches)}, but only one can be given.")
        return matches[0]
    if isinstance(argument, list | tuple) and all(isinstance(one, Path) for one in argument):
        return type(argument)(match for path in argument for match in _matches(path))
    return argument


def _matches(path: Path) -> list[Path]:
    """Return the paths that a pattern matches, sorted as a shell would. A file's own name wins."""
    if _WILDCARDS.isdisjoint(str(path)) or path.exists():
        return [path]
    names = glob.glob(str(path), recursive=True)  # noqa: PTH207 (Path.glob takes hidden files too)
    if not names:
        raise InputError(f"{path} does not exist, and as a pattern it matches no file.")
    return [Path(name) for name in sorted(names)]
