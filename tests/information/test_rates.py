import numpy as np
import pytest
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.information import (
    coherence_lower_bound,
    coherence_upper_bound,
    context_tree_rate,
    direct_rate,
    entropy_rate,
)
from ethocode.information.simulate import DrivenNeuron, MarkovSource


@pytest.mark.parametrize("chance", [[0.02], [0.3, 0], [0.01, 0.95], [0.1] * 16 + [0.6] * 16])
def test_the_entropy_rate_of_markov_sources(chance):
    source = MarkovSource(chance)
    estimate = entropy_rate(source.sample(200_000), 0.001, level=0.999)
    assert estimate.low < 1000 * source.entropy_rate() < estimate.high
    assert estimate.high - estimate.low < 0.2 * estimate.value


def test_a_periodic_sequence_has_no_entropy_and_a_shallow_tree_says_so():
    pattern = np.tile([0, 0, 0, 1, 2], 2000)
    assert entropy_rate(pattern).value < 0.001
    assert "Raise the depth" in entropy_rate(pattern, depth=2).notes[0]


def test_no_context_reaches_across_records():
    # Each record is one random symbol, repeated; only that first symbol is news.
    records = np.repeat(np.random.default_rng(0).integers(0, 2, (500, 1)), 50, axis=1)
    assert entropy_rate(records).value == pytest.approx(1 / 50, rel=0.02)


@pytest.mark.parametrize("neuron", [DrivenNeuron(), DrivenNeuron(-1, 2, refractory=True)])
def test_rates_find_the_truth_and_lie_between_the_bounds(neuron):
    stimulus, spikes = neuron.sample(150, 4000)
    truth, direct = 100 * neuron.information_rate(), direct_rate(spikes, 0.01)
    assert direct.information.value == pytest.approx(truth, rel=0.06)
    assert context_tree_rate(spikes, 0.01).value == pytest.approx(truth, rel=0.06)
    assert direct.per_spike.value == pytest.approx(truth / (100 * spikes.mean()), rel=0.06)
    lower, upper = (
        coherence_lower_bound(stimulus, spikes, 0.01),
        coherence_upper_bound(spikes, 0.01),
    )
    assert 0.4 * truth < lower.value <= direct.information.value <= upper.value


def test_unrepeated_responses_give_the_total_entropy():
    repeats = np.tile(np.arange(200) % 2, (10, 1))
    fresh = MarkovSource([0.5]).sample(50_000)
    assert direct_rate(
        repeats, 1, unrepeated=fresh, max_length=4, method="pt"
    ).information.value == pytest.approx(1, abs=0.01)
    assert context_tree_rate(repeats, 1, unrepeated=fresh).value == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("gain", [0, 3**0.5])
def test_both_bounds_equal_the_capacity_of_a_gaussian_channel(gain):
    noise = np.random.default_rng(0).normal(size=(4, 20_000))
    responses, capacity = gain * noise[0] + noise[1:], 20 * np.log2(1 + gain**2)
    lower = coherence_lower_bound(noise[0], responses, 0.01, max_frequency=20)
    upper = coherence_upper_bound(responses, 0.01, max_frequency=20)
    assert_allclose([lower.value, upper.value], capacity, atol=0.3 + 0.03 * capacity)


def test_a_silent_unit_has_no_rate():
    spikes = np.zeros((10, 2, 200), int)
    spikes[:, 1] = DrivenNeuron().sample(10, 200)[1]
    rates = (
        direct_rate(spikes, 1).information,
        context_tree_rate(spikes, 1),
        coherence_upper_bound(spikes, 1),
    )
    assert [rate.value[0] for rate in rates] == [0, 0, 0]


@pytest.mark.parametrize(
    ("responses", "message"),
    [
        (np.ones((2, 99)), "8 or more repeats"),
        (np.full((9, 99), 0.5), "fractional"),
        (-np.ones((9, 99)), "negative"),
    ],
)
def test_bad_input_is_named(responses, message):
    for rate in (direct_rate, context_tree_rate):
        with pytest.raises(InputError, match=message):
            rate(responses, 0.01)
