"""Split labels such as "tone+light" and "AB" into their cues."""

import re
from typing import Literal, get_args

from ethocode.core import InputError, Note, NoteKind, choose, listed

# Whether each letter of a label is a cue, or only a plus sign joins cues.
Compounds = Literal["letters", "plus"]

_PLUS_BETWEEN_NAMES = re.compile(r"(?<=\w)\s*\+\s*(?=\w)")  # not the end of "CS+"


def cues_of_labels(
    labels: list[str], compounds: Compounds | None
) -> tuple[list[tuple[str, ...]], list[Note]]:
    """Return the cues in each label, with a note on those that were split into letters unasked.

    >>> cues_of_labels(["A", "AB", "tone+light"], None)[0]
    [('A',), ('A', 'B'), ('light', 'tone')]
    """
    words = [label for label in labels if label.isalpha() and len(label) > 1]
    notes = []
    if compounds is None:
        by_letter = [word for word in words if _is_compound(word, labels)]
        if by_letter:
            text = (
                f"Each letter of {listed(sorted(by_letter))} was taken for a cue. For names, give "
                "`compounds` as plus."
            )
            notes.append(Note(text, NoteKind.ASSUMED))
    else:
        choose("compounds", compounds, dict.fromkeys(get_args(Compounds)))
        by_letter = words if compounds == "letters" else []
    cues = []
    for label in labels:
        parts = list(label) if label in by_letter else _PLUS_BETWEEN_NAMES.split(label)
        cues.append(tuple(sorted(set(parts))))
    return cues, notes


def _is_compound(word: str, labels: list[str]) -> bool:
    """Tell whether each letter of a word is a cue, and ask where its case and its letters disagree.

    A compound is in capitals, and adds one new cue at most to those that occur alone or in pairs.
    """
    if not any(letter in labels for letter in word):
        return False
    known = {letter for label in labels if len(label) <= 2 and label != word for letter in label}
    has_known_letters = len(set(word) - known) <= 1 and len(set(word)) == len(word)
    if word.isupper() == has_known_letters:
        return has_known_letters
    raise InputError(
        f"The cue {word} may be a name, or the compound {'+'.join(word)}. Give `compounds` as plus "
        "if only + joins cues, or as letters if each letter is a cue."
    )
