import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethocode import InputError
from ethocode.learning import (
    Design,
    Group,
    Phase,
    TrialType,
    from_calmr,
    from_palms,
    parse_design,
    schedule,
)

CUES = st.lists(st.sampled_from(["A", "B", "tone", "Licht 2"]), min_size=1, unique=True).map(tuple)
TYPES = st.lists(
    st.builds(TrialType, CUES, st.booleans(), st.integers(1, 99)), min_size=1, max_size=3
)
PHASES = st.builds(Phase, TYPES.map(tuple), st.booleans(), st.sampled_from([None, 0.0, -2.5]))


@given(st.lists(PHASES, min_size=1, max_size=3))
def test_a_written_design_reads_back(phases):
    design = Design((Group("Gruppe Ä-1", tuple(phases)),))
    assert parse_design(str(design)) == design


@given(st.text("AB(US)|/+-#019rand=lm >!@", max_size=12))
def test_any_text_is_a_design_or_a_message(text):
    with contextlib.suppress(InputError):
        assert len(parse_design(text).groups[0]) > 0
    for read in (lambda: from_palms(f"G|{text}"), lambda: from_calmr([["G", text]])):
        with contextlib.suppress(InputError):
            assert len(read().groups[0]) > 0


def test_each_program_keeps_its_order_of_trials():
    def order(design):
        return "".join(kind.cues[0] for _, kind in schedule(design)["G"])

    assert order(from_palms("G|4A+/2B-")) == "AAAABB"
    assert order(from_calmr([["G", "4A(US)/2B"]])) == "AABAAB"
    shuffled = order(from_calmr([["G", "40A>(US)/20B", "TRUE"]]))
    assert {shuffled[k : k + 3] for k in range(0, 60, 3)} == {"AAB", "ABA", "BAA"}


def test_palms_settings_hold_for_the_groups_below_them():
    design = from_palms(
        "# test\n@alpha_B'=0.3;betan=0.1;num_trials=7\nG/cc|lambda=0/ab'+\n@model=Le Pelley's "
        "Hybrid;alpha_hall=0.6\nH|A"
    )
    first, second = design.models.values()
    assert (first.alpha, first.beta_off, first.configural) == ({"A": 0.2, "B'": 0.3}, 0.1, True)
    assert (second.sigma, design.orders, design.groups[0].phases[0].outcome) == (0.6, 7, 0)
    with pytest.raises(InputError, match="Line 1: Cannot read the design at character 9"):
        from_palms("G|2A+/3B*")


def test_timing_sizes_and_contexts_read_back():
    text = "G|rand/mix/duration=2/gap=0.5/context=(box)/2B>AC+0.5/4#A+/1(US)+/2A++"
    assert str(parse_design(text)) == text


def test_us_in_brackets_is_one_reinforced_trial():
    assert parse_design("A(US)") == parse_design("1A+")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G|10A*", "character 6"),
        ("G|10A", r"needs \+"),
        ("10a+", "character 3"),
        ("G|10A+/", "ends too early"),
        ("A+B|3A+", "character 3"),
        ("3ABA+", "twice"),
        ("0A+", "1 or more"),
        ("G|rand", "0 trials"),
        ("99999999999A+", "a group needs"),
        ("G|A+\nG|B+", "Two groups"),
        ("", "empty"),
    ],
)
def test_mistakes_are_pointed_at(text, message):
    with pytest.raises(InputError, match=message):
        parse_design(text)
