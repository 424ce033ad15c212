"""What animals saw, got and did, trial by trial, in the form that a fit needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted
from ethocode.learning.fitting.cells import Codes, Kind, Rows, decode_rows
from ethocode.learning.fitting.tables import ColumnNames, Table, ordered_rows, unused_block_notes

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
)


@dataclass(frozen=True, eq=False)
class Observations:
    """Sequences of trials, each of which starts from an untrained state.

    A sequence is one block of one animal. Short ones are padded with trials that did not take
    place and are not scored.

    Attributes
    ----------
    kind
        Whether the animals chose, or gave binary or continuous responses.
    subjects
        The names of the animals.
    compounds
        Each set of cues that was shown, or each option.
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
        (trial, sequence): the position of the trial in `covariates`; -1 after a sequence's end.
    covariates
        Further columns of the table.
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
    covariates: pd.DataFrame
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
        covariates: Sequence[str] = (),
        codes: Codes | None = None,
        drop_unknown: bool = False,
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
        block
            Learning starts afresh in each block.
        trial
            The order of the rows. By default a column named "trial", or else the table's order.
        covariates
            Further columns to keep, such as a treatment or a dose.
        codes
            What each cell stands for: a response, a pair (response, reward), or None for no trial,
            as in {"A": (1, 1), "F": None}.
        drop_unknown
            Leave out animals with an empty response or one that is not in `codes`.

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
        columns = ColumnNames(
            subject=subject,
            choice=choice,
            response=response,
            reward=reward,
            cue=cue,
            block=block,
            trial=trial,
            covariates=tuple(covariates),
        )
        frame = ordered_rows(table, columns)
        rows = decode_rows(frame, columns, codes, drop_unknown)
        notes = unused_block_notes(frame, columns) + rows.notes
        return cls._of_rows(rows, notes)._without_silent_animals()

    @property
    def counts(self) -> np.ndarray:
        """The number of scored trials of each subject."""
        return np.bincount(self.owner, self.scored.sum(axis=0), len(self.subjects))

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
        arrays = {name: getattr(self, name).take(sequences, axis=1) for name in _TRIAL_ARRAYS}
        return replace(self, subjects=self.subjects[chosen], owner=owner, **arrays)

    @classmethod
    def _of_rows(cls, rows: Rows, notes: list[Note]) -> "Observations":
        """Lay the rows of a table out as (trial, sequence)."""
        layout = _Layout(rows)
        return cls(
            kind=rows.kind,
            subjects=layout.subjects,
            compounds=rows.compounds,
            owner=layout.owner,
            compound=layout.padded(rows.compound),
            reward=layout.padded(rows.reward),
            response=layout.padded(rows.response),
            took_place=layout.padded(rows.took_place),
            answered=layout.padded(rows.answered),
            scored=layout.padded(rows.answered),
            condition=layout.padded(np.zeros(len(rows.reward), int)),
            row=layout.padded(np.arange(len(rows.reward)), fill=-1),
            covariates=rows.covariates,
            notes=tuple(notes),
        )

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
        """Make a sequence of each block of each animal, and keep the rows' order within it."""
        subject, names = pd.factorize(rows.subject)
        block, _ = pd.factorize(rows.block)
        # One key for each pair, which sorts by subject first: there are fewer blocks than rows.
        keys, self._sequence = np.unique(subject * len(subject) + block, return_inverse=True)
        self._trial = pd.Series(self._sequence).groupby(self._sequence).cumcount().to_numpy()
        self.subjects = pd.Index(np.asarray(names), name="subject")
        self.owner = keys // len(subject)
        self._longest = self._trial.max() + 1
        if self._longest * len(keys) * len(rows.compounds) > _MOST_VALUES:
            raise InputError(
                "The table is too large: the longest sequence, times the sequences and cues, "
                "exceeds 10^8."
            )

    def padded(self, values: np.ndarray, fill: int = 0) -> np.ndarray:
        """Return each row's value at its (trial, sequence), and `fill` after a sequence's end."""
        table = np.full((self._longest, len(self.owner)), fill, values.dtype)
        table[self._trial, self._sequence] = values
        return table
