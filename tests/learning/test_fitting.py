import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.learning import MODELS, Model, compare, fit, parameter, recover, wide_to_long

CHOICES = {"subject": "subject", "choice": "choice", "reward": "reward"}


def bandit(alphas, gains, trials=200, options=2, seed=0):
    generator, rows = np.random.default_rng(seed), []
    for subject, (alpha, gain) in enumerate(zip(alphas, gains, strict=True)):
        value = np.full(options, 0.5)
        for t in range(trials):
            choice = np.argmax(gain * value + generator.gumbel(size=options))
            reward = generator.random() < (0.8 if choice == t // 40 % options else 0.2)
            value[choice] += alpha * (reward - value[choice])
            rows.append((subject, choice, float(reward)))
    return pd.DataFrame(rows, columns=list(CHOICES))


def slow_log_likelihood(table, alpha, gain):
    value, total = np.full(table.choice.nunique(), 0.5), 0
    for choice, reward in zip(table.choice, table.reward, strict=True):
        total += gain * value[choice] - np.logaddexp.reduce(gain * value)
        value[choice] += alpha * (reward - value[choice])
    return total


def bees(step, count=200, seed=0):
    generator = np.random.default_rng(seed)
    knows = (
        np.arange(6) >= generator.geometric(0.3, (count, 1)) if step else 1 - 0.7 ** np.arange(6)
    )
    return wide_to_long(1 * (generator.random((count, 6)) < 0.05 + 0.8 * knows), range(6))


@pytest.mark.parametrize("options", [2, 3])
def test_the_optimum_and_its_interval_are_scipys(options):
    table = bandit([0.3], [4], options=options)
    found = fit(table, "delta-softmax", **CHOICES)
    best = scipy.optimize.minimize(
        lambda p: -slow_log_likelihood(table, *p), [0.3, 4], method="Nelder-Mead"
    )
    assert_allclose(found.parameters.iloc[0], best.x, rtol=1e-3)
    assert found.log_likelihood.item() == pytest.approx(-best.fun)
    for alpha in (found.estimates.low.values[0, 0], found.estimates.high.values[0, 0]):
        profile = scipy.optimize.minimize_scalar(
            lambda g, a=alpha: -slow_log_likelihood(table, a, g), bounds=(0, 20)
        )
        assert profile.fun - best.fun == pytest.approx(1.92, abs=0.03)


def test_the_reference_subjects_match_cpm(shared):
    subjects = json.loads((shared / "reference/learning.json").read_text())["ml_fit"]["subjects"]
    theirs = pd.DataFrame(subjects).set_index("subject")
    found = fit(
        theirs[["choice", "reward"]].explode(["choice", "reward"]).reset_index(),
        "delta-softmax",
        **CHOICES,
    )
    assert_allclose(found.log_likelihood, theirs.log_likelihood, rtol=0, atol=1e-5)
    assert_allclose(found.parameters, theirs[list(found.parameters)], rtol=0, atol=0.01)


def test_a_very_unlikely_choice_is_not_clipped():
    table = {"choice": ["a", "b"], "reward": [1, 0]}
    found = fit(
        table,
        "delta",
        choice="choice",
        reward="reward",
        initial=0,
        fixed={"alpha": 1, "inverse_temperature": 50},
    )
    assert found.log_likelihood.item() == pytest.approx(-50 - np.log(2))


def test_blocks_restart_and_their_order_does_not_matter():
    table = bandit([0.3, 0.3], [4, 4], 60).rename(columns={"subject": "block"})
    fits = [
        fit(rows, "delta", choice="choice", reward="reward", block="block")
        for rows in (table, table.sort_values("block", ascending=False, kind="stable"))
    ]
    apart = sum(
        slow_log_likelihood(rows, *fits[0].parameters.iloc[0]) for _, rows in table.groupby("block")
    )
    assert [one.log_likelihood.item() for one in fits] == pytest.approx([apart, apart])


@pytest.mark.parametrize("pooling", ["animal", "hierarchical"])
def test_intervals_cover_each_animals_truth(pooling):
    generator = np.random.default_rng(1)
    truth = np.column_stack(
        [scipy.special.expit(generator.normal(-0.8, 0.6, 60)), generator.lognormal(1.4, 0.3, 60)]
    )
    found = fit(bandit(*truth.T, trials=120), "delta", pooling=pooling, **CHOICES).estimates
    assert ((found.low[-60:] <= truth) & (truth <= found.high[-60:])).mean() > 0.88


@pytest.mark.parametrize(("step", "winner"), [(True, "step"), (False, "delta")])
def test_step_and_gradual_learning_are_told_apart_though_their_curves_are_equal(step, winner):
    fits = [
        fit(bees(step), name, pooling="pooled", subject="row", response="response")
        for name in ("delta", "step", "constant")
    ]
    ranking = compare(fits)
    assert ranking.table.index[0] == winner
    assert ranking.deficit.low[1] > 0
    found = fits[step].estimates
    assert (abs(found.value - [0.3, 0.05, 0.85]) < found.high - found.low).all()
    assert np.diag(recover(fits, 2).chosen.value).tolist() == [1, 1, 1]


def test_continuous_responses_equal_a_least_squares_curve():
    trial = np.arange(30)
    response = 10 + 60 * (1 - 0.8**trial) + np.random.default_rng(0).normal(0, 4, 30)
    best = scipy.optimize.curve_fit(
        lambda t, a, n, c: c + (n - c) * (1 - a) ** t, trial, response, [0.2, 10, 70]
    )[0]
    assert_allclose(
        fit({"y": response}, "delta", response="y").parameters.iloc[0, :3], best, rtol=1e-3
    )


@pytest.mark.parametrize("name", [name for name in MODELS if not name.startswith("td")])
def test_every_rule_fits_choices_better_than_chance(name):
    found = fit(bandit([0.4], [5], 100), name, starts=2, **CHOICES)
    assert 100 * np.log(0.5) + 5 < found.log_likelihood.item() < 0


def test_a_users_model_simulates_and_fits():
    @dataclass(frozen=True)
    class Mine(Model):
        speed: float = parameter(0.2)
        fitted = ("speed",)

        def update(self, state, trial):
            return {"strength": state["strength"] + trial.present * self.speed * trial.error}

    table = bandit([0.3], [4])
    assert_allclose(*(fit(table, model, **CHOICES).parameters for model in (Mine(), "delta")))


def test_a_fit_at_chance_says_so():
    assert "at chance" in fit(bandit([0], [0]), "delta", **CHOICES).notes[0]


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        ([-1, 1, 1], {}, "which is 1"),
        (["A", "T", "?"], {"codes": {"A": 1, "T": 0}}, r"unknown codes \?"),
        ([0, 1, 1], {"fixed": {"alpha": 2}}, "alpha must be"),
        ([0, 1, 1], {"free": ["gamma"]}, "no parameter gamma"),
        ([1, 1, 1], {}, "a fit needs 2"),
    ],
)
def test_bad_input_is_named(responses, options, message):
    with pytest.raises(InputError, match=message):
        fit({"y": responses}, "delta", response="y", **options)
