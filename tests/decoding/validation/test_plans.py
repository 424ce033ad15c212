import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ethocode.decoding import (
    decode,
)
from ethocode.decoding.validation.plans import plan_folds
from ethocode.decoding.validation.trials import Trials
from ethocode.stats import Labels


def test_groups_keep_a_confound_out():
    # Each run has its own offset and one label, so ungrouped folds decode the run.
    generator = np.random.default_rng(0)
    run = np.repeat(np.arange(24), 8)
    counts = 3 * generator.normal(size=(24, 30, 20))[run] + generator.normal(size=(192, 30, 20))
    assert decode(run % 2, counts, interleaved=True).accuracy.value.mean() > 0.9
    grouped = decode(run % 2, counts, permutations=39, groups=run).accuracy
    assert grouped.value.mean() == pytest.approx(0.5, abs=0.08)
    assert (grouped.p_value <= 0.05).sum() <= 4


STIMULUS = np.arange(96) % 3
RUN = np.arange(96) // 6


def plan_of(stimulus=STIMULUS, folds=4, **options):
    return plan_folds(Trials.of(Labels.of(stimulus), **options), folds, np.random.default_rng(0))


@pytest.mark.parametrize("folds", [2, 4, 8])
def test_no_fit_shares_a_group_with_the_trials_that_judge_it(folds):
    plan = plan_of(folds=folds, groups=RUN)
    assert_array_equal(np.sort(plan.tested), np.arange(96))
    for outer, parts in zip(plan.outer, plan.inner_parts, strict=True):
        assert set(RUN[outer.train]).isdisjoint(RUN[outer.test])
        for part in parts:
            inner = plan.inner[part.split]
            judges = inner.test[part.rows]
            assert set(RUN[inner.train]).isdisjoint(RUN[judges])
            assert {*inner.train, *judges} == set(outer.train)


def test_a_shuffle_keeps_each_label_in_its_group_and_fold():
    plan = plan_of(groups=RUN)
    (rows,) = plan.labellings(np.random.SeedSequence(0), 20)
    assert_array_equal(rows[0], np.arange(96))
    assert (RUN[rows] == RUN).all()
    assert (STIMULUS[rows[1:]] != STIMULUS).any(axis=1).all()
    (rows,) = plan_of(folds=RUN % 4).labellings(np.random.SeedSequence(0), 20)
    assert (RUN[rows] % 4 == RUN % 4).all()


def test_groups_with_one_label_each_are_shuffled_whole():
    stimulus = RUN % 2
    (rows,) = plan_of(stimulus, groups=RUN).labellings(np.random.SeedSequence(0), 20)
    by_run = stimulus[rows].reshape(21, 16, 6)
    assert (by_run == by_run[..., :1]).all()
    assert (stimulus[rows] != stimulus).any()
