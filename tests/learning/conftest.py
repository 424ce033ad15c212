import numpy as np
import pandas as pd
import pytest
import scipy.stats

from ethocode.learning import Observations, fit, wide_to_long


@pytest.fixture(scope="session")
def assert_rate():
    """Check that events happen at a rate, within the central 99.9% of the binomial distribution."""

    def check(events, rate):
        events = np.asarray(events)
        fewest, most = scipy.stats.binom.interval(0.999, events.size, rate)
        assert fewest <= events.sum() <= most

    return check


@pytest.fixture(scope="session")
def bandit():
    """Simulate delta-rule learners on a bandit whose good option changes every 40 trials."""

    def simulate(alphas, gains, trials=200, options=2, seed=0):
        generator = np.random.default_rng(seed)
        rows = []
        for subject, (alpha, gain) in enumerate(zip(alphas, gains, strict=True)):
            value = np.full(options, 0.5)
            for t in range(trials):
                choice = np.argmax(gain * value + generator.gumbel(size=options))
                chance = 0.8 if choice == t // 40 % options else 0.2
                reward = float(generator.random() < chance)
                value[choice] += alpha * (reward - value[choice])
                rows.append((subject, choice, reward))
        return pd.DataFrame(rows, columns=["subject", "choice", "reward"])

    return simulate


@pytest.fixture(scope="session")
def choices():
    """Read a table of `bandit`."""

    def read(table):
        return Observations.of(table, subject="subject", choice="choice", reward="reward")

    return read


@pytest.fixture(scope="session")
def responses():
    """Read responses (animal, trial) to one cue that is always rewarded."""

    def read(values):
        values = np.asarray(values, float)
        table = wide_to_long(values, range(values.shape[1]))
        return Observations.of(table, subject="row", response="response")

    return read


@pytest.fixture(scope="session")
def bees(responses):
    """Simulate six binary responses of each bee: rate or chance 0.3, naive 0.05, ceiling 0.85."""

    def simulate(step, count=200, seed=0):
        generator = np.random.default_rng(seed)
        if step:
            knows = np.arange(6) >= generator.geometric(0.3, (count, 1))
        else:
            knows = 1 - 0.7 ** np.arange(6)
        return responses(generator.random((count, 6)) < 0.05 + 0.8 * knows)

    return simulate


@pytest.fixture(scope="session")
def slow_log_likelihood():
    """Score one animal's choices under the delta rule, a trial at a time."""

    def score(table, alpha, gain):
        value = np.full(table.choice.nunique(), 0.5)
        total = 0
        for choice, reward in zip(table.choice, table.reward, strict=True):
            total += gain * value[choice] - np.logaddexp.reduce(gain * value)
            value[choice] += alpha * (reward - value[choice])
        return total

    return score


@pytest.fixture(scope="session")
def assert_recovered():
    """Check that a pooled fit is near the truth, and that a likelihood-ratio test keeps that."""

    def check(data, model, truth):
        found = fit(data, model, pooling="pooled", starts=1)
        at_truth = fit(data, model, pooling="pooled", fixed=truth)
        gain = found.log_likelihood.sum() - at_truth.log_likelihood.sum()
        assert 0 < 2 * gain < scipy.stats.chi2.ppf(0.999, len(truth))
        assert set(found.free) == set(truth)
        assert dict(found.parameters.iloc[0]) == pytest.approx(truth, rel=0.3, abs=0.05)

    return check
