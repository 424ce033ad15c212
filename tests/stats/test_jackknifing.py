import numpy as np
import pytest
import scipy.signal
import scipy.stats
from numpy.testing import assert_allclose

from ethocode import stats


def test_block_jackknife_covers_the_mean_of_dependent_values():
    generator, hits = np.random.default_rng(0), 0
    for _ in range(400):
        series = np.convolve(generator.exponential(size=1009), np.ones(10) / 10, "valid")
        estimate = stats.positive_estimate(np.mean, series, "s")
        hits += estimate.low < 1 < estimate.high
    assert 0.91 < hits / 400 < 0.985


VALUES = np.random.default_rng(0).normal(size=12)


def leaving_each_out(statistic):
    return np.array([statistic(np.delete(VALUES, k)) for k in range(len(VALUES))])


def test_the_jackknife_of_a_mean_is_students_interval():
    _, low, high = stats.jackknife(VALUES.mean(), leaving_each_out(np.mean), 0.9)
    assert_allclose([low, high], scipy.stats.ttest_1samp(VALUES, 0).confidence_interval(0.9))


def test_the_jackknife_turns_the_plug_in_variance_into_the_unbiased_one():
    left_out = leaving_each_out(np.var)
    assert stats.jackknife(VALUES.var(), left_out, 0.95)[0] == pytest.approx(VALUES.var(ddof=1))
    assert stats.jackknife(VALUES.var(), left_out, 0.95, correct_bias=False)[0] == VALUES.var()


def test_other_sources_of_variance_widen_the_margin():
    left_out = leaving_each_out(np.mean)
    t = scipy.stats.t.ppf(0.975, 11)
    doubled = stats.jackknife_margin(left_out, 0.95, scale=4, least_variance=0)
    assert doubled == pytest.approx(2 * t * scipy.stats.sem(VALUES))
    floored = stats.jackknife_margin(left_out, 0.95, least_variance=9, added_variance=16)
    assert floored == pytest.approx(5 * t)


def test_a_rate_from_ten_intervals_is_unbiased():
    samples = np.random.default_rng(0).exponential(0.5, (1500, 10))
    rates = [stats.positive_estimate(lambda kept: 1 / kept.mean(), x, "1/s").value for x in samples]
    assert np.mean(rates) == pytest.approx(2, abs=0.06)  # 3 standard errors; uncorrected, 2.22


def test_a_drifting_rate_is_covered_by_an_interval_of_a_sensible_width():
    steps = np.random.default_rng(0).normal(size=(300, 3000))
    series = 10 + 0.1 * scipy.signal.lfilter([1], [1, -0.99], steps)[:, 2000:]
    estimates = [stats.positive_estimate(np.mean, x, "1/s") for x in series]
    misses = sum(not estimate.low < 10 < estimate.high for estimate in estimates)
    assert misses <= scipy.stats.binom.isf(0.001, 300, 0.08)
    assert all(estimate.high <= x.max() for estimate, x in zip(estimates, series, strict=True))
