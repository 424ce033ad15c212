"""Split the top lines of a text into fields."""

import csv
import io
import itertools
from collections.abc import Sequence

from ethocode.core import InputError
from ethocode.io.files import Source

DELIMITERS = (";", "\t", ",", "|")
# As a delimiter, this stands for any run of spaces and tabs.
WHITESPACE = " "
# The delimiter of a table with one column: the unit separator, which no table holds.
NO_DELIMITER = "\x1f"
# The header is sought within this many rows and characters.
_TOP_ROWS = 200
_TOP_CHARACTERS = 2**22
_SNIFFED_LINES = 20


class TopLines:
    """The lines among which a header is sought. A title need not share its table's delimiter."""

    def __init__(self, source: Source, text: str) -> None:
        self.lines = list(itertools.islice(io.StringIO(text[:_TOP_CHARACTERS]), _TOP_ROWS))
        self._source = source
        self._sniffed: dict[tuple[str, ...], str] = {}
        self._rows: dict[str, list[list[str]]] = {}

    def delimiter(self, row: int, allowed: Sequence[str]) -> str:
        """Return the delimiter of a table that starts at this row."""
        marks = tuple(mark for mark in allowed if mark in self.lines[row])
        if marks not in self._sniffed:
            self._sniffed[marks] = _sniff(self.lines[row : row + _SNIFFED_LINES], marks)
        return self._sniffed[marks]

    def rows(self, delimiter: str) -> list[list[str]]:
        """Return the fields of each row. A quoted field can span lines, so rows may be fewer."""
        if delimiter not in self._rows:
            self._rows[delimiter] = self.split(self.lines, delimiter)
        return self._rows[delimiter]

    def split(self, lines: Sequence[str], delimiter: str) -> list[list[str]]:
        """Return the fields of some of the lines."""
        if delimiter == WHITESPACE:
            # NumPy's savetxt puts "# " before a header.
            lines = [line.replace("\t", " ").strip().removeprefix("# ") for line in lines]
        try:
            return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{self._source.path} is not a regular table: {error}.") from error


def _sniff(lines: list[str], marks: Sequence[str]) -> str:
    """Return the mark that parts the fields of these lines."""
    if len(marks) < 2:
        return marks[0] if marks else NO_DELIMITER
    from clevercsv import Detector

    dialect = Detector().detect("".join(lines), delimiters=marks)
    if dialect is None or not dialect.delimiter:
        return NO_DELIMITER
    return dialect.delimiter
