import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import entr
from scipy.stats import poisson

import ethocode as ec
from ethocode.core import NoteKind
from ethocode.information import mutual_information, rule_out_code
from ethocode.stats import Null, mean_estimate

from ...contract import shapes

TRIALS = 400
BLOCKS = shapes.sorted_labels(TRIALS, 4)
DESIGNS = {
    "alternating runs of 20": lambda generator: np.arange(TRIALS) // 20 % 2,
    "runs of 20 to 100": lambda generator: shapes.labels_in_runs(generator, TRIALS, 2, 20, 100),
    "switching": lambda generator: np.cumsum(generator.random(TRIALS) < 0.1) % 2,
}


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def significant(result):
    return float((result.p_value <= 0.05).mean())


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("time_constant", [10, 40, 400])
def test_drift_is_not_information(design, time_constant, generator):
    labels = DESIGNS[design](generator)
    counts = shapes.drifting_counts(generator, (TRIALS, 600), time_constant=time_constant)
    found = mutual_information(labels, counts, permutations=39)
    assert found.design.null is Null.RUNS
    assert significant(found) < 0.08
    assert abs(found.value.mean()) < 0.004
    assert ((found.low <= 0) & (found.high >= 0)).mean() > 0.94


def test_the_interval_of_a_real_effect_covers_under_drift(generator):
    labels = DESIGNS["runs of 20 to 100"](generator)
    baseline = 5 * np.exp(0.3 * shapes.drift(generator, (TRIALS, 500), 40))
    gains = np.exp([-0.25, 0.25])
    shares = np.bincount(labels) / TRIALS
    counts = np.arange(40)[:, None, None]
    # The session's own drift is part of the noise.
    likelihood = np.array([poisson.pmf(counts, gain * baseline[::8]).mean(1) for gain in gains])
    overall = np.tensordot(shares, likelihood, 1)
    truth = (entr(overall).sum(axis=0) - shares @ entr(likelihood).sum(axis=1)) / np.log(2)

    found = mutual_information(labels, generator.poisson(baseline * gains[labels, None]))
    error = found.value - truth
    assert abs(error.mean()) < 0.015
    assert 0.92 < ((found.low <= truth) & (truth <= found.high)).mean() < 0.995


def test_a_perfect_code_in_runs_keeps_its_bit(generator):
    labels = DESIGNS["runs of 20 to 100"](generator)
    counts = shapes.drifting_counts(generator, (TRIALS, 50)) + 100 * labels[:, None]
    found = mutual_information(labels, counts, permutations=99)
    entropy = entr(np.bincount(labels) / TRIALS).sum() / np.log(2)
    assert found.design.null is Null.RUNS
    assert found.value.mean() == pytest.approx(entropy, abs=0.02)
    assert significant(found) == 1


@pytest.mark.parametrize("design", DESIGNS)
def test_steady_responses_keep_their_power(design, generator):
    powers = []
    for _ in range(20):
        labels = DESIGNS[design](generator)
        counts = generator.poisson(5 + labels[:, None], (TRIALS, 30))
        found = mutual_information(labels, counts, permutations=39)
        shuffled = mutual_information(labels, counts, permutations=39, interleaved=True)
        powers.append([significant(found), significant(shuffled)])
    power, of_shuffling = np.mean(powers, axis=0)
    assert 0.3 < of_shuffling < 0.9  # where a loss would show
    assert power >= 0.9 * of_shuffling


def test_steady_responses_that_are_sorted_keep_the_plain_test(generator):
    counts = generator.poisson(5 + BLOCKS[:, None], (TRIALS, 100))
    found = mutual_information(BLOCKS, counts, permutations=19)
    plain = mutual_information(BLOCKS, counts, permutations=19, interleaved=True)
    assert_array_equal([found.value, found.p_value], [plain.value, plain.p_value])


@pytest.mark.parametrize("method", ["auto", "pt", "copula"])
def test_one_block_each_with_drift_gives_no_number(method, generator):
    counts = shapes.drifting_counts(generator, (TRIALS, 20))
    found = mutual_information(BLOCKS, counts, method=method, permutations=19)
    assert found.to_dataset().to_array().isnull().all()
    assert found.p_value is not None
    assert NoteKind.UNDEFINED in [note.kind for note in found.notes if note.is_warning]


def test_a_drift_that_units_share_does_not_pass_for_a_mean(generator):
    alarms = 0
    for _ in range(100):
        labels = shapes.labels_in_runs(generator, TRIALS, 2, 20, 60)
        rate = 5 * np.exp(0.4 * shapes.drift(generator, (TRIALS, 1), 40))
        found = mutual_information(labels, generator.poisson(rate, (TRIALS, 100)))
        alarms += mean_estimate(found).low > 0
    assert alarms <= 13  # 5% of 100 exceeds that once in a thousand


@pytest.mark.parametrize(
    "measure",
    [
        lambda *data: ec.information.specific_information(*data, word=2),
        lambda *data: ec.information.code_indices(*data, word=2, alphas=[1], resamples=39),
        lambda *data: ec.information.breakdown(*data, method="pt").linear,
        lambda *data: ec.information.markov_bounds(*data, max_order=0, shuffles=19).lower,
    ],
    ids=["specific", "indices", "breakdown", "markov"],
)
def test_the_measures_of_a_code_are_free_of_drift_too(measure, generator):
    labels = shapes.labels_in_runs(generator, TRIALS, 2, 40, 80)
    letters = 1 * (shapes.drift(generator, (TRIALS, 40, 2), 20) > 0)
    found = measure(labels, letters)
    assert abs(found.value.mean()) < 0.025
    assert ((found.low <= 0) & (found.high >= 0)).mean() > 0.85


def test_spike_distances_do_not_find_drift(generator):
    labels = shapes.labels_in_runs(generator, 200, 2, 20, 40)
    results = []
    for seed in range(40):
        latencies = 0.5 + 0.05 * shapes.drift(generator, (200, 3), 20) + [-0.3, 0, 0.3]
        results.append(ec.information.metric_information(labels, latencies, [8], 39, seed))
    assert sum(significant(result) for result in results) <= 7
    assert np.mean([result.low <= 0 for result in results]) > 0.8


def test_a_confound_that_is_held_fixed_keeps_the_runs(generator):
    labels = DESIGNS["runs of 20 to 100"](generator)
    counts = shapes.drifting_counts(generator, (TRIALS, 400), depth=0.5)
    found = mutual_information(
        labels, counts, permutations=39, given=generator.integers(3, size=400)
    )
    assert significant(found) < 0.09
    assert abs(found.value.mean()) < 0.01


@pytest.mark.parametrize("is_sorted", [True, False])
def test_onsets_settle_the_order_whatever_the_rows_and_the_users_word(is_sorted, generator):
    labels = generator.permutation(BLOCKS) if is_sorted else BLOCKS
    rows = np.argsort(labels, kind="stable") if is_sorted else generator.permutation(TRIALS)
    onsets = np.arange(TRIALS, dtype=float)
    counts = shapes.drifting_counts(generator, (TRIALS, 10))
    spikes = [np.repeat(onsets, unit) + 0.1 for unit in counts.T]
    aligned = ec.spikes.align(spikes, onsets[rows], (0, 0.5)).sum("time")
    found = mutual_information(labels[rows], aligned, permutations=19, interleaved=not is_sorted)
    expected = mutual_information(labels, counts, permutations=19)
    assert expected.design.null is (Null.TRIALS if is_sorted else Null.NONE)
    assert_allclose([found.value, found.p_value], [expected.value, expected.p_value])


@pytest.mark.parametrize(("design", "null"), [("random", Null.TRIALS), ("switching", Null.RUNS)])
def test_pooled_counts_remember_the_order_that_sorting_hides(design, null, generator):
    labels = generator.permutation(BLOCKS) if design == "random" else DESIGNS[design](generator)
    counts = shapes.drifting_counts(generator, (TRIALS, 10))[..., None]
    recording = ec.spikes.make_recording(counts=counts, bin_width=1, stimulus=labels)
    pooled = ec.spikes.pooled_counts([recording], sorted(set(recording.stimulus)), (0, 1))
    assert mutual_information(pooled.stimulus, pooled.sum("time")).design.null is null


def test_choices_that_drift_do_not_rule_out_a_code(generator):
    ruled_out = 0
    for _ in range(60):
        labels = shapes.labels_in_runs(generator, 300, 2, 20, 60)
        choices = shapes.drift(generator, 300, 30) + 0.5 * generator.normal(size=300) > 0
        code = generator.integers(2, size=300)
        ruled_out += rule_out_code(labels, code, choices, resamples=39).ruled_out
    assert ruled_out <= 9


def test_choices_that_drift_over_blocks_cannot_be_compared_with_a_code(generator):
    choices = shapes.drift(generator, TRIALS, 30) > 0
    test = rule_out_code(BLOCKS, generator.integers(2, size=TRIALS), choices, resamples=39)
    assert np.isnan(test.p_value)
    assert not test.ruled_out


def test_invented_runs_are_not_found_in_real_recordings(shared, generator):
    results = []
    for path in sorted((shared / "data/spikes/steinmetz").glob("session*.npz")):
        counts = np.load(path)["counts"].sum(axis=2)
        labels = shapes.labels_in_runs(generator, len(counts), 2)
        active = counts[:, counts.mean(axis=0) > 0.5]
        results.append(mutual_information(labels, active, permutations=39))
    assert len(results) == 8
    assert np.mean([significant(result) for result in results]) < 0.07
    assert abs(np.mean([result.value.mean() for result in results])) < 0.005
