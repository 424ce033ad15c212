"""What animals saw, got and did, trial by trial, in the form that a fit needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted
from ethocode.core.sense import Spelling
from ethocode.learning.fitting.reading.cells import Codes, Rows, decode_rows
from ethocode.learning.fitting.reading.compounds import Compounds
from ethocode.learning.fitting.reading.kinds import Kind, ResponseKind
from ethocode.learning.fitting.reading.rewards import RewardScale
from ethocode.learning.fitting.reading.sense import checked_cells, without_summaries
from ethocode.learning.fitting.reading.sequences import find_sequences
from ethocode.learning.fitting.reading.tables import ColumnNames, Table, checked_table, row_labels
from ethocode.learning.models.base import require_between

# A limit on memory. All sequences are padded to the longest, so one long one can exhaust it.
_MOST_VALUES = 10**8
_TRIAL_ARRAYS = (
    "compound",
    "reward",
    "response",
    "took_place",
    "answered",
    "scored",
    "condition",
    "row",
    "position",
    "forgone",
    "out_of",
    "at_cue",
)
# What an array holds after the end of a sequence, unless that is 0.
_PADDING = {"row": -1, "out_of": 1}
_LONGEST_DELAY_S = 3600


@dataclass(frozen=True, eq=False)
class Observations:
    """Sequences of trials, each of which starts from an untrained state.

    A sequence is one block of one animal. Short ones are padded with trials that did not take
    place and are not scored.

    Attributes
    ----------
    kind
        "choice"; "signal"; or that of the responses: "binary", "continuous", "share", "count" or
        "successes".
    subjects
        The names of the animals: as they first appear or, if the rows are shuffled, sorted.
    compounds
        Each set of cues that was shown, or each option. Where sequences have different options,
        these are each sequence's first, second and so on.
    owner
        The index in `subjects` of each sequence, in order.
    compound
        (trial, sequence): the index in `compounds` of what was shown or chosen.
    reward, response
        (trial, sequence): the size of the US, and the response before it (0 for choices).
    took_place, answered, scored
        (trial, sequence): whether the trial is learned from, whether it has a response, and
        whether that counts in the likelihood. A trial that is held out is answered but not scored.
    condition
        (trial, sequence): which of its animal's sets of parameters holds on the trial, from 0.
    row
        (trial, sequence): the trial's position in the table, from 0; -1 after a sequence's end.
    labels, covariates
        For each row of the table: its subject, block, trial, cue and choice; and further columns.
    reward_scale
        How rewards become the outcomes that a rule learns from.
    position
        (trial, option, sequence): the option's place in the offer, or -1 if it is not on offer.
        None if every option always is.
    sides_known
        Whether those places are known, and do not rest on what was chosen.
    forgone
        (trial, sequence): what the other option would have paid, if the animal was told.
    out_of
        (trial, sequence): the attempts, of which `response` is the share that succeeded.
    whole
        The largest possible share: 1 or 100.
    at_cue
        (trial, sequence): whether a signal is that at the cue. Where there is also one at the US,
        each trial takes two places, and only the second is learned from.
    delay
        The seconds from a cue's onset to the US.
    notes
        What was left out or taken for granted.
    """

    kind: Kind
    subjects: pd.Index
    compounds: list[tuple[str, ...]]
    owner: np.ndarray
    compound: np.ndarray
    reward: np.ndarray
    response: np.ndarray
    took_place: np.ndarray
    answered: np.ndarray
    scored: np.ndarray
    condition: np.ndarray
    row: np.ndarray
    labels: pd.DataFrame
    covariates: pd.DataFrame
    reward_scale: RewardScale
    position: np.ndarray | None = None
    sides_known: bool = True
    forgone: np.ndarray | None = None
    out_of: np.ndarray | None = None
    whole: float = 1.0
    at_cue: np.ndarray | None = None
    delay: float = 1.0
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(
        cls,
        table: Table,
        *,
        subject: str | None = None,
        choice: str | None = None,
        response: str | None = None,
        reward: str | None = None,
        cue: str | None = None,
        block: str | None = None,
        trial: str | None = None,
        resume: bool = False,
        offered: Sequence[str] = (),
        loss: str | None = None,
        forgone: str | None = None,
        kind: ResponseKind | None = None,
        out_of: str | float | None = None,
        at_cue: str | None = None,
        at_us: str | None = None,
        delay: float = 1.0,
        covariates: Sequence[str] = (),
        codes: Codes | None = None,
        drop_unknown: bool = False,
        missing: Sequence[str | float] = (),
        spelling: Spelling | None = None,
        compounds: Compounds | None = None,
    ) -> "Observations":
        """Read a table with a row for each trial. The options name its columns.

        Parameters
        ----------
        table
            A DataFrame, or what can be made into one.
        subject
            The animal. Without it, all rows are one animal's.
        choice, response
            One of them: the option chosen, or the response to the cue before the US.
        reward
            The size of the US. Without it, every trial counts as rewarded.
        cue
            Labels such as "tone" or "tone+light". "AB" is a compound if A or B also occurs alone.
            For choices: the situation, in each of which the options have their own values.
        block
            Learning starts afresh whenever this label changes.
        trial
            The order of the rows. By default a column such as "trial" or "trial_no"; with "none",
            or without one, the table's order.
        resume
            Where a block's label returns, learning goes on from the end of that block.
        offered
            A column for each place in which an option is offered, such as left and right. By
            default the offer is inferred from what is chosen in each block.
        loss
            Losses, with either sign, which are taken from the reward.
        forgone
            What the other of two options would have paid, where the animal was told.
        kind
            That of the responses. By default their values decide, and never for "count".
        out_of
            A column or a number: the attempts or the time of which each response is a part.
        at_cue, at_us
            In place of a response, one or both of: a neural signal at the cue, and when the US is
            due.
        delay
            The seconds from the cue's onset to the US, for TD.
        covariates
            Further columns to keep, such as a treatment or a dose.
        codes
            What each cell stands for: a response, a pair (response, reward), or None for no trial,
            as in {"A": (1, 1), "F": None}.
        drop_unknown
            Leave out animals with an empty response or one that is not in `codes`.
        missing
            What stands for a missing value, such as -999 or "COLUMN=-1"; or "none". By default, a
            usual code that lies apart from the data.
        spelling
            Whether labels such as "Left" and "left" differ ("exact") or are one ("loose"). By
            default they are one, but for single letters and the like you are asked.
        compounds
            Whether each letter of a label such as "AB" is a cue ("letters"), or only + joins cues
            ("plus").

        Returns
        -------
        Observations
            Of the animals that have a response.

        Examples
        --------
        >>> table = {"bee": ["a", "a", "a", "b", "b"], "extends": [0, 1, 1, 0, None]}
        >>> Observations.of(table, subject="bee", response="extends").counts
        array([3., 1.])
        """
        require_between("`delay`", delay, 0, _LONGEST_DELAY_S)
        columns = ColumnNames(
            subject=subject,
            choice=choice,
            response=response,
            at_cue=at_cue,
            at_us=at_us,
            reward=reward,
            loss=loss,
            forgone=forgone,
            offered=tuple(offered),
            out_of=out_of,
            cue=cue,
            block=block,
            trial=trial,
            covariates=tuple(covariates),
        )
        given = checked_table(table, columns)
        trials, summary_notes = without_summaries(given.reset_index(drop=True), columns)
        trials, cell_notes = checked_cells(trials, columns, spelling, missing, codes is not None)
        sequence, order_notes = find_sequences(trials, columns, resume)
        ordered = trials.loc[sequence.index]
        rows = decode_rows(ordered, sequence, columns, codes, drop_unknown, kind, compounds)
        frame = trials.reindex(range(len(given)))  # a summary keeps its place, as an empty row
        layout = _Layout(rows)
        arrays = {name: layout.padded(name, values) for name, values in rows.arrays.items()}
        found = cls(
            kind=rows.kind,
            subjects=layout.subjects,
            compounds=rows.compounds,
            owner=layout.owner,
            **arrays,
            scored=arrays["answered"].copy(),
            condition=np.zeros_like(arrays["row"]),
            labels=row_labels(frame, columns).set_axis(given.index),
            covariates=frame[list(columns.covariates)],
            reward_scale=rows.reward_scale,
            sides_known=rows.sides_known,
            whole=rows.whole,
            delay=delay,
            notes=(*summary_notes, *cell_notes, *order_notes, *rows.notes),
        )
        return found._without_silent_animals()

    @property
    def counts(self) -> np.ndarray:
        """The number of scored trials of each subject."""
        return np.bincount(self.owner, self.scored.sum(axis=0), len(self.subjects))

    @property
    def is_at_cue(self) -> np.ndarray:
        """(trial, sequence): `at_cue`, which is False throughout for anything but a signal."""
        return np.zeros_like(self.scored) if self.at_cue is None else self.at_cue

    @property
    def has_two_signals(self) -> bool:
        """Whether each trial takes two places: for the signal at its cue, and that at its US."""
        at_cue = self.is_at_cue[self.row >= 0]
        return bool(at_cue.any() and not at_cue.all())

    @property
    def attempts(self) -> np.ndarray:
        """(trial, sequence): `out_of`, which is 1 throughout for anything but successes."""
        return np.ones_like(self.response) if self.out_of is None else self.out_of

    def covariate(self, name: str) -> np.ndarray:
        """Lay a further column out like the trials.

        Parameters
        ----------
        name
            One of the columns of `covariates`.

        Returns
        -------
        np.ndarray
            (trial, sequence): floats for a column of numbers, and otherwise its labels. It is NaN
            for an empty cell, and after a sequence's end.
        """
        cells = self.covariates[name]
        values = cells.to_numpy(float if pd.api.types.is_numeric_dtype(cells) else object)
        return np.where(self.row >= 0, values[self.row], np.nan)

    def of_subjects(self, chosen: np.ndarray) -> "Observations":
        """Pick some of the animals.

        Parameters
        ----------
        chosen
            Indices in `subjects`. An index may repeat.

        Returns
        -------
        Observations
            Their sequences, in that order.
        """
        edges = np.searchsorted(self.owner, np.arange(len(self.subjects) + 1))
        sizes = np.diff(edges)[chosen]  # how many sequences each has
        owner = np.repeat(np.arange(len(chosen)), sizes)
        new_starts = np.cumsum(sizes) - sizes
        place_within_owner = np.arange(len(owner)) - new_starts[owner]
        sequences = edges[chosen][owner] + place_within_owner
        arrays = {}
        for name in _TRIAL_ARRAYS:
            values = getattr(self, name)
            if values is not None:
                arrays[name] = values.take(sequences, axis=-1)
        return replace(self, subjects=self.subjects[chosen], owner=owner, **arrays)

    def _without_silent_animals(self) -> "Observations":
        """Leave out the animals without any response, with a note."""
        responds = self.counts > 0
        if responds.all():
            return self
        silent = self.subjects[~responds]
        text = f"Left out {counted(len(silent), 'animal')} with no response."
        note = Note(text, NoteKind.LEFT_OUT, concerns=silent)
        return replace(self.of_subjects(np.flatnonzero(responds)), notes=(*self.notes, note))


class _Layout:
    """The place (trial, sequence) of each row, with the `subjects` and each sequence's `owner`."""

    def __init__(self, rows: Rows) -> None:
        """Place the rows, which come in the order of the animals and their sequences."""
        subject, names = pd.factorize(rows.subject)
        _, first_rows, self._sequence = np.unique(
            rows.sequence, return_index=True, return_inverse=True
        )
        self._trial = np.arange(len(subject)) - first_rows[self._sequence]
        self.subjects = pd.Index(names, name="subject")
        self.owner = subject[first_rows]
        self._longest = self._trial.max() + 1
        if self._longest * len(self.owner) * len(rows.compounds) > _MOST_VALUES:
            raise InputError(
                "The table is too large: the longest sequence, times the sequences and cues, "
                "exceeds 10^8."
            )

    def padded(self, name: str, values: np.ndarray) -> np.ndarray:
        """Turn (row, ...) into (trial, ..., sequence)."""
        shape = (self._longest, *values.shape[1:], len(self.owner))
        table = np.full(shape, _PADDING.get(name, 0), values.dtype)
        table[self._trial, ..., self._sequence] = values
        return table
