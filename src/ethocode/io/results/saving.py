"""Write a set of files so that they appear whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ethocode.core import InputError, listed

REPORT = "report.html"
SUMMARY = "summary.csv"
RESULTS = "results.nc"
TIME_COURSES = "time_courses.csv"
TRIALS = "fitted_trials.csv"  # many a user's own table is called trials.csv
OUTPUTS = (REPORT, SUMMARY, RESULTS, TIME_COURSES, TRIALS)

# A large file comes in pieces, so that it is never all in memory.
Content = bytes | memoryview | Iterator[bytes]


def fresh_folder(parent: Path, name: str) -> Path:
    """Return the first of `name-1`, `name-2`, ... that does not exist."""
    number = 1
    while (parent / f"{name}-{number}").exists():
        number += 1
    return parent / f"{name}-{number}"


def require_room(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Refuse a place where the files cannot go, or would replace earlier ones."""
    for path in (folder, *folder.absolute().parents):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; give a folder for the results.")
    taken = [name for name in names if (folder / name).exists()]
    if taken and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(taken)}. Choose another folder, or give `overwrite`."
        )


def write_files(folder: Path, files: Mapping[str, Content], *, overwrite: bool) -> None:
    """Write everything aside first, so that a full disk leaves earlier results as they were."""
    require_room(folder, files, overwrite=overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as aside:
        for name, content in files.items():
            _write(Path(aside) / name, content)
        for name in files:
            (Path(aside) / name).replace(folder / name)


def _write(path: Path, content: Content) -> None:
    """Write one file."""
    if isinstance(content, bytes | memoryview):
        path.write_bytes(content)
        return
    with path.open("wb") as file:
        file.writelines(content)
