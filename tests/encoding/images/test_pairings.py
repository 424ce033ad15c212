import numpy as np
import pytest

from ethocode.encoding import identify_images, reconstruct_images


def experiment(generator, *, drift, gain=0.0, tests=40):
    """Return two kinds of image in blocks, and voxels: training data, and then test data."""
    kinds = np.r_[np.arange(60) // 30, np.arange(tests) // (tests // 2)]
    pixels = 2 * generator.normal(size=(2, 16))[kinds] + generator.normal(size=(len(kinds), 16))
    walks = generator.normal(size=pixels.shape).cumsum(axis=0)
    voxels = gain * pixels + drift * walks + generator.normal(size=pixels.shape)
    return pixels[:60], voxels[:60], pixels[60:], voxels[60:]


def test_drift_is_not_taken_for_images_in_blocks(assert_rate):
    generator = np.random.default_rng(0)
    alarms = []
    for _ in range(60):
        gain = reconstruct_images(*experiment(generator, drift=0.5), method="ridge").gain
        alarms.append(gain.p_value <= 0.05)
    assert "rotations" in gain.method
    assert_rate(alarms, 0, up_to=0.07)


@pytest.mark.parametrize(("drift", "interleaved"), [(0, False), (0.5, True)])
def test_steady_or_interleaved_data_keep_the_exact_test(drift, interleaved):
    data = experiment(np.random.default_rng(0), drift=drift, gain=3, tests=10)
    accuracy = identify_images(*data, interleaved=interleaved).accuracy
    assert "exchanges" in accuracy.method
    assert accuracy.p_value < 0.01
    assert not accuracy.notes


def test_too_few_rotations_warn():
    data = experiment(np.random.default_rng(0), drift=0.5, gain=1, tests=10)
    accuracy = identify_images(*data).accuracy
    assert accuracy.p_value > 0.05
    assert accuracy.notes[0].is_warning


def test_one_test_image_gives_no_interval():
    pixels, voxels, test_pixels, test_voxels = experiment(np.random.default_rng(0), drift=0)
    drawn = reconstruct_images(pixels, voxels, test_pixels[:1], test_voxels[:1], method="ridge")
    assert np.isnan([drawn.score.low, drawn.gain.high]).all()
