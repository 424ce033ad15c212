"""Codes with exact information, in four groups, for the benchmark of few trials.

Each family takes (generator, stimuli, letters) and returns a `Code`. The `TUNING` ones were looked
at while the estimator was built, and the `UNTUNED` ones were not. Real codes take the frequencies
of words in a salamander retina (Marre, Tkacik, Amodei, Schneidman, Bialek & Berry) as the truth.
"""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.stats
from scipy.special import expit, ndtr, softmax

import ethocode as ec
from ethocode.information.simulate import Code, word_code


def words_of(length, base=2):
    return np.arange(base**length)[:, None] // base ** np.arange(length) % base


def table(weights, words):
    return Code(weights / weights.sum(axis=1, keepdims=True), words)


def independent(laws):
    """Multiply letters' laws (..., letter, value) into the law of words (..., word)."""
    product = np.ones((*laws.shape[:-2], 1))
    for letter in range(laws.shape[-2]):
        product = (laws[..., letter, :, None] * product[..., None, :]).reshape(*laws.shape[:-2], -1)
    return product


def binary_mixture(spike, weights):
    """Mix independent binary letters (stimulus, state, letter) over their states."""
    laws = np.stack([1 - spike, spike], axis=-1)
    weights = np.broadcast_to(weights, spike.shape[:2])
    return table(
        np.array([w @ independent(law) for w, law in zip(weights, laws, strict=True)]),
        words_of(spike.shape[2]),
    )


def psth(g, stimuli, length):
    height, latency = g.uniform(0, 3, (stimuli, 1)), g.uniform(0.1, 0.8, (stimuli, 1)) * length
    bump = np.exp(-0.5 * ((np.arange(length) - latency) / (0.16 * length + 0.1)) ** 2)
    return -2.4 + height * bump + 0.3 * g.normal(size=(stimuli, length))


def refractory(g, length):
    lag = np.arange(length) - np.arange(length)[:, None]
    return np.where(lag == 1, -1.2, 5 / length) + 0.3 * g.normal(size=lag.shape)


def plain(g, stimuli, length):
    return word_code(psth(g, stimuli, length))


def paired(g, stimuli, length):
    return word_code(psth(g, stimuli, length), refractory(g, length))


def tuned_couplings(g, stimuli, length):
    return word_code(
        0.4 * psth(g, stimuli, length) - 0.8, 0.8 * g.normal(size=(stimuli, length, length))
    )


def shared_gain(g, stimuli, length):
    return word_code(psth(g, stimuli, length), gains=(-1.5, 0, 1.5))


def dense(g, stimuli, length):
    return word_code(0.7 * g.normal(size=(stimuli, length)))


def latency(g, stimuli, length):
    when = softmax(-2 * (np.arange(length) - g.uniform(0, length - 1, (stimuli, 1))) ** 2, 1)
    return binary_mixture(
        np.tile(0.03 + 0.92 * np.eye(length) + 0.5 * np.eye(length, k=1), (stimuli, 1, 1)), when
    )


def thresholded_gaussian(g, stimuli, length):
    nodes, weights = np.polynomial.hermite_e.hermegauss(12)
    loading, mean = g.uniform(0.2, 0.8, length), g.normal(-0.9, 0.55, (stimuli, 1, length))
    return binary_mixture(
        ndtr((mean + nodes[:, None] * loading) / np.sqrt(1 - loading**2)), weights
    )


def oscillation(g, stimuli, length):
    phase = g.uniform(0, 2 * np.pi, (stimuli, 1, 1)) + np.linspace(-1, 1, 7)[:, None]
    return binary_mixture(
        expit(-1.3 + g.uniform(0.8, 2.2) * np.cos(1.3 * np.arange(length) + phase)), 1
    )


def assemblies(g, stimuli, length):
    members, active = g.random((stimuli, 1, length)) < 0.35, g.uniform(0.2, 0.7)
    return binary_mixture(0.06 + 0.75 * members * np.array([[0], [1]]), [1 - active, active])


def cosine_counts(g, stimuli, length):
    cells, top = min(length, 5), 6
    angle = 2 * np.pi * np.arange(stimuli)[:, None, None] / stimuli + g.uniform(0, 7, cells)
    chance = expit(
        -1.4 + g.uniform(0.3, 1.2, cells) * np.cos(angle) + np.linspace(-0.6, 0.6, 5)[:, None]
    )
    laws = scipy.stats.binom.pmf(np.arange(top + 1), top, chance[..., None])
    return table(independent(laws).sum(axis=1), words_of(cells, top + 1))


def bursty_counts(g, stimuli, length):
    bins = min(length, 6)
    mean = (
        g.gamma(1.2, 0.6, (stimuli, 1)) * np.exp(-np.arange(bins) / g.uniform(1, 6, (stimuli, 1)))
        + 0.05
    )
    return table(
        independent(scipy.stats.nbinom.pmf(np.arange(5), 1.5, 1.5 / (1.5 + mean[..., None]))),
        words_of(bins, 5),
    )


def null(family, g, stimuli, length):
    code = family(g, 2, length)
    return Code(code.probability[[0] * stimuli], code.responses)


def flat(g, stimuli, length):
    return table(np.ones((stimuli, 2**length)), words_of(length))


def parity(g, stimuli, length):
    members = g.permuted(
        np.arange(length) < g.integers(min(3, length), length + 1, (stimuli, 1)), axis=1
    )
    return table(1.8 - 1.6 * (members @ words_of(length).T % 2), words_of(length))


def zipf(g, stimuli, length):
    return table(
        1 / np.array([1 + g.permutation(2**length) for _ in range(stimuli)]), words_of(length)
    )


def shared_zipf(g, stimuli, length):
    return table(
        np.exp(g.normal(size=(stimuli, 2**length))) / (1 + g.permutation(2**length)),
        words_of(length),
    )


def codebook(g, stimuli, length):
    return table(
        np.array([g.permutation(2**length) < 2**length / 4 for _ in range(stimuli)]) * 1.0,
        words_of(length),
    )


def checksum(g, stimuli, length):
    sums = g.integers(1, 5, length) @ words_of(length).T % 5
    return table(1 + 6.0 * (sums == np.arange(stimuli)[:, None] % 5), words_of(length))


def scrambled(g, stimuli, length):
    code = assemblies(g, stimuli, length)
    return Code(code.probability, g.permutation(code.responses))


def needles(g, stimuli, length):
    weights = np.full((stimuli, 2**length), 0.7 / 2**length)
    np.add.at(weights, (np.arange(stimuli)[:, None], g.integers(2**length, size=(stimuli, 3))), 0.1)
    return table(weights, words_of(length))


def unequal_entropy(g, stimuli, length):
    rank, reach = g.permutation(2**length), 2 ** (length * g.uniform(0.3, 1, (stimuli, 1)))
    return table(np.exp(-rank / reach), words_of(length))


@cache
def retina(half):
    path = (
        Path(os.environ["ETHOCODE_SHARED"])
        / "data/spikes/salamander_retina/bint_fishmovie32_100.mat"
    )
    spikes = ec.io.read_repeats(path, 0.02).counts.values
    return spikes[:, np.argsort(-spikes.mean(axis=(0, 2)))[half:80:2]]


def frequencies(trials):
    """Make a code of (stimulus, trial, letter)."""
    flat_trials = trials.reshape(-1, trials.shape[2]).astype(int)
    _, first, column = np.unique(
        flat_trials @ 8 ** np.arange(trials.shape[2]), return_index=True, return_inverse=True
    )
    counts = [np.bincount(row, minlength=len(first)) for row in column.reshape(len(trials), -1)]
    return table(np.array(counts) * 1.0, flat_trials[first])


def real(kind, half, g, stimuli, length):
    spikes = retina(half)
    cells, starts = (
        g.choice(spikes.shape[1], length, replace=False),
        g.choice(900, stimuli, replace=False),
    )
    cut = {
        "stretch": lambda t: spikes[:, cells, t : t + 20].transpose(0, 2, 1).reshape(-1, length),
        "instant": lambda t: spikes[:, cells, t],
        "time": lambda t: spikes[:, cells[0], t : t + length],
        "counts": lambda t: spikes[:, cells[:6], t : t + 5].sum(axis=2),
    }[kind]
    return frequencies(np.array([cut(t) for t in starts]))


TUNING = {
    "real": [partial(real, kind, 0) for kind in ("stretch", "instant", "time")],
    "structured": [plain, paired, tuned_couplings, shared_gain, dense, latency],
    "null": [partial(null, paired), flat],
    "adversarial": [parity, zipf, shared_zipf, codebook],
}
UNTUNED = {
    "real": [partial(real, kind, 1) for kind in ("stretch", "instant", "time", "counts")],
    "structured": [thresholded_gaussian, oscillation, assemblies, cosine_counts, bursty_counts],
    "null": [partial(null, family) for family in (thresholded_gaussian, cosine_counts, zipf)],
    "adversarial": [checksum, scrambled, needles, unequal_entropy],
}
