import numpy as np
import pytest
import scipy.stats

from ethocode.information.estimators.spread import ChiSquareSpread, Spread

SPREAD = Spread(floor=np.array(0.01), slope=np.array(0.05))


def test_each_end_is_z_of_its_own_deviations_from_the_estimate():
    for end in SPREAD.interval(np.array(0.7), 2):
        assert abs(0.7 - end) == pytest.approx(2 * np.sqrt(0.01 + 0.05 * end))


def test_below_zero_the_variance_stays_at_its_floor():
    low, _ = SPREAD.interval(np.array(0.1), 2)
    assert low == pytest.approx(0.1 - 2 * np.sqrt(0.01))


def test_an_estimate_far_below_zero_leaves_room_for_some_information():
    _, high = SPREAD.interval(np.array(-5.0), 2)
    assert high > 0


@pytest.mark.parametrize("degrees", [1, 2, 14])
@pytest.mark.parametrize("noncentrality", [0, 3, 10, 100])
def test_a_chi_square_interval_covers_its_noncentrality(degrees, noncentrality):
    quantiles = scipy.stats.ncx2.ppf(np.linspace(0.0005, 0.9995, 1000), degrees, noncentrality)
    spread = ChiSquareSpread(floor=np.array(2.0 * degrees), slope=np.array(4.0))
    low, high = spread.interval(quantiles - degrees, 1.96)
    assert 0.94 < np.mean((low <= noncentrality) & (noncentrality <= high)) < 0.99
