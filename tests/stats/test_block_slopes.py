import numpy as np
import pytest
from scipy.stats import binom

from ethocode.stats.block_slopes import block_slopes_p

from ..contract import shapes

GROUPS = shapes.sorted_labels(200, 20)


@pytest.mark.parametrize("is_smooth", [True, False])
def test_steady_units_pass_whatever_their_tuning_and_shared_noise(is_smooth):
    generator = np.random.default_rng(0)
    recordings = 400
    alarms = 0
    for _ in range(recordings):
        tuning = generator.normal(size=(20, 10))
        if is_smooth:
            tuning = np.sort(tuning, axis=0)
        counts = generator.poisson(np.exp(tuning[GROUPS] + generator.normal(size=(200, 1))))
        alarms += block_slopes_p(counts, GROUPS) <= 0.05
    low, high = binom.interval(0.999, recordings, 0.05)
    assert low <= alarms <= high


def test_neither_the_blocks_names_nor_the_unit_of_measure_matters():
    generator = np.random.default_rng(1)
    counts = shapes.drifting_counts(generator, (200, 100))
    p_value = block_slopes_p(counts, GROUPS)
    assert p_value < 1e-6
    renamed = generator.permutation(20)[GROUPS]
    assert np.log(block_slopes_p(1e-9 * counts, renamed)) == pytest.approx(np.log(p_value))


def test_missing_trials_and_silent_units_are_passed_over():
    counts = shapes.drifting_counts(np.random.default_rng(2), (200, 100)).astype(float)
    counts[:35, :50] = np.nan
    counts[:, -2] = np.nan
    counts[:, -1] = 0
    assert block_slopes_p(counts, GROUPS) < 1e-6
    assert block_slopes_p(counts[:, -2:], GROUPS) == 1
