import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ethocode.decoding import (
    decode,
)
from ethocode.decoding.decoders.table import DECODERS
from ethocode.decoding.validation.plans import plan_folds
from ethocode.decoding.validation.trials import Trials
from ethocode.stats import Labels, seeds


@pytest.mark.parametrize("decoder", DECODERS)
def test_the_p_value_equals_decoding_each_shuffle_afresh(decoder, tuned):
    stimulus, counts, _ = tuned(depth=0.1)
    fold = np.arange(60) % 5
    plan = plan_folds(Trials.of(Labels.of(stimulus)), fold, np.random.default_rng(0))
    rows = next(plan.labellings(seeds(7, 2)[1], 30))
    accuracy = np.array(
        [decode(stimulus, counts[row], decoder, fold).accuracy.value for row in rows]
    )
    expected = np.mean(accuracy >= accuracy[0] - 1e-10)
    assert decode(stimulus, counts, decoder, fold, 30, 7).accuracy.p_value == pytest.approx(
        expected
    )


def test_a_decoder_trained_on_noise_does_not_transfer_to_a_strong_code(tuned):
    alarms = 0
    for seed in range(40):
        stimulus, counts, _ = tuned(20, 30, 3, (2,), depth=np.array([0, 1]), seed=seed)
        alarms += (
            decode(stimulus, counts, "poisson", 3, 19, across_time=True).accuracy.p_value[0, 1]
            <= 0.05
        )
    assert alarms <= 6


def test_memory_does_not_grow_with_permutations(tuned):
    stimulus, counts, _ = tuned(40, 100)
    peaks = []
    for permutations in (10, 4000, 16_000):
        tracemalloc.start()
        decode(stimulus, counts, "poisson", permutations=permutations)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize("folds", [2, 5, 8])
@pytest.mark.parametrize("select", [None, 4])
@pytest.mark.parametrize("decoder", DECODERS)
def test_a_prediction_owes_nothing_to_the_other_trials_of_its_fold(decoder, select, folds, tuned):
    # Scaling, selection, fit, prior and calibration would all move if they saw these trials.
    stimulus, counts, _ = tuned(trials=24)
    fold = np.arange(72) % folds
    others = np.flatnonzero(fold == 0)[1:]
    changed_stimulus = stimulus.copy()
    changed_stimulus[others[::2]] = 2
    changed_counts = counts.copy()
    changed_counts[others] = np.random.default_rng(1).poisson(np.arange(12), (len(others), 12))
    before = decode(stimulus, counts, decoder, fold, select=select).posterior
    after = decode(changed_stimulus, changed_counts, decoder, fold, select=select).posterior
    assert_allclose(after[0], before[0], rtol=1e-9)
    assert not np.allclose(after[1], before[1])


def test_the_prior_decides_where_the_responses_say_nothing():
    stimulus = np.repeat([0, 1], [30, 10])
    empirical = decode(stimulus, np.zeros(40))
    uniform = decode(stimulus, np.zeros(40), prior="uniform")
    assert empirical.accuracy.value == empirical.chance == 0.75
    assert empirical.balanced_accuracy.value == 0.5
    assert uniform.accuracy.value == uniform.chance == 0.5
