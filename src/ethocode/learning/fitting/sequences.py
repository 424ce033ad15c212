"""Put the rows of a table in the order of training, and say where learning starts afresh."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.learning.fitting.tables import ColumnNames, as_numbers

# Blocks last for more than a trial. If labels alternate at random, half or more of their runs are
# one row long.
_MOST_SINGLE_ROWS = 0.25

_BLOCK_UNUSED = Note(
    "The column 'block' was not used. If learning restarts in each block, name it.",
    NoteKind.ASSUMED,
)
_INTERLEAVED = Note(
    "The rows of an animal's blocks are mixed, so all rows with one label count as one block.",
    NoteKind.ASSUMED,
)
_SORTED = Note("The rows were sorted by the column 'trial'.", NoteKind.ALTERED)


class Sequences(NamedTuple):
    """The `sequence` of each row, in the order of training and indexed by the row's position."""

    sequence: pd.Series
    notes: list[Note]


def find_sequences(frame: pd.DataFrame, columns: ColumnNames, resume: bool) -> Sequences:
    """Order the rows by animal, block and trial. Animals keep the order of their first rows."""
    _require_filled(frame, [*columns.sequence, *([columns.trial] if columns.trial else [])])
    if resume and not columns.block:
        raise InputError("`resume` concerns blocks; name their column (`block`).")
    rows = pd.DataFrame(
        {
            "animal": _codes(frame, columns.subject),
            "label": _codes(frame, columns.block),
            "trial": _trial_numbers(frame, columns),
        }
    )
    ordered, notes = _in_blocks(rows, counts_restart=bool(columns.block and columns.trial))
    is_repeat = ordered.duplicated(["block", "trial"])
    if is_repeat.any() and columns.trial:
        _refuse_repeat(frame.loc[is_repeat.idxmax(), [*columns.sequence, columns.trial]])
    if is_repeat.any():  # a column that merely has the name "trial" counts something else
        ordered, notes = _in_blocks(rows.assign(trial=np.arange(len(rows))), counts_restart=False)
    if not columns.trial and _was_reordered(ordered):
        notes.append(_SORTED)
    if not columns.block and "block" in frame and frame["block"].nunique() > 1:
        notes.append(_BLOCK_UNUSED)
    if resume:
        sequence = ordered.groupby(["animal", "label"], sort=False).ngroup()
        return Sequences(sequence.sort_values(kind="stable"), notes)
    return Sequences(ordered["block"], notes + _notes_on_returns(ordered))


def _codes(frame: pd.DataFrame, name: str | None) -> np.ndarray:
    """Return the index of each label, in the order of their first rows; 0 without a column."""
    if not name:
        return np.zeros(len(frame), int)
    codes, _ = pd.factorize(frame[name])
    return codes


def _trial_numbers(frame: pd.DataFrame, columns: ColumnNames) -> np.ndarray:
    """Return the named column of trials, or a full column "trial", or else the rows' positions."""
    if columns.trial:
        return as_numbers(frame[columns.trial]).to_numpy()
    if "trial" in frame and pd.api.types.is_numeric_dtype(frame["trial"]):
        numbers = frame["trial"].to_numpy(float)
        if np.isfinite(numbers).all():
            return numbers
    return np.arange(len(frame))


def _in_blocks(rows: pd.DataFrame, *, counts_restart: bool) -> tuple[pd.DataFrame, list[Note]]:
    """Sort the rows, and number each `block`: a run of an animal's rows with one label.

    With `counts_restart`, a block also ends where the count of its trials starts again.
    """
    if rows.duplicated(["animal", "trial"]).any():  # trials are counted within blocks or days
        rows = rows.sort_values("animal", kind="stable")
    else:
        rows = rows.sort_values(["animal", "trial"])
    labelled = rows.groupby(["animal", "label"], sort=False).ngroup()
    run = labelled.diff().ne(0).cumsum()
    notes = []
    if _are_interleaved(rows["trial"], labelled, run):
        block = labelled
        notes.append(_INTERLEAVED)
    elif counts_restart:
        block = _split_at_restarts(rows["trial"], run)
    else:
        block = run
    return rows.assign(block=block).sort_values(["block", "trial"]), notes


def _are_interleaved(trial: pd.Series, labelled: pd.Series, run: pd.Series) -> bool:
    """Return whether labels return because the rows are mixed, and not because blocks do."""
    if run.nunique() == labelled.nunique():
        return False
    if (run.value_counts() == 1).mean() > _MOST_SINGLE_ROWS:
        return True
    if pd.DataFrame({"labelled": labelled, "trial": trial}).duplicated().any():
        return False
    # Each label's trials are numbered once. The numbers of true blocks then do not overlap.
    runs = trial.groupby([labelled, run]).agg(["min", "max"]).sort_values("min")
    last_of_previous = runs["max"].groupby(level=0).shift()
    return bool((runs["min"] < last_of_previous).any())


def _split_at_restarts(trial: pd.Series, run: pd.Series) -> pd.Series:
    """Start a block where the count of trials starts again, as when two days share a label."""
    is_repeat = pd.DataFrame({"run": run, "trial": trial}).duplicated()
    is_first_number = trial == trial.groupby(run).transform("first")
    restarts = is_repeat & is_first_number & (trial.diff() < 0)
    return run + restarts.cumsum()


def _was_reordered(ordered: pd.DataFrame) -> bool:
    """Return whether any block's rows have left the order of the table."""
    goes_back = np.diff(ordered.index) < 0
    return bool((goes_back & (np.diff(ordered["block"]) == 0)).any())


def _notes_on_returns(ordered: pd.DataFrame) -> list[Note]:
    """Say so if an animal has several blocks with one label."""
    returns = int(ordered.drop_duplicates("block").duplicated(["animal", "label"]).sum())
    if returns == 0:
        return []
    text = (
        f"The label of an earlier block returns in {counted(returns, 'block')}, and learning "
        "starts afresh there. If it goes on where that block ended, give `resume`."
    )
    return [Note(text, NoteKind.ASSUMED)]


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


def _refuse_repeat(repeated: pd.Series) -> None:
    """Refuse two rows for the same trial."""
    place = listed(f"{key} {value}" for key, value in repeated.items())
    raise InputError(
        f"Several rows have {place}. Name the column of blocks, or give each animal its own name."
    )
