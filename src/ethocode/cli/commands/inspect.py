"""`ethocode inspect`."""

from pathlib import Path

import ethocode as ec
from ethocode.io.options import DecimalMark


def inspect(
    path: Path,
    /,
    *,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: tuple[str, ...] = (),
) -> None:
    """Show what a file holds, and a command to run next.

    Parameters
    ----------
    path
        A file or a folder.
    decimal
        The decimal mark, where the values do not settle it.
    encoding
        The code page of text that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis.
    sheet
        The sheet of a workbook to describe.
    """
    print(ec.io.inspect(path, decimal=decimal, encoding=encoding, sheet=sheet))
