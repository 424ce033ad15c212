"""Workbooks of Excel and LibreOffice. Each sheet becomes text, and is then read like any table."""

import csv
import datetime
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ethocode.core import InputError, listed
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import Source, damaged, read_bytes, require_size
from ethocode.io.formats.text import describe_text
from ethocode.io.options import TableFormat
from ethocode.io.tables.headers import Sheet, TextFile
from ethocode.io.tables.names import stated_unit
from ethocode.io.tables.table import MOST_OFFERED
from ethocode.io.tables.times import units_per_second

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

# A sheet is read as one block, from A1 to its last cell.
_MOST_CELLS = 50_000_000
_DELIMITER = "\t"
_STRAY_CELL = "Remove any stray cell far from the table, or save the sheet as CSV."


def read(path: Path, table_format: TableFormat) -> TextFile:
    """Read the sheets that the user named, or else the visible ones that are not empty."""
    from python_calamine import CalamineWorkbook

    content, source = read_bytes(path)
    with damaged(path, "workbook"):
        _require_small_archive(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = []
    for name in _chosen_sheets(path, book, table_format.sheet):
        text = _as_text(_cells(path, book, name), table_format)
        if text.strip():
            sheet_source = Source(source.path, source.checksum, sheet=name)
            sheet_source.account.take("sheet", repr(name))
            sheets.append(Sheet(sheet_source, text, [_DELIMITER]))
    if not sheets:
        raise InputError(
            f"{path} holds no table on the sheets that were read. Choose from {_offered(book)} "
            "with `sheet`."
        )
    return TextFile(sheets)


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a workbook's first sheet, and name the others."""
    first, *others = read(path, table_format).sheets
    inspection = describe_text(TextFile([first]), table_format.decimal)
    inspection = replace(inspection, kind=f"{inspection.kind} of the sheet {first.source.sheet!r}")
    if not others and not table_format.sheet:
        return inspection
    facts = dict(inspection.facts)
    if others:
        facts["other sheets"] = listed((sheet.source.sheet for sheet in others), MOST_OFFERED)
    command = [*inspection.command, "--sheet", str(first.source.sheet)]
    return replace(inspection, facts=facts, command=command)


def _require_small_archive(path: Path, content: bytes) -> None:
    """Refuse a workbook that would fill the memory once it is unpacked."""
    packed = io.BytesIO(content)
    if zipfile.is_zipfile(packed):
        with zipfile.ZipFile(packed) as archive:
            require_size(path, sum(member.file_size for member in archive.infolist()))


def _chosen_sheets(path: Path, book: "CalamineWorkbook", wanted: Sequence[str]) -> list[str]:
    """Return the sheets that may hold the table. A name that is wanted may be another file's."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if isinstance(wanted, str):
        wanted = [wanted]
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not wanted or len(sheets) == 1:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    # As in Excel, letter case does not tell sheets apart.
    keys = {name.strip().casefold() for name in wanted}
    named = [sheet.name for sheet in sheets if sheet.name.strip().casefold() in keys]
    if not named:
        raise InputError(
            f"{path} has no sheet {listed(map(repr, wanted))}. Choose from {_offered(book)}; "
            "`sheet` can be given once for each workbook."
        )
    return named


def _offered(book: "CalamineWorkbook") -> str:
    """List a workbook's sheets."""
    return listed(map(repr, book.sheet_names), MOST_OFFERED)


def _cells(path: Path, book: "CalamineWorkbook", name: str) -> list[list[Any]]:
    """Return a sheet's rows. Its empty top rows stay, so that messages give the right row."""
    from python_calamine import CalamineError

    lists_merged_cells = path.suffix.lower() != ".ods"
    with damaged(path, "workbook"):
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=lists_merged_cells)
        except CalamineError as error:
            raise InputError(f"{path}, sheet {name!r}: {error}. {_STRAY_CELL}") from error
        last_row, last_column = sheet.end or (0, 0)
        if (last_row + 1) * (last_column + 1) > _MOST_CELLS:
            raise InputError(
                f"{path}, sheet {name!r}: it spans more than {_MOST_CELLS:,} cells. {_STRAY_CELL}"
            )
        rows = sheet.to_python(skip_empty_area=False)
    if lists_merged_cells:
        _fill_merged(rows, sheet.merged_cell_ranges)
    return rows


def _fill_merged(rows: list[list[Any]], ranges: Sequence[Any]) -> None:
    """Give every cell of a merged range its value, which only the first one stores."""
    for (top, left), (bottom, right) in ranges:
        for row in rows[top : bottom + 1]:
            for column in range(left, min(right + 1, len(row))):
                row[column] = rows[top][left]


def _as_text(rows: list[list[Any]], table_format: TableFormat) -> str:
    """Write cells so that each is read back as the value that it holds."""
    columns = [_written(cells, table_format) for cells in zip(*rows, strict=True)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=_DELIMITER, lineterminator="\n")
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _written(cells: Sequence[Any], table_format: TableFormat) -> list[object]:
    """Write a column's numbers with the user's decimal mark, and durations in the column's unit."""
    header = ""
    per_second = None
    written = []
    for cell in cells:
        if isinstance(cell, datetime.timedelta | datetime.time):
            if per_second is None:
                unit = stated_unit(header) or table_format.time_unit or "s"
                per_second = units_per_second(unit, header)
            cell = _seconds(cell) * per_second
        if isinstance(cell, float):
            cell = _number(cell, table_format.decimal or ".")
        elif isinstance(cell, str) and stated_unit(cell):
            header = cell
        written.append(cell)
    return written


def _seconds(duration: datetime.timedelta | datetime.time) -> float:
    """Return a duration in seconds. One in a format such as mm:ss.0 arrives as a time of day."""
    if isinstance(duration, datetime.timedelta):
        return duration.total_seconds()
    whole_seconds = 3600 * duration.hour + 60 * duration.minute + duration.second
    return whole_seconds + duration.microsecond / 1e6


def _number(value: float, decimal: str) -> str:
    """Write a number, and a whole one without decimals: a workbook stores the label 1 as 1.0."""
    if value.is_integer():
        return str(int(value))
    return repr(value).replace(".", decimal)
