from typing import NamedTuple

import numpy as np
import pytest
import scipy.signal
import scipy.stats


class Tuned(NamedTuple):
    stimulus: np.ndarray
    counts: np.ndarray
    rates: np.ndarray


@pytest.fixture
def tuned():
    """Simulate Poisson units; `depth` is the spread of their log rates over the classes."""

    def simulate(units=12, trials=20, classes=3, bins=(), depth=0.4, seed=0):
        generator = np.random.default_rng(seed)
        rates = 3 * np.exp(generator.normal(0, depth, (classes, units, *bins)))
        stimulus = np.repeat(np.arange(classes), trials)
        return Tuned(stimulus, generator.poisson(rates[stimulus]), rates)

    return simulate


@pytest.fixture
def runs():
    """Draw labels that take turns, in runs of 10 to `longest` trials."""

    def draw(generator, trials, longest, stimuli=2):
        lengths = generator.integers(10, longest + 1, trials)
        return np.repeat(np.arange(trials) % stimuli, lengths)[:trials]

    return draw


@pytest.fixture
def drifting():
    """Draw counts of mean 5, whose log rates drift by 0.3 along the first axis."""

    def draw(generator, shape, time_constant):
        kept = np.exp(-1 / time_constant)
        steps = generator.normal(size=shape)
        steps[1:] *= np.sqrt(1 - kept**2)
        drift = scipy.signal.lfilter([1], [1, -kept], steps, axis=0)
        return generator.poisson(5 * np.exp(0.3 * drift))

    return draw


@pytest.fixture
def assert_calibrated():
    """Check the 95% intervals of many experiments against their truth, from both sides.

    They must cover, within the binomial error, and be at most `widest` times as wide as the
    scatter of the values calls for.
    """

    def check(value, low, high, truth, widest):
        value, low, high = np.array([value, low, high])
        covered = np.sum((low <= truth) & (truth <= high))
        assert covered >= scipy.stats.binom.ppf(0.001, len(value), 0.95)
        assert np.mean(high - low) < widest * 2 * 1.96 * value.std()

    return check
