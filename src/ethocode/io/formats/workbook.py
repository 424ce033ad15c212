"""Workbooks of Excel and LibreOffice. Each sheet becomes text, and is then read like any table."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ethocode.core import InputError
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import damaged, read_bytes, require_size
from ethocode.io.formats.text import describe_text
from ethocode.io.options import TableFormat
from ethocode.io.tables.headers import TextFile

# In a sheet's XML, a cell with a value beyond column ZZ, and one beyond row 99,999.
_FAR_COLUMN = re.compile(rb'<c r="[A-Z]{3}\d+"[^>/]*>')
_FAR_ROW = re.compile(rb'<c r="[A-Z]+\d{6,}"[^>/]*>')


def read(path: Path, table_format: TableFormat) -> TextFile:
    """Open a workbook."""
    content, source = read_bytes(path)
    _require_small_sheets(path, content)
    return TextFile(source, _Sheets(path, content))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a workbook's first sheet."""
    return describe_text(read(path, table_format), table_format.decimal)


class _Sheets:
    """A workbook's sheets as tab-separated text. Each is converted only when it is reached."""

    def __init__(self, path: Path, content: bytes) -> None:
        from python_calamine import CalamineWorkbook

        self._path = path
        with damaged(path, "workbook"):
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def __iter__(self) -> Iterator[str]:
        for name in self._book.sheet_names:
            yield self._text_of(name)

    def _text_of(self, name: str) -> str:
        """Return one sheet. Its empty top rows stay, so that messages give the right row."""
        with damaged(self._path, "workbook"):
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in rows:
            writer.writerow([_as_typed(cell) for cell in row])
        return text.getvalue()


def _as_typed(cell: object) -> object:
    """Return a whole number as an int: a workbook stores the label 1 as 1.0."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell


def _require_small_sheets(path: Path, content: bytes) -> None:
    """Refuse a workbook that would fill the memory: a sheet is read as one block of cells."""
    packed = io.BytesIO(content)
    if not zipfile.is_zipfile(packed):
        return
    with damaged(path, "workbook"), zipfile.ZipFile(packed) as book:
        require_size(path, sum(member.file_size for member in book.infolist()))
        sheet_names = [name for name in book.namelist() if "worksheets/" in name]
        for name in sheet_names:
            sheet = book.read(name)
            if _FAR_COLUMN.search(sheet) and _FAR_ROW.search(sheet):
                raise InputError(
                    f"{path} has values beyond both column ZZ and row 99,999. Remove the stray "
                    "cell, or save it as CSV."
                )
