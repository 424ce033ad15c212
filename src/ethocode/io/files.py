"""Read an input's bytes, remember which bytes they were, and name the file in every error."""

import gzip
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ethocode.core import InputError, Note, NoteKind, require_unicode
from ethocode.io.account import Account

_GIB = 2**30
# A file is read into memory whole, so a larger one is refused.
MOST_BYTES = 2 * _GIB
_BLOCK = 2**22

Content = TypeVar("Content")


@dataclass(frozen=True)
class Source:
    """An input file, as the results record it.

    Attributes
    ----------
    path
        The path as it was given.
    checksum
        Its SHA-256, if that came free with reading it. Otherwise `sha256` computes it on demand.
    sheet
        The sheet that was taken, if the file is a workbook.
    account
        What the readers made of it.
    """

    path: str
    checksum: str | None = None
    sheet: str | None = None
    account: Account = field(default_factory=Account, compare=False, repr=False)

    @property
    def sha256(self) -> str:
        """The file's SHA-256; above 2 GiB, that of its first and its last GiB."""
        if self.checksum:
            return self.checksum
        path = Path(self.path)
        digest = hashlib.sha256()
        with path.open("rb") as file:
            for start in _checksum_offsets(path.stat().st_size):
                file.seek(start)
                digest.update(file.read(_BLOCK))
        return digest.hexdigest()


def _checksum_offsets(size: int) -> list[int]:
    """Return the start of each block that enters the checksum of a file of this size."""
    if size <= MOST_BYTES:
        return list(range(0, size, _BLOCK))
    head = range(0, _GIB, _BLOCK)
    tail = range(size - _GIB, size, _BLOCK)
    return [*head, *tail]


def require_file(path: Path, limited: bool = True) -> Source:
    """Refuse what is missing, empty or, if `limited`, too large."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.is_file():
        raise InputError(f"{path} does not exist; check the path.")
    require_unicode(str(path))
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty.")
    if limited:
        require_size(path, size)
    return Source(str(path))


def require_size(path: Path, size: int) -> None:
    """Refuse content that takes too many bytes once unpacked."""
    if size > MOST_BYTES:
        raise InputError(f"{path} holds more than the limit of 2 GiB; split it.")


def read_bytes(path: Path) -> tuple[bytes, Source]:
    """Return a file's content, unpacked if its name ends in .gz, and its source."""
    require_file(path)
    content = path.read_bytes()
    source = Source(str(path), hashlib.sha256(content).hexdigest())
    if path.suffix.lower() == ".gz":
        content = _unpacked(path)
    if not content:
        raise InputError(f"{path} is empty.")
    return content, source


def _unpacked(path: Path) -> bytes:
    """Unpack a file in blocks, since a single read sets aside all the bytes that it may take."""
    content = bytearray()
    with damaged(path, "gzip"), gzip.open(path) as packed:
        while block := packed.read(_BLOCK):
            content += block
            require_size(path, len(content))
    return bytes(content)


@contextmanager
def damaged(path: Path, kind: str) -> Iterator[None]:
    """Name the file when a library fails on it, which it can do with any type of exception."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit into the memory; split it.") from error
    except Exception as error:
        raise InputError(f"{path} is not a whole {kind} file: {error}.") from error


@contextmanager
def about(name: object) -> Iterator[None]:
    """Say which file or recording an error belongs to."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def short_name(path: Path) -> str:
    """Return a file's name without its suffix, and without a final .gz."""
    return Path(path.name.removesuffix(".gz")).stem


def distinct_names(paths: Sequence[Path], names: Sequence[str]) -> list[str]:
    """Name each file's recording; where the short names collide, use the whole paths."""
    resolved = [path.resolve() for path in paths]
    if len(set(resolved)) < len(paths):
        repeated = max(resolved, key=resolved.count)
        raise InputError(f"{repeated} is given twice; give it once.")
    if len(set(names)) < len(names):
        return [str(path) for path in paths]
    return list(names)


def not_analysed(name: object, cause: object) -> Note:
    """Return the note on a whole file or animal that was skipped. The cause should name it."""
    return Note(f"Not analysed: {cause}", NoteKind.NOT_ANALYSED, concerns=[name])


def read_each(
    paths: Sequence[Path], read: Callable[[Path], Content]
) -> tuple[dict[Path, Content], tuple[Note, ...]]:
    """Read separate recordings, and go on past a bad one with a note, unless all are bad."""
    contents = {}
    errors = {}
    for path in paths:
        try:
            contents[path] = read(path)
        except InputError as error:
            errors[path] = error
    if not contents:
        raise errors[paths[0]]
    notes = tuple(not_analysed(path, error) for path, error in errors.items())
    return contents, notes
