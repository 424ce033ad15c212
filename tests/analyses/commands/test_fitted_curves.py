import numpy as np
import pandas as pd
import pytest

import ethocode as ec
from ethocode.analyses.commands.fit.fitted_curves import curves


def curve_of(table, **columns):
    data = ec.learning.Observations.of(table, choice="choice", reward="reward", **columns)
    return curves({"constant": ec.learning.fit(data, "constant", pooling="pooled")}, data, seed=0)


def test_the_best_option_is_judged_by_the_trials_before():
    table = {"choice": [0, 0, 1, 1, 0, 1], "reward": [0, 0, 1, 0, 1, 1]}
    assert curve_of(table).value.squeeze().values.tolist() == [0.5, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(("options", "on_offer"), [(2, 2), (3, 3), (4, 2)])
def test_animals_that_choose_at_random_are_at_chance_on_every_trial(options, on_offer):
    generator = np.random.default_rng(0)
    animals = 400
    offers = generator.random((animals * 5, options)).argsort(axis=1)[:, :on_offer]
    table = pd.DataFrame(offers).add_prefix("place ")
    offered = list(table)
    table["choice"] = offers[:, 0]
    table[offered] = generator.permuted(offers, axis=1)
    table["subject"] = table.index // 5
    table["reward"] = generator.normal(table["choice"], 1)
    found = curve_of(table, subject="subject", offered=offered)
    assert found.value[0, 0] == pytest.approx(1 / on_offer)
    assert abs(found.value - 1 / on_offer).max() < 3.3 * 0.5 / np.sqrt(animals)
    assert abs(found.simulated - 1 / on_offer).max() < 3.3 * 0.5 / np.sqrt(20 * animals)


def test_the_interval_of_a_share_of_choices_stays_from_0_to_1():
    table = {"subject": [0, 0, 1, 1, 2, 2], "choice": [0, 0, 0, 0, 0, 1], "reward": [1, 0] * 3}
    second = curve_of(table, subject="subject").isel(cue=0, trial=1)
    assert (second.low, second.value, second.high) == (0, pytest.approx(2 / 3), 1)


def test_animals_that_all_agree_still_get_an_interval():
    table = {"subject": [0, 0, 1, 1, 2, 2], "choice": [0, 0, 1, 1, 0, 0], "reward": [1, 0] * 3}
    second = curve_of(table, subject="subject").isel(cue=0, trial=1)
    assert (second.value, second.high) == (1, 1)
    assert second.low == pytest.approx(3 / (3 + 1.96**2), abs=1e-3)  # Wilson's, for 3 of 3
