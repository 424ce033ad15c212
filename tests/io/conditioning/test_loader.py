from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import Layout, parse_codes, read_conditioning

BEES = pd.DataFrame(
    {" Bee ": ["007", "007", "NA", "NA"], "RESPONSE": [0.5, 1.25, 2, 0.25], "Reward": [1, 0, 1, 1]}
)
MICE = """mouse,phase,drug,freezing
a,tone 1,x,1
a,tone 2,y,2
a,rest,x,3
a,shock,y,4
a,tone 3,x,5
a,tone 4,x,6
"""


def with_semicolons():
    BEES.to_csv("a.csv", index=False, sep=";", decimal=",")
    return "a.csv"


def in_utf_16():
    BEES.to_csv("a.csv", index=False, encoding="utf-16")
    return "a.csv"


def with_a_title():
    Path("a.csv").write_text("Bienen, März\n\n" + BEES.to_csv(index=False), "cp1252")
    return "a.csv"


def in_a_workbook():
    BEES.to_excel("a.xlsx", startrow=2, index=False)
    return "a.xlsx"


def read_text(text, codes=None, **layout):
    Path("a.csv").write_text(text)
    return read_conditioning(["a.csv"], Layout(**layout), codes=codes)


@pytest.mark.parametrize("write", [with_semicolons, in_utf_16, with_a_title, in_a_workbook])
def test_a_table_as_people_save_it(write):
    layout = Layout(subject="bee", response="response", reward="reward")
    found = read_conditioning([write()], layout).observations
    assert list(found.subjects) == ["007", "NA"]
    assert found.response.T.tolist() == [[0.5, 1.25], [2, 0.25]]
    assert found.reward.sum() == 3


def test_a_span_of_numbered_columns_skips_those_between():
    found = read_text("E2,E1,weight,E3\n1,0,7,1\n0,0,8,1\n", wide="E1:E3").observations
    assert found.response.T.tolist() == [[0, 1, 1], [0, 0, 1]]


def test_any_other_span_runs_rightwards_and_codes_give_its_rewards():
    codes = parse_codes(["A=1+", "T=0+", "N=0-"])
    found = read_text("first,then,last\nN,T,A\n", codes, wide="first:last").observations
    assert list(found.subjects) == ["row 2"]
    assert found.response.ravel().tolist() == [0, 0, 1]
    assert found.reward.ravel().tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("rules", "responses"),
    [
        ({"only": ("phase=tone*",)}, [1, 2, 5, 6]),
        ({"only": ("phase=tone*", "phase=rest", "drug=x")}, [1, 3, 5, 6]),
        ({"exclude": ("phase=rest", "drug=y")}, [1, 5, 6]),
    ],
)
def test_rules_pick_rows_with_a_note(rules, responses):
    found = read_text(MICE, subject="mouse", response="freezing", **rules).observations
    assert found.response.ravel().tolist() == responses
    assert found.notes[0].kind is NoteKind.LEFT_OUT


def test_a_rewarded_row_fits_the_rules_of_every_column():
    found = read_text(MICE, response="freezing", rewarded=("phase=tone*", "drug=y")).observations
    assert found.reward.ravel().tolist() == [0, 1, 0, 0, 0, 0]
    assert list(found.subjects) == ["a"]  # by the column mouse


def test_an_animals_trials_go_on_in_the_next_file():
    Path("b.csv").write_text("bee,per,group\nx,0,paired\ny,0,\n")
    Path("a.csv").write_text("bee,per,group\nx,1,paired\n")
    layout = Layout(subject="bee", response="per", group="group")
    data = read_conditioning(["b.csv", "a.csv"], layout)
    assert data.observations.response[:, 0].tolist() == [0, 1]
    assert data.observations.notes[0].concerns == ("x",)
    assert data.groups == {"x": "paired", "y": "no group"}


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        (MICE, {}, "one of `choice`, `response`, `wide`"),
        (MICE, {"response": "freezing", "only": ("drug=z",)}, "No row has drug=z"),
        (MICE, {"response": "freezing", "group": "drug"}, "rows in several groups"),
        ("block,per\n1,0\n", {"response": "per"}, "Give `block`"),
        ("E1,E2\n0,1\n", {"wide": "E2:E1"}, "the earliest first"),
    ],
)
def test_a_layout_that_does_not_fit_is_refused(text, layout, message):
    with pytest.raises(InputError, match=message):
        read_text(text, **layout)


def test_a_wide_table_of_numbers_with_marks_between_thousands():
    found = read_text("E1;E2\n1.234,5;2,5\n3,5;2.000\n", wide="E1:E2").observations
    assert found.response.T.tolist() == [[1234.5, 2.5], [3.5, 2000]]


def test_conditions_are_labels_and_covariates_are_numbers():
    text = "rat,block,dose,y\na,1,0.5,0\na,2,,1\nb,2,2,1\n"
    layout = {"subject": "rat", "response": "y", "block": "none"}
    found = read_text(text, **layout, condition=("block",), covariate=("dose",)).observations
    assert found.covariate("block")[0].tolist() == ["1", "2"]
    assert_array_equal(found.covariate("dose"), [[0.5, 2], [np.nan, np.nan]])
