import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ethocode.core import NoteKind
from ethocode.learning import Observations, fit

RECODINGS = [(100, 0), (0.1, 0), (2, -1), (3, 50), (1, -7)]
CHOICES = {"subject": "subject", "choice": "choice", "reward": "reward", "pooling": "pooled"}


def graded_bandit(initial):
    """Return choices between arms that pay about -5 to 25, by learners with alpha 0.4."""
    generator = np.random.default_rng(0)
    rows = []
    for subject in range(100):
        means = generator.normal(10, 8, 2)
        value = np.full(2, float(initial))
        for _ in range(10):
            choice = np.argmax(0.3 * value + generator.gumbel(size=2))
            reward = round(generator.normal(means[choice], 3))
            value[choice] += 0.4 * (reward - value[choice])
            rows.append((subject, choice, reward))
    return pd.DataFrame(rows, columns=["subject", "choice", "reward"])


@pytest.mark.parametrize(
    "model", ["delta", "rescorla-wagner", "associability", "gain-loss+forgetting"]
)
@pytest.mark.parametrize("is_graded", [False, True])
def test_no_fit_of_choices_depends_on_the_unit_or_origin_of_rewards(bandit, model, is_graded):
    table = graded_bandit(5).head(300) if is_graded else bandit([0.3] * 6, [4] * 6, 30)
    plain = fit(table, model, **CHOICES, starts=1)
    for unit, origin in RECODINGS:
        recoded = table.assign(reward=origin + unit * table["reward"])
        found = fit(recoded, model, **CHOICES, starts=1)
        assert found.log_likelihood.sum() == pytest.approx(plain.log_likelihood.sum(), abs=1e-5)
        assert_allclose(found.points, plain.points, atol=1e-3)
        gain = found.parameters["inverse_temperature"] * unit
        assert_allclose(gain, plain.parameters["inverse_temperature"], rtol=0.01)
        assert_allclose((found.trials["value"] - origin) / unit, plain.trials["value"], atol=0.05)


def test_two_rewards_start_midway(bandit):
    table = bandit([0.3], [4], 30)
    found = fit(table.assign(reward=20 + 80 * table["reward"]), "delta", **CHOICES)
    assert "initial" not in found.free
    assert found.trials["value"].iloc[0] == pytest.approx(60)


@pytest.mark.parametrize("initial", [3, 15])
def test_with_graded_rewards_the_data_decide_the_start(initial):
    table = graded_bandit(initial)
    found = fit(table, "delta", **CHOICES, starts=1)
    assert found.parameters["initial"].iloc[0] == pytest.approx(initial, abs=2)
    held = fit(table, "delta", **CHOICES, starts=1, initial=0)
    assert held.trials["value"].iloc[0] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("sizes", [2, 3])
@pytest.mark.parametrize(("unit", "origin"), [*RECODINGS, (-1, 0)])
def test_no_fit_of_responses_depends_on_the_unit_or_origin_of_rewards(sizes, unit, origin):
    generator = np.random.default_rng(0)
    reward = generator.integers(sizes, size=40)
    y = pd.Series([0, *reward[:-1]]).ewm(alpha=0.3, adjust=False).mean() + generator.normal(
        0, 0.1, 40
    )
    options = {"response": "y", "reward": "us"}
    plain = fit({"y": y, "us": reward}, "rescorla-wagner", **options)
    found = fit({"y": y, "us": origin + unit * reward}, "rescorla-wagner", **options)
    assert_allclose(found.parameters, plain.parameters, atol=1e-4)
    assert plain.parameters["beta"].item() == pytest.approx(0.3, abs=0.1)
    is_noted = NoteKind.ASSUMED in [note.kind for note in found.notes]
    assert is_noted == (origin != 0 or unit < 0)


def test_losses_are_taken_from_gains_whatever_their_sign():
    table = {"arm": [0, 1, 0], "gain": [1, 1, 0], "loss": [0, -1, 2]}
    data = Observations.of(table, choice="arm", reward="gain", loss="loss")
    assert data.reward[:, 0].tolist() == [1, 0, -2]
