import numpy as np
import pytest
import scipy.stats

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.information import context_tree_rate, entropy_rate
from ethocode.information.simulate import DrivenNeuron, MarkovSource


@pytest.mark.parametrize("chance", [[0.02], [0.3, 0], [0.01, 0.95], [0.1] * 16 + [0.6] * 16])
def test_the_entropy_rate_of_markov_sources(chance):
    source = MarkovSource(chance)
    estimate = entropy_rate(source.sample(200_000), 0.001, level=0.999)
    assert estimate.low < 1000 * source.entropy_rate() < estimate.high
    assert estimate.high - estimate.low < 0.2 * estimate.value


@pytest.mark.parametrize(
    ("chance", "width"),
    [
        ([0.02], (0.7, 1.6)),
        ([0.05, 0.8], (0.7, 1.6)),
        # The posterior takes the frequencies of contexts as free, though spikes fix them here.
        ([0.3, 0], (2, 4)),
    ],
)
def test_the_interval_of_an_entropy_rate_covers(assert_calibrated, chance, width):
    source = MarkovSource(chance)
    as_units = source.sample(3000, records=200)[None]
    assert_calibrated(entropy_rate(as_units, depth=4), source.entropy_rate(), width)


def test_the_interval_of_an_information_rate_covers(assert_calibrated):
    neuron = DrivenNeuron()
    spikes = np.stack([neuron.sample(100, 300, rng=seed)[1] for seed in range(150)], axis=1)
    assert_calibrated(context_tree_rate(spikes, 1, depth=2), neuron.information_rate())


def test_the_interval_of_an_entropy_rate_follows_slow_changes():
    quiet = MarkovSource([0.05]).sample(5000)
    active = MarkovSource([0.5]).sample(5000)
    in_order = np.hstack([quiet, active])[0]
    drifting = entropy_rate(in_order, depth=0)
    steady = entropy_rate(np.random.default_rng(0).permutation(in_order), depth=0)
    assert drifting.value == pytest.approx(steady.value)
    assert drifting.high - drifting.low > 5 * (steady.high - steady.low)


def test_a_periodic_sequence_has_no_entropy_and_a_shallow_tree_says_so():
    pattern = np.tile([0, 0, 0, 1, 2], 2000)
    deep = entropy_rate(pattern)
    assert 0 <= deep.low <= deep.value < 0.001
    assert deep.notes == ()
    (note,) = entropy_rate(pattern, depth=2).notes
    assert "Raise the depth" in note
    assert note.is_warning


def test_the_starts_of_short_records_add_nothing():
    # Each record is one random symbol, repeated, so that nothing is news after the start.
    records = np.repeat(np.random.default_rng(0).integers(0, 2, (500, 1)), 50, axis=1)
    assert entropy_rate(records).value == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("sides", "throws"), [(6, 200), (30, 500)])
def test_a_fair_die_is_not_cut_into_contexts_that_are_seen_once(sides, throws):
    found = entropy_rate(np.random.default_rng(0).integers(0, sides, (1, 100, throws)))
    assert found.value.mean() == pytest.approx(np.log2(sides), rel=0.01)
    assert np.isclose(found.high, np.log2(sides)).mean() > 0.9


def test_unrepeated_responses_give_the_total_entropy():
    repeats = np.tile(np.arange(200) % 2, (10, 1))
    fresh = MarkovSource([0.5]).sample(50_000)
    assert context_tree_rate(repeats, 1, unrepeated=fresh).value == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("neuron", [DrivenNeuron(-3, 0.7), DrivenNeuron(-1, 2, refractory=True)])
def test_twenty_repeats_leave_no_bias(neuron, assert_calibrated):
    spikes = np.stack([neuron.sample(20, 1000, rng=seed)[1] for seed in range(50)], axis=1)
    found = context_tree_rate(spikes, 1)
    error = found.value.values - neuron.information_rate()
    assert abs(error.mean()) < 3.3 * scipy.stats.sem(error)
    assert_calibrated(found, neuron.information_rate(), width=(0.8, 2))


def test_a_bin_is_credited_only_with_what_its_context_does_not_tell():
    source = MarkovSource([0.05, 0.9])
    found = context_tree_rate(np.tile(source.sample(20_000), (8, 1)), 1, depth=3)
    assert found.low < source.entropy_rate() < found.high < 0.5


def test_a_very_active_unit_has_a_rate_and_a_warning():
    generator = np.random.default_rng(0)
    means = generator.choice([2, 12, 30, 60], 3000)
    found = context_tree_rate(generator.poisson(means, (8, 3000)), 1, depth=1)
    assert found.low < 1.9 < found.high  # four levels, which are seldom confused
    assert [note.kind for note in found.notes] == [NoteKind.TOO_FEW]


def test_an_entropy_rate_stays_within_its_range_and_silence_is_not_exact():
    assert entropy_rate(np.random.default_rng(0).integers(0, 2, 200)).high == pytest.approx(1)
    silent = entropy_rate(np.zeros(1000, int))
    assert silent.low == silent.value == 0
    # A source with this chance of a spike is silent throughout in 2.5% of experiments.
    assert silent.high == pytest.approx(MarkovSource([0.00368]).entropy_rate(), rel=0.01)


def test_too_many_symbols_are_refused():
    with pytest.raises(InputError, match="limit of 32"):
        entropy_rate(np.arange(99))
