"""Put the rows of a table in the order of training, and say where learning starts afresh."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.learning.fitting.reading.order import numbers_in, order_despite_repeats, ranks_by_name
from ethocode.learning.fitting.reading.tables import ColumnNames, as_numbers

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


class Sequences(NamedTuple):
    """The `sequence` of each row, in the order of training and with the index of the table."""

    sequence: pd.Series
    notes: list[Note]


class _Rows(NamedTuple):
    """Each row's `position` in the table, the indices of its `animal` and `label`, its `trial`."""

    position: np.ndarray
    animal: np.ndarray
    label: np.ndarray
    trial: np.ndarray

    def in_order(self, order: np.ndarray) -> "_Rows":
        """Return the rows with these indices."""
        return _Rows(*(column[order] for column in self))

    def labelled(self) -> np.ndarray:
        """Return the index of each pair of an animal and a label, in the order of first rows."""
        codes, _ = pd.factorize(self.animal * (self.label.max() + 1) + self.label)
        return codes


def find_sequences(frame: pd.DataFrame, columns: ColumnNames, resume: bool) -> Sequences:
    """Order the rows by animal, block and trial."""
    trial_column = columns.trial_in(frame)
    named_trial = [trial_column] if trial_column and columns.trial else []
    _require_filled(frame, [*columns.sequence, *named_trial])
    if resume and not columns.block:
        raise InputError("`resume` concerns blocks; name their column (`block`).")
    trial = _trial_numbers(frame, columns)
    rows = _Rows(
        position=np.arange(len(frame)),
        animal=_animal_codes(frame, columns.subject, trial),
        label=_codes(frame, columns.block),
        trial=trial,
    )
    ordered, block, notes = _in_blocks(rows, counts_restart=bool(columns.block and named_trial))
    if np.isnan(rows.trial).any() or _repeats(block, ordered.trial).any():
        place, order_notes = order_despite_repeats(frame, columns, rows.animal, rows.trial)
        ordered, block, notes = _in_blocks(rows._replace(trial=place), counts_restart=False)
        notes += order_notes
    elif not named_trial and ((np.diff(ordered.position) < 0) & (np.diff(block) == 0)).any():
        text = f"The rows were sorted by the column {trial_column!r}."
        notes.append(Note(text, NoteKind.ALTERED))
    if not columns.block and "block" in frame and frame["block"].nunique() > 1:
        notes.append(_BLOCK_UNUSED)
    index = frame.index[ordered.position]
    if resume:
        sequence = pd.Series(ordered.labelled(), index)
        return Sequences(sequence.sort_values(kind="stable"), notes)
    return Sequences(pd.Series(block, index), notes + _notes_on_returns(ordered, block))


def _codes(frame: pd.DataFrame, name: str | None) -> np.ndarray:
    """Return the index of each label, in the order of their first rows; 0 without a column."""
    if not name:
        return np.zeros(len(frame), int)
    codes, _ = pd.factorize(frame[name])
    return codes


def _animal_codes(frame: pd.DataFrame, name: str | None, trial: np.ndarray) -> np.ndarray:
    """Return each animal's index: by its first row or, if the rows are shuffled, by its name.

    A hierarchy draws random numbers animal by animal, so their order moves its last digits.
    """
    codes = _codes(frame, name)
    is_mixed = np.count_nonzero(np.diff(codes)) > codes.max()
    if name and is_mixed and (pd.Series(trial).groupby(codes).diff() < 0).any():
        return ranks_by_name(frame[name])
    return codes


def _trial_numbers(frame: pd.DataFrame, columns: ColumnNames) -> np.ndarray:
    """Return each row's number of the trial, or NaN; without such a column, its position."""
    name = columns.trial_in(frame)
    if name is None:
        return np.arange(len(frame))
    numbers = numbers_in(frame[name])
    if numbers is None and columns.trial:
        numbers = as_numbers(frame[name]).to_numpy()  # which refuses the text
    elif numbers is None:
        numbers = pd.to_numeric(frame[name].astype(object), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _in_blocks(rows: _Rows, *, counts_restart: bool) -> tuple[_Rows, np.ndarray, list[Note]]:
    """Sort the rows, and give the block of each: a run of an animal's rows with one label.

    With `counts_restart`, a block also ends where the count of its trials starts again.
    """
    by_trial = rows.in_order(np.lexsort((rows.trial, rows.animal)))
    if _repeats(by_trial.animal, by_trial.trial).any():  # they are counted within blocks or days
        rows = rows.in_order(np.argsort(rows.animal, kind="stable"))
    else:
        rows = by_trial
    labelled = rows.labelled()
    run = np.append(0, np.diff(labelled) != 0).cumsum()
    notes = []
    if _are_interleaved(rows.trial, labelled, run):
        block = labelled
        notes.append(_INTERLEAVED)
    elif counts_restart:
        block = _split_at_restarts(rows.trial, run)
    else:
        block = run
    order = np.lexsort((rows.trial, block))
    return rows.in_order(order), block[order], notes


def _repeats(group: np.ndarray, trial: np.ndarray) -> np.ndarray:
    """Mark the sorted rows whose group and trial are those of the next."""
    return (np.diff(group) == 0) & (np.diff(trial) == 0)


def _are_interleaved(trial: np.ndarray, labelled: np.ndarray, run: np.ndarray) -> bool:
    """Return whether labels return because the rows are mixed, and not because blocks do."""
    if run.max() == labelled.max():
        return False
    if (np.bincount(run) == 1).mean() > _MOST_SINGLE_ROWS:
        return True
    rows = pd.DataFrame({"labelled": labelled, "run": run, "trial": trial})
    if rows.duplicated(["labelled", "trial"]).any():
        return False
    # Each label's trials are numbered once. The numbers of true blocks then do not overlap.
    runs = rows.groupby(["labelled", "run"])["trial"].agg(["min", "max"]).sort_values("min")
    last_of_previous = runs["max"].groupby("labelled").shift()
    return bool((runs["min"] < last_of_previous).any())


def _split_at_restarts(trial: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Start a block where the count of trials starts again, as when two days share a label."""
    first_of_run = np.searchsorted(run, run)
    is_first_number = trial == trial[first_of_run]
    counts_back = np.append(False, np.diff(trial) < 0)
    return run + (is_first_number & counts_back).cumsum()


def _notes_on_returns(ordered: _Rows, block: np.ndarray) -> list[Note]:
    """Say so if an animal has several blocks with one label."""
    returns = int(np.count_nonzero(np.diff(block)) - ordered.labelled().max())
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
