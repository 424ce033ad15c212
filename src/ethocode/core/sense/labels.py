"""Merge labels that differ only in spelling, and empty those that mean that none is known."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import get_args

import pandas as pd

from ethocode.core import InputError, Note, NoteKind, choose, counted, listed
from ethocode.core.sense import Spelling
from ethocode.core.sense.missing import MISSING_TEXTS, NO_CODE, declared_codes

# These can be names too: NA is also noradrenaline.
_PERHAPS_MISSING = ("NA", "na", "NULL", "?")
# A label with fewer rows than this share of the rarest other's is no planned level.
_RARE = 0.5
# A float cannot hold a whole number of 16 digits, so that is a name.
# So is the clone 1E3, whose exponent has no sign.
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d+)?|[.,]\d+)([eE][-+]\d\d?)?")
# As in "left-odour". Beside a digit or a single letter it may be a sign, or part two cues.
_HYPHEN = re.compile(r"(?<=[^\W\d]{2})-(?=[^\W\d]{2})")
# Spellings that may differ on purpose: the cues a and A, the genotypes Aa and AA, the names 007
# and 7, or the first and the tenth mouse of a cage, 3.1 and 3.10.
_PERHAPS_MEANT = re.compile(r"[^\W\d_]{1,2}|0\d+|[1-9]\d*\.10")


def checked_labels(
    cells: pd.Series, spelling: Spelling | None = None, missing: Sequence[str | float] = ()
) -> tuple[pd.Series, list[Note]]:
    """Return a named column without texts that mean missing, and with one spelling of each label.

    >>> checked_labels(pd.Series(["left", "Left ", "#N/A", "left"], name="side"))[0].tolist()
    ['left', 'left', nan, 'left']
    """
    known, missing_notes = without_missing_labels(cells, missing)
    merged, twin_notes = with_twins_merged(known, spelling)
    return merged, [*missing_notes, *twin_notes]


def without_missing_labels(
    cells: pd.Series, missing: Sequence[str | float] = ()
) -> tuple[pd.Series, list[Note]]:
    """Empty the cells that say that the label is missing, with a note that counts them."""
    counts = _counts(cells)
    declared = declared_codes(missing, cells.name)
    codes = {loosely(code) for code in (*MISSING_TEXTS, *declared) if code != NO_CODE}
    found = [label for label in counts if loosely(label) in codes]
    known = {label: count for label, count in counts.items() if label not in found}
    doubtful = [] if declared else [label for label in _PERHAPS_MISSING if label in known]
    guessed = [label for label in doubtful if _is_no_level(label, known)]

    notes = []
    for label in doubtful:
        if label not in guessed:
            text = (
                f"In {cells.name!r}, {label} was taken for a label ({counted(known[label], 'row')})"
                f". If it means that the label is missing, give `missing` as {label}."
            )
            notes.append(Note(text, NoteKind.ASSUMED))
    found += guessed
    if not found:
        return cells, notes
    rows = counted(sum(counts[label] for label in found), "row")
    text = f"In {cells.name!r}, {listed(found)} was taken for missing ({rows})."
    if guessed:
        text += f" If {listed(guessed)} is a label, give `missing` as {NO_CODE}."
    return cells.astype(object).mask(cells.isin(found)), [*notes, Note(text, NoteKind.LEFT_OUT)]


def with_twins_merged(
    cells: pd.Series, spelling: Spelling | None = None
) -> tuple[pd.Series, list[Note]]:
    """Give labels that differ only in case, spaces or a number's form their commonest spelling.

    Where they may differ on purpose, `spelling` must say whether to merge them ("loose") or not.
    """
    if spelling is not None:
        choose("spelling", spelling, dict.fromkeys(get_args(Spelling)))
    if spelling == "exact":
        return cells, []
    counts = _counts(cells)
    spellings_of: dict[str, list[Hashable]] = {}
    for label in counts:
        spellings_of.setdefault(loosely(label), []).append(label)
    usual_of = {}
    for twins in spellings_of.values():
        if spelling is None and len(twins) > 1:
            _require_accidental(twins, cells.name)
        usual_of.update(dict.fromkeys(twins[1:], twins[0]))
    if not usual_of:
        return cells, []

    changes = listed(f"{twin!r} as {usual!r}" for twin, usual in usual_of.items())
    rows = counted(sum(counts[twin] for twin in usual_of), "row")
    text = (
        f"In {cells.name!r}, read {changes} ({rows}). If they differ on purpose, give `spelling` "
        "as exact."
    )
    merged = cells.astype(object).map(lambda label: usual_of.get(label, label))
    return merged, [Note(text, NoteKind.ALTERED)]


def _counts(cells: pd.Series) -> dict[Hashable, int]:
    """Count each label's rows: the commonest first, and whatever the order of the rows."""
    counts = cells.value_counts(sort=False)
    pairs = sorted(counts[counts > 0].items(), key=lambda pair: (-pair[1], str(pair[0])))
    return dict(pairs)


def _tidy(label: object) -> str:
    """Return a label as text, with single plain spaces between its words and none around them."""
    return " ".join(unicodedata.normalize("NFKC", str(label)).split())


def loosely(label: object) -> str:
    """Return what all spellings of a label share.

    >>> loosely(" CS +"), loosely("tone_A"), loosely("1.50"), loosely(-0.0)
    ('cs+', 'tonea', '1.5', '0')
    """
    text = _tidy(label).replace("\N{MINUS SIGN}", "-")
    if len(text) > 1:
        text = text.removesuffix(".")
    if _NUMBER.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():zf}"
    text = _HYPHEN.sub(" ", text)
    # Between two digits a space parts numbers: "1 12" is not "11 2".
    return re.sub(r"(?<!\d)[ _]|[ _](?!\d)", "", text).casefold()


def _is_no_level(label: Hashable, counts: dict[Hashable, int]) -> bool:
    """Tell whether a text stands among plain numbers, or is much rarer than every other label."""
    others = {other: count for other, count in counts.items() if other not in _PERHAPS_MISSING}
    if not others:
        return False
    texts = [_tidy(other) for other in others]
    if all(_NUMBER.fullmatch(text) and not _PERHAPS_MEANT.fullmatch(text) for text in texts):
        return True
    return counts[label] < _RARE * min(others.values())


def _require_accidental(twins: list[Hashable], column: object) -> None:
    """Refuse to guess about spellings that may differ on purpose."""
    texts = sorted({_tidy(twin) for twin in twins})
    if len(texts) > 1 and any(_PERHAPS_MEANT.fullmatch(text) for text in texts):
        raise InputError(
            f"The column {column!r} has the labels {' and '.join(texts)}. Give `spelling` as "
            "exact if they differ on purpose, or as loose if they are one label."
        )
