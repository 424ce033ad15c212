from pathlib import Path

import pytest

from ethocode import InputError
from ethocode.io import read_design


@pytest.mark.parametrize(
    ("name", "text", "group"),
    [
        ("a.txt", "G|2A+|B-", "G|2A+|1B-"),
        ("a.rw", "@alpha=0.2\nG|2a+|b-", "G|2A+|1B-"),
        ("a.csv", ",group,P1,P2\n1,G,2A(US),1B\n", "G|mix/2A+|mix/1B-"),
    ],
)
def test_the_name_of_a_file_gives_its_dialect(name, text, group):
    Path(name).write_text(text)
    assert [str(found) for found in read_design(name).groups] == [group]


def test_variants_of_a_stimulus_are_that_stimulus_as_in_calmr():
    Path("a.csv").write_text("Group,P1\nG,10(A_1)>(US_a)/10B>(US_b)/5(A_2)\n")
    Path("b.csv").write_text("Group,P1\nG,10A>(US)/10B>(US)/5A\n")
    assert str(read_design("a.csv")) == str(read_design("b.csv"))


def test_a_table_without_the_outcome_is_refused():
    Path("a.csv").write_text("Group,P1\nG,10A>(food)\n")
    with pytest.raises(InputError, match="`outcome`"):
        read_design("a.csv")
    assert "10A+" in str(read_design("a.csv", outcome="food"))
