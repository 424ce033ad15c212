"""Spike times in text with no header: one trial on each line, or one time on each."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.io.descriptions.facts import SOME_TIME_UNIT, Inspection, encode_command
from ethocode.io.options import Columns, DecimalMark, TableFormat
from ethocode.io.tables.cells import SETTLE_DECIMAL, parse_numbers
from ethocode.io.tables.delimited import COMMENT_MARKS, DelimitedTable
from ethocode.io.tables.headers import TextFile, find_table
from ethocode.io.tables.names import TIME
from ethocode.io.tables.table import Table
from ethocode.io.tables.times import GIVE_TIME_UNIT, units_per_second

# Fewer rising times, one a line, could as well be trials with one spike each.
_SHORTEST_TRAIN = 4
# A point, or a comma that cannot mark decimals: the second in a row, or one that ends a number.
_SIGN_OF_DECIMAL_POINTS = re.compile(r"\.|,[-\d]*,|,\s|,$")
_OTHER_SEPARATOR = re.compile(r"\d[ \t;]+\d")
# One time, for each decimal mark. Beside decimal points, commas part the times.
_TIME_TOKEN = {".": re.compile(r"[^\s;,]+"), ",": re.compile(r"[^\s;]+")}


def spike_table_unless_lines(
    file: TextFile, columns: Columns, accept: Callable[[Table], bool] | None = None
) -> DelimitedTable | None:
    """Return the table with a column of times, or None if the file is lines of numbers."""
    time_names = columns.time_column if columns.time_column else TIME
    try:
        return find_table(file, [time_names], columns.decimal, accept=accept)
    except InputError:
        if file.starts_with_numbers():
            return None
        raise


def seconds_by_line(file: TextFile, options: TableFormat) -> list[np.ndarray]:
    """Return each line's times in seconds. An empty line is a trial without a spike."""
    path = file.source.path
    lines = numbers_by_line(file, options.decimal)
    if options.time_unit is None:
        raise InputError(f"{path} does not state the unit of its times. {GIVE_TIME_UNIT}")
    per_second = units_per_second(options.time_unit, path)
    return [line[~np.isnan(line)] / per_second for line in lines]


def numbers_by_line(file: TextFile, decimal: DecimalMark | None) -> list[np.ndarray]:
    """Return the numbers on each line that is not a comment, with NaN for a missing value."""
    numbered = enumerate(file.text.removesuffix("\n").split("\n"), 1)
    lines = {row: line for row, line in numbered if not line.startswith(COMMENT_MARKS)}
    if decimal is None:
        decimal = _fitting_decimal_mark("\n".join(lines.values()), file.source.path)
    elif decimal not in _TIME_TOKEN:
        raise InputError(f"The decimal mark must be . or , but is {decimal!r}.")

    tokens_by_line = [_TIME_TOKEN[decimal].findall(line) for line in lines.values()]
    sizes = np.array([len(tokens) for tokens in tokens_by_line], int)
    cells = pd.Series([token for tokens in tokens_by_line for token in tokens], dtype="str")
    row_of_cell = np.repeat(list(lines), sizes)
    numbers = parse_numbers(cells, decimal, file.source.path, row_of_cell).to_numpy()
    return np.split(numbers, np.cumsum(sizes)[:-1])


def _fitting_decimal_mark(text: str, path: str) -> DecimalMark:
    """Return the decimal mark, and refuse commas that could be either that or the separator."""
    if _SIGN_OF_DECIMAL_POINTS.search(text):
        return "."
    if "," in text and not _OTHER_SEPARATOR.search(text):
        raise InputError(f"{path}: the commas could part times or mark decimals. {SETTLE_DECIMAL}")
    return ","


def one_train(lines: list[np.ndarray]) -> np.ndarray | None:
    """Return the times as one train, if each line holds one at most and they rise."""
    if max(len(line) for line in lines) != 1:
        return None
    times = np.concatenate(lines)
    if len(times) >= _SHORTEST_TRAIN and (np.diff(times) >= 0).all():
        return times
    return None


def form_columns(lines: list[np.ndarray]) -> bool:
    """Tell a table without a header: its filled lines all hold the same count of numbers, not 1."""
    sizes = {len(line) for line in lines if len(line) > 0}
    return len(sizes) == 1 and sizes != {1}


def describe(file: TextFile, lines: list[np.ndarray]) -> Inspection:
    """Describe a file's lines of numbers, as one list of times or as trials."""
    path = file.source.path
    times = np.concatenate(lines)
    if len(times) == 0:
        raise InputError(f"{path} holds no numbers.")
    span = f"from {times.min():g} to {times.max():g}"
    facts = {"times": f"{len(times):,}, {span}, in a unit that is not stated"}
    if one_train(lines) is not None:
        command = ["spontaneous", path, "--events", "1", *SOME_TIME_UNIT]
        return Inspection("A list of times", facts, command)
    silent = sum(len(line) == 0 for line in lines)
    facts["trials"] = f"{len(lines):,}, of which {silent:,} are silent"
    return Inspection("Spike times, one trial a line", facts, encode_command(path, "STIMULUS"))
