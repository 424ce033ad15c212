"""Measure the bias and coverage of information rates and entropy rates."""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.special import entr, expit
from tables import coverage_cell, header, row, run

from ethocode import information as info
from ethocode.information.simulate import DrivenNeuron, MarkovSource

EXPERIMENTS = 100
BINS = 1000
BIN_WIDTH = 0.01
REPEATS = (10, 20, 60)
METHODS = {
    "direct": lambda spikes: info.direct_rate(spikes, BIN_WIDTH).information,
    "context tree": lambda spikes: info.context_tree_rate(spikes, BIN_WIDTH),
}


def autoregression(generator, shape, time_constant):
    """Draw stationary Gaussian series of variance 1 along the last axis."""
    kept = np.exp(-1 / time_constant)
    steps = generator.normal(size=shape)
    steps[..., 1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], steps)


class SmoothNeuron:
    """A neuron like `DrivenNeuron`, whose stimulus has a time constant of 5 bins."""

    def chance(self, generator, shape):
        """Draw the chance of a spike in each bin."""
        return expit(-4 + 2 * autoregression(generator, shape, time_constant=5))

    def sample(self, repeats, bins, rng):
        """Draw one stimulus, as its chances, and the responses to its repeats."""
        generator = np.random.default_rng(rng)
        chance = self.chance(generator, bins)
        return chance, generator.random((repeats, bins)) < chance

    def information_rate(self):
        """Return the entropy rate of 3 million bins of fresh stimuli, less their exact noise."""
        generator = np.random.default_rng(0)
        chance = self.chance(generator, 3_000_000)
        total = info.entropy_rate(generator.random(chance.shape) < chance).value
        return total - (entr(chance) + entr(1 - chance)).mean() / np.log(2)


def driven():
    """Measure the relative bias and the coverage on neurons that follow the stimulus."""
    neurons = {
        "driven": DrivenNeuron(-2, 1.5),
        "sparse": DrivenNeuron(-5, 2),
        "refractory": DrivenNeuron(-1, 2, refractory=True),
        "weak": DrivenNeuron(-3, 0.7),
        "smooth": SmoothNeuron(),
    }
    header("Neuron", "Method", *(f"{repeats} repeats" for repeats in REPEATS))
    for name, neuron in neurons.items():
        truth = neuron.information_rate() / BIN_WIDTH
        for method, estimate in METHODS.items():
            cells = []
            for repeats in REPEATS:
                units = [neuron.sample(repeats, BINS, rng=seed)[1] for seed in range(EXPERIMENTS)]
                found = estimate(np.stack(units, axis=1))
                bias = float(found.value.mean()) / truth - 1
                cells.append(f"{bias:+.0%}, {coverage_cell([found], truth)}")
            row(name, method, *cells)


def steady(generator, repeats):
    """Draw spikes at 20 a second, (repeat, unit, time)."""
    return generator.random((repeats, EXPERIMENTS, BINS)) < 0.2


def bursting(generator, repeats):
    """Draw bursts of about 3 bins."""
    records = MarkovSource([0.03, 0.7]).sample(BINS, records=repeats * EXPERIMENTS, rng=generator)
    return records.reshape(repeats, EXPERIMENTS, BINS)


def drifting(generator, repeats):
    """Draw a session whose log rate drifts by 0.7, with a time constant of 400 bins."""
    log_gain = 0.7 * autoregression(generator, (EXPERIMENTS, repeats * BINS), time_constant=400)
    session = generator.poisson(0.15 * np.exp(log_gain))
    return session.reshape(EXPERIMENTS, repeats, BINS).transpose(1, 0, 2)


def noise():
    """Measure the mean, in bits/s, and the coverage of 0 on neurons that ignore the stimulus."""
    sizes = (10, 30)
    methods = METHODS | {"upper bound": partial(info.coherence_upper_bound, bin_width=BIN_WIDTH)}
    header("Noise", "Method", *(f"{repeats} repeats" for repeats in sizes))
    for draw in (steady, bursting, drifting):
        for method, estimate in methods.items():
            cells = []
            for repeats in sizes:
                found = estimate(draw(np.random.default_rng(repeats), repeats))
                cells.append(f"{float(found.value.mean()):+.2f}, {coverage_cell([found], 0)}")
            row(draw.__name__, method, *cells)


def bounds():
    """Measure both bounds on a white signal in as much noise, which carries half a bit a sample."""
    lower = []
    upper = []
    for seed in range(300):
        signal, *noises = np.random.default_rng(seed).normal(size=(21, BINS))
        lower.append(info.coherence_lower_bound(signal, signal + noises, 1))
        upper.append(info.coherence_upper_bound(signal + noises, 1))
    header("Gaussian channel", "20 repeats")
    for name, found in (("lower bound", lower), ("upper bound", upper)):
        bias = np.mean([estimate.value for estimate in found]) / 0.5 - 1
        row(name, f"{bias:+.0%}, {coverage_cell(found, 0.5)}")


def entropy_rates():
    """Measure the coverage of the entropy rate of Markov sources."""
    sources = {
        "rare spikes": MarkovSource([0.02]),
        "refractory": MarkovSource([0.3, 0]),
        "bursts": MarkovSource([0.01, 0.95]),
    }
    sizes = {"1,000 bins": (1, 1000), "20,000 bins": (1, 20_000), "100 records of 40": (100, 40)}
    header("Entropy rate of a Markov source", *sizes)
    for name, source in sources.items():
        cells = []
        for records, bins in sizes.values():
            sequences = source.sample(bins, records=200 * records).reshape(records, 200, bins)
            cells.append(coverage_cell([info.entropy_rate(sequences)], source.entropy_rate()))
        row(name, *cells)


if __name__ == "__main__":
    run([driven, noise, bounds, entropy_rates])
