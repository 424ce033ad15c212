"""Notes: what to doubt about a result, and what was done to the data on the way."""

import json
from collections.abc import Hashable, Iterable, Mapping
from enum import StrEnum
from typing import Any, Self

from ethocode.core.wording import printable


class Severity(StrEnum):
    """How much a note matters.

    Attributes
    ----------
    INFO
        It helps to read the result.
    WARNING
        The result may mislead. Reports show it beside the verdicts.
    """

    INFO = "info"
    WARNING = "warning"


class NoteKind(StrEnum):
    """What a note is about. The first six kinds are warnings, unless a note says otherwise.

    Attributes
    ----------
    TOO_FEW
        There are too few trials, spikes, animals or draws.
    UNRELIABLE
        The value may be biased, or its interval or test may be wrong, for another reason.
    NOT_CONVERGED
        A fit or a simulation did not settle.
    UNDEFINED
        A value or an interval does not exist for these data.
    SUSPECT_INPUT
        The data look like a mistake, such as clocks that do not match.
    NOT_ANALYSED
        A whole file or animal was skipped.
    LEFT_OUT
        Some trials, units, samples or tests were left out.
    ALTERED
        The data were changed, as by sorting or interpolation.
    ASSUMED
        Something was chosen or taken for granted on the user's behalf.
    INTERPRETATION
        How to read the result, as that it is a lower bound.
    REMARK
        Anything else, such as plain text from a user's own model.
    """

    TOO_FEW = "too_few"
    UNRELIABLE = "unreliable"
    NOT_CONVERGED = "not_converged"
    UNDEFINED = "undefined"
    SUSPECT_INPUT = "suspect_input"
    NOT_ANALYSED = "not_analysed"
    LEFT_OUT = "left_out"
    ALTERED = "altered"
    ASSUMED = "assumed"
    INTERPRETATION = "interpretation"
    REMARK = "remark"


_WARNINGS = {
    NoteKind.TOO_FEW,
    NoteKind.UNRELIABLE,
    NoteKind.NOT_CONVERGED,
    NoteKind.UNDEFINED,
    NoteKind.SUSPECT_INPUT,
    NoteKind.NOT_ANALYSED,
}


class Note(str):
    """A sentence about a result. It is a string, with fields that a program can test.

    Parameters
    ----------
    text
        The sentence. Its wording may change between versions; the fields do not.
    kind
        What it is about.
    concerns
        The units, animals or files that it is about. Empty means the whole result.
    severity
        By default, that of its kind.

    Examples
    --------
    >>> note = Note("Only 3 trials.", NoteKind.TOO_FEW, concerns=[7])
    >>> note, note.is_warning, note.concerns
    ('Only 3 trials.', True, ('7',))
    """

    kind: NoteKind
    concerns: tuple[str, ...]
    severity: Severity

    def __new__(
        cls,
        text: str,
        kind: NoteKind = NoteKind.REMARK,
        *,
        concerns: Iterable[object] = (),
        severity: Severity | None = None,
    ) -> Self:
        """Make the string, and give it its fields."""
        if severity is None:
            severity = Severity.WARNING if kind in _WARNINGS else Severity.INFO
        if isinstance(concerns, str):  # one name, and not its letters
            concerns = [concerns]
        note = super().__new__(cls, text)
        note.kind = NoteKind(kind)
        note.concerns = tuple(str(name) for name in concerns)
        note.severity = Severity(severity)
        return note

    @property
    def is_warning(self) -> bool:
        """Whether the result may mislead."""
        return self.severity is Severity.WARNING

    def revised(self, text: str | None = None, concerns: Iterable[object] | None = None) -> "Note":
        """Return a note of the same kind and severity, with another text or other subjects.

        Parameters
        ----------
        text, concerns
            What to replace; None keeps it.

        Returns
        -------
        Note
            A new note.
        """
        if text is None:
            text = str(self)
        if concerns is None:
            concerns = self.concerns
        return Note(text, self.kind, concerns=concerns, severity=self.severity)


class CountedNote(Note):
    """A note that ends by counting the results of a batch that it concerns.

    Attributes
    ----------
    general
        The note without that count.
    flagged
        How many results it concerns.
    """

    general: Note
    flagged: int

    @classmethod
    def of(
        cls, general: Note, flagged: int, total: int, noun: str, concerns: Iterable[object]
    ) -> "CountedNote":
        """Say that a note concerns `flagged` of `total` results, which `noun` names."""
        text = f"{general} This concerns {flagged:,} of {total:,} {noun}."
        note = cls(text, general.kind, concerns=concerns, severity=general.severity)
        note.general = general
        note.flagged = flagged
        return note


def recounted_notes(notes: Iterable[Note], total: int, noun: str) -> tuple[Note, ...]:
    """Merge the notes of several batches, which have `total` results between them."""
    by_sentence: dict[Note, list[Note]] = {}
    for note in notes:
        general = note.general if isinstance(note, CountedNote) else note
        by_sentence.setdefault(general, []).append(note)
    merged: list[Note] = []
    for general, copies in by_sentence.items():
        concerns = dict.fromkeys(name for copy in copies for name in copy.concerns)
        flagged = sum(copy.flagged for copy in copies if isinstance(copy, CountedNote))
        if flagged > 0:
            merged.append(CountedNote.of(general, flagged, total, noun, concerns))
        else:
            merged.append(general.revised(concerns=concerns))
    return tuple(merged)


def as_note(text: str, kind: NoteKind = NoteKind.REMARK) -> Note:
    """Return a note as it is, and make a user's plain text into a note of this kind."""
    if isinstance(text, Note):
        return text
    return Note(text, kind)


def distinct_notes(notes: Iterable[str]) -> tuple[Note, ...]:
    """Keep each sentence once, in order, with all that its copies concern."""
    first_copies: dict[str, Note] = {}
    subjects: dict[str, list[str]] = {}
    for note in map(as_note, notes):
        first_copies.setdefault(note, note)
        subjects.setdefault(note, []).extend(note.concerns)
    return tuple(
        note.revised(concerns=dict.fromkeys(subjects[note])) for note in first_copies.values()
    )


def with_notes(text: str, notes: Iterable[str]) -> str:
    """Return a result's text, followed by a line for each note."""
    lines = [f"Note: {note}" for note in notes]
    return printable("\n".join([text, *lines]))


def notes_to_attrs(notes: Iterable[str]) -> dict[str, str]:
    """Return attributes that netCDF can hold: the sentences, and the whole notes, as JSON."""
    typed = [as_note(note) for note in notes]
    records = [
        {"text": note, "kind": note.kind, "severity": note.severity, "concerns": note.concerns}
        for note in typed
    ]
    return {"notes": json.dumps(typed), "typed_notes": json.dumps(records)}


def notes_from_attrs(attrs: Mapping[Hashable, Any]) -> tuple[Note, ...]:
    """Return the notes that `notes_to_attrs` stored."""
    return tuple(Note(**record) for record in json.loads(attrs["typed_notes"]))
