import numpy as np
import pandas as pd
import pytest
import scipy.stats
import xarray as xr

from ethocode import InputError
from ethocode.decoding import (
    decode,
    decoded_share,
    fisher_information,
    noise_correlation_effect,
    population_curve,
    pseudo_population,
    roc_area,
)
from ethocode.decoding.confounds import neighbouring_sets
from ethocode.stats import Null


def test_randomised_labels_keep_their_folds_and_test_under_drift(drifting):
    generator = np.random.default_rng(0)
    stimulus = generator.permutation(200) % 2
    counts = drifting(generator, (200, 10), 40)
    found = decode(stimulus, counts, permutations=19)
    told = decode(stimulus, counts, permutations=19, interleaved=True)
    assert found.statistic.equals(told.statistic)
    assert not found.accuracy.notes


def test_labels_that_are_randomised_within_blocks_of_a_confound_keep_their_test(drifting):
    generator = np.random.default_rng(0)
    block = np.arange(400) // 50
    stimulus = generator.random(400) < 0.2 + 0.6 * (block % 2)
    counts = drifting(generator, (400, 10), 40)
    assert decode(stimulus, counts, given=block).design.null is Null.TRIALS
    assert decode(stimulus, counts).design.null is Null.RUNS


def test_one_block_of_each_label_in_every_group_makes_runs(drifting):
    counts = drifting(np.random.default_rng(0), (400, 10), 40)
    found = decode(np.arange(400) // 20 % 2, counts, groups=np.arange(400) // 40)
    assert found.design.null is Null.RUNS


def test_neighbouring_sets_share_a_level_and_do_not_overlap():
    codes = np.array([0, 0, 0, 1, 1, 1, 1, 0, -1, 0, 1])
    levels = np.array([0, 1, 0, 0, 1, 0, 1, 1, 0, 0, 0])
    assert neighbouring_sets(codes, levels, 2).tolist() == [[2, 3], [7, 6], [9, 10]]


def test_balancing_over_a_confound_does_not_let_drift_in(runs, drifting):
    generator = np.random.default_rng(0)
    stimulus = runs(generator, 600, 39)
    counts = drifting(generator, (600, 50, 60), 40)
    confound = generator.integers(2, size=600)
    found = decode(stimulus, counts, "poisson", 5, 19, given=confound, calibrate=False).accuracy
    assert found.value.mean() == pytest.approx(0.5, abs=0.04)
    assert (found.p_value <= 0.05).sum() <= scipy.stats.binom.isf(0.001, 60, 0.05)


def test_a_pool_of_drifting_recordings_is_at_chance_but_finds_a_code(runs, drifting):
    generator = np.random.default_rng(0)
    stimuli = [runs(generator, 600, 39) for _ in range(10)]
    responses = [drifting(generator, (600, 5, 60), 40) for _ in stimuli]
    for stimulus, counts in zip(stimuli, responses, strict=True):
        counts[..., 0] += 3 * stimulus[:, None]
    pool = pseudo_population(stimuli, responses)
    found = decode(pool.stimulus, pool, permutations=19, calibrate=False).accuracy
    assert found.value[0] > 0.85
    assert found.value[1:].mean() == pytest.approx(0.5, abs=0.04)
    assert (found.p_value[1:] <= 0.05).sum() <= scipy.stats.binom.isf(0.001, 59, 0.05)


def test_one_chance_cluster_of_labels_does_not_thin_a_randomised_pool(drifting):
    generator = np.random.default_rng(0)
    stimuli = [generator.permutation(200) % 2 for _ in range(30)]
    # 62 and 38 of one label in the two halves: p = 0.0007, times 5 widths of window.
    halves = [generator.permutation(100) < count for count in (62, 38)]
    stimuli[0] = 1 * np.concatenate(halves)
    responses = [drifting(generator, (200, 5), 40) for _ in stimuli]
    assert decode(stimuli[0], responses[0]).design.null is Null.RUNS
    assert len(pseudo_population(stimuli, responses)) == 200


def test_a_pool_leaves_out_drifting_blocks(drifting):
    generator = np.random.default_rng(0)
    blocks = np.arange(200) // 100
    responses = [drifting(generator, (200, 5), 40) for _ in range(2)]
    pool = pseudo_population([blocks, generator.permutation(blocks)], responses)
    assert pool.shape == (200, 5)
    assert pool.notes[0].concerns == tuple("01234")
    with pytest.raises(InputError, match="Nothing can be concluded"):
        pseudo_population([blocks, blocks], responses)
    assert pseudo_population([blocks, blocks], responses, interleaved=True).shape == (200, 10)


def test_sizes_shares_and_correlations_take_no_information_from_drift(runs, drifting):
    generator = np.random.default_rng(0)
    stimulus = runs(generator, 400, 39)
    counts = drifting(generator, (400, 60), 40)
    assert decode(stimulus, counts, interleaved=True).information.low > 0
    curve = population_curve(stimulus, counts, sizes=[2, 60], subsets=2)
    assert (curve.information.low < 0).all()
    assert decoded_share(stimulus, counts).decoded.low < 0
    many = drifting(generator, (400, 400), 10)
    assert abs(noise_correlation_effect(stimulus, many, "poisson", shuffles=2).value) < 0.1


def test_blocks_with_drift_give_no_curve_share_or_effect(drifting):
    stimulus = np.arange(200) // 100
    counts = drifting(np.random.default_rng(0), (200, 8), 40)
    curve = population_curve(stimulus, counts, sizes=[2], subsets=2)
    effect = noise_correlation_effect(stimulus, counts, shuffles=1)
    for estimate in (
        curve.accuracy,
        curve.redundancy,
        effect,
        decoded_share(stimulus, counts).decoded,
    ):
        assert np.isnan(estimate.value).all()
        assert estimate.notes[-1].is_warning


@pytest.mark.parametrize("function", [roc_area, fisher_information])
def test_two_sets_that_drift_get_an_interval_only_if_they_were_interleaved(function, drifting):
    counts = drifting(np.random.default_rng(0), (400, 5), 40)
    apart = function(counts[:200], counts[200:])
    assert np.isnan([apart.low, apart.high]).all()
    assert apart.notes[-1].is_warning
    assert np.isfinite(function(counts[::2], counts[1::2], interleaved=True).low).all()


@pytest.mark.parametrize("function", [roc_area, fisher_information])
@pytest.mark.parametrize("carrier", ["index", "trial", "onset", "interleaved"])
def test_two_sets_that_carry_a_random_order_keep_their_interval(function, carrier, drifting):
    generator = np.random.default_rng(0)
    counts = drifting(generator, (400, 5), 40)

    def interval(is_first):
        rows = np.argsort(~is_first, kind="stable")
        by_stimulus = xr.DataArray(counts[rows], {"trial": np.arange(400)}, ("trial", "unit"))
        responses = {
            "index": pd.DataFrame(counts).iloc[rows],
            "trial": by_stimulus.assign_coords(trial=rows),
            "onset": by_stimulus.assign_coords(onset=("trial", 2.0 * rows), interleaved=True),
            "interleaved": by_stimulus.assign_coords(interleaved=True),
        }[carrier]
        found = function(responses[:200], responses[200:])
        return np.array([found.low, found.high])

    is_first = generator.permutation(400) < 200
    told = function(counts[is_first], counts[~is_first], interleaved=True)
    assert interval(is_first) == pytest.approx(np.array([told.low, told.high]))
    if carrier != "interleaved":
        assert np.isnan(interval(np.arange(400) < 200)).all()
        assert np.isnan(interval(np.arange(400) // 50 % 2 == 0)).all()
