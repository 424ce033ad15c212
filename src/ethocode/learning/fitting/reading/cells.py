"""Turn the cells of an ordered table into responses, rewards and compounds of cues."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.learning.fitting.reading.compounds import Compounds, cues_of_labels
from ethocode.learning.fitting.reading.kinds import Kind, Measured, ResponseKind, measured_responses
from ethocode.learning.fitting.reading.offers import MOST_CUES, Shown, find_offers
from ethocode.learning.fitting.reading.rewards import RewardScale
from ethocode.learning.fitting.reading.tables import ColumnNames, as_numbers

# A response; or a response and a reward; or None, for a trial that did not take place.
Code = float | tuple[float, float] | None
# By the content of a cell, which can be of any type.
Codes = Mapping[Any, Code]

_ALL_REWARDED = Note(
    "No reward was given for the trials, so each counts as rewarded.", NoteKind.ASSUMED
)


@dataclass(frozen=True, kw_only=True)
class Rows:
    """What a table holds. The fields mean what they do in `Observations`.

    `subject`, `sequence` and each of the `arrays` have a value for each row, in the same order.
    """

    kind: Kind
    compounds: list[tuple[str, ...]]
    subject: np.ndarray
    sequence: np.ndarray
    arrays: dict[str, np.ndarray]
    reward_scale: RewardScale
    whole: float
    sides_known: bool
    notes: list[Note]


def decode_rows(
    frame: pd.DataFrame,
    sequence: pd.Series,
    columns: ColumnNames,
    codes: Codes | None,
    drop_unknown: bool,
    kind: ResponseKind | None,
    compounds: Compounds | None,
) -> Rows:
    """Read what was shown, done and received on each row."""
    frame, notes = _known_rows(frame, columns, codes, drop_unknown)
    sequence = sequence.loc[frame.index]
    behaviour = _behaviour(frame, columns, codes)
    reward = _given_rewards(frame, columns, codes)
    if reward is None:
        reward = pd.Series(1.0, frame.index).where(behaviour.notna())
        notes.append(_ALL_REWARDED)
    measured = _measured(frame, columns, behaviour, kind)
    shown = _shown_compounds(frame, sequence, columns, behaviour, compounds)
    took_place = reward.notna().to_numpy() & (shown.compound >= 0)
    answered = ~np.isnan(measured.response) & (shown.compound >= 0)
    optional = {
        "position": shown.position,
        "out_of": measured.out_of,
        "forgone": _forgone_rewards(frame, columns, shown),
        "at_cue": np.full(len(frame), columns.at_us is None) if columns.signals else None,
    }
    arrays = {
        "row": frame.index.to_numpy(),
        "compound": shown.compound.clip(0),
        "reward": reward.fillna(0).to_numpy(),
        "response": np.nan_to_num(measured.response),
        "took_place": took_place,
        "answered": answered,
    } | {name: values for name, values in optional.items() if values is not None}
    reward_scale = _reward_scale(arrays, for_choices=bool(columns.choice))
    if not columns.choice:
        notes += reward_scale.notes()
    subject = _subjects(frame, columns)
    rows = Rows(
        kind=measured.kind,
        compounds=shown.compounds,
        subject=subject.to_numpy(),
        sequence=sequence.to_numpy(),
        arrays=arrays,
        reward_scale=reward_scale,
        whole=measured.whole,
        sides_known=shown.sides_known,
        notes=[*notes, *measured.notes, *shown.notes, *_gap_notes(subject, took_place, answered)],
    )
    if columns.at_cue and columns.at_us:
        at_cue = as_numbers(frame[columns.at_cue]).where(shown.compound >= 0)
        return _with_rows_for_the_cue(rows, at_cue.to_numpy())
    return rows


def _known_rows(
    frame: pd.DataFrame, columns: ColumnNames, codes: Codes | None, drop_unknown: bool
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the rows to fit, with a note on any animals that were left out."""
    if drop_unknown:
        return _without_unknown_animals(frame, columns, codes)
    _require_known(frame, columns, codes)
    return frame, []


def _measured(
    frame: pd.DataFrame, columns: ColumnNames, behaviour: pd.Series, kind: ResponseKind | None
) -> Measured:
    """Return the kind of data, and each row's response: 0 for a choice, and NaN for none."""
    distinct = behaviour.nunique()
    if distinct < 2:
        raise InputError(
            f"The column {columns.behaviour!r} has {distinct} different values; a fit needs 2."
        )
    if columns.response is not None:
        out_of = columns.out_of
        totals = as_numbers(frame[out_of]).to_numpy() if isinstance(out_of, str) else out_of
        return measured_responses(behaviour.to_numpy(), totals, kind)
    if kind is not None:
        raise InputError("`kind` concerns responses, and neither choices nor neural signals.")
    if columns.choice:
        return Measured("choice", np.where(behaviour.notna(), 0.0, np.nan))
    return Measured("signal", behaviour.to_numpy())


def _with_rows_for_the_cue(rows: Rows, signal: np.ndarray) -> Rows:
    """Put a row before each trial, which holds the signal at its cue and teaches nothing."""
    arrays = {name: values.repeat(2, axis=0) for name, values in rows.arrays.items()}
    arrays["at_cue"][::2] = True
    arrays["took_place"][::2] = False
    arrays["response"][::2] = np.nan_to_num(signal)
    arrays["answered"][::2] = ~np.isnan(signal)
    return replace(
        rows, subject=rows.subject.repeat(2), sequence=rows.sequence.repeat(2), arrays=arrays
    )


def _reward_scale(arrays: dict[str, np.ndarray], for_choices: bool) -> RewardScale:
    """Return the scale of all rewards that the animals got or were shown."""
    rewards = arrays["reward"][arrays["took_place"]]
    if "forgone" in arrays:
        forgone = arrays["forgone"]
        rewards = np.append(rewards, forgone[~np.isnan(forgone)])
    return RewardScale.of(rewards, for_choices)


def _forgone_rewards(frame: pd.DataFrame, columns: ColumnNames, shown: Shown) -> np.ndarray | None:
    """Return what the other option would have paid; NaN where the animal was not told."""
    if not columns.forgone:
        return None
    options = len(shown.compounds) if shown.position is None else shown.position.max() + 1
    if options > 2:
        raise InputError(f"`forgone` is for two options, but {options} are on offer.")
    return as_numbers(frame[columns.forgone]).to_numpy()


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
        if columns.loss:  # which some tables write with a minus sign, and some without
            return reward - as_numbers(frame[columns.loss]).abs()
        return reward
    if codes is not None and any(isinstance(code, tuple) for code in codes.values()):
        rewards = {cell: _reward_of(code) for cell, code in codes.items()}
        return frame[columns.behaviour].astype(object).map(rewards).astype(float)
    return None


def _shown_compounds(
    frame: pd.DataFrame,
    sequence: pd.Series,
    columns: ColumnNames,
    behaviour: pd.Series,
    compounds: Compounds | None,
) -> Shown:
    """Return what is learned about on each row: the option chosen, the cues, or one cue "CS"."""
    if columns.choice:
        cue = frame[columns.cue] if columns.cue else None
        offered = frame[list(columns.offered)] if columns.offered else None
        return find_offers(behaviour, sequence.to_numpy(), cue, offered)
    if not columns.cue:
        return Shown(np.zeros(len(frame), int), [("CS",)])
    compound, distinct = pd.factorize(frame[columns.cue])
    if len(distinct) > MOST_CUES:
        raise InputError(
            f"The column {columns.cue!r} has {len(distinct):,} values; the limit is {MOST_CUES}."
        )
    cues, notes = cues_of_labels([str(label) for label in distinct], compounds)
    return Shown(compound, cues, notes=tuple(notes))


def _gap_notes(subject: pd.Series, took_place: np.ndarray, answered: np.ndarray) -> list[Note]:
    """Count the trials that are not scored, and those that are not learned from."""
    notes = []
    if not answered.all():
        notes.append(_count_trials(subject, ~answered, "no response to score"))
    if not took_place.all():
        notes.append(_count_trials(subject, ~took_place, "no reward or cue to learn from"))
    return notes


def _count_trials(subject: pd.Series, is_counted: np.ndarray, lack: str) -> Note:
    """Say how many trials lack something, and whose they are."""
    count = is_counted.sum()
    text = f"Of {len(subject):,} trials, {count:,} {'has' if count == 1 else 'have'} {lack}."
    return Note(text, NoteKind.LEFT_OUT, concerns=subject[is_counted].unique())
