"""Check a table with a row for each trial, and put its rows in the order of training."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ethocode.core import InputError, Note, NoteKind, listed

# Whatever `pd.DataFrame` takes.
Table: TypeAlias = pd.DataFrame | Mapping[Any, ArrayLike] | ArrayLike

_BLOCK_UNUSED = Note(
    "The column 'block' was not used. If learning restarts in each block, name it.",
    NoteKind.ASSUMED,
)


@dataclass(frozen=True, kw_only=True)
class ColumnNames:
    """Where a table keeps what. `Observations.of` gives the meanings."""

    subject: str | None
    choice: str | None
    response: str | None
    reward: str | None
    cue: str | None
    block: str | None
    trial: str | None
    covariates: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.choice:
            is_valid = bool(self.reward) and not self.response and not self.cue
        else:
            is_valid = self.response is not None
        if not is_valid:
            raise InputError("Name a response column, or else a choice column and a reward column.")

    @property
    def names(self) -> list[str]:
        """Every column that is named."""
        single = (self.subject, self.behaviour, self.reward, self.cue, self.block, self.trial)
        return [name for name in (*single, *self.covariates) if name]

    @property
    def behaviour(self) -> str | None:
        """The column of what the animal did: its choices or its responses."""
        return self.choice if self.choice else self.response

    @property
    def sequence(self) -> list[str]:
        """The columns that tell one sequence of trials from another."""
        return [name for name in (self.subject, self.block) if name]


def wide_to_long(table: Table, trials: Sequence[Hashable]) -> pd.DataFrame:
    """Turn a row for each animal into a row for each trial.

    Parameters
    ----------
    table
        A DataFrame, or what can be made into one.
    trials
        The columns of the responses, in the order of the trials.

    Returns
    -------
    pd.DataFrame
        The other columns, and then "row", "trial" and "response". Rows tell animals apart even
        where their names repeat.

    Examples
    --------
    >>> wide_to_long({"E1": [0, 0], "E2": [1, 0]}, ["E1", "E2"]).response.tolist()
    [0, 1, 0, 0]
    """
    wide = pd.DataFrame(table)
    _require_columns(wide, trials)
    rows = np.repeat(np.arange(len(wide)), len(trials))
    other_columns = wide.drop(columns=list(trials)).iloc[rows]
    long = other_columns.assign(
        row=wide.index[rows],
        trial=np.tile(np.arange(1, len(trials) + 1), len(wide)),
        response=wide[list(trials)].to_numpy().ravel(),
    )
    return long.reset_index(drop=True)


def ordered_rows(table: Table, columns: ColumnNames) -> pd.DataFrame:
    """Return the rows sorted by trial. Animals and blocks keep the order of their first rows."""
    frame = pd.DataFrame(table).reset_index(drop=True)
    _require_columns(frame, columns.names)
    if frame.empty:
        raise InputError("No row is left to fit.")
    trial: str | None
    if columns.trial:
        trial = columns.trial
        _require_filled(frame, [*columns.sequence, trial])
        _require_distinct(frame, [*columns.sequence, trial])
    else:
        _require_filled(frame, columns.sequence)
        trial = _usable_trial_column(frame, columns)
    if trial is None:
        return frame
    sequence = np.zeros(len(frame), int)
    if columns.sequence:
        sequence = frame.groupby(columns.sequence, sort=False).ngroup().to_numpy()
    return frame.iloc[np.lexsort((as_numbers(frame[trial]), sequence))]


def unused_block_notes(frame: pd.DataFrame, columns: ColumnNames) -> list[Note]:
    """Return a note if the table seems to have blocks that were not named."""
    if not columns.block and "block" in frame and frame["block"].nunique() > 1:
        return [_BLOCK_UNUSED]
    return []


def as_numbers(cells: pd.Series) -> pd.Series:
    """Return a column as floats. Empty cells become NaN, and anything else is refused."""
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    bad = cells[cells.notna() & ~np.isfinite(values)]
    if not bad.empty:
        raise InputError(
            f"The column {cells.name!r} must hold numbers, but has {listed(bad.unique())}."
        )
    return values


def _require_columns(frame: pd.DataFrame, names: Iterable[Hashable]) -> None:
    """Refuse a table that lacks any of these columns."""
    missing = [name for name in names if name not in frame]
    if missing:
        present = listed(frame.columns, most=12)
        raise InputError(f"The table has no column {listed(missing)}; it has {present}.")


def _require_filled(frame: pd.DataFrame, keys: list[str]) -> None:
    """Refuse a row with an empty cell in the columns that place it."""
    is_blank = frame[keys].isna().any(axis=1)
    if not is_blank.any():
        return
    cells = frame[is_blank].iloc[0].dropna()
    content = "nothing" if cells.empty else listed(cells)
    raise InputError(
        f"The row that holds {content} lacks its {' or '.join(keys)}; fill it in or remove it."
    )


def _require_distinct(frame: pd.DataFrame, keys: list[str]) -> None:
    """Refuse two rows for the same trial."""
    is_repeat = frame.duplicated(keys)
    if not is_repeat.any():
        return
    repeated = frame.loc[is_repeat.idxmax(), keys]
    place = listed(f"{key} {value}" for key, value in repeated.items())
    raise InputError(
        f"Several rows have {place}. Name the column of blocks, or give each animal its own name."
    )


def _usable_trial_column(frame: pd.DataFrame, columns: ColumnNames) -> str | None:
    """Return "trial" if a column of that name gives each row of a sequence its own number."""
    if "trial" not in frame or not pd.api.types.is_numeric_dtype(frame["trial"]):
        return None
    if frame["trial"].isna().any() or frame.duplicated([*columns.sequence, "trial"]).any():
        return None
    return "trial"
