"""What every table can do, whether its columns come from text or from arrays."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ethocode.core import InputError, listed
from ethocode.io.files import Source
from ethocode.io.options import DecimalMark
from ethocode.io.tables.cells import MISSING, MOST_QUOTED
from ethocode.io.tables.names import Names, matching_columns

# The most columns or labels that a message offers.
MOST_OFFERED = 12
_MOST_NAMES_SHOWN = 3
_NUMBER = re.compile(r"[-+\u2212]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table(ABC):
    """Named columns, which are parsed only when they are asked for.

    Attributes
    ----------
    source
        The file.
    columns
        The columns' names, as the file spells them.
    decimal
        The decimal mark, if the user gave one.
    """

    source: Source
    columns: list[str]
    decimal: DecimalMark | None

    @abstractmethod
    def read(self, *, labels: Sequence[str] = (), numbers: Sequence[str] = ()) -> pd.DataFrame:
        """Return some columns as labels and some as numbers, indexed by row number."""

    def read_roles(
        self, labels: Mapping[str, str | None], numbers: Mapping[str, str | None] | None = None
    ) -> pd.DataFrame:
        """Read the column that plays each role, name it after that role, and account for it."""
        if numbers is None:
            numbers = {}
        frame = self.read(
            labels=[column for column in labels.values() if column],
            numbers=[column for column in numbers.values() if column],
        )
        roles = {**labels, **numbers}
        self.source.account.take_columns(roles)
        return pd.DataFrame({role: frame[column] for role, column in roles.items() if column})

    def has(self, names: Names) -> bool:
        """Tell whether any column goes by one of these names."""
        return bool(matching_columns(self.columns, names))

    def find(self, names: Names) -> str | None:
        """Return the column with one of these names, whatever its letter case or unit."""
        matches = matching_columns(self.columns, names)
        if not matches:
            return None
        if len(matches) > 1:
            raise InputError(
                f"{self.source.path} has several columns that fit ({listed(matches)}); "
                "name one exactly, or rename the others."
            )
        return matches[0]

    def column(self, names: Names) -> str:
        """Return the column with one of these names, which must be there."""
        column = self.find(names)
        if column is None:
            raise self.missing_column(names)
        return column

    def named_or_usual(self, given: str | None, usual: Names) -> str | None:
        """Return the column that the user named, or else one with a usual name, if there is one."""
        if given:
            return self.column(given)
        return self.find(usual)

    def missing_column(self, names: Names) -> InputError:
        """Return the error for a column that is not there."""
        if isinstance(names, str):
            names = [names]
        wanted = " or ".join(repr(name) for name in names[:_MOST_NAMES_SHOWN])
        present = listed((name[:MOST_QUOTED] for name in self.columns), MOST_OFFERED)
        message = f"{self.source.path} has no column {wanted}. Its columns seem to be: {present}."
        if all_numbers(self.columns):
            message += " If it has no header, name columns by their number, from 1."
        return InputError(message)

    def require_filled(self, frame: pd.DataFrame) -> None:
        """Refuse empty cells in columns that were read from this table."""
        for name, values in frame.items():
            is_empty = values.isna()
            if is_empty.any():
                raise InputError(
                    f"{self.source.path}, row {is_empty.idxmax()}: the {name} is missing. "
                    "Fill it in or remove the row."
                )


def all_numbers(cells: Sequence[str]) -> bool:
    """Tell whether a row holds numbers, and nothing else but missing values."""
    filled = [cell.strip() for cell in cells if cell.strip() not in MISSING]
    return len(filled) > 0 and all(_NUMBER.fullmatch(cell) for cell in filled)
