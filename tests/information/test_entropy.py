import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.information import entropy
from ethocode.information.entropies import ESTIMATORS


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
