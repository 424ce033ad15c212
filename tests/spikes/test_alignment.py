import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.spikes import Recording, align, pooled_counts


@given(
    seed=st.integers(0, 999),
    clock=st.sampled_from([1000, 12_800, 30_000]),
    offset=st.sampled_from([0, 10**6, 10**10]),
    width=st.integers(1, 9),
    step=st.integers(1, 9),
)
def test_clock_times_land_where_integer_arithmetic_puts_them(seed, clock, offset, width, step):
    generator = np.random.default_rng(seed)
    ticks = np.sort(generator.integers(0, 500, (3, 300))) + offset
    onsets = generator.integers(20, 450, 7) + offset
    starts = onsets[:, None] - 13 + step * np.arange(6)
    window = (-13 / clock, (-13 + 5 * step + width) / clock)
    counts = align(ticks / clock, onsets / clock, window, width / clock, step=step / clock)
    exact = [np.searchsorted(t, starts + width) - np.searchsorted(t, starts) for t in ticks]
    assert_array_equal(counts, np.stack(exact, axis=1))


def test_neighbouring_samples_fall_in_neighbouring_bins():
    w = 1 / 30000
    counts = align([[61528 * w], [61529 * w]], [61528 * w], (0, 2 * w), w)
    assert_array_equal(counts[0], [[1, 0], [0, 1]])


@pytest.mark.parametrize("window", [(0, 0.3), (0.1, 0.4)])
def test_rounding_neither_adds_nor_drops_a_bin(window):
    counts = align([[0.2]], [0], window, 0.1)
    assert counts.sizes["time"] == 3
    assert counts.attrs["notes"] == []


def test_unsorted_times_are_counted_named_and_left_as_they_were():
    times = np.array([5.0, 6.0, 0.5, 1.5])
    counts = align({"a": [], "late": times}, [0], (0, 2), None)
    assert_array_equal(counts.sel(unit=["a", "late"]).squeeze(), [0, 2])
    assert "late" in counts.attrs["notes"][0]
    assert times[0] == 5


@pytest.mark.parametrize(
    ("trains", "onsets", "window", "message"),
    [
        ([[1500, 2500]], [0, 1, 2], (0, 1), "No spike falls in any trial.*time unit"),
        ([[0.5]], [0], (1, 1), "empty"),
        ([[0.5, np.nan]], [0], (0, 1), "missing"),
        ([[0.5]], [np.nan], (0, 1), "onsets"),
        ([0.5, 0.6], [0], (0, 1), "one array for each unit"),
        ([[0.5]], np.arange(10**5), (0, 1000), "limit"),
    ],
)
def test_bad_input_is_named(trains, onsets, window, message):
    with pytest.raises(InputError, match=message):
        align(trains, onsets, window, 0.01)


def test_a_trial_that_one_recording_lacks_is_missing_not_zero():
    first = Recording({"u": np.array([0.1, 2.1, 2.2])}, np.arange(3.0), np.array([*"bab"], object))
    second = Recording({"v": np.array([0.1, 1.1, 1.2])}, np.arange(2.0), np.array([*"ab"], object))
    counts = pooled_counts([first, second], ["a", "b"], (0, 1)).squeeze("time")
    assert_array_equal(counts, [[0, 1], [1, 2], [2, np.nan]])
    assert list(counts.stimulus.values) == ["a", "b", "b"]
