import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_array_equal

from ethocode import InputError, stats


@pytest.mark.parametrize("seed", range(5))
def test_each_stratum_spreads_evenly_over_the_folds(seed):
    generator = np.random.default_rng(seed)
    strata = generator.integers(4, size=57)
    fold = stats.assign_folds(strata, 5, generator)
    table = scipy.stats.contingency.crosstab(strata, fold).count
    assert np.ptp(table, axis=1).max() <= 1
    assert np.ptp(table.sum(axis=0)) <= 1


def test_no_group_is_split_and_every_fold_gets_every_stratum():
    groups = np.repeat(np.arange(12), 5)
    strata = groups % 3
    fold = stats.assign_folds(strata, 4, np.random.default_rng(0), groups)
    assert np.ptp(fold.reshape(12, 5), axis=1).max() == 0
    assert (scipy.stats.contingency.crosstab(strata, fold).count == 5).all()
    with pytest.raises(InputError, match="13 folds need as many groups"):
        stats.assign_folds(strata, 13, np.random.default_rng(0), groups)


def test_contiguous_folds_hold_each_sample_once():
    samples = np.arange(23)
    folds = [samples[fold] for fold in stats.contiguous_folds(23, 5)]
    assert_array_equal(np.concatenate(folds), samples)
    assert {len(fold) for fold in folds} == {4, 5}


def test_consecutive_folds_keep_groups_whole_and_in_order():
    groups = np.repeat([5, 3, 9, 1, 4], [10, 30, 20, 35, 25])
    assert stats.consecutive_folds(groups, 3).tolist() == [0] * 40 + [1] * 55 + [2] * 25


def test_the_memory_of_labels_is_half_a_run_of_two_and_is_capped():
    assert stats.label_memory(np.arange(4000) // 40 % 2, 100) in (20, 21)
    assert stats.label_memory(np.arange(4000) // 40 % 2, 15) == 15
    assert stats.label_memory(np.arange(4000) % 2, 100) == 1


def test_the_gap_surrounds_every_tested_trial():
    is_tested = np.isin(np.arange(12), [0, 7, 8])
    assert np.flatnonzero(stats.beyond_gap(is_tested, 2)).tolist() == [3, 4, 11]
