"""NumPy's .npy and .npz files. Nothing is unpickled."""

import zipfile
from pathlib import Path

import numpy as np

from ethocode.io.contents import ArrayFile
from ethocode.io.descriptions.arrays import describe_arrays
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import damaged, require_file, require_size
from ethocode.io.options import TableFormat


def read(path: Path) -> ArrayFile:
    """Read all of a file's arrays. That of a .npy file is named after the file."""
    source = require_file(path)
    with damaged(path, "NumPy"):
        if path.suffix.lower() == ".npy":
            # Mapping it first refuses a header that promises more than the file holds.
            array = np.array(np.lib.format.open_memmap(path, "r"))
            return ArrayFile(source, {path.stem: array}, is_bare=True)
        with zipfile.ZipFile(path) as packed:
            require_size(path, sum(member.file_size for member in packed.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            return ArrayFile(source, dict(arrays))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a file's arrays."""
    return describe_arrays(read(path).variables())
