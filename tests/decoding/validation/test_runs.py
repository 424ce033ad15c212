import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

from ethocode.core import NoteKind
from ethocode.decoding import decode
from ethocode.decoding.decoders.table import DECODERS
from ethocode.decoding.validation.runs import plan_runs
from ethocode.decoding.validation.trials import Trials
from ethocode.stats import Design, Labels, Null, Order, seeds

WITH_RUNS = Design(Order.RUNS, drifts=True)
ALTERNATING = np.arange(400) // 20 % 2


def test_no_fit_trains_within_half_a_run_of_the_trials_that_judge_it():
    plan = plan_runs(Trials.of(Labels.of(ALTERNATING)), 5)
    assert plan.tested.tolist() == list(range(400))
    for outer, parts in zip(plan.outer, plan.inner_parts, strict=True):
        assert 10 < np.abs(outer.train[:, None] - outer.test).min() <= 12
        for part in parts:
            inner = plan.inner[part.split]
            judges = inner.test[part.rows]
            assert np.abs(inner.train[:, None] - judges).min() > 10
            assert {*inner.train, *judges} <= set(outer.train)


@pytest.mark.parametrize(("time_constant", "longest"), [(10, 39), (40, 100), (400, 100)])
def test_drift_of_many_units_is_at_chance_from_both_sides(time_constant, longest, runs, drifting):
    generator = np.random.default_rng(time_constant)
    scores = []
    for _ in range(40):
        stimulus = runs(generator, 400, longest)
        counts = drifting(generator, (400, 200), time_constant)
        found = decode(stimulus, counts, "poisson", permutations=19, calibrate=False)
        scores.append(found.balanced_accuracy)
    # One experiment has a deviation of at most 0.06, so the mean has one of 0.01.
    assert np.mean([score.value for score in scores]) == pytest.approx(0.5, abs=0.03)
    assert sum(score.p_value <= 0.05 for score in scores) <= scipy.stats.binom.isf(0.001, 40, 0.05)
    leaky = decode(stimulus, counts, "poisson", interleaved=True).balanced_accuracy
    assert leaky.low > 0.5


def test_a_code_is_found_under_drift_and_its_intervals_cover(runs, drifting, assert_calibrated):
    generator = np.random.default_rng(0)
    stimulus = runs(generator, 400, 39)
    effect = 2 * (stimulus[:, None] == np.arange(10) % 2)
    experiments = drifting(generator, (400, 10, 150), 40) + effect[..., None]
    found = decode(stimulus, experiments, permutations=19)
    assert found.design.null is Null.RUNS
    assert (found.accuracy.p_value <= 0.05).mean() > 0.95
    assert found.accuracy.value.mean() > 0.75
    for score in (found.accuracy, found.balanced_accuracy, found.information, found.rank):
        assert_calibrated(score.value, score.low, score.high, float(score.value.mean()), widest=1.7)


def test_the_adjustment_keeps_a_perfect_code_perfect(runs):
    stimulus = runs(np.random.default_rng(0), 300, 39, stimuli=3)
    drift = 1.5 * np.sin(np.arange(300) / 50)  # responses that only rise would pass for a table
    found = decode(stimulus, 10 * stimulus + drift, permutations=39)
    assert found.design.null is Null.RUNS
    assert (found.accuracy.value, found.accuracy.p_value) == (1, 0.025)
    assert 0.85 < found.accuracy.low < 1
    assert_allclose(found.confusion, np.diag(np.bincount(stimulus)), atol=1e-9)
    assert found.information.value == pytest.approx(
        scipy.stats.entropy(np.bincount(stimulus), base=2), abs=0.05
    )


@pytest.mark.parametrize("decoder", [*DECODERS, GaussianNB()])
@pytest.mark.parametrize("select", [None, 3])
def test_the_null_equals_decoding_each_relabelling_afresh(decoder, select, runs, drifting):
    generator = np.random.default_rng(0)
    stimulus = runs(generator, 200, 20, stimuli=3)
    counts = drifting(generator, (200, 5), 40)
    # Scattered folds have no gap, which would depend on the labels.
    options = {"folds": np.arange(200) // 25 % 4, "select": select, "design": WITH_RUNS}
    plan = plan_runs(Trials.of(Labels.of(stimulus)), options["folds"])
    afresh = [
        decode(codes, counts, decoder, prior="uniform", calibrate=False, **options)
        for codes in np.vstack(list(plan.labellings(seeds(7, 2)[1], 3)))
    ]
    found = decode(stimulus, counts, decoder, permutations=3, rng=7, **options)
    accuracy = [one.balanced_accuracy.value for one in afresh]
    assert_allclose(found.statistic[0] + 1 / 3, accuracy)
    assert_allclose(found.statistic[1], [one.statistic[1].item() for one in afresh])
    assert NoteKind.UNRELIABLE in [note.kind for note in found.accuracy.notes]


def test_relabellings_keep_groups_of_one_label_whole():
    group = np.repeat(np.arange(20), [15, 25] * 10)
    plan = plan_runs(Trials.of(Labels.of(group % 2), groups=group), 5)
    codes = np.vstack(list(plan.labellings(np.random.SeedSequence(0), 20)))
    changes = np.diff(codes, axis=1).any(axis=0)
    assert (changes == np.diff(group)).all()
    assert all(set(group[split.train]).isdisjoint(group[split.test]) for split in plan.outer)


@pytest.mark.parametrize(
    ("run_count", "stimuli", "folds"), [(5, 2, 5), (4, 2, 4), (10, 2, 10), (10, 4, 5), (3, 2, 5)]
)
def test_equal_runs_that_line_up_with_the_folds_are_decoded(run_count, stimuli, folds, drifting):
    stimulus = np.arange(400) * run_count // 400 % stimuli
    counts = drifting(np.random.default_rng(0), (400, 12, 41), 40)
    counts[..., 0] += 10 * (stimulus[:, None] == np.arange(12) % stimuli)
    found = decode(stimulus, counts, folds=folds, permutations=19, calibrate=False)
    assert found.design.null is Null.RUNS
    coded = found.balanced_accuracy.value[0]
    of_drift = found.balanced_accuracy.value[1:]
    assert coded > 0.9
    # One experiment has a deviation of at most 0.1, so the mean has one of 0.016.
    assert of_drift.mean() == pytest.approx(1 / stimuli, abs=0.05)
    assert (found.accuracy.p_value[1:] <= 0.05).sum() <= scipy.stats.binom.isf(0.001, 40, 0.05)


def test_five_equal_runs_keep_five_folds_that_can_all_be_calibrated():
    plan = plan_runs(Trials.of(Labels.of(np.arange(400) // 80 % 2)), 5)
    assert [len(split.test) for split in plan.outer] == [60, 80, 80, 80, 100]
    assert all(plan.inner_parts)


ONE_SHORT_RUN = np.where(np.arange(400) // 10 == 10, 2, ALTERNATING)


@pytest.mark.parametrize("stimulus", [np.arange(400) // 100, ONE_SHORT_RUN])
def test_too_few_runs_with_drift_give_no_numbers(stimulus, drifting):
    counts = drifting(np.random.default_rng(0), (400, 10, 2), 40)
    found = decode(stimulus, counts, permutations=19, across_time=True)
    for score in (found.accuracy, found.information):
        assert score.value.shape == (2, 2)
        assert np.isnan([score.value, score.low, score.high, score.p_value]).all()
        assert score.notes[-1].kind is NoteKind.UNDEFINED
    assert decode(stimulus, counts, interleaved=True).accuracy.value.notnull().all()


def test_onsets_give_the_order_and_overrule_the_user(drifting):
    counts = drifting(np.random.default_rng(0), (400, 10), 40)
    rows = np.argsort(ALTERNATING, kind="stable")
    by_label = xr.DataArray(counts[rows], {"onset": ("trial", 2.0 * rows)}, ("trial", "unit"))
    found = decode(ALTERNATING[rows], by_label, interleaved=True)
    expected = decode(ALTERNATING, counts)
    assert found.accuracy.value == expected.accuracy.value
    assert_allclose(found.posterior.sortby("trial"), expected.posterior[rows])


def test_drift_does_not_transfer_between_conditions_that_share_its_runs(runs, drifting):
    generator = np.random.default_rng(0)
    stimulus = runs(generator, 400, 39)
    is_left = generator.random(400) < 0.5
    counts = drifting(generator, (400, 100, 20), 40)
    found = decode(stimulus, counts, "poisson", train=is_left, test=~is_left, calibrate=False)
    assert found.balanced_accuracy.value.mean() == pytest.approx(0.5, abs=0.04)


def test_a_fit_that_cannot_be_calibrated_claims_no_information(drifting):
    stimulus = np.arange(160) // 20 % 4  # some inner fits would miss a stimulus
    counts = drifting(np.random.default_rng(0), (160, 200), 40)
    found = decode(stimulus, counts, folds=3)
    assert not all(plan_runs(Trials.of(Labels.of(stimulus)), 3).inner_parts)
    assert found.information.value == pytest.approx(0, abs=0.1)
