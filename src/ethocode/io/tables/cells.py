"""Turn a table's cells into labels and numbers, and refuse what is ambiguous."""

import unicodedata

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.core import natural_order as natural_order
from ethocode.core.sense.missing import MISSING_TEXTS
from ethocode.io.options import DecimalMark

# What stands for a missing value in a column of numbers.
MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "#N/A", "NULL", "null", "None", "-"]
MISSING += sorted({text.upper() for text in MISSING_TEXTS} - set(MISSING))
# As Excel, R and Python write them.
TRUTH_VALUES = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
# The most characters of a cell that a message quotes.
MOST_QUOTED = 40
SETTLE_DECIMAL = "Give `decimal` as . or , to settle it."

# The minus sign, and the full-width digits and signs that Japanese and Chinese keyboards type.
_PLAIN_CHARACTERS = {0x2212: "-"} | {ord(plain) + 0xFEE0: plain for plain in "0123456789+-.,"}
# Besides a point or a comma: a space, the two no-break spaces and the Swiss apostrophe.
_OTHER_THOUSANDS_MARKS = " \u00a0\u202f'"


def parse_labels(cells: pd.Series) -> pd.Series:
    """Keep labels as text, so that `NA` and `007` stay what they are; only an empty cell is NaN."""
    # Each distinct spelling is tidied once, and those that then agree are merged.
    spelling_of_cell, spellings = pd.factorize(cells)
    tidied = pd.Series([_tidied(spelling) for spelling in spellings], dtype="str")
    label_of_spelling, labels = pd.factorize(tidied)
    # An empty cell has the code -1, and so picks the -1 that is appended here.
    label_of_cell = np.append(label_of_spelling, -1)[spelling_of_cell]
    return pd.Series(pd.Categorical.from_codes(label_of_cell, labels), cells.index)


def _tidied(label: str) -> str | None:
    """Return a label without outer spaces and with composed accents, or None if it is blank."""
    # A no-break space looks like any other, and would make a second level of one label.
    stripped = label.replace("\N{NO-BREAK SPACE}", " ").strip()
    if not stripped:
        return None
    return unicodedata.normalize("NFC", stripped)


def label_of(value: object) -> str | None:
    """Write a value from an array file as a table would hold it; None if it is no single label.

    >>> label_of(b" left"), label_of(45.0), label_of(np.array([7])), label_of(np.nan)
    ('left', '45', '7', None)
    """
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        if not value.strip():
            return None
        return value.strip()
    elements = np.asarray(value).ravel()
    if elements.size != 1:
        return None
    number = elements[0]
    if isinstance(number, np.bool_ | np.integer):
        return str(number)
    if isinstance(number, float | np.floating) and not np.isnan(number):
        return np.format_float_positional(number + 0, trim="-")  # adding 0 turns -0 into 0
    return None


def parse_numbers(
    cells: pd.Series, decimal: DecimalMark | None, place: str, rows: np.ndarray | None = None
) -> pd.Series:
    """Read a column with the one decimal mark that fits all of it; a missing value is NaN.

    An error names the `place`, and the cell's entry in `rows`, or else in its index.
    """
    if cells.dtype.kind in "iuf":
        numbers = cells.astype(float)
    else:
        cells = cells.astype("str").str.strip()
        if not cells.dropna().str.isascii().all():  # translating is slow
            cells = cells.str.translate(_PLAIN_CHARACTERS)
        cells = cells.mask(cells.isin(MISSING))
        cells = cells.replace(TRUTH_VALUES)
        if decimal is None:
            decimal = _fitting_decimal_mark(cells.dropna(), place)
        numbers = _as_numbers(cells, decimal)

    unreadable = (~np.isfinite(numbers) & cells.notna()).to_numpy()
    if unreadable.any():
        first = unreadable.argmax()
        row = cells.index[first] if rows is None else rows[first]
        quoted = str(cells.iloc[first])[:MOST_QUOTED]
        raise InputError(
            f"{place}, row {row}: {quoted!r} is not a number like the others. "
            "Mend it, or leave the cell empty."
        )
    return numbers


def _as_numbers(text: pd.Series, decimal: DecimalMark) -> pd.Series:
    """Convert text with this decimal mark to floats, with NaN for whatever does not fit it."""
    other_mark = "." if decimal == "," else ","
    whole_part = _grouped_in_thousands(other_mark + _OTHER_THOUSANDS_MARKS)
    is_grouped = text.str.fullmatch(rf"{whole_part}(?:[{decimal}]\d*)?")
    ungrouped = text[is_grouped].str.replace(rf"[^-+\d{decimal}]", "", regex=True)
    plain = text.mask(is_grouped, ungrouped)
    # The other mark is allowed only between thousands: 1.5 among decimal commas is no number.
    plain = plain.mask(plain.str.contains(other_mark, regex=False))
    return pd.to_numeric(plain.str.replace(decimal, "."), errors="coerce").astype(float)


def _grouped_in_thousands(marks: str) -> str:
    """Return the pattern of a whole number such as 12,345,678, with any of these marks."""
    return rf"[-+]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"


def _fitting_decimal_mark(text: pd.Series, place: str) -> DecimalMark:
    """Return the decimal mark that a column's values show."""
    with_comma = text[text.str.contains(",", regex=False)]
    with_point = text[text.str.contains(".", regex=False)]
    if with_comma.empty:
        return "."
    if with_point.empty:
        if with_comma.str.fullmatch(_grouped_in_thousands(",")).all():
            raise InputError(
                f"{place}, row {with_comma.index[0]}: the comma in {with_comma.iloc[0]!r} could "
                f"mark decimals or thousands. {SETTLE_DECIMAL}"
            )
        return ","

    with_both = with_comma[with_comma.index.isin(with_point.index)]
    if with_both.empty:
        # The commoner mark wins, so that the error points at the odd value.
        return "," if len(with_comma) > len(with_point) else "."
    example = with_both.iloc[0]
    return "," if example.rfind(",") > example.rfind(".") else "."
