import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.learning import Observations, wide_to_long

CODES = {"A": (1, 1), "T": (0, 1), "N": (0, 0), "F": None}


def coded(bees, **options):
    """Read one string of codes for each bee."""
    wide = {"bee": list(bees)}
    for trial in range(3):
        wide[trial] = [cells[trial] for cells in bees.values()]
    table = wide_to_long(wide, range(3))
    return Observations.of(table, subject="bee", response="response", codes=CODES, **options)


def test_rows_are_sorted_by_trial_within_each_animal():
    table = {"rat": ["b", "a", "b", "a", "b"], "trial": [3, 2, 1, 1, 2], "y": [3, 20, 1, 10, 2]}
    data = Observations.of(table, subject="rat", response="y")
    assert list(data.subjects) == ["a", "b"]
    assert_array_equal(data.response.T, [[10, 20, 0], [1, 2, 3]])
    assert_array_equal(data.scored.T, [[True, True, False], [True, True, True]])


def test_picking_animals_keeps_all_their_blocks():
    table = {"rat": ["a", "a", "b", "c", "c"], "day": [1, 2, 1, 1, 2], "y": [1, 2, 3, 4, 5]}
    data = Observations.of(table, subject="rat", block="day", response="y")
    picked = data.of_subjects(np.array([2, 1, 2]))
    assert_array_equal(picked.response, [[4, 5, 3, 4, 5]])
    assert_array_equal(picked.owner, [0, 0, 1, 2, 2])


def test_labels_are_split_into_cues_only_where_that_is_meant():
    table = {"cue": ["tone + light", "CS+", "AB", "A", "XY"], "y": range(5)}
    compounds = Observations.of(table, response="y", cue="cue").compounds
    assert compounds == [("light", "tone"), ("CS+",), ("A", "B"), ("A",), ("XY",)]


def test_codes_give_responses_and_rewards():
    data = coded({"a": "NTA"})
    assert_array_equal(data.response.T, [[0, 0, 1]])
    assert_array_equal(data.reward.T, [[0, 1, 1]])
    assert data.notes == ()


def test_whatever_is_left_out_is_noted_with_its_animals():
    data = coded({"whole": "TAA", "odd": "T?A", "gap": "TFA", "dead": "FFF"}, drop_unknown=True)
    assert list(data.subjects) == ["whole", "gap"]
    assert_array_equal(data.counts, [3, 2])
    assert {note.kind for note in data.notes} == {NoteKind.LEFT_OUT}
    concerned = [note.concerns for note in data.notes]
    assert concerned == [("odd",), ("gap", "dead"), ("gap", "dead"), ("dead",)]


def test_an_unused_block_and_a_missing_reward_are_noted_as_assumptions():
    notes = Observations.of({"block": [1, 2], "y": [0, 1]}, response="y").notes
    assert [note.kind for note in notes] == [NoteKind.ASSUMED, NoteKind.ASSUMED]


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        ({"y": [0, 1]}, {"choice": "y"}, "a choice column and a reward column"),
        ({"y": [0, 1]}, {"response": "x"}, "no column x"),
        ({"y": []}, {"response": "y"}, "No row"),
        ({"y": [0, 1], "s": ["a", None]}, {"response": "y", "subject": "s"}, "lacks its s"),
        ({"y": [0, 1], "t": [1, 1]}, {"response": "y", "trial": "t"}, "Several rows have t 1"),
        ({"y": [0, 1], "r": [1, "x"]}, {"response": "y", "reward": "r"}, "must hold numbers"),
        ({"y": [0, 1], "r": [None, None]}, {"response": "y", "reward": "r"}, "is empty"),
        ({"y": [0, "x"]}, {"response": "y"}, "`codes`.*`drop_unknown`"),
    ],
)
def test_a_bad_table_is_refused(table, columns, message):
    with pytest.raises(InputError, match=message):
        Observations.of(table, **columns)
