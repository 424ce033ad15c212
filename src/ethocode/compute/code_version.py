"""Tell one state of the code from another, which the version number does not between releases."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@cache
def code_checksum() -> str:
    """Return a checksum of the package's source, which is the same on every system."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
