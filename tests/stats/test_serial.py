import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import t

from ethocode.stats import jackknife_margin, neighbour_correlation, serial_margin


def without_each_block(series):
    means = series.reshape(len(series), 20, -1).mean(axis=-1)
    return (means.sum(axis=1, keepdims=True) - means) / 19


@pytest.mark.parametrize("time_constant", [0.1, 10, 40])
def test_the_mean_of_a_drifting_series_is_covered(time_constant):
    kept = np.exp(-1 / time_constant)
    steps = np.random.default_rng(0).normal(size=(2000, 400))
    steps[:, 1:] *= np.sqrt(1 - kept**2)
    series = lfilter([1], [1, -kept], steps)
    covered = abs(series.mean(axis=1)) <= serial_margin(without_each_block(series), 0.95)
    assert 0.92 < covered.mean() < 0.985


def test_blocks_that_are_not_alike_get_the_plain_jackknife():
    left_out = np.tile([1.0, 3.0, 0.0, 2.0], 5)
    assert neighbour_correlation(left_out) < 0
    assert_allclose(serial_margin(left_out, 0.9), jackknife_margin(left_out, 0.9))


def test_evidence_in_three_blocks_has_two_degrees_of_freedom():
    left_out = np.tile([1.0, 3.0], 10)
    evidence = np.r_[4, 4, 4, np.zeros(17)]
    ratio = serial_margin(left_out, 0.95, evidence=evidence) / serial_margin(left_out, 0.95)
    assert_allclose(ratio, t.ppf(0.975, 2) / t.ppf(0.975, 19))


def test_a_constant_has_no_correlation():
    assert neighbour_correlation(np.ones(5)) == 0
