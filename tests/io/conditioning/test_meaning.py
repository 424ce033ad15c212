"""Tables that read without fault, but could be taken to mean something else."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.io import Layout, read_conditioning
from ethocode.learning import Observations, fit

ROLES = {"subject": "bee", "response": "per", "reward": "us", "cue": "odour"}
RESPONSES = (np.random.default_rng(0).random((12, 8)) < np.linspace(0.1, 0.9, 8)).astype(int)


@pytest.fixture
def bees():
    bee, trial = np.indices(RESPONSES.shape).reshape(2, -1) + 1
    columns = {"bee": [f"bee{number}" for number in bee], "trial": trial, "odour": "lemon", "us": 1}
    return pd.DataFrame(columns | {"per": RESPONSES.ravel()})


def from_file(table, **layout):
    table.to_csv("a.csv", index=False)
    return read_conditioning(["a.csv"], Layout(**layout)).observations


@pytest.fixture(params=[from_file, Observations.of], ids=["file", "python"])
def read(request):
    return lambda table, **options: request.param(table, **(ROLES | options))


def shuffled(table):
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize("name", ["trial", "Trial no.", "trialNum", "trial_n"])
@pytest.mark.parametrize("form", ["{}", "T{}"])
def test_rows_are_ordered_by_their_trials(read, bees, name, form):
    table = bees.assign(trial=bees["trial"].map(form.format)).rename(columns={"trial": name})
    assert_array_equal(read(shuffled(table)).response.T, RESPONSES)


def test_shuffled_rows_give_the_same_fit(bees):
    clean, mixed = (fit(table, "delta", **ROLES) for table in (bees, shuffled(bees)))
    assert_array_equal(mixed.parameters, clean.parameters)


@pytest.mark.parametrize("days", [(9, 10), ("day 9", "day 10"), ("2024-01-31", "2024-02-01")])
def test_days_order_trials_whose_count_starts_again(read, bees, days):
    day, trial = divmod(bees["trial"] - 1, 4)
    table = bees.assign(Day=np.array(days)[day], trial=trial + 1)
    assert_array_equal(read(shuffled(table)).response.T, RESPONSES)


def test_files_order_trials_whose_count_starts_again(bees):
    shuffled(bees[bees["trial"] <= 4]).to_csv("b.csv", index=False)
    shuffled(bees[bees["trial"] > 4].eval("trial = trial - 4")).to_csv("a.csv", index=False)
    data = read_conditioning(["b.csv", "a.csv"], Layout(**ROLES)).observations
    assert_array_equal(data.response.T, RESPONSES)


def test_a_count_that_starts_again_keeps_the_order_of_rows_unless_they_are_mixed(read, bees):
    table = bees.assign(trial=(bees["trial"] - 1) % 4)
    data = read(table)
    assert_array_equal(data.response.T, RESPONSES)
    assert any("own order" in note for note in data.notes)
    with pytest.raises(InputError, match="`trial` as none"):
        read(shuffled(table))


@pytest.mark.parametrize(
    "rows", [np.arange(192) // 2, np.arange(192) % 96, np.arange(104) % 96, [0, *range(96)]]
)
def test_copied_rows_are_asked_about(read, bees, rows):
    with pytest.raises(InputError, match="Several rows have"):
        read(bees.iloc[rows])
    assert read(bees.iloc[rows], trial="none").counts.sum() == len(rows)


def test_animals_of_two_groups_that_share_their_names_are_not_joined(read, bees):
    table = pd.concat([bees.assign(group="a"), bees.assign(group="b", per=1 - bees["per"])])
    with pytest.raises(InputError, match=r"(?i)differ in 'group'"):
        read(table)


@pytest.mark.parametrize("code", [999, -999, "#N/A", "#DIV/0!"])
def test_a_code_leaves_the_responses_binary(read, bees, code):
    data = read(bees.assign(per=[code, *bees["per"][1:]]))
    assert (data.kind, data.counts.sum()) == ("binary", 95)


@pytest.mark.parametrize("column", ["per", "us"])
def test_minus_one_is_asked_about(read, bees, column):
    table = bees.assign(us=bees["trial"] % 2)
    table.loc[0, column] = -1
    with pytest.raises(InputError, match="`missing`"):
        read(table)
    data = read(table, missing=(f"{column}=-1",))
    assert (data.kind, (data.scored & data.took_place).sum()) == ("binary", 95)


def test_rows_of_means_among_the_trials_are_left_out(read, bees):
    means = bees.groupby("bee", as_index=False)["per"].mean().assign(trial="Mean")
    assert_array_equal(read(pd.concat([means, bees])).response.T[0, :8], RESPONSES[0])
    assert read(pd.concat([means, bees])).kind == "binary"


@pytest.mark.parametrize(("name", "place"), [("Mean", 12), ("Average (paired)", 5), ("", 12)])
def test_a_wide_table_without_its_row_and_column_of_totals(name, place):
    wide = pd.DataFrame(np.insert(RESPONSES * 1.0, place, RESPONSES.mean(axis=0).round(2), axis=0))
    wide.columns = list("abcdefgh")
    wide.insert(4, "Total", wide.sum(axis=1))
    wide.insert(0, "bee", np.insert(np.arange(12).astype(object), place, name))
    assert_array_equal(from_file(wide, wide="a:h").response.T, RESPONSES)


def test_choices_in_two_spellings_are_two_options(read, bees):
    sides = np.array(["left", "right"])[bees["per"]]
    table = bees.assign(side=[*np.char.title(sides[:20]), *sides[20:]])
    data = read(table, response=None, cue=None, choice="side")
    assert data.compounds == [("left",), ("right",)]
    assert_array_equal(data.compound.T, RESPONSES)


def test_cues_may_differ_in_case_on_purpose(read, bees):
    table = bees.assign(odour=["A", "a"] * 48)
    with pytest.raises(InputError, match="`spelling`"):
        read(table)
    assert read(table, spelling="exact").compounds == [("A",), ("a",)]


@pytest.mark.parametrize("word", ["AIR", "BLANK", "Ab"])
def test_a_word_among_letters_is_asked_about(read, bees, word):
    table = bees.assign(odour=["A", "B", word] * 32)
    with pytest.raises(InputError, match="`compounds`"):
        read(table)
    assert read(table, compounds="plus").compounds[2] == (word,)
    assert len(read(table, compounds="letters").compounds[2]) == len(word)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (("odour=lime",), "No row has odour=lime"),
        (("odour=lemon", "odour=lime"), "No row has odour=lime"),
        (("odour=Lemon",), "only by its spelling"),
        (("trial<3", "trial>5"), "No trial fits all"),
    ],
)
def test_rules_of_rewards_that_fit_nothing_are_refused(bees, rules, message):
    with pytest.raises(InputError, match=message):
        from_file(bees, subject="bee", response="per", rewarded=rules)


def test_a_rule_does_not_miss_rows_by_their_case(bees):
    table = bees.assign(odour=["tone 1", "Tone 2", "rest"] * 32)
    layout = {"subject": "bee", "response": "per", "rewarded": ("odour=tone*",)}
    with pytest.raises(InputError, match="'Tone 2'"):
        from_file(table, **layout)
    assert from_file(table, **layout, spelling="loose").reward.sum() == 64
    assert from_file(table, **layout, spelling="exact").reward.sum() == 32


def test_the_account_names_the_columns_and_counts_the_labels(bees):
    bees.rename(columns={"bee": "Animal ID"}).to_csv("a.csv", index=False)
    (source,) = read_conditioning(["a.csv"], Layout(response="per", cue="odour")).sources
    assert source.account.taken["subject"] == "column 'Animal ID'"
    totals = {"Read": "12 animals, 96 trials", "Response": "binary", "Cues": "lemon (96)"}
    assert source.account.totals == totals


def test_a_number_that_all_the_tones_of_a_run_share_orders_nothing(read, bees):
    assert_array_equal(read(bees.assign(trial=1)).response.T, RESPONSES)


@pytest.mark.parametrize("last", ["test", None])
def test_a_trial_without_a_number_keeps_its_place_unless_the_rows_are_mixed(read, bees, last):
    table = bees.assign(trial=[*range(1, 8), last] * 12)
    assert_array_equal(read(table).response.T, RESPONSES)
    with pytest.raises(InputError, match="`trial` as none"):
        read(shuffled(table))


def test_trials_with_names_keep_the_order_of_the_rows(read, bees):
    assert_array_equal(read(bees.assign(trial=list("hgfedcba") * 12)).response.T, RESPONSES)


@pytest.mark.parametrize(
    "sessions",
    [{"date": (310124, 10224)}, {"session_id": (8812, 1204)}, {"day": (5, 1), "week": (1, 2)}],
)
def test_sessions_whose_numbers_contradict_their_rows_are_asked_about(read, bees, sessions):
    session, trial = divmod(bees["trial"] - 1, 4)
    columns = {name: np.array(labels)[session] for name, labels in sessions.items()}
    table = bees.assign(**columns, trial=trial + 1)
    with pytest.raises(InputError, match=r"`trial` as trial\. .*`trial` as none"):
        read(table)
    assert_array_equal(read(table, trial="none").response.T, RESPONSES)
    assert_array_equal(read(table, trial="trial").response.T, np.roll(RESPONSES, 4, axis=1))


def test_a_trial_that_numbers_each_days_run_of_the_boxes_orders_nothing(bees):
    days = np.array([0, 0, 0, 1, 1, 1, 2, 2])[bees["trial"] - 1]
    for day, run in enumerate([1, 3, 2]):
        bees[days == day].assign(trial=run).to_csv(f"{day}.csv", index=False)
    data = read_conditioning(["0.csv", "1.csv", "2.csv"], Layout(**ROLES)).observations
    assert_array_equal(data.response.T, RESPONSES)
