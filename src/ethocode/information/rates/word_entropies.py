"""The total entropy and the information of ever longer words, for the direct method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethocode.information.estimators.entropy_methods import ESTIMATORS, EntropyEstimator
from ethocode.information.rates.coincidences import time_information
from ethocode.information.rates.replicates import (
    Replicated,
    replicated_mean,
    replicates_from_blocks,
)
from ethocode.information.samples.histograms import LARGEST_ALPHABET, Histograms
from ethocode.information.samples.sample import Sample, rank_words
from ethocode.stats import jackknife_blocks

# A line in 1 / L needs two lengths, so these are used however they are sampled.
_LEAST_LENGTHS = 2
# Words stop growing once the bias that may remain exceeds both the margin and this share of the
# rate, or once too many are seen only once: at their time, or in the whole recording. The limits
# are empirical: benchmarks/accuracy_rates.py measures the bias and coverage that they give.
MOST_BIAS = 0.04
MOST_SINGLETONS = 0.06
MOST_POOLED_SINGLETONS = 0.12
MOST_UNIQUE = 0.005
# A Sample needs a seed, but these estimators draw nothing.
_UNUSED_SEED = np.random.SeedSequence(0)


class LengthSeries(NamedTuple):
    """The rates of words of 1, 2, ... bins, in nats a bin.

    Attributes
    ----------
    total
        The entropy of all words. It needs no repeats, and so may reach longer words.
    information
        That less their entropy at a fixed time.
    is_undersampled
        Whether even the shortest words were.
    """

    total: list[Replicated]
    information: list[Replicated]
    is_undersampled: bool


class WordEstimator(NamedTuple):
    """How to estimate the entropy and the information of words whose stimulus is their time.

    Attributes
    ----------
    entropy
        For the total entropy.
    information
        Words -> their information in nats.
    most_singletons
        The share of the words that may be seen only once at their time.
    """

    entropy: EntropyEstimator
    information: Callable[[Sample], Replicated]
    most_singletons: float


def pooled_estimator(rotations: np.ndarray) -> WordEstimator:
    """Return the estimator that learns from all times together what one time's repeats miss."""

    def information(sample: Sample) -> Replicated:
        by_time = sample.letters[0, 0].reshape(len(sample.sizes), -1)
        return time_information(by_time.T, rotations)

    return WordEstimator(ESTIMATORS["nsb"], information, MOST_POOLED_SINGLETONS)


def separate_estimator(entropy: EntropyEstimator) -> WordEstimator:
    """Return the estimator that takes the entropy of each time on its own."""

    def information(sample: Sample) -> Replicated:
        by_time = entropy.point(sample.conditional(sample.as_recorded))
        # A bias that falls as 1 / repeats doubles when they are halved, so it equals the change.
        bias = _noise_entropy_of_halves(sample, entropy).mean() - by_time.mean()
        return _total_entropy(sample, entropy) - Replicated(replicated_mean(by_time), bias)

    return WordEstimator(entropy, information, MOST_SINGLETONS)


def rates_by_length(
    repeats: np.ndarray,
    unrepeated: np.ndarray | None,
    estimator: WordEstimator,
    max_length: int,
    level: float,
) -> LengthSeries:
    """Lengthen one cell's words for as long as its counts (repeat, time) can sample them."""
    totals: list[Replicated] = []
    informations: list[Replicated] = []
    is_undersampled = False
    samples = _paired_word_samples(repeats, unrepeated, max_length)
    for length, (words, fresh_words) in enumerate(samples, start=1):
        all_words = words if fresh_words is None else fresh_words
        is_optional = length > _LEAST_LENGTHS
        has_many_singletons = _singletons_by_time(words) > estimator.most_singletons * words.trials
        has_stopped = len(informations) < length - 1
        if is_optional and (has_stopped or has_many_singletons or _has_many_unique(words)):
            if all_words.marginal.singletons[0] > MOST_SINGLETONS * all_words.trials:
                break
            totals.append(_total_entropy(all_words, estimator.entropy) * (1 / length))
            continue

        total = _total_entropy(all_words, estimator.entropy)
        totals.append(total * (1 / length))
        information = estimator.information(words)
        if fresh_words is not None:
            noise = _total_entropy(words, estimator.entropy) - information
            information = total - noise
        longer = [*informations, information * (1 / length)]
        if not (is_optional and _is_biased(extrapolated(longer), level)):
            informations = longer
            is_undersampled |= has_many_singletons
    return LengthSeries(totals, informations, is_undersampled)


def extrapolated(rates: list[Replicated]) -> Replicated:
    """Fit rate = limit + slope / L to the upper half of the lengths L, and return the limit."""
    if len(rates) == 1:
        return rates[0]
    shortest = len(rates) // 2
    lengths = np.arange(shortest, len(rates) + 1)
    design = np.column_stack([np.ones(len(lengths)), 1 / lengths])
    intercept_weights, _ = np.linalg.pinv(design)
    limit = Replicated(np.zeros(()))
    for weight, rate in zip(intercept_weights, rates[shortest - 1 :], strict=True):
        limit += rate * weight
    return limit


def start_times(bins: int, max_length: int) -> int:
    """Return how many bins start a word. All lengths share them, so their errors go together."""
    return bins - max_length + 1


def _singletons_by_time(words: Sample) -> int:
    """Count the words that are seen only once at their time."""
    return int((words.conditional(words.as_recorded).counts == 1).sum())


def _has_many_unique(words: Sample) -> bool:
    """Tell whether many words occur once in all, and so cannot show what they carry.

    The commonest word is not counted, since a sparse cell is nearly always silent.
    """
    occurrences = words.marginal.counts
    return bool((occurrences == 1).sum() > MOST_UNIQUE * (words.trials - occurrences.max()))


def _is_biased(information: Replicated, level: float) -> bool:
    """Tell whether the bias that may remain is large beside both the rate and its margin."""
    return abs(information.bias) > max(information.margin(level), MOST_BIAS * information.value)


def _paired_word_samples(
    repeats: np.ndarray, unrepeated: np.ndarray | None, max_length: int
) -> Iterator[tuple[Sample, Sample | None]]:
    """Yield, for each length, the words of the repeats and those of any fresh stimuli."""
    if unrepeated is None:
        for words in _word_samples(repeats, max_length, largest_count=repeats.max()):
            yield words, None
    else:
        largest_count = max(repeats.max(), unrepeated.max())
        repeated_words = _word_samples(repeats, max_length, largest_count)
        fresh_words = _word_samples(unrepeated, max_length, largest_count)
        yield from zip(repeated_words, fresh_words, strict=True)


def _word_samples(counts: np.ndarray, max_length: int, largest_count: int) -> Iterator[Sample]:
    """Yield the words of 1, 2, ... bins of (repeat, time), with their start as the stimulus."""
    repeats, bins = counts.shape
    starts = start_times(bins, max_length)
    by_time = np.ascontiguousarray(counts.T)
    words = np.zeros(starts * repeats, np.int64)
    for offset in range(max_length):
        next_letter = by_time[offset : offset + starts].ravel()
        words = rank_words(np.stack([words, next_letter])[None])[0]
        alphabet = np.array([_possible_words(largest_count, length=offset + 1)])
        yield Sample(np.full(starts, repeats), words[None, None], alphabet, _UNUSED_SEED)


def _possible_words(largest_count: int, length: int) -> float:
    """Return (largest_count + 1) ** length, as far as a float can hold it."""
    bits = length * np.log2(float(largest_count + 1))
    return np.exp2(min(bits, np.log2(LARGEST_ALPHABET))).round()


def _total_entropy(sample: Sample, estimator: EntropyEstimator) -> Replicated:
    """Return the entropy of the words of all times together, in nats."""
    words = sample.letters[0, 0]
    different_words = words.max() + 1
    by_time = words.reshape(len(sample.sizes), -1)
    by_block = []
    for block in jackknife_blocks(len(by_time)):
        by_block.append(np.bincount(by_time[block].ravel(), minlength=different_words))
    replicates = replicates_from_blocks(np.array(by_block))
    return Replicated(estimator.point(Histograms.from_dense(replicates, sample.alphabet[0])))


def _noise_entropy_of_halves(sample: Sample, estimator: EntropyEstimator) -> np.ndarray:
    """Return each time's entropy in nats, as the mean of that of even and that of odd repeats."""
    starts = len(sample.sizes)
    repeats = sample.sizes[0]
    even = np.arange(0, repeats, 2)
    odd = np.arange(1, repeats, 2)
    # Each start time becomes two stimuli, one for each half.
    halves = replace(sample, sizes=np.tile([len(even), len(odd)], starts))
    first_of_time = np.arange(starts)[:, None] * repeats
    order = first_of_time + np.concatenate([even, odd])
    entropies = estimator.point(halves.conditional(order.reshape(1, -1)))
    return entropies.reshape(starts, 2).mean(axis=1)
