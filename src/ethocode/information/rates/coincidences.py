"""The information that words carry about their time in the stimulus, from few repeats. In nats.

If n of N repeats show a word at one time, psi(n) - psi(N) estimates the log of its probability p
there. That is exact but for singletons (n = 1), whose estimate is too high by

    sum_j (1 - p)^j / (N - 1 + j),  j = 1, 2, ...

One time cannot tell p for a singleton, but all times together can: the more doubletons there are
beside the singletons, the higher it is. Chao, Wang & Jost (2013) take one p for all singletons of a
sample. Here the counts are pooled over the times, and p / (1 - p) follows a gamma law over them.

Rotating each repeat in time, by its own amount, removes the information and keeps bursts,
refractoriness and drift. The mean that rotations give is subtracted, so noise reads 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, exp1, hyp1f1

from ethocode.information.rates._word_counting import count_by_time
from ethocode.information.rates.replicates import (
    ROTATIONS,
    Replicated,
    replicated_sum,
    replicates_from_blocks,
    without_bias,
)
from ethocode.stats import Seed, jackknife_blocks

# The nodes of the trapezoid rule in ln s, a step of 1 apart. They suit odds down to 1e-8.
_NODES = np.exp(np.arange(-8.0, 20.0))
# It stands in for 0 where a formula has a limit there.
_TINY = 1e-9
# Powers that underflow are slow.
_LEAST_EXPONENT = -100


class _Octaves(NamedTuple):
    """Words are pooled if their counts over all times lie between the same powers of 2.

    Attributes
    ----------
    of_word
        Each word's octave, numbered from 0.
    words, occurrences
        For each octave, how many words it has, and how often they occur together.
    """

    of_word: np.ndarray
    words: np.ndarray
    occurrences: np.ndarray


class _Singletons(NamedTuple):
    """The singletons of each octave, and the law of their odds: (replicate, rotation, octave).

    Attributes
    ----------
    number
        How many there are.
    mean_odds, dispersion
        The gamma law's mean, and its variance over its squared mean. Chance may make that negative.
    """

    number: np.ndarray
    mean_odds: np.ndarray
    dispersion: np.ndarray


def draw_rotations(rng: Seed, repeats: int) -> np.ndarray:
    """Return the share of its length by which each repeat is rotated, (rotation, repeat)."""
    return np.random.default_rng(rng).random((ROTATIONS, repeats))


def time_information(words: np.ndarray, rotations: np.ndarray) -> Replicated:
    """Estimate the information in words (repeat, time), which are numbered from 0 without gaps.

    The bias that may remain is the change from giving an octave's singletons one probability. That
    suits a neuron that is either on or off, and is the least correction that the counts allow.
    """
    repeats, times = words.shape
    kept_times = replicated_sum(np.ones(times))
    if words.max() == 0:  # a word that never varies tells nothing
        return Replicated(np.zeros(len(kept_times)))
    octaves = _octaves(words)
    as_recorded = np.zeros(repeats)
    shifts = (times * np.vstack([as_recorded, rotations])).astype(int)
    uncorrected, multiplicities = _uncorrected_information(words, shifts, octaves)

    samples = repeats * kept_times[:, None]
    singletons = _singletons(multiplicities, octaves, kept_times, repeats)
    correction = _total_excess(singletons, repeats) / samples
    information = uncorrected - correction  # (replicate, rotation)
    null = without_bias(information[:, 1:])

    all_alike = _Singletons(singletons.number[0], singletons.mean_odds[0], np.zeros(1))
    from_dispersion = correction[0] - _total_excess(all_alike, repeats) / samples[0]
    bias = from_dispersion[0] - from_dispersion[1:].mean()
    return Replicated(information[:, 0] - null.mean(), float(bias), null)


def total_entropy(words: np.ndarray) -> Replicated:
    """Estimate the entropy of words (repeat, time), all times together, as the information does."""
    by_block = []
    for block in jackknife_blocks(words.shape[1]):
        by_block.append(np.bincount(words[:, block].ravel(), minlength=words.max() + 1))
    return Replicated(_entropy(replicates_from_blocks(np.array(by_block))))


def _octaves(words: np.ndarray) -> _Octaves:
    """Group the words by how often they occur."""
    occurrences = np.bincount(words.ravel())
    _, of_word = np.unique(np.floor(np.log2(occurrences)), return_inverse=True)
    return _Octaves(of_word, np.bincount(of_word), np.bincount(of_word, occurrences))


def _uncorrected_information(
    words: np.ndarray, shifts: np.ndarray, octaves: _Octaves
) -> tuple[np.ndarray, np.ndarray]:
    """Return total less noise entropy, (replicate, rotation), and the multiplicities of counts.

    Those are (replicate, rotation, octave, count), as `count_by_time` gives them.
    """
    repeats, times = words.shape
    edges = np.array([0, *(block.stop for block in jackknife_blocks(times))])
    samples = repeats * replicated_sum(np.ones(times))
    terms = _n_psi(np.arange(repeats + 1))
    information = []
    multiplicities = []
    for rotation in shifts:
        by_block = count_by_time(words, rotation, edges, octaves.of_word, terms)
        term_sums, word_counts, of_counts = map(replicates_from_blocks, by_block)
        noise = digamma(repeats) - term_sums / samples
        information.append(_entropy(word_counts) - noise)
        multiplicities.append(of_counts)
    return np.stack(information, axis=1), np.stack(multiplicities, axis=1)


def _entropy(counts: np.ndarray) -> np.ndarray:
    """Return psi(N) - sum n psi(n) / N for each row of counts."""
    samples = counts.sum(axis=1)
    return digamma(samples) - _n_psi(counts).sum(axis=1) / samples


def _n_psi(counts: np.ndarray) -> np.ndarray:
    """Return n psi(n), which is 0 at n = 0."""
    return counts * digamma(np.maximum(counts, 1))


def _singletons(
    multiplicities: np.ndarray, octaves: _Octaves, times: np.ndarray, repeats: int
) -> _Singletons:
    """Fit the gamma law from f0, f1 and f2: how many (word, time) pairs have each count.

    The mean odds are f1 / (N f0) where a word is absent, and 2 f2 / ((N - 1) f1) where it is a
    singleton. For a gamma law, their ratio is 1 / (1 - dispersion).
    """
    count = multiplicities[..., 1]
    f0 = times[:, None, None] * octaves.words - multiplicities.sum(axis=-1)
    f1 = np.maximum(count, 1)
    f2 = multiplicities[..., 2]
    # A word cannot coincide with itself, which matters if it is rare. So n occurrences make
    # n (n - 1) pairs, and count as n - 1/2 in a logarithm. The 1 added to f0 makes 1 / f0 unbiased.
    own_share = octaves.words / octaves.occurrences
    odds_where_absent = (1 - own_share / 2) * f1 / (repeats * (f0 + 1))
    chance_f2 = (1 - own_share) * f1**2 / (f0 + 1) * (repeats - 1) / (2 * repeats)
    chance_f2 = np.maximum(chance_f2, _TINY)
    # A Poisson count f of mean m has E psi(f + 1) = ln m + E1(m), so by chance this averages 0.
    log_ratio = digamma(f2 + 1) - np.log(chance_f2) - exp1(chance_f2)
    return _Singletons(count, odds_where_absent * np.exp(log_ratio), -np.expm1(-log_ratio))


def _total_excess(singletons: _Singletons, repeats: int) -> np.ndarray:
    """Sum, over the singletons of all octaves, by how much their log probabilities are too high.

    The series above equals the mean of 1 / (odds + v) / N, where v follows a Beta(1, N) law. And
    the mean of 1 / (odds + v) is the integral over s of the product of their Laplace transforms.
    """
    dispersion = np.where(singletons.dispersion == 0, _TINY, singletons.dispersion)[..., None]
    scaled_nodes = singletons.mean_odds[..., None] * _NODES
    # The gamma law's transform is (1 + dispersion mean s) ^ (-1 / dispersion).
    exponent = -np.log(np.maximum(1 + dispersion * scaled_nodes, np.finfo(float).tiny)) / dispersion
    of_odds = np.exp(np.maximum(exponent, _LEAST_EXPONENT))
    of_beta = hyp1f1(1, repeats + 1, -_NODES)
    excess = of_odds @ (of_beta * _NODES) / repeats
    return (singletons.number * excess).sum(axis=-1)
