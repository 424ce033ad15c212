"""A table of delimited text, whose header has been found."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ethocode.core import InputError, counted, listed
from ethocode.core.sense.summaries import summary_foot
from ethocode.io.tables.cells import MISSING, parse_labels, parse_numbers
from ethocode.io.tables.dialects import WHITESPACE, TopLines
from ethocode.io.tables.table import Table, all_numbers

COMMENT_MARKS = ("#", "%")


@dataclass(frozen=True)
class DelimitedTable(Table):
    """A table in a text file, or in a sheet of a workbook.

    Attributes
    ----------
    text
        The whole text, with whatever precedes the header.
    delimiter
        What parts the fields of a row.
    skipped_rows
        How many rows precede the data: the header, and any above it.
    width
        The most fields in any of the top rows.
    """

    text: str
    delimiter: str
    skipped_rows: int
    width: int

    def read(self, *, labels: Sequence[str] = (), numbers: Sequence[str] = ()) -> pd.DataFrame:
        """Return some columns, indexed by row number. Empty cells are NaN; empty rows are gone."""
        in_both = set(labels) & set(numbers)
        if in_both:
            raise InputError(f"The column {listed(in_both)} is asked for in two roles.")
        cells = self._split({self.columns.index(name) for name in numbers})
        cells = self._without_foot(cells)
        self._require_rows_that_fit(cells)
        if self.delimiter == WHITESPACE:
            self._require_no_gaps(cells.iloc[:, : len(self.columns)])

        parsed = {}
        for name in labels:
            parsed[name] = parse_labels(cells[self.columns.index(name)])
        for name in numbers:
            place = f"{self.source.path}, column {name!r}"
            parsed[name] = parse_numbers(cells[self.columns.index(name)], self.decimal, place)
        return pd.DataFrame(parsed, index=cells.index)

    def has_numbers_on_top(self) -> bool:
        """Tell whether the first filled row under the header holds a number."""
        for fields in TopLines(self.source, self.text).rows(self.delimiter)[self.skipped_rows :]:
            if any(fields):
                return any(all_numbers([field]) for field in fields)
        return False

    def _split(self, numeric: set[int]) -> pd.DataFrame:
        """Return all cells, by row number and position; `numeric` holds the numbers' positions."""
        positions = range(self.width + 1)  # one spare, to catch a row that is too long
        # Clean numbers take pandas' fast path, which would read 1.234 wrongly for a decimal comma.
        parsed_by_pandas = set() if self.decimal == "," else numeric
        try:
            cells = pd.read_csv(
                io.StringIO(self.text),
                sep=r"\s+" if self.delimiter == WHITESPACE else self.delimiter,
                skiprows=self.skipped_rows,
                names=positions,
                dtype={k: object for k in positions if k not in parsed_by_pandas},
                na_values={k: MISSING if k in numeric else [""] for k in positions},
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            cause = str(error).split("C error:")[-1].strip()
            raise InputError(f"{self.source.path} is not a regular table: {cause}.") from error
        cells.index = np.arange(len(cells)) + self.skipped_rows + 1
        return cells.dropna(how="all")

    def _without_foot(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Leave out closing rows of totals or means, and enter them in the account."""
        names = summary_foot(cells)
        if names.empty:
            return cells
        rows = listed(f"{row} ({name})" for row, name in names.items())
        self.source.account.take("rows left out as totals or means", rows)
        return cells.drop(names.index)

    def _require_rows_that_fit(self, cells: pd.DataFrame) -> None:
        """Refuse a table with no rows, or with values to the right of its header."""
        if cells.empty:
            raise InputError(f"{self.source.path} has a header but no rows.")
        too_long = cells.iloc[:, len(self.columns) :].notna().any(axis=1)
        if too_long.any():
            raise InputError(
                f"{self.source.path}, row {too_long.idxmax()}: there are more values than the "
                "header has names. Name every column, and quote values that hold the separator."
            )

    def _require_no_gaps(self, cells: pd.DataFrame) -> None:
        """Refuse a short row of spaced text, where an empty cell shifts the rest to the left."""
        needed = len(self.columns)
        while needed > 1 and _holds_remarks(cells[needed - 1]):
            needed -= 1
        # A recording that was stopped may end within its last row.
        doubtful = cells.index[:-1][cells[needed - 1].isna()[:-1]]
        if doubtful.empty:
            return
        lines = self.text.split("\n")
        for row in doubtful:
            count = len(lines[row - 1].split())
            if count < needed and not lines[row - 1].startswith(COMMENT_MARKS):
                raise InputError(
                    f"{self.source.path}, row {row}: it has {counted(count, 'value')} for "
                    f"{needed} columns, and spaces do not show which is empty. Write NaN in its "
                    "place, or save the table as CSV."
                )


def _holds_remarks(column: pd.Series) -> bool:
    """Tell a column that has text in a few rows, and nothing in the others."""
    filled = column.dropna()
    return 0 < len(filled) < len(column) / 2 and not all_numbers([str(filled.iloc[0])])
