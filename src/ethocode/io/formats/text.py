"""Plain text: a table, or lines of numbers."""

from pathlib import Path

import charset_normalizer

from ethocode.core import InputError
from ethocode.io.descriptions.columns import describe_table, survey_table
from ethocode.io.descriptions.facts import Inspection
from ethocode.io.files import read_bytes
from ethocode.io.formats import lines, toolbox
from ethocode.io.options import USUAL_FORMAT, DecimalMark, TableFormat
from ethocode.io.tables.headers import TextFile, guess_table

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read(path: Path, table_format: TableFormat = USUAL_FORMAT) -> TextFile:
    """Read text in UTF-8, UTF-16 or Windows-1252, perhaps gzipped."""
    content, source = read_bytes(path)
    # A table of numbers is nothing like prose, so no decoding is rejected for looking odd.
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text table; save it as CSV in UTF-8.")
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n")
    return TextFile(source, [text])


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a text file."""
    return describe_text(read(path, table_format), table_format.decimal)


def describe_text(file: TextFile, decimal: DecimalMark | None) -> Inspection:
    """Describe text as lines of times, as a raster, or as any other table."""
    if file.starts_with_numbers():
        numbers = lines.numbers_by_line(file, decimal)
        if not lines.form_columns(numbers):
            return lines.describe(file, numbers)
    survey = survey_table(guess_table(file, decimal))
    if toolbox.is_raster_table(survey.table):
        return toolbox.describe_table(survey)
    return describe_table(survey)
