import numpy as np
import pandas as pd
import pytest

from ethocode import InputError
from ethocode.core.sense.missing import without_missing_codes

BINARY = [0, 1] * 20
NORMAL = list(np.random.default_rng(0).normal(size=200))
PERCENT = list(np.linspace(0, 100, 41))


def lost(values, missing=(), **options):
    numbers, notes = without_missing_codes(pd.Series(values, name="y"), missing, **options)
    assert len(notes) == numbers.hasnans
    return numbers.isna().sum()


@pytest.mark.parametrize("data", [BINARY, NORMAL, PERCENT])
@pytest.mark.parametrize("code", [999, -999, 9999, -99, -999.9, -32768])
def test_a_long_code_apart_from_the_data_is_missing(data, code):
    assert lost([*data, code, code]) == 2
    assert lost([*data, code, code], ["none"]) == 0


def test_two_codes_do_not_hide_each_other():
    assert lost([*NORMAL, -999, 9999, 999]) == 3


@pytest.mark.parametrize(("data", "code"), [(BINARY, -1), (PERCENT, -1), (BINARY, 9), (NORMAL, 99)])
def test_a_short_code_is_asked_about(data, code):
    with pytest.raises(InputError, match=f"`missing` as y={code}"):
        lost([*data, code], ["other=none"])
    assert lost([*data, code], [f"y={code}"]) == 1
    assert lost([*data, code], ["y=none"]) == 0


@pytest.mark.parametrize(
    "values", [range(-1200, 1200), range(1000), [*PERCENT, 99], [-1, 1] * 9, [-1, 0, 1] * 9]
)
def test_values_among_the_data_stay(values):
    assert lost(list(values)) == 0


def test_where_negative_values_are_unusual_a_frequent_one_is_asked_about_too():
    with pytest.raises(InputError, match="has -1 in 9 rows"):
        lost([-1, 0, 1] * 9, signed=False)
