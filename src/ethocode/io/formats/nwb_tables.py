"""The tables of an NWB file: their plain and ragged columns, and where their units lie."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted
from ethocode.io.contents import frame_of
from ethocode.io.files import require_size
from ethocode.io.tables.cells import label_of

if TYPE_CHECKING:
    import h5py

_NO_COLUMNS = ("spike_times", "electrodes")
_ELECTRODES = "general/extracellular_ephys/electrodes"


def loaded(path: Path, dataset: "h5py.Dataset") -> np.ndarray:
    """Return a dataset's values, unless they would fill the memory."""
    require_size(path, dataset.nbytes)
    return dataset[()]


def row_names(ids: np.ndarray) -> list[str]:
    """Name each row by its id, and by its number too if another has the same id."""
    texts = ids.astype(str).tolist()
    uses = Counter(texts)
    names = []
    for row, text in enumerate(texts, 1):
        if uses[text] == 1:
            names.append(text)
        else:
            names.append(f"{text} (row {row})")
    return names


def split_into_rows(
    path: Path, table: "h5py.Group", column: str, values: np.ndarray
) -> list[np.ndarray]:
    """Split a ragged column's values by its index, which holds the end of each row."""
    ends = loaded(path, table[f"{column}_index"]).astype(np.int64)
    sizes = np.diff(ends, prepend=0)
    if len(ends) == 0 or (sizes < 0).any() or ends[-1] != len(values):
        raise InputError(
            f"{path}: the index of {column} does not fit its values, so the file is damaged."
        )
    return np.split(values, ends[:-1])


def plain_columns(path: Path, table: "h5py.Group") -> dict[str, np.ndarray]:
    """Return the columns that have a number or a text in each row, or a list of texts."""
    import h5py

    datasets = {name: item for name, item in table.items() if isinstance(item, h5py.Dataset)}
    # An index or an enum's elements belong to a column. A name such as image_index does not tell.
    indexes = [name for name, item in datasets.items() if "target" in item.attrs]
    elements = [f"{name}_elements" for name, item in datasets.items() if "elements" in item.attrs]
    columns = {}
    for name, dataset in datasets.items():
        if name in (*indexes, *elements, *_NO_COLUMNS) or not _has_single_values(dataset):
            continue
        if f"{name}_index" not in indexes:
            columns[name] = _values(path, dataset)
        elif f"{name}_index_index" not in indexes:
            cells = _ragged_cells(path, table, name)
            if cells is not None:
                columns[name] = cells
    return columns


def _has_single_values(dataset: "h5py.Dataset") -> bool:
    """Tell numbers or texts of the shape (n,) or (n, 1)."""
    import h5py

    is_vector = dataset.ndim > 0 and dataset.shape[1:] in ((), (1,))
    return is_vector and (
        dataset.dtype.kind in "biuf" or bool(h5py.check_string_dtype(dataset.dtype))
    )


def _values(path: Path, dataset: "h5py.Dataset") -> np.ndarray:
    """Return a vector. An enum stores the positions of its values in a list of elements."""
    values = loaded(path, dataset).ravel()
    if "elements" in dataset.attrs:
        return loaded(path, dataset.file[dataset.attrs["elements"]])[values]
    return values


def _ragged_cells(path: Path, table: "h5py.Group", name: str) -> np.ndarray | None:
    """Join each row's texts, as of tags. Numbers make a column only if no row has several."""
    dataset = table[name]
    is_numeric = dataset.dtype.kind in "biuf" and "elements" not in dataset.attrs
    if is_numeric and len(dataset) > len(table[f"{name}_index"]):
        return None
    rows = split_into_rows(path, table, name, _values(path, dataset))
    if not is_numeric:
        # Tags are a set: their order must not make two stimuli of one.
        in_order = sorted if name == "tags" else list
        texts = [", ".join(in_order(filter(None, map(label_of, row)))) for row in rows]
        return np.array(texts, object)
    if any(len(row) > 1 for row in rows):
        return None
    return np.array([row[0] if len(row) == 1 else np.nan for row in rows])


def unit_names(columns: dict[str, np.ndarray]) -> list[str]:
    """Name units by `unit_name`, where SpikeInterface keeps the sorter's ids, or else by `id`."""
    names = [label_of(value) for value in columns.get("unit_name", ())]
    if names and None not in names:
        return row_names(np.array(names))
    return row_names(columns["id"])


def unit_table(
    path: Path, units: "h5py.Group", columns: dict[str, np.ndarray], names: list[str]
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the units' plain columns. A unit without a `location` gets its electrodes'."""
    columns = dict(columns)
    if names == row_names(columns["id"]):
        del columns["id"]
    locations = [label_of(value) for value in columns.get("location", [""] * len(names))]
    unclear = []
    if None in locations:
        for row, places in enumerate(_electrode_locations(path, units)):
            if locations[row] is None and len(places) == 1:
                (locations[row],) = places
            elif locations[row] is None and len(places) > 1:
                unclear.append(names[row])
    if any(locations):
        columns["location"] = np.array(locations, object)
    table = frame_of(columns, names)
    if not unclear:
        return table, []
    text = f"No location is given to {counted(len(unclear), 'unit')} with electrodes in several."
    return table, [Note(text, NoteKind.LEFT_OUT, concerns=unclear)]


def _electrode_locations(path: Path, units: "h5py.Group") -> list[set[str]]:
    """Return the locations of each unit's electrodes, or else that of its group; or nothing."""
    rows_by_unit = _electrode_rows(path, units)
    if rows_by_unit is not None:
        stored = loaded(path, units.file[_ELECTRODES]["location"])
        by_row = {row: label_of(value) for row, value in enumerate(stored)}
        return [set(filter(None, map(by_row.get, rows.tolist()))) for rows in rows_by_unit]
    if "electrode_group" not in units or "electrode_group_index" in units:
        return []
    locations = []
    for reference in loaded(path, units["electrode_group"]):
        location = label_of(units.file[reference].attrs.get("location")) if reference else None
        locations.append({location} if location else set())
    return locations


def _electrode_rows(path: Path, units: "h5py.Group") -> list[np.ndarray] | None:
    """Return each unit's rows in the table of electrodes, if the file links the two."""
    if f"{_ELECTRODES}/location" not in units.file:
        return None
    if "peak_channel_id" in units:  # the Allen Institute's files give an electrode's id
        ids = loaded(path, units.file[_ELECTRODES]["id"])
        return [np.flatnonzero(ids == peak) for peak in loaded(path, units["peak_channel_id"])]
    if "electrodes" not in units:
        return None
    rows = loaded(path, units["electrodes"])
    if "electrodes_index" in units:
        return split_into_rows(path, units, "electrodes", rows)
    return list(rows.reshape(len(rows), -1))
