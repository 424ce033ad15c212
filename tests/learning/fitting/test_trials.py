import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ethocode.learning import MODELS, TD, fit, simulate

LINE = {"naive": 0.1, "ceiling": 0.9}


def test_the_trials_join_the_users_rows_by_their_index(bandit):
    table = bandit([0.3, 0.6], [4, 4], 40).assign(trial=np.arange(80) % 40)
    table["reward"] *= 10
    mixed = table.sample(frac=1, random_state=0).rename(index=lambda row: f"row {row}")
    found = fit(
        mixed, "delta", pooling="animal", subject="subject", choice="choice", reward="reward"
    )
    assert found.trials.index.equals(mixed.index)
    joined = mixed.join(found.trials.drop(columns=mixed.columns)).sort_values(["subject", "trial"])
    for subject, rows in joined.groupby("subject"):
        alpha, gain = found.parameters.loc[subject]
        value = np.full(2, 5.0)
        for row in rows.itertuples():
            error = row.reward - value[row.choice]
            chance = np.exp(gain * value[row.choice]) / np.exp(gain * value).sum()
            expected = [value[row.choice], error, alpha, chance, *value]
            fitted = [row.value, row.prediction_error, row.associability, row.predicted]
            assert [*fitted, row.value_0, row.value_1] == pytest.approx(expected)
            value[row.choice] += alpha * error


@pytest.mark.parametrize("name", [name for name in MODELS if not isinstance(MODELS[name], TD)])
def test_values_and_errors_are_those_of_a_simulation(name):
    model = MODELS[name]
    table = {"cue": ["A"] * 3 + ["AB"] * 3 + ["B"] * 2, "us": [1] * 6 + [0] * 2, "y": [0, 1] * 4}
    own = {key: getattr(model, key) or model.beta for key in model.fitted if key != "gamma"}
    own |= {key: model.gamma for key in model.fitted if key == "gamma"}
    trials = fit(table, model, cue="cue", reward="us", response="y", fixed=LINE | own).trials
    run = simulate("3A+|3AB+|2B-", model)
    assert_allclose(trials["value"], run.prediction.squeeze(), atol=1e-12)
    assert_allclose(trials["prediction_error"], run.error.squeeze(), atol=1e-12)
    assert_allclose(trials["predicted"], 0.1 + 0.8 * trials["value"].clip(0, 1))
    assert_allclose(trials["value_B"][1:], run.strength.sel(cue="B").squeeze()[:-1], atol=1e-12)


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        ("associability", {"kappa": 0.5, "gamma": 0.5}, [1, 1, 0.75]),
        ("kalman", {"prior": 1, "drift": 0}, [1 / 2, 1 / 3, 1 / 4]),
    ],
)
def test_associability_is_that_before_the_trial(model, values, expected):
    found = fit({"y": [0, 1, 1]}, model, response="y", fixed=LINE | values)
    assert_allclose(found.trials["associability"], expected)


def test_what_a_trial_lacks_is_empty():
    table = {"y": [0, None, 1, 1], "us": [1, 1, None, 1]}
    trials = fit(table, "delta", response="y", reward="us", fixed=LINE | {"alpha": 0.5}).trials
    assert trials["trial"].tolist() == [1, 2, 3, 4]
    assert_allclose(trials["response"], [0, np.nan, 1, 1])
    assert_allclose(trials["prediction_error"], [1, 0.5, np.nan, 0.25])


def test_an_animal_counts_as_a_learner_as_far_as_its_responses_say():
    fixed = LINE | {"alpha": 0.5, "non_learners": 0.2}
    table = pd.DataFrame({"y": [0, 1, 0]})
    found = fit(table, "delta+non-learners", pooling="pooled", response="y", fixed=fixed)
    if_learner = 0.8 * (0.9 * 0.5 * 0.3)
    learns = if_learner / (if_learner + 0.2 * (0.9 * 0.1 * 0.9))
    assert_allclose(found.trials["value"], learns * np.array([0, 0.5, 0.75]))
