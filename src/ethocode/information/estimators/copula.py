"""Gaussian-copula information (Ince et al. 2017): a quick lower bound, in nats."""

import numpy as np
from scipy.special import digamma, ndtri

from ethocode.compute import blocks
from ethocode.core import Note, NoteKind
from ethocode.information.estimators.spread import WEAK_CODE_SLOPE, ChiSquareSpread, Spread
from ethocode.information.samples.sample import Sample
from ethocode.stats import class_sums, trial_orders

LOWER_BOUND = Note(
    "The copula estimate is a lower bound: it sees only what means and covariances of ranks can "
    "show, and its interval is for that bound.",
    NoteKind.INTERPRETATION,
)
# A singular value below this share of the largest is rounding error.
_SINGULAR = 1e-10
_SUMS_AT_ONCE = 2**17
# The mean of this many adds 1% to the variance of an untuned estimate.
_RELABELLINGS = 100


def normal_scores(values: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """Replace values (..., letter, trial) by the normal quantiles of their ranks.

    Ties are broken at random. Breaking them by position would turn trial order into information.
    """
    trials = values.shape[-1]
    shuffle = tie_breakers(values, seed)
    # Any sort will do: it sees only the shuffled values, so it cannot favour a trial.
    rising = np.argsort(np.take_along_axis(values, shuffle, axis=-1))
    rising = np.take_along_axis(shuffle, rising, axis=-1)  # as the trials' own indices
    quantiles = ndtri(np.arange(1, trials + 1) / (trials + 1))
    scores = np.empty(values.shape)
    np.put_along_axis(scores, rising, quantiles, axis=-1)
    return scores


def tie_breakers(values: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """Return a random order of the trials for each row of (..., letter, trial).

    A row's order follows from its own values. So it is the same in any batch, and yet cells do
    not share their luck, which would not average out over a population. The order is one random
    permutation after another, with a cyclic shift between them that is a hash of the row.
    """
    letters, trials = values.shape[-2:]
    generator = np.random.default_rng(seed)
    outer = generator.permutation(trials)
    inner = generator.permutation(trials)
    rises = values[..., 1:] > values[..., :-1]
    shift = rises @ generator.integers(trials, size=trials - 1)
    shift += generator.integers(trials, size=letters)
    # Two copies of `outer` spare a second remainder, on the full array.
    return np.tile(outer, 2)[inner + shift[..., None] % trials]


def copula_information(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return H(R) - H(R|S), (cell, order), with a Gaussian for each stimulus.

    The sample's letters are normal scores.
    """
    if sample.word_length == 1:
        return _gaussian_information(sample.letters, sample.sizes, orders)
    # Whitening can leave cells with different numbers of letters.
    by_cell = []
    for letters in sample.letters:
        by_cell.append(_gaussian_information(whitened(letters)[None], sample.sizes, orders))
    return np.vstack(by_cell)


def centred_copula_information(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return the copula's information less its mean over random relabellings, (cell, order).

    Its correction is for Gaussian samples, and normal scores are not quite that. So with few
    trials it reads below 0 for an untuned response, by 0.02 bits at 8 trials a stimulus.
    """
    (shuffles,) = trial_orders(sample.seed, sample.trials, _RELABELLINGS, most=_RELABELLINGS)
    null_mean = copula_information(sample, shuffles).mean(axis=1, keepdims=True)
    return copula_information(sample, orders) - null_mean


def copula_spread(sample: Sample) -> Spread:
    """Return the variance of a likelihood ratio between Gaussians.

    At independence 2 N I is chi-square, with a degree of freedom for each further mean and
    covariance. Few trials widen that, by the share of them that the letters use up.
    """
    length = sample.word_length
    degrees = (len(sample.sizes) - 1) * length * (length + 3) / 2
    fewest = sample.sizes.min()
    inflation = fewest / (fewest - length)
    return ChiSquareSpread(
        floor=np.full(len(sample), degrees / 2 * (inflation / sample.trials) ** 2),
        slope=np.full(len(sample), WEAK_CODE_SLOPE / sample.trials),
    )


def whitened(variables: np.ndarray) -> np.ndarray:
    """Return orthonormal rows that span the centred (variable, trial), so a copy adds nothing."""
    centred = variables - variables.mean(axis=1, keepdims=True)
    _, singular_values, rows = np.linalg.svd(centred, full_matrices=False)
    return rows[singular_values > _SINGULAR * singular_values[0]]


def log_det_bias(trials: np.ndarray | int, dimension: int) -> np.ndarray:
    """Return E[ln det] of a scatter matrix about the mean, less that of the true covariance.

    The scatter follows a Wishart law, for which this is sum_k psi((N - k) / 2) + ln 2.
    """
    bias = np.zeros(())
    for k in range(1, dimension + 1):
        bias = bias + (digamma((trials - k) / 2) + np.log(2))
    return bias


def _gaussian_information(scores: np.ndarray, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return the information, (cell, order), in scores (cell, letter, trial)."""
    _, length, trials = scores.shape
    terms = _sufficient_terms(scores)
    total = _gaussian_entropy(terms, length, np.array([trials]), np.arange(trials)[None])
    parts = blocks(len(orders), _SUMS_AT_ONCE // (len(sizes) * terms[0].size))
    noise = [_gaussian_entropy(terms, length, sizes, orders[part]) for part in parts]
    return total - np.hstack(noise)


def _sufficient_terms(scores: np.ndarray) -> np.ndarray:
    """Return the letters and then their products in pairs, (trial, term, cell)."""
    cells, length, trials = scores.shape
    rows, columns = np.tril_indices(length)
    terms = np.empty((trials, length + len(rows), cells))
    terms[:, :length] = scores.transpose(2, 1, 0)
    np.multiply(terms[:, rows], terms[:, columns], out=terms[:, length:])
    return terms


def _gaussian_entropy(
    terms: np.ndarray, length: int, sizes: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """Return half the unbiased ln det of the covariance, averaged over classes, (cell, order).

    That is a Gaussian's entropy, but for a constant that cancels in the information.
    """
    trials, _, cells = terms.shape
    sums = class_sums(terms.reshape(trials, -1), sizes, orders)
    sums = sums.reshape(len(orders), len(sizes), -1, cells)
    log_det = _log_det_scatter(sums, length, sizes)
    half_weights = sizes / (2 * trials)
    return (half_weights @ log_det - half_weights @ log_det_bias(sizes, length)).T


def _log_det_scatter(sums: np.ndarray, length: int, sizes: np.ndarray) -> np.ndarray:
    """Turn sums of terms (order, class, term, cell) into ln det of each (order, class, cell)."""
    rows, columns = np.tril_indices(length)
    product_sums = sums[:, :, length:]
    scatter = product_sums - sums[:, :, rows] * sums[:, :, columns] / sizes[:, None, None]
    if length == 1:
        return np.log(scatter[:, :, 0])
    orders, classes, _, cells = sums.shape
    matrix = np.empty((orders, classes, length, length, cells))
    matrix[:, :, rows, columns] = scatter
    matrix[:, :, columns, rows] = scatter
    return np.linalg.slogdet(np.moveaxis(matrix, -1, 2)).logabsdet
