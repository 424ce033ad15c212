import pandas as pd
import pytest

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.core.sense.labels import checked_labels


def checked(labels, **options):
    cells, notes = checked_labels(pd.Series(labels, name="cue", dtype=object), **options)
    return [None if pd.isna(cell) else cell for cell in cells], [note.kind for note in notes]


@pytest.mark.parametrize(
    ("usual", "twin"),
    [
        ("left", "Left"),
        ("left", " left "),
        ("1", "1.0"),
        (1, "1"),
        ("0,5", "0.50"),
        ("CS+", "cs +"),
        ("tone A", "tone_a"),
        ("m1", "M1"),
        ("left odour", "left-odour"),
        ("0.5", ".5"),
        ("0.001", "1e-03"),
        ("left", "left."),
        ("left", "\uff4ceft"),
        ("Grün", "GRÜN"),
    ],
)
def test_twins_get_their_commonest_spelling(usual, twin):
    assert checked([twin, usual, usual, "other"]) == ([usual] * 3 + ["other"], [NoteKind.ALTERED])
    assert checked([twin, usual], spelling="exact") == ([twin, usual], [])


@pytest.mark.parametrize(
    "labels",
    [
        ["CS+", "CS-"],
        ["1", "-1", "10"],
        ["1 12", "11 2"],
        ["None", "null", "-", "left"],
        ["1E3", "10E2"],
        ["A-B", "AB"],
        ["pH-1", "pH 1"],
    ],
)
def test_labels_that_differ_are_left_alone(labels):
    assert checked(labels) == (labels, [])


@pytest.mark.parametrize("labels", [["A", "a"], ["AA", "Aa"], ["007", "7"]])
def test_spellings_that_may_differ_on_purpose_are_asked_about(labels):
    with pytest.raises(InputError, match="`spelling`"):
        checked(labels)
    assert checked(labels, spelling="exact")[0] == labels
    assert checked(labels, spelling="loose")[0] == [labels[0]] * 2


@pytest.mark.parametrize("text", ["NaN", "nan", "#N/A", "N/A", "n.a.", "#DIV/0!", "<undefined>"])
def test_texts_that_mean_missing(text):
    assert checked([text, "left"]) == ([None, "left"], [NoteKind.LEFT_OUT])


def test_na_is_a_label_only_where_it_could_be_a_planned_one():
    assert checked(["NA", "DA"] * 3) == (["NA", "DA"] * 3, [NoteKind.ASSUMED])
    assert checked(["NA", "DA"], missing=["NA"])[0] == [None, "DA"]
    assert checked(["NA", "na", "45", "90"])[0] == [None, None, "45", "90"]
    rare = ["NA", *["left", "right"] * 3]
    assert checked(rare)[0][0] is None
    assert checked(rare, missing=["none"]) == (rare, [])
