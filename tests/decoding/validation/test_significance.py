import numpy as np
import scipy.optimize
import scipy.stats

from ethocode.core import Batch
from ethocode.decoding import (
    decode,
)
from ethocode.decoding.validation.significance import p_values, with_test_of_mean


def test_false_alarms_stay_at_the_level(tuned):
    stimulus, counts, _ = tuned(5, [12, 30], 2, (600,), depth=0)
    alarms = int((decode(stimulus, counts, permutations=39).accuracy.p_value <= 0.05).sum())
    assert scipy.stats.binomtest(alarms, 600, 0.05).pvalue > 0.001


def test_the_corrections_hold_false_alarms_over_a_time_course():
    generator = np.random.default_rng(0)
    batch = Batch({"time": 10}, {})
    by_maximum = 0
    by_cluster = 0
    for _ in range(600):
        noise = generator.normal(size=(11, 1, 40))
        found = p_values(noise[1:] + noise[:-1], batch)  # overlapping bins
        by_maximum += int(found.corrected.min() <= 0.05)
        by_cluster += int(found.cluster.min() <= 0.05)
    assert scipy.stats.binomtest(by_maximum, 600, 0.05).pvalue > 0.001
    assert scipy.stats.binomtest(by_cluster, 600, 0.05).pvalue > 0.001


def test_each_p_value_reaches_its_own_field(tuned):
    stimulus, counts, _ = tuned(5, 15, 2, (60,), depth=0)
    accuracy = decode(stimulus, counts, permutations=39).accuracy
    assert accuracy.p_corrected.mean() > 0.9 > 0.6 > accuracy.p_value.mean()
    assert (accuracy.p_cluster[accuracy.p_value > 0.3] == 1).all()


def test_a_bin_must_stand_out_against_both_nulls():
    statistic = np.array([[[5, 1, 2, 3], [5, 1, 6, 7]]], float)
    assert p_values(statistic, Batch({}, {})).alone == 0.75


def test_the_mean_of_many_draws_is_tested_and_stays_within_the_level(tuned):
    stimulus, counts, _ = tuned(5, 20, 2, (300,), depth=0)
    draws = [decode(stimulus, counts, "poisson", 5, 39, seed, calibrate=False) for seed in range(6)]
    mean = np.mean([draw.balanced_accuracy.value for draw in draws], axis=0)
    p_value = with_test_of_mean(draws).accuracy.p_value.values
    shuffles = draws[0].statistic.values[:, 0, 1:]
    assert np.allclose(p_value, (1 + (shuffles >= mean[:, None] - 1e-9).sum(axis=1)) / 40)
    assert (p_value <= 0.05).sum() <= scipy.stats.binom.isf(0.001, 300, 0.05)
