import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.encoding import fit_receptive_field

SAMPLES = 2000


@pytest.mark.parametrize(
    ("model", "noise"), [("linear", "poisson"), ("ln", "gaussian"), ("volterra", "bernoulli")]
)
def test_bursts_are_no_merit_of_the_stimulus(model, noise, covers, assert_rate):
    generator = np.random.default_rng(0)
    in_burst = scipy.signal.lfilter(np.ones(8), 1, generator.random((SAMPLES, 12)) < 0.01, axis=0)
    spikes = generator.random(in_burst.shape) < np.where(in_burst > 0, 0.7, 0.02)
    x = generator.normal(size=SAMPLES)
    fit = fit_receptive_field(x, spikes, range(3), model=model, noise=noise, history=10)
    assert fit.history.sel(lag=1).min() > 0
    assert fit.information.value.max() < 0.03
    assert_rate(covers(fit.information, 0), 0.95, up_to=1)
    assert_rate(covers(fit.score, 0), 0.95, up_to=1)


def test_the_gain_over_history_is_the_partial_correlation_of_an_autoregression(covers, assert_rate):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(SAMPLES, 1))
    steps = 0.75 * x + generator.normal(size=(SAMPLES, 10))
    y = scipy.signal.lfilter([1], [1, -0.9], steps, axis=0)
    fit = fit_receptive_field(x, y, [0], history=1)
    partial = 0.75 / np.hypot(0.75, 1)
    assert_allclose(fit.score.value.mean(), partial, atol=0.02)
    assert_rate(covers(fit.information, -np.log2(1 - partial**2) / 2), 0.95, up_to=1)
    (from_history,) = fit.predict(x, y, history_alone=True)
    assert_allclose(from_history[1:], 0.9 * y[:-1], atol=0.4)


def test_the_test_is_of_what_history_leaves():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(SAMPLES, 1))
    y = (0.15 * x + generator.normal(size=(SAMPLES, 10))).cumsum(axis=0)

    def p_values(history):
        return fit_receptive_field(x, y, [0], history=history, permutations=19).score.p_value

    assert (p_values(1) == 0.05).all()
    assert (p_values(0) > 0.05).any()


def test_there_is_no_history_alone_without_history():
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    with pytest.raises(InputError, match="fitted with `history`"):
        fit_receptive_field(x, y, [0]).predict(x, history_alone=True)
