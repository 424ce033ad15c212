import numpy as np
import pytest

from ethocode import InputError
from ethocode.learning import Observations, fit

COLUMNS = {"subject": "subject", "choice": "choice", "reward": "reward"}
VALUES = {"alpha": 0.4, "inverse_temperature": 3}


@pytest.fixture(scope="module")
def blocks(bandit):
    """Return 4 animals with 30 blocks of 6 trials. In some blocks, only one option is chosen."""
    table = bandit([0.6] * 120, [8] * 120, 6)
    assert (table.groupby("subject")["choice"].nunique() == 1).any()
    return table.assign(subject=table["subject"] // 30, block=table["subject"])


def log_likelihood(table, **columns):
    return fit(table, "delta", pooling="pooled", fixed=VALUES, **COLUMNS, **columns).log_likelihood


NAMINGS = {
    "a new pair in each block": lambda table: 2 * table["block"] + table["choice"],
    "the same new pairs for all": lambda table: 2 * (table["block"] % 30) + table["choice"],
    "each animal's own": lambda table: (
        table["subject"].astype(str) + table["choice"].map({0: "a", 1: "b"})
    ),
    "pairs from a pool": lambda table: (table["block"] + table["choice"]) % 5,
}


@pytest.mark.parametrize("naming", NAMINGS)
def test_only_the_options_on_offer_compete(blocks, naming):
    renamed = blocks.assign(choice=NAMINGS[naming](blocks))
    expected = log_likelihood(blocks, block="block").tolist()
    assert log_likelihood(renamed, block="block").tolist() == pytest.approx(expected)
    (note,) = Observations.of(renamed, **COLUMNS, block="block").notes
    assert not note.is_warning


def test_options_that_a_short_block_leaves_untried_are_still_on_offer(bandit):
    table = bandit([0.3] * 30, [3] * 30, 7, options=8)
    assert table.groupby("subject")["choice"].nunique().max() < 8
    data = Observations.of(table, **COLUMNS)
    assert len(data.compounds) == 8
    assert data.position is None
    assert data.notes[0].is_warning


def test_groups_of_animals_can_have_offers_of_different_sizes(bandit):
    two = bandit([0.3] * 2, [2] * 2, 40)
    four = bandit([0.3] * 2, [2] * 2, 40, options=4)
    renamed = four.assign(subject=four["subject"] + 2, choice=four["choice"] + 2)
    both = log_likelihood({name: np.append(two[name], renamed[name]) for name in two})
    assert both.tolist() == pytest.approx([*log_likelihood(two), *log_likelihood(four)])


def test_options_that_are_replaced_need_their_blocks(blocks):
    with pytest.raises(InputError, match="`block`"):
        log_likelihood(blocks.assign(choice=2 * blocks["block"] + blocks["choice"]))


def test_a_bias_needs_to_know_the_sides(blocks):
    renamed = blocks.assign(choice=NAMINGS["pairs from a pool"](blocks))
    with pytest.raises(InputError, match="`offered`"):
        fit(renamed, "delta+bias", **COLUMNS, block="block")


def test_labels_are_in_the_order_of_their_numbers():
    data = Observations.of({"arm": ["10", "2"], "won": [0, 1]}, choice="arm", reward="won")
    assert data.compounds == [("2",), ("10",)]


def test_a_forced_choice_teaches_but_is_certain():
    table = {"left": "a", "right": [None, "b", "b"], "took": ["a", "b", None], "won": [1, 0, None]}
    data = Observations.of(table, choice="took", reward="won", offered=["left", "right"])
    trials = fit(data, "delta", fixed=VALUES).trials
    assert trials["predicted"].tolist()[:2] == pytest.approx([1, 1 / (1 + np.exp(3 * 0.2))])
    assert np.isnan(trials["predicted"].iloc[2])


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"took": ["a", "left"]}, {}, "left is not among the options"),
        ({"right": ["a", "b"]}, {}, "in two places"),
        ({}, {"offered": ["left"]}, "a column for each place"),
        ({"third": "c"}, {"offered": ["left", "right", "third"], "forgone": "won"}, "two options"),
    ],
)
def test_an_offer_that_does_not_fit_is_refused(changes, options, message):
    table = {"left": "a", "right": "b", "took": ["a", "b"], "won": [0, 1]} | changes
    with pytest.raises(InputError, match=message):
        Observations.of(
            table, choice="took", reward="won", **{"offered": ["left", "right"]} | options
        )


def test_measurements_are_not_taken_for_choices():
    with pytest.raises(InputError, match="the limit is 100"):
        Observations.of({"x": np.arange(500) / 7, "won": 1}, choice="x", reward="won")
