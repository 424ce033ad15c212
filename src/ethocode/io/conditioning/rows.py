"""Read one table of conditioning, long or wide, into a row for each trial."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ethocode import learning
from ethocode.core import InputError
from ethocode.io.conditioning.rules import kept_rows, names_in_rules, rewarded_rows
from ethocode.io.files import Source
from ethocode.io.options import DecimalMark, Layout
from ethocode.io.readers import read_text_file
from ethocode.io.tables.cells import MISSING, parse_numbers
from ethocode.io.tables.headers import find_table
from ethocode.io.tables.table import Table
from ethocode.learning import Code

_NUMBERED_NAME = re.compile(r"(?P<prefix>\D*)(?P<number>\d+)(?P<suffix>\D*)")


class TrialRows(NamedTuple):
    """A row for each trial with a column for each role; the file; and how many rows were left out.

    From a wide table there is also the column `row`, with each trial's row in the file.
    """

    trials: pd.DataFrame
    source: Source
    left_out: int


def read_trial_rows(
    path: Path, layout: Layout, codes: Mapping[str, Code], decimal: DecimalMark | None
) -> TrialRows:
    """Read the rows that the layout keeps."""
    names_by_role = _names_by_role(layout)
    rule_names = names_in_rules(layout)
    wanted = [*names_by_role.values(), *_names_in_wide(layout), *rule_names]
    table = find_table(read_text_file(path), wanted, decimal)
    trial_columns = _trial_columns(table, layout)
    _require_word_on_blocks(table, layout)

    columns = {role: table.column(name) for role, name in names_by_role.items()}
    rule_columns = [table.column(name) for name in rule_names]
    needed = dict.fromkeys([*columns.values(), *trial_columns, *rule_columns])
    cells = table.read(labels=list(needed)).astype(object)
    kept = kept_rows(table, cells, layout)
    cells = cells[kept]

    trials = pd.DataFrame({role: cells[name] for role, name in columns.items()}, index=cells.index)
    if layout.rewarded:
        trials["reward"] = rewarded_rows(table, cells, layout).map({True: "1", False: "0"})
    if layout.wide:
        trials = _one_row_a_trial(trials, cells[trial_columns])
    for role in _roles_with_values(trials, layout):
        place = f"{path}, column {columns.get(role, layout.wide)!r}"
        trials[role] = _parsed(trials[role], role, codes, decimal, place).to_numpy()
    return TrialRows(trials, table.source, left_out=int((~kept).sum()))


def role_of_covariate(name: str) -> str:
    """Return the column under which a condition or a covariate is kept, apart from the roles."""
    return f"covariate {name}"


def _names_by_role(layout: Layout) -> dict[str, str]:
    """Return the name of the column for each role that the layout gives one."""
    names = {
        "subject": layout.subject,
        "choice": layout.choice,
        "response": layout.response,
        "reward": layout.reward,
        "cue": layout.cue,
        "block": None if layout.block == "none" else layout.block,
        "trial": layout.trial,
        "group": layout.group,
    }
    for name in (*layout.condition, *layout.covariate):
        names[role_of_covariate(name)] = name
    return {role: name for role, name in names.items() if name is not None}


def _require_word_on_blocks(table: Table, layout: Layout) -> None:
    """Refuse to guess whether learning restarts in each block of a long table."""
    has_blocks = any(column.lower() == "block" for column in table.columns)
    if has_blocks and not layout.block and not layout.wide:
        raise InputError(
            f"{table.source.path} has a column of blocks. Give `block` as {table.column('block')} "
            "if learning restarts in each, or else as none."
        )


def _names_in_wide(layout: Layout) -> list[str]:
    """Return the names in "E1,E2,E3", or the two ends of "E1:E6"; none for a long table."""
    if not layout.wide:
        return []
    return re.split(r"\s*[:,]\s*", layout.wide)


def _trial_columns(table: Table, layout: Layout) -> list[str]:
    """Return a wide table's column for each trial, in order; none for a long table."""
    if not layout.wide:
        return []
    columns = [table.column(name) for name in _names_in_wide(layout)]
    if ":" in layout.wide:
        columns = _span(table, columns[0], columns[-1])
    if not columns or len(set(columns)) < len(columns):
        raise InputError(
            f"{table.source.path}: `wide` must name different columns, the first trial's first."
        )
    return columns


def _span(table: Table, first: str, last: str) -> list[str]:
    """Return the columns from first to last: by number if they are numbered, or else rightwards."""
    start = _NUMBERED_NAME.fullmatch(first)
    end = _NUMBERED_NAME.fullmatch(last)
    if not (start and end and start.group("prefix", "suffix") == end.group("prefix", "suffix")):
        return table.columns[table.columns.index(first) : table.columns.index(last) + 1]
    digits = len(start["number"])  # T01 is followed by T02
    numbers = range(int(start["number"]), int(end["number"]) + 1)
    return [
        table.column(f"{start['prefix']}{number:0{digits}}{start['suffix']}")
        for number in numbers[: len(table.columns)]
    ]


def _one_row_a_trial(animals: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """Turn each animal's row of responses into rows, which keep its number as their index."""
    responses = responses.add_prefix("trial ")  # so that no name is also that of a role
    trials = learning.wide_to_long(animals.join(responses), list(responses.columns))
    return trials.set_axis(trials["row"].to_numpy())


def _roles_with_values(trials: pd.DataFrame, layout: Layout) -> list[str]:
    """Return the roles whose cells are values to be parsed, and not names."""
    roles = ["response", "choice", "reward", *map(role_of_covariate, layout.covariate)]
    if not layout.wide:  # a wide table's trials are numbered already
        roles.append("trial")
    return [role for role in roles if role in trials]


def _parsed(
    cells: pd.Series, role: str, codes: Mapping[str, Code], decimal: DecimalMark | None, place: str
) -> pd.Series:
    """Return choices and coded responses as text, and the rest as numbers; NaN is missing."""
    text = cells.mask(cells.isin(set(MISSING) - set(codes)))
    if role == "choice":
        return text
    if role == "response" and (codes or not text.dropna().str.contains(r"\d").all()):
        return text
    return parse_numbers(text, decimal, place)
