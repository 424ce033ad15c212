"""The training designs that the simulator PALMS saves."""

from pathlib import Path

from ethocode import learning
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import about
from ethocode.io.formats import text
from ethocode.io.options import TableFormat


def read(path: Path, table_format: TableFormat) -> "learning.Design":
    """Read a design."""
    file = text.read(path, table_format)
    with about(path):
        return learning.from_palms(file.text)


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe each group's training."""
    facts = {group.name: str(group) for group in read(path, table_format).groups}
    return Inspection("A PALMS design", facts, ["learn", str(path)])
