import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scipy.special import expit

from ethocode.core import NoteKind
from ethocode.information import (
    coherence_lower_bound,
    coherence_upper_bound,
    context_tree_rate,
    direct_rate,
)
from ethocode.information.simulate import DrivenNeuron, MarkovSource


def half_width(estimate):
    return estimate.high - estimate.value


@pytest.mark.parametrize("neuron", [DrivenNeuron(), DrivenNeuron(-1, 2, refractory=True)])
def test_rates_find_the_truth_and_lie_between_the_bounds(neuron):
    stimulus, spikes = neuron.sample(150, 4000)
    truth = 100 * neuron.information_rate()
    direct = direct_rate(spikes, 0.01)
    assert direct.information.value == pytest.approx(truth, rel=0.06)
    assert context_tree_rate(spikes, 0.01).value == pytest.approx(truth, rel=0.06)
    assert direct.per_spike.value == pytest.approx(truth / (100 * spikes.mean()), rel=0.06)
    lower = coherence_lower_bound(stimulus, spikes, 0.01)
    upper = coherence_upper_bound(spikes, 0.01)
    assert 0.4 * truth < lower.value <= direct.information.value <= upper.value


def test_every_interval_covers(assert_calibrated):
    neuron = DrivenNeuron()
    spikes = np.stack([neuron.sample(100, 300, rng=seed)[1] for seed in range(120)], axis=1)
    found = direct_rate(spikes, 1, max_length=2)
    information = neuron.information_rate()
    firing = scipy.stats.norm.expect(lambda stimulus: expit(neuron.bias + neuron.gain * stimulus))
    total_entropy = scipy.stats.entropy([firing, 1 - firing], base=2)
    assert_calibrated(found.information, information)
    assert_calibrated(found.by_length, information)
    assert_calibrated(found.per_spike, information / firing)
    assert_calibrated(found.total_entropy, total_entropy)
    assert_calibrated(found.noise_entropy, total_entropy - information)


@pytest.mark.parametrize("repeats", [10, 30])
def test_noise_reads_zero_with_few_repeats(repeats):
    noise = np.random.default_rng(0).random((repeats, 40, 1000)) < 0.2
    found = direct_rate(noise, 0.01, max_length=3).information
    assert abs(found.value.mean()) < 3.3 * scipy.stats.sem(found.value) < 0.4


def test_the_total_entropy_takes_longer_words_than_the_repeats_can_sample():
    source = MarkovSource([0.2] * 4 + [0.8] * 4)  # a bin tends to copy the third before it
    found = direct_rate(source.sample(2000, records=10), 1)
    assert found.longest == 2
    assert found.total_entropy.low < source.entropy_rate() < found.total_entropy.high < 0.8


def test_words_stop_where_many_occur_once_in_the_whole_recording():
    # Nearly all words are silent, so that few are singletons at their time.
    sparse = np.random.default_rng(0).random((10, 1000)) < 0.006
    assert direct_rate(sparse, 1).longest < 10


@pytest.mark.parametrize("method", ["pooled", "pt"])
def test_unrepeated_responses_give_the_total_entropy(method):
    repeats = np.tile(np.arange(200) % 2, (10, 1))
    fresh = MarkovSource([0.5]).sample(50_000)
    found = direct_rate(repeats, 1, unrepeated=fresh, max_length=4, method=method)
    assert found.information.value == pytest.approx(1, abs=0.01)


def test_the_rate_is_extrapolated_to_long_words():
    # Words of L bins of a first-order chain have the entropy H(one bin) + (L - 1) * rate.
    source = MarkovSource([0.05, 0.9])
    repeats = np.tile(source.sample(40_000), (8, 1))
    found = direct_rate(repeats, 1, max_length=4, method="plugin")
    assert found.longest == 4
    assert found.information.low < source.entropy_rate() < found.information.high
    assert found.by_length.low.sel(length=4) > found.information.high
    assert found.information.notes == ()


def test_plugin_rates_equal_their_definition():
    _, spikes = DrivenNeuron(-1, 2, refractory=True).sample(30, 2001)
    words = sliding_window_view(spikes, 2, axis=1) @ [1, 2]
    total = scipy.stats.entropy(np.bincount(words.ravel()), base=2)
    noise = np.mean([scipy.stats.entropy(np.bincount(at_time), base=2) for at_time in words.T])
    found = direct_rate(spikes, 0.5, max_length=2, method="plugin")
    # The jackknife's correction of the total entropy is all that differs.
    assert found.by_length.value.sel(length=2) == pytest.approx(total - noise, abs=1e-3)


def test_the_interval_allows_for_the_bias_of_few_repeats():
    # The plug-in finds information in pure noise, and about twice as much in half the repeats.
    noise = np.random.default_rng(0).integers(0, 2, (20, 4000))
    found = direct_rate(noise, 1, max_length=1, method="plugin")
    assert found.information.value > 0.03
    assert half_width(found.information) == pytest.approx(found.information.value, rel=0.25)
    assert_allclose(half_width(found.noise_entropy), half_width(found.information), rtol=0.05)
    assert found.per_spike.low < found.per_spike.value / 4


def test_few_repeats_stop_the_words_and_name_their_unit():
    generator = np.random.default_rng(0)
    reliable = np.tile(generator.integers(0, 2, 2000), (10, 1))
    noisy = generator.poisson(3, (10, 2000))
    units = {"unit": ["reliable", "noisy"]}
    counts = xr.DataArray([reliable, noisy], units, ["unit", "trial", "time"])
    found = direct_rate(counts, 1, max_length=4, method="pt")
    assert list(found.longest) == [4, 2]
    assert np.isnan(found.by_length.value.sel(unit="noisy", length=[3, 4])).all()
    note = found.information.notes[0]
    assert note.kind is NoteKind.TOO_FEW
    assert note.is_warning
    assert note.concerns == ("noisy",)


def test_memory_beyond_the_longest_word_is_a_warning():
    source = MarkovSource([0.05] * 4 + [0.95] * 4)  # a bin copies the third before it
    repeats = np.tile(source.sample(5000), (8, 1))
    (note,) = direct_rate(repeats, 1, max_length=4, method="plugin").information.notes
    assert note.is_warning
    assert "long memory" in note
