import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from ethocode import InputError
from ethocode.learning import TD, Observations, fit, simulate

STRENGTH = np.tile(1 - 0.7 ** np.arange(10), (150, 1))
ATTEMPTS = np.tile(np.arange(5, 15), (150, 1))
TRUTH = {
    "share": {"alpha": 0.3, "naive": 10, "ceiling": 90, "sd": 20},
    "count": {"alpha": 0.3, "naive": 2, "ceiling": 12, "dispersion": 0.3},
    "successes": {"alpha": 0.3, "naive": 0.1, "ceiling": 0.8, "correlation": 0.2},
}


def distribution(kind):
    """Return SciPy's distribution of each response, before any censoring."""
    truth = TRUTH[kind]
    mean = truth["naive"] + (truth["ceiling"] - truth["naive"]) * STRENGTH
    if kind == "share":
        return stats.norm(mean, 20)
    if kind == "count":
        return stats.nbinom(1 / 0.3, 1 / (1 + 0.3 * mean))
    return stats.betabinom(ATTEMPTS, 4 * mean, 4 * (1 - mean))


def responses_of(kind):
    """Return the observations, and the log probability of each response."""
    source = distribution(kind)
    y = source.rvs(random_state=np.random.default_rng(0))
    if kind == "share":
        y = y.clip(0, 100)
        terms = np.select(
            [y == 0, y == 100], [source.logcdf(0), source.logsf(100)], source.logpdf(y)
        )
    else:
        terms = source.logpmf(y)
    table = {"animal": np.repeat(range(150), 10), "y": y.ravel(), "n": ATTEMPTS.ravel()}
    options = {"share": {}, "count": {"kind": "count"}, "successes": {"out_of": "n"}}[kind]
    return Observations.of(table, subject="animal", response="y", **options), terms


@pytest.mark.parametrize("kind", TRUTH)
def test_each_kind_has_scipys_likelihood_and_is_recovered(kind, assert_recovered):
    data, terms = responses_of(kind)
    assert data.kind == kind
    found = fit(data, "delta", pooling="pooled", fixed=TRUTH[kind])
    assert_allclose(found.log_likelihood, terms.sum(axis=1))
    assert_recovered(data, "delta", TRUTH[kind])


@pytest.mark.parametrize("kind", TRUTH)
def test_simulations_and_predictions_follow_scipys_distribution(kind):
    data, _ = responses_of(kind)
    found = fit(data, "delta", pooling="pooled", fixed=TRUTH[kind])
    many = found.refitted(data.of_subjects(np.arange(3000) % 150))
    copy = many.candidate.simulated(many.points, np.random.default_rng(1))
    predicted = found.trials["predicted"].to_numpy()[:10]
    standard_error = copy.response.std(axis=1) / np.sqrt(3000)
    assert (abs(copy.response.mean(axis=1) - predicted) < 4 * standard_error).all()
    assert stats.ks_2samp(copy.response[-1], data.response[-1]).pvalue > 0.001
    assert copy.response[-1].std() == pytest.approx(data.response[-1].std(), rel=0.2)


@pytest.mark.parametrize("whole", [1, 100])
def test_the_ceiling_of_a_share_cannot_pass_the_whole(whole):
    table = {"freezing": whole * np.linspace(0.02, 0.7, 8)}  # a straight line has no ceiling
    found = fit(table, "delta", response="freezing").parameters
    assert found["ceiling"].item() == pytest.approx(whole)
    unbounded = fit(Observations.of(table, response="freezing", kind="continuous"), "delta")
    assert unbounded.parameters["ceiling"].item() > whole


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, 2.5], {"kind": "count"}, "whole numbers"),
        ([0, 1, 200], {"kind": "share"}, "`out_of`"),
        ([0, 1, 2], {"kind": "successes"}, "`out_of`"),
        ([0, 1, 2], {"kind": "binary"}, "which is 1"),
        ([0, 1, 7], {"out_of": 5}, "7 out of 5"),
        ([0, 1, 2], {"out_of": 5, "kind": "count"}, "for shares and successes"),
    ],
)
def test_responses_that_do_not_suit_their_kind_are_refused(y, options, message):
    with pytest.raises(InputError, match=message):
        Observations.of({"y": y}, response="y", **options)


def test_seconds_out_of_a_time_are_shares_and_a_trial_without_attempts_has_no_response():
    data = Observations.of({"y": [1.5, 15, 0], "n": [30, 20, 0]}, response="y", out_of="n")
    assert data.kind == "share"
    assert data.response[data.scored].tolist() == [0.05, 0.75]


LINES = {"cue_baseline": 0.5, "cue_gain": 3, "baseline": -0.5, "gain": 4, "sd": 0.5}
SIGNAL_MODELS = {
    "delta": {"alpha": 0.2},
    "delta+dip": {"alpha": 0.2, "dip": 0.4},
    "td": {"rate": 0.3, "decay": 0.5},
}


def recording(values, animals):
    """Return signals at the cue and the US, from TD written step by step, and their means."""
    generator = np.random.default_rng(0)
    steps = 6 if "rate" in values else 1  # with one step, TD is the delta rule
    rate = values.get("rate", values.get("alpha"))
    rows = []
    for animal in range(animals):
        weights = {"A": np.zeros(steps), "B": np.zeros(steps)}
        for trial in range(40):
            cues = generator.choice(["A", "B", "AB"])
            reward = 1 * (generator.random() < (0.9 if "A" in cues and trial < 30 else 0.2))
            eligibility = np.zeros(steps)
            previous = 0
            errors = []
            for step in range(steps + 1):
                value = sum(weights[cue][step] for cue in cues) if step < steps else 0
                errors.append(reward * (step == steps) + value - previous)
                for cue in cues:
                    weights[cue] += rate * errors[-1] * eligibility
                eligibility = values.get("decay", 0) * eligibility + (np.arange(steps) == step)
                previous = value
            at_cue, at_us = (
                e if e > 0 else values.get("dip", 1) * e for e in (errors[0], errors[-1])
            )
            rows.append((animal, cues, reward, 0.5 + 3 * at_cue, -0.5 + 4 * at_us))
    means = pd.DataFrame(rows, columns=["animal", "cues", "us", "early", "late"])
    table = means.copy()
    table[["early", "late"]] += generator.normal(0, 0.5, (len(table), 2))
    return table, means


def signals(table, **moments):
    return Observations.of(table, subject="animal", cue="cues", reward="us", delay=1.5, **moments)


@pytest.mark.parametrize(
    "moments", [{"at_cue": "early"}, {"at_us": "late"}, {"at_cue": "early", "at_us": "late"}]
)
@pytest.mark.parametrize("model", SIGNAL_MODELS)
def test_each_model_of_a_signal_has_the_slow_likelihood(model, moments):
    table, means = recording(SIGNAL_MODELS[model], 3)
    table.loc[5, "early"] = np.nan
    table.loc[7, "late"] = np.nan
    data = signals(table, **moments)
    known = fit(data, model, pooling="pooled", fixed=SIGNAL_MODELS[model]).free
    fixed = SIGNAL_MODELS[model] | {name: LINES[name] for name in known}
    found = fit(data, model, pooling="pooled", fixed=fixed)
    columns = list(moments.values())
    expected = np.nansum(stats.norm.logpdf(table[columns], means[columns], 0.5))
    assert found.log_likelihood.sum() == pytest.approx(expected)
    predicted = ["cue_predicted", "predicted"][-len(columns) :]
    assert_allclose(found.trials[predicted], means[columns], atol=1e-12)


@pytest.mark.parametrize("model", SIGNAL_MODELS)
def test_each_model_of_a_signal_recovers_its_parameters(model, assert_recovered):
    table, _ = recording(SIGNAL_MODELS[model], 10)
    data = signals(table, at_cue="early", at_us="late")
    assert_recovered(data, model, SIGNAL_MODELS[model] | LINES)


def test_the_fitted_td_has_the_errors_of_the_simulated_one():
    model = TD(rate=0.3, gamma=0.9, decay=0.6)
    errors = simulate("5A+|3AB+|2B-", model).td_error.squeeze().values
    table = {"cue": ["A"] * 5 + ["AB"] * 3 + ["B"] * 2, "us": [1] * 8 + [0] * 2, "y": range(10)}
    data = Observations.of(table, cue="cue", reward="us", at_cue="y")
    trials = fit(data, model, fixed={"rate": 0.3, "decay": 0.6}).trials
    assert_allclose(trials["cue_error"], errors[:, 0], atol=1e-12)
    assert_allclose(trials["prediction_error"], errors[:, 4], atol=1e-12)


def test_a_trained_signal_is_a_regression_on_each_animals_mean_rewards():
    table, _ = recording(SIGNAL_MODELS["delta"], 3)
    table = table[table["cues"] != "AB"]
    error = table["us"] - table.groupby(["animal", "cues"])["us"].transform("mean")
    line = stats.linregress(error, table["late"])
    found = fit(signals(table, at_us="late"), "trained", pooling="pooled")
    assert_allclose(found.trials["prediction_error"], error, atol=1e-12)
    assert_allclose(found.parameters.iloc[0, :2], [line.intercept, line.slope], atol=1e-3)


def test_without_learning_a_signal_may_still_follow_the_reward():
    table, _ = recording(SIGNAL_MODELS["delta"], 1)
    data = signals(table, at_cue="early", at_us="late")
    assert fit(data, "constant").free == ["cue_baseline", "baseline", "gain", "sd"]
    always = signals(table.assign(us=1), at_us="late")
    assert fit(always, "constant").free == ["baseline", "sd"]
