"""Named arrays, such as a MATLAB file's variables, as the columns of a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ethocode.core import InputError, listed
from ethocode.io.files import Source
from ethocode.io.options import DecimalMark
from ethocode.io.tables.cells import label_of, parse_numbers
from ethocode.io.tables.names import Names, stated_unit
from ethocode.io.tables.table import Table
from ethocode.io.tables.times import units_per_second

# One value for each row. A cell array of MATLAB's arrives as a list.
Vector = np.ndarray | list[Any]
# A char vector such as 'LRRL' has a label in each letter. In a name, few letters repeat.
_LEAST_USES_OF_A_LETTER = 2


@dataclass(frozen=True)
class Variables(Table):
    """Named arrays that stand in for a table's columns.

    Attributes
    ----------
    source
        The file.
    columns
        The arrays' names. A struct's field goes by its own name.
    decimal
        The decimal mark of numbers that are stored as text, if the user gave one.
    values
        Each array by name. They may differ in length and shape.
    """

    values: Mapping[str, Any]

    @classmethod
    def of(
        cls, values: Mapping[str, Any], source: Source, decimal: DecimalMark | None = None
    ) -> Self:
        """Flatten structs; where two fields share a name, they keep their structs' too.

        Parameters
        ----------
        values
            Arrays by name, in which a struct is another mapping.
        source
            The file that they came from.
        decimal
            The decimal mark of numbers that are stored as text.

        Returns
        -------
        Variables
            A column for each array.
        """
        fields = _flattened(values, parents=())
        uses = Counter(full_name[-1] for full_name in fields)
        named = {}
        for full_name, value in fields.items():
            name = full_name[-1]
            if uses[name] > 1:
                name = ".".join(full_name)
            if _holds_durations(value):
                if stated_unit(name) is None:
                    name += " (s)"
                value = _in_unit(value, units_per_second(stated_unit(name), name))
            named[name] = value
        return cls(source, list(named), decimal, named)

    def find(self, names: Names) -> str | None:
        """Find a variable, whatever its letter case or unit.

        Parameters
        ----------
        names
            Its name, with or without its struct's; or several names, best first.

        Returns
        -------
        str or None
            Its entry in `columns`, if there is one.
        """
        column = super().find(names)
        if column is None and isinstance(names, str):
            own_name = names.rpartition(".")[2]
            return super().find(own_name)
        return column

    def read(self, *, labels: Sequence[str] = (), numbers: Sequence[str] = ()) -> pd.DataFrame:
        """Read vectors of one length as columns.

        Parameters
        ----------
        labels, numbers
            The variables to read as text, and those to read as floats.

        Returns
        -------
        pandas.DataFrame
            A column for each, with rows numbered from 1.
        """
        vectors = {name: self._vector(name) for name in (*labels, *numbers)}
        if len({len(vector) for vector in vectors.values()}) > 1:
            sizes = listed(f"{name} has {len(vector):,}" for name, vector in vectors.items())
            raise InputError(f"{self.source.path}: the lengths differ: {sizes}.")
        frame = pd.DataFrame({name: _as_labels(vectors[name]) for name in labels})
        for name in numbers:
            place = f"{self.source.path}, {name}"
            frame[name] = parse_numbers(_as_cells(vectors[name]), self.decimal, place)
        return frame.set_axis(frame.index + 1)

    def length_of(self, name: str) -> int | None:
        """Measure a variable.

        Parameters
        ----------
        name
            Its entry in `columns`.

        Returns
        -------
        int or None
            Its number of rows, or None if it does not have one value in each.
        """
        try:
            return len(self._vector(name))
        except InputError:
            return None

    def _vector(self, name: str) -> Vector:
        """Return a variable that has one value in each row, and refuse any other."""
        value = self.values[name]
        if isinstance(value, list):
            if all(_is_single(cell) for cell in value):
                return value
        elif isinstance(value, str) and len(set(value)) <= len(value) / _LEAST_USES_OF_A_LETTER:
            return list(value)
        else:
            array = np.squeeze(value)
            is_record_array = array.dtype.names is not None
            if array.ndim <= 1 and not is_record_array:
                return array.ravel()
        raise InputError(f"{self.source.path}: {name} must have one value in each row.")


def _flattened(values: Mapping[str, Any], parents: tuple[str, ...]) -> dict[tuple[str, ...], Any]:
    """Return every value that is not a struct, under its structs' names and its own."""
    fields = {}
    for name, value in values.items():
        full_name = (*parents, name)
        if isinstance(value, Mapping):
            fields.update(_flattened(value, full_name))
        else:
            fields[full_name] = value
    return fields


def _holds_durations(value: Any) -> bool:
    """Tell an array of durations, or cells with any."""
    if isinstance(value, list):
        return any(_holds_durations(cell) for cell in value)
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "m"


def _in_unit(value: Any, per_second: float) -> Any:
    """Return durations as plain numbers, in the unit that their variable's name states."""
    if isinstance(value, list):
        return [_in_unit(cell, per_second) for cell in value]
    if not _holds_durations(value):
        return value
    return value.astype("timedelta64[ns]") / np.timedelta64(1, "s") * per_second


def _is_single(cell: Any) -> bool:
    """Tell a cell that holds one value, or none."""
    return not isinstance(cell, list | dict) and np.size(cell) <= 1


def _as_labels(vector: Vector) -> pd.Categorical:
    """Return each value as a label. Of an array, each distinct value is written only once."""
    if isinstance(vector, list):
        return pd.Categorical([label_of(value) for value in vector])
    codes, distinct = pd.factorize(vector, use_na_sentinel=False)
    return pd.Categorical([label_of(value) for value in distinct]).take(codes)


def _as_cells(vector: Vector) -> pd.Series:
    """Return a column that `parse_numbers` can take, with true and false as 1 and 0."""
    if len(vector) == 0:
        return pd.Series(np.empty(0))
    if isinstance(vector, list):  # an empty cell is a missing value
        vector = [np.nan if cell is None or np.size(cell) == 0 else cell for cell in vector]
    cells = pd.Series(vector, copy=False)
    if cells.dtype == bool:
        return cells.astype(int)
    return cells
