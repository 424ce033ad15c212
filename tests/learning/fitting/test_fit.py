from dataclasses import dataclass

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.learning import MODELS, TD, Model, fit, parameter

TRIAL_LEVEL = [name for name, model in MODELS.items() if not isinstance(model, TD)]


def test_continuous_responses_equal_a_least_squares_curve():
    def curve(trial, alpha, naive, ceiling):
        return ceiling + (naive - ceiling) * (1 - alpha) ** trial

    trial = np.arange(30)
    response = curve(trial, 0.2, 10, 70) + np.random.default_rng(0).normal(0, 4, 30)
    best, _ = scipy.optimize.curve_fit(curve, trial, response, [0.2, 10, 70])
    found = fit({"y": response}, "delta", response="y").parameters.iloc[0]
    assert_allclose(found[["alpha", "naive", "ceiling"]], best, rtol=1e-3)
    assert found["sd"] == pytest.approx(np.std(response - curve(trial, *best)), rel=1e-3)


@pytest.mark.parametrize("name", TRIAL_LEVEL)
def test_every_rule_fits_choices_better_than_chance(name, bandit, choices):
    found = fit(choices(bandit([0.4], [5], 100)), name, starts=2)
    assert 100 * np.log(0.5) + 5 < found.log_likelihood.item() < 0


def test_a_users_model_fits_as_the_same_rule_of_ours_does(bandit, choices):
    @dataclass(frozen=True)
    class Mine(Model):
        speed: float = parameter(0.2)
        fitted = ("speed",)

        def update(self, state, trial):
            return {"strength": state["strength"] + trial.present * self.speed * trial.error}

    data = choices(bandit([0.3], [4]))
    assert_allclose(fit(data, Mine()).parameters, fit(data, "delta").parameters)


def test_parameters_can_be_held_freed_and_bounded(bandit, choices):
    found = fit(
        choices(bandit([0.3], [4])),
        "delta",
        fixed={"inverse_temperature": 4},
        free=["initial"],
        bounds={"alpha": (0.7, 0.9)},
    )
    assert found.free == ["alpha", "initial"]
    assert found.parameters.alpha.item() == 0.7


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        ([-1, 1, 1], {}, "which is 1"),
        (["A", "T", "?"], {"codes": {"A": 1, "T": 0}}, r"unknown codes \?"),
        ([0, 1, 1], {"fixed": {"alpha": 2}}, "alpha must be"),
        ([0, 1, 1], {"free": ["gamma"]}, "no parameter gamma"),
        ([1, 1, 1], {}, "a fit needs 2"),
        ([0, 1, 1], {"bounds": {"alpha": (0.5, 0.1)}}, "in order"),
        ([0, 1, 1], {"bounds": {"naive": (0, 2)}}, "naive must be"),
        ([0, 1, 1], {"pooling": "hierarchical"}, "needs 3 animals"),
        ([0, 1, 1], {"pooling": "partial"}, "Unknown pooling"),
    ],
)
def test_bad_input_is_named(responses, options, message):
    with pytest.raises(InputError, match=message):
        fit({"y": responses}, "delta", response="y", **options)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("delta-softmax", "is for choice data"),
        ("step", "needs binary responses"),
        (TD(), "needs a neural signal"),
        ("td-presence", "only simulated"),
        ("delta+non-learners", "needs a pooled or a hierarchical fit"),
    ],
)
def test_a_model_that_does_not_suit_the_data_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        fit({"y": [0.1, 0.5, 0.7]}, model, response="y")


@pytest.mark.parametrize(
    ("animals", "trials", "pooling"),
    [(3, 99, "hierarchical"), (3, 100, "animal"), (2, 10, "animal")],
)
def test_animals_with_few_trials_are_fitted_as_a_population(animals, trials, pooling, responses):
    values = np.random.default_rng(0).random((animals, trials)) < 0.5
    assert fit(responses(values), "constant").pooling == pooling
