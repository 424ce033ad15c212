import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma

from ethocode import InputError
from ethocode.information import continuous_information, equal_population_bins, mutual_information

A, NOISE, OTHER = np.random.default_rng(0).normal(size=(3, 5000))
B = 0.6 * A + 0.8 * NOISE


@pytest.mark.parametrize("method", ["ksg", "copula"])
class TestBothMethods:
    def test_a_gaussian_channel_in_any_units(self, method):
        estimate = continuous_information(A * 1e-200, B * 1e9 + 1e12, method, permutations=19)
        assert estimate.low < -np.log2(1 - 0.36) / 2 < estimate.high
        assert estimate.high - estimate.low < 0.1
        assert estimate.p_value == 0.05

    def test_vectors(self, method):
        estimate = continuous_information(np.column_stack([A, OTHER]), A + OTHER + NOISE, method)
        assert estimate.value == pytest.approx(np.log2(3) / 2, abs=0.05)

    def test_a_copy_adds_nothing_and_a_variable_determines_itself(self, method):
        doubled = continuous_information(np.column_stack([A, A]), B, method)
        assert doubled.value == continuous_information(A, B, method).value
        with pytest.raises(InputError, match="infinite"):
            continuous_information(A, A, method)

    def test_a_constant_tells_nothing_about_a_rare_label(self, method):
        assert (
            mutual_information(np.arange(200_000) < 100, np.ones(200_000), None, method).value == 0
        )

    def test_the_type_of_the_numbers_does_not_matter(self, method):
        counts = np.random.default_rng(0).poisson([100, 120] * 100)
        values = {
            mutual_information([0, 1] * 100, counts.astype(kind), None, method).value
            for kind in ("int64", "uint8", "float64")
        }
        assert len(values) == 1

    def test_ties_in_sorted_trials_create_no_information(self, method):
        counts = np.random.default_rng(0).poisson(0.3, (400, 60))
        estimate = mutual_information(np.arange(400) // 100, counts, None, method, 19)
        assert abs(estimate.value.mean()) < 0.03
        assert (estimate.p_value <= 0.05).mean() < 0.2

    def test_two_letters_that_tell_only_together(self, method):
        stimulus = np.arange(5000) % 2
        words = np.column_stack([A, np.where(stimulus, 0.9, -0.9) * A + 0.19**0.5 * NOISE])
        assert mutual_information(stimulus, words, 1, method).low > 0.3


def test_a_ring_is_seen_by_ksg_and_not_by_the_copula():
    x, y = np.cos(9 * A) + 0.1 * NOISE, np.sin(9 * A) + 0.1 * OTHER
    assert continuous_information(x, y).low > 0.5
    bound = continuous_information(x, y, "copula")
    assert bound.value < 0.01
    assert "lower bound" in bound.notes[0]


def test_ksg_equals_its_definition():
    x, y = A[:200] / A[:200].std(), B[:200] / B[:200].std()
    dx, dy = abs(x - x[:, None]), abs(y - y[:, None])
    radius = np.sort(np.maximum(dx, dy))[:, [4]]
    nats = (
        digamma(4)
        + digamma(200)
        - (digamma((dx < radius).sum(1)) + digamma((dy < radius).sum(1))).mean()
    )
    assert continuous_information(x, y).value == pytest.approx(nats / np.log(2))


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40), st.integers(2, 6))
def test_binning_keeps_order_and_ties(values, levels):
    values = np.sort(values)
    bins = equal_population_bins(values, levels).values
    assert (np.diff(bins) >= 0).all()
    assert (np.diff(bins)[np.diff(values) == 0] == 0).all()
    assert bins.max() < levels


def test_bins_are_equally_full():
    assert list(np.bincount(equal_population_bins(A, 4).values.astype(int))) == [1250] * 4
