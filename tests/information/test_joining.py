import numpy as np
import pytest
import scipy.stats
import xarray as xr

from ethocode import InputError
from ethocode.information import join_units, mutual_information
from ethocode.stats import mean_estimate


def estimated(counts, names, permutations=39, rng=0):
    responses = xr.DataArray(counts, {"unit": names}, ["trial", "unit"])
    return mutual_information(
        np.arange(len(counts)) % 2, responses, None, "auto", permutations, rng
    )


def test_units_of_the_same_trials_join_into_what_one_call_gives():
    counts = np.random.default_rng(0).poisson([1, 2, 30, 40], (24, 4))
    joined = join_units([estimated(counts[:, :3], [*"abc"]), estimated(counts[:, 3:], ["d"])])
    whole = estimated(counts, [*"abcd"])
    xr.testing.assert_allclose(joined.to_dataset(), whole.to_dataset())
    assert {note: note.concerns for note in joined.notes} == {
        note: note.concerns for note in whole.notes
    }


def test_a_false_alarm_in_any_recording_comes_in_one_experiment_of_twenty():
    generator = np.random.default_rng(0)
    alarms = 0
    for seed in range(250):
        results = [
            estimated(generator.poisson(5, (trials, 2)), [f"{trials}a", f"{trials}b"], rng=seed)
            for trials in (30, 44, 61, 80)
        ]
        alarms += int(join_units(results).p_corrected.min() <= 0.05)
    assert scipy.stats.binomtest(alarms, 250, 0.05).pvalue > 0.001


def test_results_of_different_tests_are_refused():
    counts = np.arange(20)[:, None] % 3
    with pytest.raises(InputError, match="permutations"):
        join_units([estimated(counts, ["a"], 19), estimated(counts, ["b"], 39)])


def test_the_mean_of_few_units_stays_within_the_bits_of_the_most_stimuli():
    results = []
    for stimuli in (2, 4):
        stimulus = np.arange(80) % stimuli
        response = xr.DataArray(stimulus[:, None], {"unit": [stimuli]}, ("trial", "unit"))
        results.append(mutual_information(stimulus, response, rng=0))
    mean = mean_estimate(join_units(results))
    assert (float(mean.low), float(mean.high)) == (0, 2)
