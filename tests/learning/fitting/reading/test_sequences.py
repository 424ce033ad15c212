import numpy as np
import pandas as pd
import pytest

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.learning import Observations


def days(labels, counting):
    """Return blocks of four trials, whose responses are their true order."""
    table = pd.DataFrame({"block": np.repeat(list(labels), 4), "y": -np.arange(4 * len(labels))})
    numbers = {
        "none": None,
        "in each block": table.index % 4,
        "in each day": table.index % 12,
        "in each label": table.groupby("block").cumcount(),
        "throughout": table.index,
    }[counting]
    return table if numbers is None else table.assign(n=numbers)


def sequences(table, **options):
    trial = "n" if "n" in table else None
    data = Observations.of(table, response="y", block="block", trial=trial, **options)
    return [(-y[scored]).tolist() for y, scored in zip(data.response.T, data.scored.T, strict=True)]


COUNTINGS = ["none", "in each block", "in each day", "in each label", "throughout"]


@pytest.mark.parametrize("counting", COUNTINGS)
@pytest.mark.parametrize("labels", ["123" * 4, "ABAB"])
def test_a_block_starts_afresh_when_its_label_returns(labels, counting):
    assert sequences(days(labels, counting)) == np.arange(4 * len(labels)).reshape(-1, 4).tolist()


@pytest.mark.parametrize("counting", COUNTINGS)
def test_a_block_resumes_if_the_user_says_so(counting):
    found = sequences(days("ABAB", counting), resume=True)
    assert found == [[0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]]


def test_a_returning_label_is_noted():
    for labels, notes in [("AB", 0), ("ABA", 1)]:
        table = days(labels, "none").assign(us=1)
        assert len(Observations.of(table, response="y", reward="us", block="block").notes) == notes


def test_a_block_ends_where_its_count_starts_again():
    assert len(sequences(days("ABBA", "in each block"))) == 4


@pytest.mark.parametrize("counting", ["in each block", "throughout"])
@pytest.mark.parametrize("order", ["shuffled", "by trial", "odd trials first"])
def test_the_order_of_numbered_rows_makes_no_blocks(counting, order):
    table = days("ABC", counting)
    keys = {
        "shuffled": np.random.default_rng(0).random(12),
        "by trial": table.index % 4,
        "odd trials first": table.index % 2,
    }
    mixed = table.iloc[np.argsort(keys[order], kind="stable")]
    assert sorted(sequences(mixed)) == sequences(table)


def test_labels_that_alternate_from_trial_to_trial_are_two_sequences():
    table = pd.DataFrame({"block": list("ABABBABA"), "y": -np.arange(8)})
    assert sequences(table) == [[0, 2, 5, 7], [1, 3, 4, 6]]


def test_the_rows_of_several_animals_may_be_mixed():
    table = pd.concat([days("ABA", "none").assign(rat=rat) for rat in "xy"]).sort_index(
        kind="stable"
    )
    assert sequences(table, subject="rat") == 2 * np.arange(12).reshape(3, 4).tolist()


def test_a_column_named_trial_orders_the_rows_only_if_it_counts_them():
    data = Observations.of(
        {"trial": [2, 1, 3], "y": [-2, -1, -3], "us": 1}, response="y", reward="us"
    )
    assert data.response[:, 0].tolist() == [-1, -2, -3]
    assert [note.kind for note in data.notes] == [NoteKind.ALTERED]
    data = Observations.of({"trial": [1, 2, 1, 2], "y": [-1, -2, -3, -4]}, response="y")
    assert data.response[:, 0].tolist() == [-1, -2, -3, -4]


def test_doubled_rows_are_not_taken_for_blocks():
    with pytest.raises(InputError, match="Several rows"):
        sequences(days("AB", "in each block").loc[np.arange(16) // 2])
