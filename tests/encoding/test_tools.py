import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from numpy.testing import assert_allclose

from ethocode import encoding


def test_the_whitened_average_is_the_filter_of_an_exponential_neuron():
    generator, kernel = np.random.default_rng(0), np.array([0, 0.5, -0.4, 0.1])
    x = scipy.signal.lfilter([1], [1, -0.7], generator.normal(size=50_000))
    counts = generator.poisson(0.3 * np.exp(scipy.signal.lfilter(kernel, 1, x)))
    found = encoding.spike_triggered_average(x, counts, range(4), whitened=True)
    assert (abs(found.value[:, 0, 0] - kernel) < (found.high - found.low)[:, 0, 0]).all()
    assert (found.high - found.low).max() < 0.06


def test_the_covariance_finds_one_excitatory_and_one_suppressive_axis():
    generator = np.random.default_rng(0)
    x = generator.normal(size=30_000)
    counts = generator.poisson(0.1 * np.exp(0.25 * np.roll(x, 1) ** 2 - 0.5 * np.roll(x, 3) ** 2))
    found = encoding.spike_triggered_covariance(x, counts, range(6))
    assert_allclose(found.ratios[[0, -1]], [2, 0.5], rtol=0.15)
    assert (found.p_value[[0, -1]] == 0.005).all()
    assert abs(found.axes[[0, -1], :, 0]).argmax("lag").values.tolist() == [1, 3]


def test_a_further_axis_is_seldom_a_false_alarm():
    generator, extra = np.random.default_rng(0), []
    for seed in range(200):
        x = generator.normal(size=2000)
        found = encoding.spike_triggered_covariance(
            x, generator.poisson(0.5 * np.exp(-(x**2))), range(4), 19, seed
        )
        extra.append((found.p_value <= 0.05).sum() > 1)
    assert 0.01 < np.mean(extra) < 0.1


def test_an_m_sequence_gives_the_exact_kernel_once_even_orders_cancel():
    sequence, kernel = encoding.m_sequence(6), np.array([1, 0.5, -0.25])

    def response(s):
        return 7 + sum(k * np.roll(s, lag) for lag, k in enumerate(kernel)) + s * np.roll(s, 1)

    found = encoding.m_sequence_kernel(
        sequence, response(sequence), 61, inverted=response(-sequence)
    )
    assert_allclose(found.value, np.r_[kernel, np.zeros(58)], atol=1e-12)


def test_features_peak_where_the_signal_is():
    tone = encoding.spectrogram(np.sin(2 * np.pi * 3000 * np.arange(44_100) / 44_100), 44_100)
    assert (tone.shape, tone.mean("time").idxmax().item()) == ((200, 20), 3000)
    energy = encoding.gabor_pyramid(
        5 + np.sin(np.arange(32) * np.pi / 4)[None, :, None] * np.ones(32)
    )[0, :-1]
    assert (
        energy[energy.argmax("wavelet")].cycles,
        energy[energy.argmax("wavelet")].direction,
    ) == (4, 90)


def test_reconstruction_bounds_a_gaussian_channel_tightly():
    x, noise = np.random.default_rng(0).normal(size=(2, 40_000))
    found = encoding.reconstruct_stimulus(x, np.roll(x, 3) + noise, 0.01, range(6))
    assert found.score.value.item() == pytest.approx(0.5**0.5, abs=0.01)
    assert found.rate[0].value == pytest.approx(50, rel=0.03)  # 50 Hz times log2(1 + 1)


def test_simulated_voxels_give_back_their_images():
    generator = np.random.default_rng(0)
    images = generator.integers(0, 2, (330, 10, 10)) * 1.0
    seen = scipy.ndimage.gaussian_filter(images, (0, 0.6, 0.6)).reshape(330, -1)
    voxels = np.c_[np.tile(seen, 3), np.zeros((330, 400))] + generator.normal(0, 0.3, (330, 700))
    data = images[:300], voxels[:300], images[300:], voxels[300:]
    local, whole = (
        encoding.reconstruct_images(*data, method=name) for name in ("multiscale", "ridge")
    )
    assert local.score.low > max(0.65, whole.score.value)
    assert local.gain.p_value == 0.001
    assert encoding.identify_images(*data, voxels=300).accuracy.value == 1
