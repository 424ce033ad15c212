"""MATLAB files, from version 5 to version 7.3."""

import math
from pathlib import Path

from ethocode.io.contents import ArrayFile
from ethocode.io.descriptions.arrays import describe_arrays
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import damaged, require_file, require_size
from ethocode.io.formats import toolbox
from ethocode.io.options import TableFormat


def read(path: Path) -> ArrayFile:
    """Read all of a file's variables."""
    from pymatreader import read_mat

    source = require_file(path)
    with damaged(path, "MATLAB"):
        require_size(path, _least_unpacked_size(path))
        return ArrayFile(source, read_mat(path))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a file's variables."""
    file = read(path)
    if toolbox.label_names(file):
        return toolbox.describe_arrays(file)
    return describe_arrays(file.variables())


def _least_unpacked_size(path: Path) -> int:
    """Return a lower bound on the bytes that the variables take, from their headers alone."""
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        # These headers give a count of elements, each of which takes a byte or more.
        return sum(math.prod(shape) for _, shape, kind in whosmat(path) if kind != "sparse")

    sizes = []

    def measure(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            sizes.append(item.nbytes)

    with h5py.File(path) as file:
        file.visititems(measure)
    return sum(sizes)
