import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.dynamics import dfa, rms_fluctuation
from ethocode.dynamics.simulate import linear_noise


def white_noise_exponents(method):
    return [method(linear_noise(4000, [0], rng=seed)).exponent for seed in range(200)]


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_dfa_equals_fitting_each_window(order):
    x = linear_noise(500)
    profile = np.cumsum(x - x.mean())
    scales = [7, 30, 111]
    slow = []
    for scale in scales:
        windows = profile[: 500 // scale * scale].reshape(-1, scale).T
        squared_residuals = np.polyfit(np.arange(scale), windows, order, full=True)[1]
        slow.append(np.sqrt(squared_residuals.sum() / windows.size))
    assert_allclose(dfa(x * 1e-150, scales, order=order).fluctuation * 1e150, slow)


def test_the_rms_fluctuation_is_the_deviation_of_running_sums():
    x = linear_noise(500)
    slow = [np.convolve(x, np.ones(lag), "valid").std() for lag in (1, 4, 30)]
    assert_allclose(rms_fluctuation(x, [1, 4, 30]).fluctuation, slow)


@pytest.mark.parametrize("method", [dfa, rms_fluctuation])
def test_white_noise_scales_with_one_half(method):
    exponents = white_noise_exponents(method)
    assert np.mean([exponent.value for exponent in exponents]) == pytest.approx(0.5, abs=0.01)


def test_the_interval_of_the_rms_exponent_is_calibrated(assert_calibrated):
    assert_calibrated(white_noise_exponents(rms_fluctuation), 0.5)


@pytest.mark.parametrize("truth", [0.5, 1.5])
def test_the_interval_of_dfa_is_calibrated(truth, assert_calibrated):
    series = np.random.default_rng(0).normal(size=(500, 2000))
    if truth == 1.5:
        series = series.cumsum(axis=1)
    # With 4 degrees of freedom, Student's interval is 1.33 times the ideal on average.
    assert_calibrated([dfa(x).exponent for x in series], truth, width=(1.15, 1.5))


@pytest.mark.parametrize("method", [dfa, rms_fluctuation])
def test_a_series_is_joined_across_its_gaps_with_a_note(method):
    x = linear_noise(1000)
    joined = method(np.insert(x, [10, 10, 500], np.nan))
    assert_array_equal(joined.fluctuation, method(x).fluctuation)
    assert [note.kind for note in joined.exponent.notes] == [NoteKind.ALTERED]


@pytest.mark.parametrize(("length", "scales"), [(400, None), (1000, [10, 200])])
def test_a_short_series_or_a_long_scale_gets_a_warning(length, scales):
    notes = dfa(linear_noise(length), scales).exponent.notes
    assert [note.kind for note in notes] == [NoteKind.TOO_FEW]


@pytest.mark.parametrize("scales", [[10], [2, 10], [10, 20.5], [10, 600]])
def test_unfit_scales_are_refused(scales):
    with pytest.raises(InputError, match="whole numbers from 3 to 500"):
        dfa(linear_noise(1000), scales)


def test_dfa_of_real_torque_matches_fathon(peers, peer_input):
    for entry in peers["dfa"]:
        ours = dfa(peer_input(entry["input"]), entry["scales"], order=entry["order"])
        theirs = entry["forward_only"]
        assert_allclose(ours.fluctuation, theirs["F"], rtol=1e-8)
        assert_allclose(ours.exponent.value, theirs["alpha"], rtol=1e-8)
