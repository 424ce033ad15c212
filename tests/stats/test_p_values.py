import numpy as np
import pytest

from ethocode import stats


def test_p_values_count_ties_that_rounding_would_split():
    assert stats.monte_carlo_p(0.1 + 0.2, [0.3, 0.0, 0.0]) == 0.5


def test_a_failed_draw_counts_against_the_result():
    assert stats.monte_carlo_p(5.0, [1.0, 2.0, np.nan]) == 0.5


@pytest.mark.parametrize(("observed", "expected"), [(100, 0.02), (-1, 0.02), (49, 1), (95, 0.1)])
def test_a_two_sided_p_doubles_the_smaller_tail(observed, expected):
    assert stats.two_sided_p(observed, np.arange(99)) == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-30, 1e-12, 1, 1e12, 1e30])
def test_the_unit_of_a_statistic_neither_makes_nor_splits_ties(unit):
    assert stats.monte_carlo_p(4 * unit, np.array([1, 2, 3]) * unit) == 0.25
    assert stats.monte_carlo_p((0.1 + 0.2) * unit, np.array([0.3, 0, -np.inf]) * unit) == 0.5


def test_a_statistic_that_is_all_rounding_ties_on_its_given_scale():
    assert stats.monte_carlo_p(3e-17, [0, 1e-17, -1e-17], scale=1) == 1
