"""MATLAB files, up to version 7.3, with their strings, categoricals, durations and tables."""

import enum
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ethocode.io.contents import ArrayFile
from ethocode.io.descriptions.arrays import describe_arrays
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import damaged, require_file, require_size
from ethocode.io.formats import toolbox
from ethocode.io.options import TableFormat


def read(path: Path) -> ArrayFile:
    """Read all of a file's variables, apart from objects of other classes."""
    source = require_file(path)
    with damaged(path, "MATLAB"), warnings.catch_warnings():
        # The library warns of display formats, time zones and classes that it does not know.
        warnings.simplefilter("ignore")
        from matio import load_from_mat

        require_size(path, _least_unpacked_size(path))
        stored = load_from_mat(path)
        return ArrayFile(source, _fields(stored))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a file's variables."""
    file = read(path)
    if toolbox.label_names(file):
        return toolbox.describe_arrays(file)
    return describe_arrays(file.variables())


def _fields(struct: dict[str, Any]) -> dict[str, Any]:
    """Return the values that hold data, each in its plain form."""
    plain = {name: _plain(value) for name, value in struct.items() if not name.startswith("__")}
    return {name: value for name, value in plain.items() if value is not None}


def _plain(value: Any) -> Any:
    """Return numbers as an array, text as a str, cells as a list, and a struct or table as a dict.

    Any other object gives None.
    """
    if isinstance(value, pd.DataFrame):
        return _table_columns(value)
    if isinstance(value, pd.Categorical):
        value = np.asarray(value, object)
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str | float) or hasattr(value, "toarray"):
        return value
    if isinstance(value, np.ndarray):
        return _plain_array(_without_padding_axes(np.asarray(value)))
    return None


def _plain_array(array: np.ndarray) -> Any:
    """Return an array's content, by its type."""
    if array.size == 0:
        return np.empty(0)
    if array.dtype.kind in "iufcm":
        return array[()]  # a single number, or the array itself
    if array.dtype.kind == "b":
        return array.astype(np.uint8)[()]  # MATLAB shows 0 and 1
    if array.dtype.kind == "M":
        return array.astype(str).tolist()
    if array.dtype.kind in "UT":
        return array.tolist()
    return _elements(array)


def _without_padding_axes(array: np.ndarray) -> np.ndarray:
    """Drop axes of length 1, unless they tell one trial or one bin in (trial, unit, time)."""
    squeezed = array.squeeze()
    if array.ndim == 3 and squeezed.ndim == 2 and array.shape[1] > 1:
        return array
    return squeezed


def _elements(array: np.ndarray) -> Any:
    """Return the content of cells or structs, with a level of lists for each axis."""
    if array.ndim == 0:
        if array.dtype.names:
            return _fields({name: array[name][()] for name in array.dtype.names})
        return _plain(array[()])
    if array.ndim == 1 and not array.dtype.names:
        elements = [_plain(cell) for cell in array]
    else:
        elements = [_elements(array[row, ...]) for row in range(len(array))]
    return _by_field(elements)


def _by_field(elements: list[Any]) -> list[Any] | dict[str, Any]:
    """Turn a list of structs into one struct of lists, so that each field is a column."""
    if not all(isinstance(element, dict) for element in elements):
        return elements
    names = dict.fromkeys(name for struct in elements for name in struct)
    return {name: _by_field([struct.get(name) for struct in elements]) for name in names}


def _table_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Return a table's columns. The row times of a timetable are one of them."""
    if table.index.name is not None:
        table = table.reset_index()
    return _fields({str(name): column.to_numpy() for name, column in table.items()})


def _least_unpacked_size(path: Path) -> int:
    """Return a lower bound on the bytes that the variables take, from their headers alone."""
    import h5py
    from matio import whosmat

    if not h5py.is_hdf5(path):
        # These headers give a count of elements, each of which takes a byte or more.
        headers = whosmat(path).values()
        return sum(math.prod(shape) for shape, kind in headers if "sparse" not in kind)

    sizes = []

    def measure(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            sizes.append(item.nbytes)

    with h5py.File(path) as file:
        file.visititems(measure)
    return sum(sizes)
