from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode.learning import Candidate, Observations, fit

LINE = {"naive": 0.1, "ceiling": 0.9}


def likelihood(table, model, fixed, **options):
    """Return the probability of one animal's responses, with every parameter held."""
    found = fit(table, model, response="y", fixed=LINE | fixed, **options)
    return np.exp(found.log_likelihood.item())


def test_a_response_is_predicted_from_the_trials_before_it():
    # The strengths are 0, 0.5 and 0.75.
    assert likelihood({"y": [0, 1, 1]}, "delta", {"alpha": 0.5}) == pytest.approx(0.9 * 0.5 * 0.7)


def test_a_trial_without_a_response_teaches_but_is_not_scored():
    table = {"y": [0, None, 1], "us": [1, 1, 1]}
    assert likelihood(table, "delta", {"alpha": 0.5}, reward="us") == pytest.approx(0.9 * 0.7)


def test_a_trial_without_a_reward_is_scored_but_teaches_nothing():
    table = {"y": [0, 1, 1], "us": [1, None, 1]}
    assert likelihood(table, "delta", {"alpha": 0.5}, reward="us") == pytest.approx(0.9 * 0.5 * 0.5)


def test_a_trial_without_the_us_has_its_own_learning_rate():
    # The strengths are 0, 0.5 and 0.375.
    table = {"y": [0, 1, 1], "us": [1, 0, 1]}
    found = likelihood(table, "rescorla-wagner", {"beta": 0.5, "beta_off": 0.25}, reward="us")
    assert found == pytest.approx(0.9 * 0.5 * 0.4)


def test_the_unit_of_the_reward_does_not_matter():
    table = {"y": [0, 1, 1], "us": [40, 40, 40]}
    assert likelihood(table, "delta", {"alpha": 0.5}, reward="us") == pytest.approx(0.9 * 0.5 * 0.7)


def test_non_learners_are_a_mixture_over_whole_animals():
    fixed = {"alpha": 0.5, "non_learners": 0.2}
    found = likelihood({"y": [0, 1, 1]}, "delta+non-learners", fixed, pooling="pooled")
    assert found == pytest.approx(0.8 * (0.9 * 0.5 * 0.7) + 0.2 * (0.9 * 0.1 * 0.1))


def test_the_step_model_sums_over_when_the_animal_learned():
    y = np.array([0, 1, np.nan, 0, 1])
    expected = 0
    for naive_trials in range(1, 200):
        chance_of_response = np.where(np.arange(5) < naive_trials, 0.1, 0.9)
        chances = np.where(y == 1, chance_of_response, 1 - chance_of_response)
        expected += 0.3 * 0.7 ** (naive_trials - 1) * chances[~np.isnan(y)].prod()
    found = likelihood({"y": y, "us": 1}, "step", {"chance": 0.3}, reward="us")
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("gain", [50, 5000])
def test_a_very_unlikely_choice_is_not_clipped(gain):
    table = {"choice": ["a", "b"], "reward": [1, 0]}
    fixed = {"alpha": 1, "inverse_temperature": gain}
    found = fit(table, "delta", choice="choice", reward="reward", initial=0, fixed=fixed)
    assert found.log_likelihood.item() == pytest.approx(-gain - np.log(2))


def test_blocks_restart_and_their_order_does_not_matter(bandit, slow_log_likelihood):
    table = bandit([0.3, 0.3], [4, 4], 60).rename(columns={"subject": "block"})
    last_block_first = table.sort_values("block", ascending=False, kind="stable")
    columns = {"choice": "choice", "reward": "reward", "block": "block"}
    found = fit(table, "delta", **columns)
    alpha, gain = found.parameters.iloc[0]
    apart = sum(slow_log_likelihood(rows, alpha, gain) for _, rows in table.groupby("block"))
    assert found.log_likelihood.item() == pytest.approx(apart)
    assert fit(last_block_first, "delta", **columns).log_likelihood.item() == pytest.approx(apart)


def test_simulated_responses_follow_the_models_curve(bees):
    fixed = LINE | {"alpha": 0.5, "non_learners": 0.25}
    found = fit(bees(step=False, count=4000), "delta+non-learners", pooling="pooled", fixed=fixed)
    copy = found.candidate.simulated(found.points, np.random.default_rng(0))
    curve = 0.1 + 0.75 * 0.8 * (1 - 0.5 ** np.arange(6))
    assert_allclose(copy.response.mean(axis=1), curve, atol=3.5 * 0.5 / np.sqrt(4000))


def test_a_simulated_choice_is_paid_what_that_option_paid_nearby():
    choice = np.arange(100) % 2
    good_option = np.arange(100) // 50
    table = {"choice": choice, "reward": 1 * (choice == good_option)}
    found = fit(table, "constant", choice="choice", reward="reward")
    copy = found.candidate.simulated(found.points, np.random.default_rng(0))
    far_from_reversal = np.abs(np.arange(100) - 50) > 8
    is_good = copy.compound[:, 0] == good_option
    assert (copy.compound[:, 0] != choice).any()
    assert_array_equal(copy.reward[far_from_reversal, 0], is_good[far_from_reversal])


@pytest.mark.parametrize("block", [None, "drug"])
def test_a_parameter_can_differ_between_the_conditions_of_an_animal(bandit, block):
    table = bandit([0.3, 0.5], [4, 2], 30).iloc[:-4]
    table["drug"] = np.where(table.index % 30 < 10 + 5 * table.subject, "off", "on")
    columns = {"subject": "subject", "choice": "choice", "reward": "reward", "block": block}
    data = Observations.of(table, **columns, covariates=["drug"])
    data = replace(data, condition=1 * (data.covariate("drug") == "on"))
    candidate = Candidate.of("delta", data, {}, (), {})
    points = np.random.default_rng(0).random((2, 2, 3, 2))
    values = candidate.values(points)
    expected = np.zeros((3, 2))
    for variant in range(3):
        for _, rows in table.groupby(["subject", block] if block else "subject"):
            strength = np.full(2, 0.5)
            for row in rows.itertuples():
                place = (int(row.drug == "on"), variant, row.subject)
                logits = values["inverse_temperature"][place] * strength
                expected[variant, row.subject] += logits[row.choice] - np.logaddexp(*logits)
                strength[row.choice] += values["alpha"][place] * (row.reward - strength[row.choice])
    assert_allclose(candidate.log_likelihood(points, np.arange(2)), expected)


def test_each_trial_has_its_own_log_likelihood():
    data = Observations.of({"y": [0, 1, None, 1], "us": 1}, response="y", reward="us")
    candidate = Candidate.of("delta", data, LINE | {"alpha": 0.5}, (), {})
    found = candidate.trial_log_likelihoods(np.empty((0, 1)))
    assert_allclose(np.exp(found[:, 0]), [0.9, 0.5, 1, 0.8])
