"""Information in a count, by the nearest-neighbour estimator with ties handled exactly.

For each trial, m is the rank, among all other trials, of the nearest one with the same stimulus
(Ross 2014, with k = 1), and I = psi(N) - <psi(N_s)> + psi(1) - <psi(m)>. Counts tie, so psi(m) is
averaged over every way to break the ties. A trial that shares its count with another of its
stimulus then adds psi(n_rs) - psi(n_r); only a lone trial looks at neighbouring counts. The mean
over all labellings of the trials is exactly 0.
"""

import numpy as np
from scipy.special import digamma

from ethocode.compute import blocks
from ethocode.information.estimators._neighbour_ranks import count_of_each_level, sum_rank_terms
from ethocode.information.estimators.spread import Spread, variance_slope
from ethocode.information.samples.sample import Sample

# Anscombe's transform, sqrt(count + 3/8), makes Poisson noise equally wide at all rates.
_ANSCOMBE_OFFSET = 0.375
# Columns (labelling x stimulus) of one pass; the one-hot labels should stay in cache.
_COLUMNS_AT_ONCE = 1024
_TABLE_ENTRIES_AT_ONCE = 2**22

# The variance that a (response, stimulus) pair adds, as a curve in its expected count: it rises to
# the chi-square value, with a peak from the lone trials. The last three were fitted to simulations;
# `null_variance` in benchmarks/accuracy_information.py compares the curve with shuffles.
_CHI_SQUARE_VARIANCE = 0.5
_RISE_RATE = 0.12
_PEAK_SLOPE = 1.8
_PEAK_COUNT = 1.47


def neighbour_information(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return the information in nats, (cell, order), with the trials taken in `orders`."""
    psi = digamma(np.maximum(np.arange(sample.trials + 2), 1))  # psi[0] is a placeholder
    return from_rank_terms(_rank_term_sums(sample, orders, psi), sample)


def from_rank_terms(sums: np.ndarray, sample: Sample) -> np.ndarray:
    """Turn sums over trials of psi(1) - psi(m) into nats."""
    # A perfect code would score `ceiling`; scaling makes that the stimulus entropy.
    ceiling = digamma(sample.trials) - sample.weights @ digamma(sample.sizes)
    return (1 + sums / (sample.trials * ceiling)) * sample.stimulus_entropy


def neighbour_spread(sample: Sample) -> Spread:
    """Return the estimate's variance, as a function of the true information."""
    return Spread(floor=neighbour_null_variance(sample), slope=variance_slope(sample))


def neighbour_null_variance(sample: Sample) -> np.ndarray:
    """Return the estimate's variance over random labellings, for each cell.

    It is the sum over (response, stimulus) of v(expected count) (1 - p_r) (1 - p_s) / N^2.
    """
    marginal = sample.marginal
    sizes, stimuli_of_size = np.unique(sample.sizes, return_counts=True)
    weights = sizes / sample.trials
    expected = marginal.counts[:, None] * weights
    rise = _CHI_SQUARE_VARIANCE * -np.expm1(-_RISE_RATE * expected)
    peak = _PEAK_SLOPE * expected * np.exp(-expected / _PEAK_COUNT)
    per_response = (rise + peak) @ (stimuli_of_size * (1 - weights)) * (1 - marginal.frequency)
    return marginal.sum(per_response) / sample.trials**2


def _rank_term_sums(sample: Sample, orders: np.ndarray, psi: np.ndarray) -> np.ndarray:
    """Return the sum over trials of psi(1) - psi(m), (cell, order)."""
    marginal = sample.marginal
    stimuli = len(sample.sizes)
    counts = count_of_each_level(sample.letters[:, 0], sample.words, marginal.starts)
    position = np.sqrt(counts + _ANSCOMBE_OFFSET)
    most_columns = min(_COLUMNS_AT_ONCE, _TABLE_ENTRIES_AT_ONCE // marginal.occupied.max())
    sums = np.empty((len(sample), len(orders)))
    for block in blocks(len(orders), most_columns // stimuli):
        columns = _table_columns(sample, orders[block])
        sums[:, block] = sum_rank_terms(
            sample.words, marginal.counts, marginal.occupied, position, columns, stimuli, psi
        )
    return sums


def _table_columns(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return labelling x stimuli + the stimulus that it gives a trial, (trial, labelling)."""
    stimulus = np.empty_like(orders)
    np.put_along_axis(stimulus, orders, sample.stimulus[None], axis=1)
    first_column = np.arange(len(orders)) * len(sample.sizes)
    return np.ascontiguousarray(stimulus.T + first_column)
