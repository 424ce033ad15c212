import math

import xarray as xr

from ethocode import Estimate
from ethocode.analyses.tree import in_words


def test_an_estimate_prints_as_a_sentence_with_its_notes():
    estimate = Estimate(value=2, low=1, high=3, unit="s", notes=("Too few.",))
    assert str(estimate) == "2.00 s (95% interval 1.00 to 3.00).\nNote: Too few."


def test_a_batch_counts_the_corrected_tests_and_not_the_plain_ones():
    values = xr.DataArray([1.0, 2.0, 3.0], dims="unit")
    estimate = Estimate(
        value=values,
        low=values,
        high=values,
        p_value=values.copy(data=[0.01, 0.02, 0.04]),
        p_corrected=values.copy(data=[0.05, 0.06, 0.12]),
    )
    assert "1 with corrected p <= 0.05" in str(estimate)


def test_what_is_undefined_is_said_to_be():
    one = Estimate(value=2, low=2, high=math.nan, p_value=math.nan, unit="s")
    assert str(one) == "2 s (95% interval undefined; p undefined)."
    assert in_words(one) == "2 s (95% interval undefined)"
    values = xr.DataArray([1.0, 2.0], dims="unit")
    batch = Estimate(value=values, low=values.where(values > 1), high=values)
    assert "1 with an undefined interval" in str(batch)
    assert "nan" not in str(Estimate(value=values * math.nan, low=batch.low, high=values))


def test_an_estimate_in_a_small_unit_keeps_its_digits():
    estimate = Estimate(value=2.346e-12, low=1.1e-12, high=3.9e-12)
    assert str(estimate) == "2.35e-12 (95% interval 1.10e-12 to 3.90e-12)."
