from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.learning import compare, fit, recover


def constant(data, chance):
    """Return a model with nothing to fit, so that its expected score is known."""
    return fit(data, "constant", pooling="pooled", fixed={"naive": chance})


@pytest.mark.parametrize(("step", "winner"), [(True, "step"), (False, "delta")])
def test_step_and_gradual_learning_are_told_apart_though_their_curves_are_equal(step, winner, bees):
    data = bees(step)
    fits = {name: fit(data, name, pooling="pooled") for name in ("delta", "step", "constant")}
    ranking = compare(list(fits.values()))
    assert ranking.table.index[0] == winner
    assert ranking.deficit.low[1] > 0
    found = fits[winner].estimates
    assert (abs(found.value - [0.3, 0.05, 0.85]) < found.high - found.low).all()
    assert np.diag(recover(list(fits.values()), 2).chosen.value).tolist() == [1, 1, 1]


def test_a_model_that_fits_noise_ranks_last(responses):
    data = responses(np.random.default_rng(0).normal(size=(20, 15)))
    table = compare([fit(data, "delta"), fit(data, "constant")]).table
    assert list(table.index) == ["constant", "delta"]
    assert table.log_likelihood["delta"] > table.log_likelihood["constant"]


def test_the_deficit_has_the_interval_of_a_paired_t_test(bees):
    data = bees(step=True, count=12)
    worse = fit(data, "constant", pooling="pooled", level=0.9)
    better = fit(data, "step", pooling="pooled")
    deficit = compare([worse, better]).deficit
    low, high = scipy.stats.ttest_rel(better.held_out, worse.held_out).confidence_interval(0.9)
    assert_allclose(deficit.low, [0, 12 * low])
    assert_allclose(deficit.high, [0, 12 * high])


def test_the_interval_covers_the_expected_deficit(responses, assert_rate):
    generator = np.random.default_rng(0)
    expected = 15 * 20 * (0.75 * np.log(0.7 / 0.3) + 0.25 * np.log(0.3 / 0.7))
    covers = []
    for _ in range(250):
        own_chance = generator.uniform(0.55, 0.95, (15, 1))
        data = responses(generator.random((15, 20)) < own_chance)
        deficit = compare([constant(data, 0.7), constant(data, 0.3)]).deficit
        covers.append(deficit.low[1] <= expected <= deficit.high[1])
    assert_rate(covers, 0.95)


def test_equally_good_models_are_told_apart_once_in_twenty(responses, assert_rate):
    generator = np.random.default_rng(0)
    alarms = []
    for _ in range(250):
        own_chance = generator.uniform(0.2, 0.8, (15, 1))
        data = responses(generator.random((15, 20)) < own_chance)
        alarms.append(compare([constant(data, 0.4), constant(data, 0.6)]).deficit.low[1] > 0)
    assert_rate(alarms, 0.05)


def test_fits_of_different_data_are_refused(bees):
    data = bees(step=True, count=10)
    other_responses = bees(step=True, count=10, seed=1)
    other_rewards = replace(data, reward=1 - data.reward)
    for other in (other_responses, other_rewards, bees(step=True, count=11)):
        with pytest.raises(InputError, match="same data"):
            compare([constant(data, 0.5), constant(other, 0.5)])
    with pytest.raises(InputError, match="at least one"):
        compare([])


def test_fits_that_hold_out_different_things_are_refused(bees):
    data = bees(step=True, count=2)
    with pytest.raises(InputError, match="hold out trials"):
        compare([constant(data, 0.5), fit(data, "constant")])


def test_one_animal_has_the_interval_of_a_paired_t_test_over_its_trials(responses):
    values = np.random.default_rng(0).random(50) < 0.8
    fits = [fit(responses([values]), "constant", fixed={"naive": p}) for p in (0.7, 0.3)]
    deficit = compare(fits).deficit
    scores = [scipy.stats.bernoulli.logpmf(values, p) for p in (0.7, 0.3)]
    low, high = scipy.stats.ttest_rel(*scores).confidence_interval()
    assert_allclose([deficit.low[1], deficit.high[1]], [50 * low, 50 * high])
    assert "about these animals only" in deficit.notes[0]


def test_one_animal_that_learns_is_found_to(bandit, choices):
    data = choices(bandit([0.3], [5]))
    ranking = compare([fit(data, "constant"), fit(data, "delta")])
    assert ranking.table.index[0] == "delta"
    assert ranking.deficit.low[1] > 20


def test_weak_learning_is_found_in_the_group_though_each_animal_is_fitted_alone(responses):
    chance = 0.67 - 0.17 * 0.97 ** np.arange(100)
    data = responses(np.random.default_rng(0).random((100, 100)) < chance)
    ranking = compare([fit(data, name, pooling="animal") for name in ("constant", "delta")])
    assert ranking.table.index[0] == "delta"
    assert ranking.deficit.low[1] > 0


def test_gradual_learners_that_differ_are_not_taken_to_learn_in_a_step(responses):
    generator = np.random.default_rng(0)
    rate, ceiling = generator.beta(1, 1, (2, 400, 1))
    data = responses(generator.random((400, 6)) < ceiling * (1 - (1 - rate) ** np.arange(6)))
    pooled = compare([fit(data, name, pooling="pooled") for name in ("delta", "step")])
    assert pooled.table.index[0] == "step"
    assert pooled.deficit.notes[0].is_warning
    assert compare([fit(data, name) for name in ("delta", "step")]).table.index[0] == "delta"
