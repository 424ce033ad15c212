"""Data that are shaped like recordings. Nothing that is drawn here depends on anything else."""

import numpy as np
from scipy.signal import lfilter


def drift(generator, shape, time_constant):
    """Draw stationary Gaussian series of variance 1 along the first axis."""
    kept = np.exp(-1 / time_constant)
    steps = generator.normal(size=shape)
    steps[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], steps, axis=0)


def random_labels(generator, trials, stimuli):
    return generator.permutation(sorted_labels(trials, stimuli))


def sorted_labels(trials, stimuli):
    """Return one block for each stimulus."""
    return np.arange(trials) * stimuli // trials


def labels_in_runs(generator, trials, stimuli, shortest=10, longest=39):
    """Draw runs of random lengths, in which the stimuli take turns."""
    lengths = generator.integers(shortest, longest + 1, trials // shortest + 1)
    return np.repeat(np.arange(len(lengths)) % stimuli, lengths)[:trials]


def steady_counts(generator, shape, mean=5.0):
    return generator.poisson(mean, shape)


def drifting_counts(generator, shape, mean=5.0, time_constant=40, depth=0.3):
    """Draw counts whose log rate drifts along the first axis, with the deviation `depth`."""
    log_rate = depth * drift(generator, shape, time_constant) - depth**2 / 2
    return generator.poisson(mean * np.exp(log_rate))


def bursting_counts(generator, shape, mean=5.0, burst=4):
    """Draw counts whose spikes come in bursts of `burst` on average."""
    bursts = generator.poisson(mean / burst, shape)
    return bursts + generator.poisson(bursts * (burst - 1))


def uneven_counts(generator, shape):
    """Draw counts whose units, on the last axis, range from nearly silent to very active."""
    return generator.poisson(np.geomspace(0.02, 200, shape[-1]), shape)
