"""Apply the checks of sense to each column of a table, according to its role."""

from collections.abc import Sequence

import pandas as pd

from ethocode.core import Note
from ethocode.core.sense import Spelling
from ethocode.core.sense.labels import checked_labels, with_twins_merged, without_missing_labels
from ethocode.core.sense.missing import without_missing_codes
from ethocode.core.sense.summaries import without_summary_rows
from ethocode.learning.fitting.reading.tables import ColumnNames

Missing = Sequence[str | float]


def without_summaries(frame: pd.DataFrame, columns: ColumnNames) -> tuple[pd.DataFrame, list[Note]]:
    """Leave out the rows whose animal or trial is called a total or a mean."""
    notes = []
    for name in (columns.subject, columns.trial_in(frame)):
        if name:
            frame, found = without_summary_rows(frame, name)
            notes += found
    return frame, notes


def checked_cells(
    frame: pd.DataFrame,
    columns: ColumnNames,
    spelling: Spelling | None,
    missing: Missing,
    is_coded: bool,
) -> tuple[pd.DataFrame, list[Note]]:
    """Merge twin labels, and empty the cells that stand for a missing value.

    `is_coded` says that the user has given the meaning of each response or choice.
    """
    checked = {}
    for name in columns.sequence:
        checked[name] = with_twins_merged(frame[name], spelling)
    for name in columns.covariates:
        if _holds_numbers(frame[name]):
            checked.setdefault(name, _checked_numbers(frame[name], missing))
        else:
            checked.setdefault(name, checked_labels(frame[name], spelling, missing))
    if columns.cue:
        checked[columns.cue] = checked_labels(frame[columns.cue], spelling, missing)
    for amount in (columns.reward, columns.loss, columns.forgone, columns.out_of, *columns.signals):
        if isinstance(amount, str):
            checked[amount] = _checked_numbers(frame[amount], missing)
    if columns.response is not None and not is_coded:
        checked[columns.response] = _checked_numbers(frame[columns.response], missing, signed=False)

    frame = frame.copy(deep=False)
    notes = []
    for name, (cells, found) in checked.items():
        frame[name] = cells
        notes += found
    if columns.choice and not is_coded:
        options = [columns.choice, *columns.offered]
        frame[options], found = _checked_options(frame[options], spelling, missing)
        notes += found
    return frame, notes


def _holds_numbers(cells: pd.Series) -> bool:
    """Tell a column whose type is that of numbers."""
    return cells.dtype.kind in "biuf"


def _checked_numbers(
    cells: pd.Series, missing: Missing, signed: bool = True
) -> tuple[pd.Series, list[Note]]:
    """Empty the codes in a column that should hold numbers. Any other text stays as it is."""
    notes: list[Note] = []
    if not _holds_numbers(cells):
        cells, notes = without_missing_labels(cells, missing)
    cells, code_notes = _without_numeric_codes(cells, missing, signed)
    return cells, [*notes, *code_notes]


def _without_numeric_codes(
    cells: pd.Series, missing: Missing, signed: bool = True
) -> tuple[pd.Series, list[Note]]:
    """Empty the cells that are codes such as 999, whether they are numbers or text."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").astype(float)
    numbers = pd.Series(values.to_numpy()[codes], cells.index, name=cells.name)
    known, notes = without_missing_codes(numbers, missing, signed=signed)
    if not notes:
        return cells, []
    return cells.mask(numbers.notna() & known.isna()), notes


def _checked_options(
    options: pd.DataFrame, spelling: Spelling | None, missing: Missing
) -> tuple[pd.DataFrame, list[Note]]:
    """Check the choices and the offers as one column, since they share their labels."""
    joined = pd.concat(dict(options.items())).rename(options.columns[0])
    joined, label_notes = checked_labels(joined, spelling, missing)
    joined, code_notes = _without_numeric_codes(joined, missing)
    notes = [*label_notes, *code_notes]
    if not notes:
        return options, []
    return pd.DataFrame({name: joined[name] for name in options}), notes
