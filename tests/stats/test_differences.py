import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.stats import animals_needed, group_difference

FIRST = np.array([1.2, 3.4, 2.2, 5.1, 4.0, 2.9, 0.3])
SECOND = np.array([0.1, 0.4, 1.9, 0.7, 0.2, 3.3, 0.8])


def test_a_paired_difference_is_students_with_scipys_exact_p():
    found = group_difference([*FIRST, 9], [*SECOND, np.nan], paired=True)
    interval = scipy.stats.ttest_rel(FIRST, SECOND).confidence_interval()
    exact = scipy.stats.permutation_test(
        (FIRST - SECOND,), np.mean, permutation_type="samples", n_resamples=np.inf
    )
    assert (found.low, found.high) == pytest.approx(interval)
    assert found.p_value == pytest.approx(exact.pvalue)
    assert (found.first_count, found.least_p) == (7, 2 / 2**7)


@pytest.mark.parametrize("paired", [False, True])
def test_random_relabellings_come_near_the_exact_p(paired):
    generator = np.random.default_rng(0)
    first = generator.normal(0.5, 1, 13 if paired else 8)
    second = generator.normal(0, 1, len(first))
    exact = group_difference(first, second, 100_000, paired=paired).p_value
    drawn = group_difference(first, second, 4999, paired=paired).p_value
    assert drawn == pytest.approx(exact, abs=3.3 * np.sqrt(exact * (1 - exact) / 4999))


@pytest.mark.parametrize(
    ("sizes", "paired", "least"),
    [((2, 2), False, 1 / 3), ((4, 4), False, 1 / 35), ((2, 3), False, 0.1), ((4, 4), True, 1 / 8)],
)
def test_the_least_p_is_what_a_huge_difference_gives(sizes, paired, least):
    found = group_difference(1000 + FIRST[: sizes[0]], SECOND[: sizes[1]], paired=paired)
    assert found.p_value == found.least_p == pytest.approx(least)
    assert [note.kind for note in found.notes] == (["too_few"] if least > 0.05 else [])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("comparisons", [1, 8, 100])
def test_the_animals_needed_are_just_enough(paired, comparisons):
    def best_p(animals):
        noise = np.random.default_rng(0).random((2, animals))
        return group_difference(100 + noise[0], noise[1], 20_000, paired=paired).p_value

    needed = animals_needed(paired=paired, comparisons=comparisons)
    assert comparisons * best_p(needed) <= 0.05 < comparisons * best_p(needed - 1)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("scale", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_the_p_value_does_not_depend_on_the_unit_or_the_origin(paired, scale, origin):
    moved = group_difference(scale * FIRST + origin, scale * SECOND + origin, paired=paired)
    assert moved.p_value == group_difference(FIRST, SECOND, paired=paired).p_value


@pytest.mark.parametrize("paired", [False, True])
def test_over_time_any_false_alarm_comes_in_one_experiment_of_twenty(paired):
    generator = np.random.default_rng(0)
    alarms = 0
    for _ in range(600):
        first, second = generator.normal(size=(2, 9, 6)) * np.logspace(-1, 1, 6)
        alarms += (
            group_difference(first, second, 199, generator, paired=paired).p_corrected.min() <= 0.05
        )
    assert scipy.stats.binomtest(int(alarms), 600, 0.05).pvalue > 0.001


def test_a_batch_keeps_its_labels_and_equals_its_columns():
    first = xr.DataArray(np.c_[FIRST, SECOND], {"time": [0.1, 0.2]}, ["animal", "time"])
    found = group_difference(first, first.copy(data=np.c_[SECOND, SECOND[::-1]]))
    alone = group_difference(FIRST, SECOND)
    assert_allclose(
        [end.sel(time=0.1) for end in (found.value, found.low, found.p_value)],
        [alone.value, alone.low, alone.p_value],
    )


def test_equal_values_do_not_differ_and_one_animal_is_refused():
    assert group_difference([2, 2, 2], [2, 2, 2]).p_value == 1
    assert group_difference([2, 2, 2], [2, 2, 2], paired=True).p_value == 1
    with pytest.raises(InputError, match="Too few animals"):
        group_difference([1, np.nan], [2, 3], paired=True)


def test_a_small_group_that_varies_more_does_not_pass_for_different():
    generator = np.random.default_rng(0)
    found = group_difference(
        generator.normal(0, 1, (12, 3000)), generator.normal(0, 3, (4, 3000)), 199
    )
    assert (found.p_value <= 0.05).sum() <= scipy.stats.binom.isf(0.001, 3000, 0.06)


def test_unequal_spreads_survive_the_correction_over_a_batch():
    samples = np.random.default_rng(0).normal(size=(150, 2, 8, 100))
    alarms = sum(group_difference(a, 3 * b, 199).p_corrected.min() <= 0.05 for a, b in samples)
    assert alarms <= scipy.stats.binom.isf(0.001, 150, 0.06)


def test_copies_of_one_result_cost_no_power():
    first, second = np.random.default_rng(0).normal([[1.5], [0]], size=(2, 8))
    found = group_difference(np.tile(first[:, None], 50), np.tile(second[:, None], 50))
    welch = scipy.stats.ttest_ind(first, second, equal_var=False).pvalue
    assert_allclose(found.p_corrected, np.maximum(found.p_value, welch), rtol=0.01)
