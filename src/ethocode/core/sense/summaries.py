"""Tell totals and means, which people add beside and below their data, from the data."""

import re

import numpy as np
import pandas as pd

from ethocode.core import Note, NoteKind, counted, listed

_WORDS = (
    "totals?|subtotal|sum|mean|average|avg|median|stdev|std|s\\.?e\\.?m"
    "|summe|gesamt|mittelwert|durchschnitt|moyenne|somme|promedio|suma|totale|合計|平均"
)
# As in "Total", "Grand total:", "Mean (paired)" and "group mean", but not "mean_rate" or "Sumo".
_SUMMARY = re.compile(rf"(?:[^\W\d]+ )?(?:{_WORDS})\.?(?:\s*[:(%±].*| [^\d]+)?", re.IGNORECASE)
# These are also initials, and so count only beside one of the words above.
_BESIDE_SUMMARY = re.compile(r"(?:s\.?[de]\.?|n|count|min|max|var|%|percent)\s*:?", re.IGNORECASE)
# The most rows of summaries that are sought below a table.
_LONGEST_FOOT = 12
# A mean that is shown with two decimals is off by this much at most.
_ROUNDING = 0.00501
# With fewer rows or columns, an animal's row can be the sum or the mean of the others by chance.
_FEWEST_TO_JUDGE = 3


def is_summary(name: object) -> bool:
    """Tell whether the name of a row or a column says that it sums up the others.

    >>> is_summary("Grand Total"), is_summary("Mean (paired)"), is_summary("bee 3")
    (True, True, False)
    """
    return isinstance(name, str) and _SUMMARY.fullmatch(name.strip()) is not None


def summary_rows(names: pd.Series) -> pd.Series:
    """Mark the summaries in a column that identifies rows, such as the animal, unit or trial."""
    distinct = [name for name in names.dropna().unique() if isinstance(name, str)]
    found = [name for name in distinct if is_summary(name)]
    if found:
        found += [name for name in distinct if _BESIDE_SUMMARY.fullmatch(name.strip())]
    return names.isin(found)


def without_summary_rows(rows: pd.DataFrame, column: str) -> tuple[pd.DataFrame, list[Note]]:
    """Leave out the rows that this column names as totals or means, with a note."""
    is_left_out = summary_rows(rows[column])
    if not is_left_out.any():
        return rows, []
    names = rows[column][is_left_out].unique()
    text = f"Left out {counted(is_left_out.sum(), 'row')} of totals or means ({listed(names)})."
    return rows[~is_left_out], [Note(text, NoteKind.LEFT_OUT, concerns=names)]


def summary_foot(cells: pd.DataFrame) -> pd.Series:
    """Return the names of a table's closing summaries, by row. A name is a row's first filled cell.

    A word that is also found further up, such as a stimulus called mean, is a label.
    """
    last_rows = cells.tail(_LONGEST_FOOT)
    names = pd.Series([row.dropna().iloc[0] for _, row in last_rows.iterrows()], last_rows.index)
    foot = names[summary_rows(names)[::-1].cummin()[::-1]]
    if not foot.map(is_summary).any() or cells.drop(foot.index).isin(list(foot)).any(axis=None):
        return foot.iloc[:0]
    return foot


def ends_in_summary(values: np.ndarray) -> bool:
    """Tell whether the last of some rows (row, column) is the sum or the mean of those above.

    It must also hold a value that no other row has, which a row of 0s and 1s does not.

    >>> ends_in_summary(np.array([[0, 1, 1], [0, 0, 1], [0, 1, 1], [0, 0.67, 1]]))
    True
    """
    above, last = values[:-1], values[-1]
    if min(above.shape) < _FEWEST_TO_JUDGE or np.isin(last, above).all():
        return False
    total = np.nansum(above, axis=0)
    mean = total / np.count_nonzero(~np.isnan(above), axis=0).clip(min=1)
    # Data in a small unit all lie within the rounding of their mean.
    tolerance = min(_ROUNDING, _ROUNDING * np.ptp(np.nan_to_num(above)))
    return any(np.allclose(last, summary, rtol=0, atol=tolerance) for summary in (total, mean))
