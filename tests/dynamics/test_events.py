import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.dynamics import detect_spikes, evenly_sampled
from ethocode.dynamics.simulate import spike_trace, torque_with_spikes

PEAKS = np.arange(3, 117, 3.0)
SIGNS = np.where(PEAKS % 2, 1, -1)


def torque(rate=20, noise=1):
    time = np.arange(120 * rate) / rate
    jitter = np.random.default_rng(0).uniform(-noise, noise, len(time))
    return 30 * spike_trace(PEAKS, SIGNS, time) + 10 * noise * np.sin(time / 9) + jitter


@pytest.mark.parametrize("rate", [10, 20, 200])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e6])
def test_planted_spikes_are_found_on_a_drifting_baseline(rate, scale):
    spikes = detect_spikes(torque(rate) * scale, rate, threshold=5)
    assert_allclose(spikes.times, PEAKS, atol=0.02)
    assert_array_equal(np.sign(spikes.amplitudes), SIGNS)
    assert np.median(spikes.widths) == pytest.approx(0.15, abs=0.03)


def test_a_trace_without_noise_gives_only_its_spikes():
    assert_allclose(detect_spikes(torque(noise=0), 20).times, PEAKS)


@pytest.mark.parametrize(("filling", "note"), [(np.nan, "gap"), (99, "limit"), (-9, "pause")])
def test_no_interval_spans_a_stretch_without_data(filling, note):
    trace = torque()
    trace[810:1050] = filling
    spikes = detect_spikes(trace, 20)
    assert spikes.intervals.max() == pytest.approx(3)
    assert any(note in text for text in spikes.notes)


@pytest.mark.parametrize("rate", [20, 30, 60, 80])
def test_rounded_time_stamps_keep_every_value(rate):
    values = np.arange(5000.0)
    trace = evenly_sampled((values / rate).round(2), values)
    assert_array_equal(trace.values, values)
    assert trace.rate == pytest.approx(rate, rel=1e-3)


def test_uneven_sampling_is_interpolated_but_not_across_a_gap():
    time = np.cumsum(np.random.default_rng(0).uniform(0.002, 0.018, 2000))
    time = time[(time < 5) | (time > 6)]
    trace = evenly_sampled(time, np.sin(time))
    lost = np.isnan(trace.values)
    assert_allclose(trace.values[~lost], np.sin(trace.time[~lost]), atol=1e-4)
    assert lost[(trace.time > 5) & (trace.time < 6)].all()
    assert "uneven" in trace.notes[0]


@pytest.mark.parametrize(
    ("time", "message"), [([0, 1, 1, 2], "must increase"), ([0, 1, 2, 1e12], "gaps")]
)
def test_impossible_times_are_refused(time, message):
    with pytest.raises(InputError, match=message):
        evenly_sampled(time, [1, 2, 3, 4])


@pytest.mark.parametrize("seed", range(4))
def test_recall_and_precision_on_a_drifting_oscillating_baseline(seed):
    trace, truth = torque_with_spikes(10, rng=seed)
    near = np.abs(detect_spikes(trace, 20).times[:, None] - truth) <= 0.1
    assert near.any(axis=0).mean() >= 0.95
    assert near.any(axis=1).mean() >= 0.95
