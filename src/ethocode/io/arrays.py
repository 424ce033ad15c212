"""Read the variables of MATLAB and NumPy files. Nothing is unpickled."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from ethocode.checks import InputError, listed
from ethocode.io.files import Source, read_bytes

SUFFIXES = (".mat", ".npy", ".npz")


def read_variables(path: Path) -> tuple[dict[str, Any], Source]:
    """Return a file's variables by name."""
    content, source = read_bytes(path)
    kind = "MATLAB" if path.suffix.lower() == ".mat" else "NumPy"
    try:
        if kind == "MATLAB":
            from pymatreader import read_mat

            return read_mat(path), source
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        return {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded), source
    except Exception as error:  # a damaged file can fail in any of a library's layers
        raise InputError(f"{path} is not a whole {kind} file: {error}.") from error


def read_array(
    path: Path, variable: str | None, dimensions: tuple[int, ...]
) -> tuple[np.ndarray, Source]:
    """Return the named array of numbers, or the only one with a fitting number of axes."""
    variables, source = read_variables(path)
    arrays = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 1
    }
    fitting = [
        name for name, a in arrays.items() if a.ndim in dimensions and variable in (None, name)
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{path}: name one array with {' or '.join(map(str, dimensions))} axes. It holds: "
            f"{listed((f'{name} {a.shape}' for name, a in arrays.items()), 12) or 'no array'}."
        )
    return arrays[fitting[0]], source
