import numpy as np
from numpy.testing import assert_allclose

from ethocode.information.rates.replicates import Replicated, replicated_mean, replicated_sum
from ethocode.stats import jackknife_blocks


def test_replicates_equal_deleting_each_of_some_unequal_blocks():
    series = np.random.default_rng(0).normal(size=(53, 2))
    parts = [series]
    for block in jackknife_blocks(len(series)):
        parts.append(np.delete(series, block, axis=0))
    assert_allclose(replicated_sum(series), [part.sum(axis=0) for part in parts])
    assert_allclose(replicated_mean(series[:, 0]), [part[:, 0].mean() for part in parts])


def test_the_rotations_set_a_floor_to_the_margin():
    null = np.random.default_rng(0).normal(size=10)
    steady_blocks = Replicated(np.full(21, 5.0), null=null)
    assert_allclose(steady_blocks.margin(0.95), 2.093 * null.std(ddof=1) * 1.1**0.5, rtol=1e-3)


def test_an_interval_allows_for_the_bias_and_stays_in_range():
    assert_allclose(Replicated(np.full(21, 5.0), bias=-2).ends(0.95), [5, 3, 7])
    assert_allclose(Replicated(np.full(21, 1.0), bias=2).ends(0.95), [1, 0, 3])
    assert_allclose(Replicated(np.full(21, -3.0), bias=2).ends(0.95), [-3, -3, 1])


def test_the_upper_end_is_one_margin_of_its_own_above_the_value():
    rate = Replicated(replicated_mean(np.random.default_rng(0).gamma(0.5, size=40)))
    value, low, high = rate.ends(0.95)
    assert_allclose(high - value, (value - low) * np.sqrt(high / value))
