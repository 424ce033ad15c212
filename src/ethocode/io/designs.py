"""Read a training design from a file."""

from pathlib import Path

from ethocode import learning
from ethocode.io.files import about
from ethocode.io.tables import Table, read_text

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def read_design(path: str | Path, *, outcome: str = "US") -> learning.Design:
    """Read a PALMS `.rw` file, a calmr table whose US is named `outcome`, or our own notation."""
    file = Path(path)
    if file.suffix.lower() not in _TABLES:
        text = read_text(file)[0]
        with about(file):
            return (learning.from_palms if file.suffix.lower() == ".rw" else learning.parse_design)(
                text
            )
    table = Table.open(file, [("group", "groups", "condition")])
    # R writes its row names under an empty header.
    rows = table.read(labels=[name for name in table.columns if name]).astype(object).fillna("")
    with about(file):
        return learning.from_calmr(rows.to_numpy().tolist(), outcome=outcome)
