"""Find what stands for a missing value: a text such as #N/A, or a number such as -999."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed

# What programs write for a missing value, in lower case. None of these is anybody's label.
MISSING_TEXTS = frozenset(
    {"nan", "n/a", "n.a.", "<na>", "<missing>", "<undefined>"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# The value of `missing` which says that a column has no code.
NO_CODE = "none"

# Data hardly ever end on one of these by chance.
_LONG_CODES = [777, 888, 999, 999.9, 999.25, 999.99, 8888, 9999, 9999.9, 99999, 999999, 9999999]
_SURE_CODES = [*_LONG_CODES, *(-code for code in _LONG_CODES), -99, -99.9, -99.99, -32768]
# These may as well be a loss, a high count or a percentage.
_DOUBTFUL_CODES = [-1, -9, 9, 99]
_CODES = [*_SURE_CODES, *_DOUBTFUL_CODES]
# A code stands apart if it lies beyond the other values by this many times their range.
_SURE_GAP = 0.25
_DOUBTFUL_GAP = 3
# Where both signs are usual, -1 is doubted only if it is this much rarer than the positive values.
_RARE_NEGATIVES = 0.25


def declared_codes(missing: Sequence[str | float], column: object) -> list[str]:
    """Return the entries of `missing` that concern a column: VALUE, or COLUMN=VALUE.

    >>> declared_codes([-999, "choice=-1", "reward=none"], "Choice")
    ['-999', '-1']
    """
    if isinstance(missing, str | int | float):  # one entry, and not its letters
        missing = [missing]
    codes = []
    for entry in missing:
        name, _, value = str(entry).rpartition("=")
        if name.strip().casefold() in ("", str(column).casefold()):
            codes.append(value.strip())
    return codes


def without_missing_codes(
    numbers: pd.Series, missing: Sequence[str | float] = (), *, signed: bool = True
) -> tuple[pd.Series, list[Note]]:
    """Return a named column with NaN for its codes, and a note that counts them.

    Codes that `missing` declares for the column replace all guesses. `signed` says that negative
    values are usual for its role, as they are for rewards.

    >>> without_missing_codes(pd.Series([0, 1, 999, 1], name="per"))[0].tolist()
    [0.0, 1.0, nan, 1.0]
    """
    declared = declared_codes(missing, numbers.name)
    values = numbers.to_numpy(float)
    if declared:
        codes = pd.to_numeric(pd.Series(declared), errors="coerce").dropna().tolist()
    else:
        codes = _apparent_codes(values[~np.isnan(values)], numbers.name, signed)
    is_code = np.isin(values, codes)
    if not is_code.any():
        return numbers, []
    found = listed(f"{code:.10g}" for code in np.unique(values[is_code]))
    text = f"In {numbers.name!r}, {found} was taken for missing ({counted(is_code.sum(), 'row')})."
    if not declared:
        text += f" If it is a value, give `missing` as {NO_CODE}."
    return numbers.mask(is_code), [Note(text, NoteKind.LEFT_OUT)]


def _apparent_codes(values: np.ndarray, column: object, signed: bool) -> list[float]:
    """Return the usual codes that stand apart from the other values, and ask about short ones."""
    if len(values) == 0 or not np.isin([values.min(), values.max()], _CODES).any():
        return []  # whatever stands apart is the least or the greatest value
    is_sure = np.isin(values, _SURE_CODES)
    others = values[~is_sure]
    codes = [code for code in np.unique(values[is_sure]) if _stands_apart(code, others, _SURE_GAP)]
    values = values[~np.isin(values, codes)]
    for code in _DOUBTFUL_CODES:
        if _may_be_code(code, values, signed):
            others = values[values != code]
            raise InputError(
                f"The column {column!r} has {code} in {counted((values == code).sum(), 'row')}, "
                f"and otherwise runs from {others.min():g} to {others.max():g}. If {code} means "
                f"that the value is missing, give `missing` as {column}={code}; if it is a value, "
                f"as {column}={NO_CODE}."
            )
    return codes


def _may_be_code(code: float, values: np.ndarray, signed: bool) -> bool:
    """Tell whether a short code occurs, apart from other values that vary."""
    others = values[values != code]
    count = len(values) - len(others)
    if count == 0 or len(others) == 0 or others.min() == others.max():
        return False
    if signed and count >= _RARE_NEGATIVES * np.count_nonzero(others > 0):
        return False
    return _stands_apart(code, others, _DOUBTFUL_GAP)


def _stands_apart(code: float, others: np.ndarray, least_gap: float) -> bool:
    """Tell whether a code is the only negative value, or lies far outside the others' range."""
    if not others.any():
        return False
    low = others.min()
    high = others.max()
    if code < 0 <= low:
        return True
    gap = max(low - code, code - high)
    return bool(gap > least_gap * (high - low))
