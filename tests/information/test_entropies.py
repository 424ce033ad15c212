from typing import get_args

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.information import entropy
from ethocode.information.estimators.entropy_methods import ESTIMATORS, EntropyMethod
from ethocode.information.estimators.methods import METHODS


@pytest.mark.parametrize("method", ESTIMATORS)
def test_a_batch_equals_its_rows_and_keeps_its_labels(method):
    counts = np.random.default_rng(0).poisson([[[0.5]], [[3]], [[40]]], (3, 2, 30))
    batch = entropy(
        xr.DataArray(counts, {"unit": [*"abc"]}, ("unit", "time", "bin")), method=method
    )
    alone = [entropy(row, method=method) for row in counts[1]]
    assert_allclose(batch.value.sel(unit="b"), [e.value for e in alone], atol=1e-7)
    assert_allclose(batch.high.sel(unit="b"), [e.high for e in alone], atol=1e-7)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_stating_the_alphabet_equals_giving_the_zeros(method):
    counts = [12, 4, 5, 3, 1, 1, 2]
    padded = entropy(counts + [0] * 93, method=method)
    assert entropy(counts, method=method, alphabet=100).value == pytest.approx(padded.value)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_many_samples_give_the_truth(method):
    counts = np.random.default_rng(0).multinomial(10**5, [0.5, 0.25, 0.125, 0.125])
    assert entropy(counts, method=method).value == pytest.approx(1.75, abs=0.01)


@pytest.mark.parametrize("power", [1, 8, 200])
def test_nsb_of_one_sample_is_half_the_largest_entropy(power):
    estimate = entropy([1], alphabet=2**power)
    assert estimate.value == pytest.approx(power / 2, abs=1e-6)
    assert "cannot settle" in estimate.notes[0]


def test_a_rate_times_its_width_is_a_count():
    assert entropy([7 + 7e-15, 3]).value == entropy([7, 3]).value


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([1, -1], {}, "negative"),
        ([1.5, 2], {}, "fractional"),
        ([1, np.nan], {}, "missing"),
        ([0, 0], {}, "no samples"),
        ([1, 2, 3], {"alphabet": 2}, "smaller than the 3"),
        ([1, 2], {"method": "best"}, "choose from"),
    ],
)
def test_bad_input_is_named(counts, options, message):
    with pytest.raises(InputError, match=message):
        entropy(counts, **options)


def test_the_credible_interval_matches_draws_from_the_posterior():
    counts = np.array([30, 9, 3, 1, 0, 0])
    draws = scipy.stats.entropy(np.random.default_rng(0).dirichlet(counts + 0.5, 10**5).T, base=2)
    estimate = entropy(counts, method="dirichlet")
    assert_allclose([estimate.low, estimate.high], np.quantile(draws, [0.025, 0.975]), atol=0.01)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_a_huge_alphabet_needs_no_table(method):
    estimate = entropy([5, 3, 2, 1, 1, 1], method=method, alphabet=2**200)
    assert 0 <= estimate.low <= estimate.value <= estimate.high < np.inf


def test_bootstrap_and_delta_intervals_agree_on_many_samples():
    delta = entropy([900, 300, 80, 20], method="pt", interval="delta")
    resampled = entropy([900, 300, 80, 20], method="pt", interval="bootstrap")
    assert resampled.high - resampled.low == pytest.approx(delta.high - delta.low, rel=0.15)


# At a level of 80%, an interval that is too wide shows as clearly as one that is too narrow.
@pytest.mark.parametrize(
    ("method", "interval"),
    [*((method, "auto") for method in ESTIMATORS), ("nsb", "delta"), ("pt", "bootstrap")],
)
def test_intervals_cover_at_their_level(method, interval):
    counts = np.random.default_rng(0).multinomial(1000, [0.5, 0.25, 0.125, 0.125], 300)
    estimate = entropy(counts, method=method, interval=interval, level=0.8)
    covered = int(((estimate.low <= 1.75) & (estimate.high >= 1.75)).sum())
    assert scipy.stats.binomtest(covered, 300, 0.8).pvalue > 0.001


def test_an_interval_stays_within_the_possible_entropies():
    assert entropy([11, 9], method="plugin").high == pytest.approx(1)
    assert entropy([19, 1], method="plugin").low == 0


@pytest.mark.parametrize("throws", [100, 2000])
def test_the_interval_holds_a_fair_die_and_nothing_warns(throws):
    found = entropy(np.random.default_rng(0).multinomial(throws, [1 / 6] * 6, 400))
    covered = int((found.high >= np.log2(6) - 1e-12).sum())
    # Only the upper tail can miss.
    assert scipy.stats.binomtest(covered, 400, 0.975).pvalue > 0.001
    warned = sum(note.flagged for note in found.notes)
    assert warned <= 400 - covered


@pytest.mark.parametrize("method", ["nsb", "pt"])
def test_the_interval_allows_for_a_symbol_that_was_never_seen(method):
    found = entropy([2000, 0], method=method)
    _, likeliest = scipy.stats.binomtest(0, 2000).proportion_ci()
    assert found.low == 0
    assert found.high == pytest.approx(
        scipy.stats.entropy([likeliest, 1 - likeliest], base=2), 0.01
    )


def test_every_estimator_is_in_the_signature_and_serves_mutual_information():
    assert set(get_args(EntropyMethod)) == {"auto", *ESTIMATORS}
    assert set(ESTIMATORS) <= set(METHODS)
