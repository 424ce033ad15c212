import numpy as np
import pytest

from ethocode.core import Estimate
from ethocode.dynamics import against_shuffles, dfa
from ethocode.dynamics.simulate import linear_noise


def lag_product(x):
    value = float(np.mean(x[1:] * x[:-1]))
    return Estimate(value=value, low=value, high=value)


def test_independent_values_are_rejected_at_the_level_of_the_test(assert_rate):
    samples = np.random.default_rng(0).normal(size=(400, 50))
    tests = [against_shuffles(lag_product, x, 19, seed) for seed, x in enumerate(samples)]
    assert_rate([test.p_value <= 0.2 for test in tests], 0.2)


@pytest.mark.parametrize("coefficient", [0.6, -0.6])
def test_dependence_of_either_sign_is_found(coefficient):
    test = against_shuffles(lag_product, linear_noise(500, [coefficient]), 39)
    assert test.p_value == 0.05
    assert test.shuffled == pytest.approx(0, abs=0.06)


def test_the_measure_keeps_its_interval_and_its_notes():
    x = linear_noise(300)
    own = dfa(x, level=0.8).exponent
    test = against_shuffles(lambda series: dfa(series, level=0.8).exponent, x, 19)
    assert (test.value, test.low, test.high, test.level) == (own.value, own.low, own.high, 0.8)
    assert test.notes == own.notes != ()


@pytest.mark.parametrize("unit", [1e-15, 1e-6, 1e6])
def test_the_unit_of_the_series_does_not_matter(unit):
    assert against_shuffles(lag_product, unit * linear_noise(500, [0.6]), 99).p_value == 0.02


def test_a_measure_that_ignores_order_is_not_decided_by_rounding():
    def mean(x):
        value = x.cumsum()[-1] / len(x)
        return Estimate(value=value, low=value - x.std(), high=value + x.std())

    ordered = np.sort(linear_noise(5000))
    assert against_shuffles(mean, ordered - ordered.mean(), 39).p_value == 1
