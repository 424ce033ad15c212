"""Say what a file holds, and which command could come next."""

from collections.abc import Sequence
from pathlib import Path

from ethocode.core import counted
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.options import DecimalMark, TableFormat
from ethocode.io.readers import is_folder_of_recordings, reader_for, recording_files


def inspect(
    path: str | Path,
    *,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
) -> Inspection:
    """Look into a file or a folder of any format that ethocode reads.

    Parameters
    ----------
    path
        A file, a sorter's folder, or a folder of recordings, of which the first is described.
    decimal
        The decimal mark, where the values do not settle it.
    encoding
        The code page of text that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis.
    sheet
        The name of a workbook's sheet, where several fit; or names for several workbooks.

    Returns
    -------
    Inspection
        Its kind, facts about it, and a command to run next.
    """
    path = Path(path)
    table_format = TableFormat(decimal=decimal, encoding=encoding, sheet=sheet)
    if is_folder_of_recordings(path):
        return _inspect_folder(path, table_format)
    return reader_for(path).describe(path, table_format)


def _inspect_folder(folder: Path, table_format: TableFormat) -> Inspection:
    """Describe a folder's first recording, and suggest its command for the whole folder."""
    files, _ = recording_files([folder])
    first = reader_for(files[0]).describe(files[0], table_format)
    kind = f"A folder of {counted(len(files), 'file')}. The first: {first.kind}"
    command = [str(folder) if word == str(files[0]) else word for word in first.command]
    return Inspection(kind, first.facts, command)
