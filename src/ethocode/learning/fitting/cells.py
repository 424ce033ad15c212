"""Turn the cells of an ordered table into responses, rewards and compounds of cues."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.learning.fitting.tables import ColumnNames, as_numbers

Kind = Literal["binary", "continuous", "choice"]
# A response; or a response and a reward; or None, for a trial that did not take place.
Code = float | tuple[float, float] | None
# By the content of a cell, which can be of any type.
Codes = Mapping[Any, Code]

# A column with more values than this holds measurements, not the names of cues or options.
_MOST_CUES = 100
_PLUS_BETWEEN_NAMES = re.compile(r"(?<=\w)\s*\+\s*(?=\w)")  # not the end of "CS+"
_ALL_REWARDED = Note(
    "No reward was given for the trials, so each counts as rewarded.", NoteKind.ASSUMED
)


@dataclass(frozen=True, kw_only=True)
class Rows:
    """A value for each row of a table. The fields mean what they do in `Observations`."""

    kind: Kind
    compounds: list[tuple[str, ...]]
    subject: pd.Series
    block: pd.Series
    compound: np.ndarray
    reward: np.ndarray
    response: np.ndarray
    took_place: np.ndarray
    answered: np.ndarray
    covariates: pd.DataFrame
    notes: list[Note]


class _Shown(NamedTuple):
    """The distinct `compounds`, and the index of each row's `compound`; -1 for an empty cell."""

    compound: np.ndarray
    compounds: list[tuple[str, ...]]


def decode_rows(
    frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None, drop_unknown: bool
) -> Rows:
    """Read what was shown, done and received on each row."""
    notes: list[Note] = []
    if drop_unknown:
        frame, notes = _without_unknown_animals(frame, columns, codes)
    else:
        _require_known(frame, columns, codes)
    behaviour = _behaviour(frame, columns, codes)
    reward = _given_rewards(frame, columns, codes)
    if reward is None:
        reward = pd.Series(1.0, frame.index).where(behaviour.notna())
        notes.append(_ALL_REWARDED)
    kind = _kind_of(behaviour, columns)
    shown = _shown_compounds(frame, columns, behaviour)
    took_place = reward.notna().to_numpy() & (shown.compound >= 0)
    answered = behaviour.notna().to_numpy() & (shown.compound >= 0)
    subject = _subjects(frame, columns)
    return Rows(
        kind=kind,
        compounds=shown.compounds,
        subject=subject,
        block=frame[columns.block] if columns.block else subject,
        compound=shown.compound.clip(0),
        reward=reward.fillna(0).to_numpy(),
        response=np.zeros(len(frame)) if columns.choice else behaviour.fillna(0).to_numpy(),
        took_place=took_place,
        answered=answered,
        covariates=frame[list(columns.covariates)],
        notes=notes + _gap_notes(subject, took_place, answered),
    )


def _subjects(frame: pd.DataFrame, columns: ColumnNames) -> pd.Series:
    """Return each row's animal. Without a column of them, there is one, called "all"."""
    if columns.subject:
        return frame[columns.subject]
    return pd.Series("all", frame.index)


def _behaviour(frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None) -> pd.Series:
    """Return each row's choice or response; NaN where it is empty or not understood."""
    cells = frame[columns.behaviour]
    if codes is not None:
        responses = {cell: _response_of(code) for cell, code in codes.items()}
        return cells.astype(object).map(responses).astype(float)
    if columns.choice:
        return cells
    numbers = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
    return numbers.replace([np.inf, -np.inf], np.nan)


def _response_of(code: Code) -> float | None:
    """Return the response that a code stands for."""
    if isinstance(code, tuple):
        return code[0]
    return code


def _reward_of(code: Code) -> float | None:
    """Return the reward that a code stands for. A bare response counts as rewarded."""
    if isinstance(code, tuple):
        return code[1]
    return None if code is None else 1


def _is_known(frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None) -> pd.Series:
    """Return whether each row's choice or response is filled in and understood."""
    if codes is not None:
        return frame[columns.behaviour].isin(list(codes))
    return _behaviour(frame, columns, codes).notna()


def _require_known(frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None) -> None:
    """Refuse a response that is neither empty nor understood."""
    cells = frame[columns.behaviour]
    unknown = cells[~_is_known(frame, columns, codes)].dropna().unique()
    if len(unknown) > 0:
        raise InputError(
            f"The column {cells.name!r} has the unknown codes {listed(unknown, most=12)}. "
            "Say what each means (`codes`), or leave those animals out (`drop_unknown`)."
        )


def _without_unknown_animals(
    frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the rows of the animals whose every response is known, and a note on the others."""
    subject = _subjects(frame, columns)
    is_kept = _is_known(frame, columns, codes).groupby(subject).transform("all").to_numpy()
    if is_kept.all():
        return frame, []
    left_out = subject[~is_kept].unique()
    text = f"Left out {counted(len(left_out), 'animal')} with an empty or unknown response."
    return frame[is_kept], [Note(text, NoteKind.LEFT_OUT, concerns=left_out)]


def _given_rewards(
    frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None
) -> pd.Series | None:
    """Return each row's reward, from its column or from the codes; None if neither has any."""
    if columns.reward:
        reward = as_numbers(frame[columns.reward])
        if reward.isna().all():
            raise InputError(f"The column {columns.reward!r} is empty; give each trial's reward.")
        return reward
    if codes is not None and any(isinstance(code, tuple) for code in codes.values()):
        rewards = {cell: _reward_of(code) for cell, code in codes.items()}
        return frame[columns.behaviour].astype(object).map(rewards).astype(float)
    return None


def _kind_of(behaviour: pd.Series, columns: ColumnNames) -> Kind:
    """Return the kind of data, and refuse behaviour that cannot be fitted."""
    distinct = behaviour.nunique()
    if distinct < 2:
        raise InputError(
            f"The column {columns.behaviour!r} has {distinct} different values; a fit needs 2."
        )
    if columns.choice:
        return "choice"
    if distinct > 2:
        return "continuous"
    if behaviour.min() != 0 or behaviour.max() != 1:
        raise InputError(
            f"The responses are {behaviour.min():g} and {behaviour.max():g}. "
            "Say which is 1 and which is 0 (`codes`)."
        )
    return "binary"


def _shown_compounds(frame: pd.DataFrame, columns: ColumnNames, behaviour: pd.Series) -> _Shown:
    """Return what is learned about on each row: the option chosen, the cues, or one cue "CS"."""
    if columns.choice:
        compound, options = _index_labels(behaviour, sort=True)
        return _Shown(compound, [(option,) for option in options])
    if columns.cue:
        compound, labels = _index_labels(frame[columns.cue], sort=False)
        return _Shown(compound, [_cues_in(label, labels) for label in labels])
    return _Shown(np.zeros(len(frame), int), [("CS",)])


def _index_labels(cells: pd.Series, sort: bool) -> tuple[np.ndarray, list[str]]:
    """Return the index of each cell among the distinct labels, and those labels."""
    index, labels = pd.factorize(cells, sort=sort)
    if len(labels) > _MOST_CUES:
        raise InputError(
            f"The column {cells.name!r} has {len(labels):,} values; the limit is {_MOST_CUES}."
        )
    return index, [str(label) for label in labels]


def _cues_in(label: str, labels: list[str]) -> tuple[str, ...]:
    """Split "tone+light" into its cues, and also "AB" if A or B is among the labels."""
    is_capitals = label.isalpha() and label.isupper()
    if is_capitals and any(letter in labels for letter in label):
        cues = list(label)
    else:
        cues = _PLUS_BETWEEN_NAMES.split(label)
    return tuple(sorted(set(cues)))


def _gap_notes(subject: pd.Series, took_place: np.ndarray, answered: np.ndarray) -> list[Note]:
    """Count the trials that are not scored, and those that are not learned from."""
    notes = []
    if not answered.all():
        notes.append(_count_trials(subject, ~answered, "no response, and are not scored"))
    if not took_place.all():
        notes.append(_count_trials(subject, ~took_place, "no reward or cue, and teach nothing"))
    return notes


def _count_trials(subject: pd.Series, is_counted: np.ndarray, lack: str) -> Note:
    """Say how many trials lack something, and whose they are."""
    text = f"Of {len(subject):,} trials, {is_counted.sum():,} have {lack}."
    return Note(text, NoteKind.LEFT_OUT, concerns=subject[is_counted].unique())
