import numpy as np
import scipy.signal
from numpy.testing import assert_allclose

from ethocode.encoding import spike_triggered_average


def test_the_whitened_average_is_the_filter_of_an_exponential_neuron():
    generator = np.random.default_rng(0)
    kernel = np.array([0, 0.5, -0.4, 0.1])
    x = scipy.signal.lfilter([1], [1, -0.7], generator.normal(size=50_000))
    counts = generator.poisson(0.3 * np.exp(scipy.signal.lfilter(kernel, 1, x)))
    found = spike_triggered_average(x, counts, range(4), whitened=True)
    width = (found.high - found.low)[:, 0, 0]
    assert (abs(found.value[:, 0, 0] - kernel) < width).all()
    assert width.max() < 0.06


def test_the_plain_average_weighs_each_sample_by_its_count():
    generator = np.random.default_rng(0)
    x = generator.normal(3, 1, 200)
    counts = generator.poisson(1, 200)
    found = spike_triggered_average(x, counts, [2], centred=False)
    assert_allclose(found.value.item(), np.average(x[:-2], weights=counts[2:]))


def test_the_average_is_covered_for_a_slow_stimulus(slow_noise, covers, assert_rate):
    generator = np.random.default_rng(0)
    x = slow_noise(generator, (4000, 20))
    counts = generator.poisson(np.exp(0.2 * slow_noise(generator, (4000, 40))))
    # The allowance for drift raises the coverage of steady data by a point or two.
    assert_rate(covers(spike_triggered_average(x, counts, [0]), 0), 0.95, up_to=0.97)


def test_the_average_of_a_few_spikes_is_covered(covers, assert_rate):
    generator = np.random.default_rng(0)
    counts = np.zeros((2000, 600))
    counts[generator.integers(2000, size=(3, 600)), np.arange(600)] = 1
    found = spike_triggered_average(generator.normal(size=2000), counts, [0])
    assert_rate(covers(found, 0), 0.95, up_to=1)
