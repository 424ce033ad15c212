"""Read every column of a table, as numbers where they are and as text otherwise."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.io.options import DecimalMark
from ethocode.io.tables.cells import TRUTH_VALUES, label_of, parse_numbers
from ethocode.io.tables.table import Table
from ethocode.io.tables.variables import Variables

# Digits that are a name: 007 is not 7, and a float cannot hold a whole number of 16 digits.
_IDENTIFIER = r"0\d+|\d{16,}"
_DECIMAL = re.compile(r"[-+]?(0|[1-9]\d{0,14})\.\d+")


def whole_table(table: Table, rows: int | None = None) -> pd.DataFrame:
    """Return all named columns, indexed by row number.

    A file of arrays holds much else, so of its variables only the vectors of `rows` are taken.
    """
    uses = Counter(table.columns)
    names = [name for name in table.columns if name and uses[name] == 1]
    if isinstance(table, Variables):
        names = [name for name in names if table.length_of(name) == rows]
        if not names:
            return pd.DataFrame(index=pd.RangeIndex(1, (rows or 0) + 1))
    return typed_frame(table.read(labels=names), table.decimal)


def typed_frame(labels: pd.DataFrame, decimal: DecimalMark | None = None) -> pd.DataFrame:
    """Turn each column of labels into numbers if all its cells are, and else into text."""
    columns = {}
    for name, column in labels.items():
        # Parsing is slow, so each distinct cell is parsed once.
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        typed = _typed(pd.Series(distinct).astype("str"), decimal)
        columns[name] = typed.take(codes).set_axis(labels.index)
    return pd.DataFrame(columns, index=labels.index)


def as_numbers(cells: pd.Series) -> pd.Series:
    """Return the cells that are numbers as floats, and NaN for names and missing ones."""
    if cells.dtype.kind not in "biuf":
        cells = _typed(cells.astype("str"), decimal=None)
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    is_name = cells.str.fullmatch(_IDENTIFIER)
    return pd.to_numeric(cells.mask(is_name), errors="coerce").astype(float)


def as_labels(column: pd.Series) -> np.ndarray:
    """Write each cell as text, with 1.0 as "1"; None where it is missing."""
    codes, distinct = pd.factorize(column)
    labels = [as_label(value) for value in distinct]
    return np.array([*labels, None], object)[codes]  # a missing cell has the code -1


def as_label(value: object) -> str | None:
    """Write one value as text, whatever its type. A number is spelled alike in every column."""
    if isinstance(value, str) and _DECIMAL.fullmatch(value):
        return label_of(float(value))
    if isinstance(value, str | bytes | int | float | np.generic):
        return label_of(value)
    return str(value)


def _typed(text: pd.Series, decimal: DecimalMark | None) -> pd.Series:
    """Return the column as integers or floats, or as it is if it holds any name."""
    if text.str.fullmatch(_IDENTIFIER).any() or text.isin(TRUTH_VALUES).any():
        return text
    with suppress(InputError):  # some cell is no number
        # A measure can be infinite, as Kilosort's contamination is for some clusters.
        infinite = text.str.lower().map({"inf": np.inf, "-inf": -np.inf}).astype(float)
        numbers = parse_numbers(text.mask(infinite.notna()), decimal, place="").fillna(infinite)
        if (numbers % 1 == 0).all():
            return numbers.astype(int)
        if numbers.notna().any():
            return numbers
    return text
