"""Read an input's bytes, and remember which bytes they were."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ethocode.checks import InputError

MOST_BYTES = 2**31


@dataclass(frozen=True)
class Source:
    """An input file, as the results record it."""

    path: str
    sha256: str


def read_bytes(path: Path) -> tuple[bytes, Source]:
    """Return a file's content, unpacked if its name ends in .gz."""
    if not path.is_file():
        state = "is a folder, not a file" if path.is_dir() else "does not exist; check the path"
        raise InputError(f"{path} {state}.")
    _require_size(path, path.stat().st_size)
    content = path.read_bytes()
    source = Source(str(path), hashlib.sha256(content).hexdigest())
    if path.suffix.lower() == ".gz":
        try:
            with gzip.open(path) as packed:
                content = packed.read(MOST_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a whole gzip file: {error}.") from error
        _require_size(path, len(content))
    if not content:
        raise InputError(f"{path} is empty.")
    return content, source


def distinct_names(paths: Sequence[Path], names: Sequence[str]) -> list[str]:
    """Name each file's recording; where short names collide, use the whole paths."""
    resolved = [path.resolve() for path in paths]
    if len(set(resolved)) < len(paths):
        raise InputError(f"{max(resolved, key=resolved.count)} is given twice; give it once.")
    return list(names) if len(set(names)) == len(names) else [str(path) for path in paths]


@contextmanager
def about(name: object) -> Iterator[None]:
    """Say which file or recording an error belongs to."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _require_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path} holds more than the limit of 2 GiB; split it.")
