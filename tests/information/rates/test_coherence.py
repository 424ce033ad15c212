import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.information import coherence_lower_bound, coherence_upper_bound

SIGNAL, NOISE = np.random.default_rng(0).normal(size=(2, 400))


@pytest.mark.parametrize("gain", [0, 3**0.5])
def test_both_bounds_equal_the_capacity_of_a_gaussian_channel(gain):
    noise = np.random.default_rng(0).normal(size=(4, 20_000))
    responses = gain * noise[0] + noise[1:]
    capacity = 20 * np.log2(1 + gain**2)
    lower = coherence_lower_bound(noise[0], responses, 0.01, max_frequency=20)
    upper = coherence_upper_bound(responses, 0.01, max_frequency=20)
    assert_allclose([lower.value, upper.value], capacity, atol=0.3 + 0.03 * capacity)


def test_both_intervals_cover(assert_calibrated):
    generator = np.random.default_rng(0)
    lower = []
    upper = []
    for stimulus in generator.normal(size=(300, 1000)):
        responses = stimulus + generator.normal(size=(3, 1000))
        lower.append(coherence_lower_bound(stimulus, responses[0], 1))
        upper.append(coherence_upper_bound(responses, 1))
    # Signal equals noise up to 0.5 Hz, and log2(1 + 1) is 1.
    assert_calibrated(lower, 0.5)
    assert_calibrated(upper, 0.5)


def test_the_jackknife_removes_the_bias_of_few_segments():
    # Uncorrected, 8 segments of 3 tapers would give 0.5 / (23 ln 2) = 0.031 bits/s.
    unrelated = np.random.default_rng(1).normal(size=(1, 300, 400))
    found = coherence_lower_bound(SIGNAL, unrelated, 1, segment=50)
    assert abs(found.value.mean()) < 0.005


@pytest.mark.parametrize("segment", [32, 100])
def test_the_interval_holds_a_signal_that_is_slower_than_a_segment(segment, assert_calibrated):
    generator = np.random.default_rng(0)
    kept = np.exp(-1 / 100)
    signal = lfilter([np.sqrt(1 - kept**2)], [1, -kept], generator.normal(size=(100, 2500)))
    responses = signal[:, 500:] + generator.normal(size=(6, 100, 2000))
    frequency = np.linspace(0, 0.5, 20_001)
    spectrum = (1 - kept**2) / np.abs(1 - kept * np.exp(2j * np.pi * frequency)) ** 2
    capacity = np.trapezoid(np.log2(1 + spectrum), frequency)
    found = coherence_upper_bound(responses, 1, segment=segment)
    assert_calibrated(found, capacity, width=(0.7, 2.5))
    assert found.value.mean() < 1.05 * capacity
    assert found.notes[-1].kind is NoteKind.UNRELIABLE


def test_the_assumption_of_a_bound_is_no_warning():
    lower = coherence_lower_bound(SIGNAL, SIGNAL + NOISE, 1)
    upper = coherence_upper_bound([SIGNAL, SIGNAL + NOISE], 1)
    assert [note.kind for note in lower.notes + upper.notes] == [NoteKind.INTERPRETATION] * 2


def test_a_response_without_noise_has_an_infinite_bound_and_a_warning():
    found = coherence_upper_bound(np.array([[SIGNAL, SIGNAL], [SIGNAL + NOISE, SIGNAL]]), 1)
    assert list(np.isinf(found.value)) == [False, True]
    assert found.notes[-1].kind is NoteKind.UNDEFINED
    assert found.notes[-1].concerns == ("1",)


@pytest.mark.parametrize(
    ("stimulus", "options", "message"),
    [
        (SIGNAL[1:], {}, "lengths differ"),
        (np.full(400, np.nan), {}, "missing"),
        (SIGNAL, {"segment": 100}, "5 or more segments"),
        (SIGNAL, {"max_frequency": 0.6}, "`max_frequency`"),
    ],
)
def test_bad_input_is_named(stimulus, options, message):
    with pytest.raises(InputError, match=message):
        coherence_lower_bound(stimulus, NOISE, 1, **options)
