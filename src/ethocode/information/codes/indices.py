"""Indices of how much a response tells, from Shannon's to Bayes's (Victor & Nirenberg 2008).

An index is the mean over responses of a convex function f of the posterior, less f of the prior.
Here f(p) = (||p||_alpha - 1) alpha / (alpha - 1). That gives Shannon's information at alpha = 1,
and the best decoder's gain in fraction correct at alpha = infinity.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from ethocode.core import (
    LEAST_DRAWS,
    MOST_DRAWS,
    Estimate,
    InputError,
    Note,
    NoteKind,
    require_whole,
)
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.samples.drift import DriftCorrection
from ethocode.information.samples.resampling import is_sparse
from ethocode.information.samples.responses import Responses
from ethocode.information.samples.sample import Sample
from ethocode.stats import Seed, bootstrap_interval, seeds

ALPHAS = (1, 2, 4, np.inf)
# It keeps 0 / 0 at 0, for a response that a resample lacks.
_TINY = 1e-300

_SPARSE = Note(
    "Too few trials for this many different responses: the index is too high, and its interval "
    "may miss the truth.",
    NoteKind.TOO_FEW,
)


class IndexBootstrap(NamedTuple):
    """The plug-in indices (alpha), and the same on each resample, (alpha, resample)."""

    plugin: np.ndarray
    draws: np.ndarray

    def corrected(self, level: float) -> np.ndarray:
        """Return (3, alpha): the indices less their bias, and the ends of their intervals."""
        bias = self.draws.mean(axis=1) - self.plugin
        value = self.plugin - bias
        low, high = bootstrap_interval(value, self.draws, level)
        # The bootstrap finds only part of an upward bias, so the interval allows as much again.
        return np.stack([value, low - np.maximum(bias, 0), high])


def code_indices(
    stimulus: ArrayLike,
    response: ArrayLike,
    word: int | Hashable | None = None,
    *,
    alphas: Sequence[float] = ALPHAS,
    resamples: int = 499,
    interleaved: bool = False,
    rng: Seed = 0,
    level: float = 0.95,
) -> Estimate:
    """Estimate how much a code tells about the stimulus, by indices from Shannon's to Bayes's.

    Parameters
    ----------
    stimulus
        One label for each trial.
    response
        Counts or categories (trial, ...). Further axes are a batch.
    word
        The axis or dimension whose letters form one response.
    alphas
        Which indices. 1 gives the information in bits, and infinity the best decoder's gain in
        fraction correct.
    resamples
        How many bootstrap draws give the bias and the interval.
    interleaved
        True says that the labels were randomised, and the rows sorted afterwards.
    rng
        The seed of those draws.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        Along the dimension `alpha`. Each index is 0 for a response that tells nothing.

    References
    ----------
    Victor & Nirenberg (2008). Indices for testing neural codes. Neural Comput 20:2895.

    Examples
    --------
    >>> code_indices([0, 1] * 20, [3, 8] * 20, alphas=[1, np.inf]).value.values
    array([1. , 0.5])
    """
    require_whole("resamples", resamples, LEAST_DRAWS, MOST_DRAWS)
    alpha = checked_alphas(alphas)
    responses = Responses.of(stimulus, response, word)

    def estimate(sample: Sample, drift: DriftCorrection) -> np.ndarray:
        ends = bootstrap_indices(sample, sample.weights, alpha, resamples).corrected(level)
        return drift.apply(ends, partial(plugin_indices, sample.weights, alpha), level)

    design = responses.design(interleaved=interleaved)
    ends, notes = responses.map_cells(estimate, seeds(rng, 1)[0], {_SPARSE: is_sparse}, design)
    return responses.batch.estimate(
        ends, {"alpha": alpha}, method="bootstrap", notes=notes, level=level
    )


def checked_alphas(alphas: Sequence[float]) -> np.ndarray:
    """Return the orders of the norms as an array, if each makes a convex index."""
    alpha = np.atleast_1d(np.asarray(alphas, float))
    if len(alpha) == 0 or not (alpha >= 1).all():
        raise InputError(f"`alphas` must be numbers from 1 to infinity; got {alphas}.")
    return alpha


def bootstrap_indices(
    sample: Sample, prior: np.ndarray, alphas: np.ndarray, resamples: int
) -> IndexBootstrap:
    """Compute one cell's indices, and resample its trials within each stimulus."""
    generator = np.random.default_rng(sample.seed)
    trials = sample.sizes[:, None]
    draws = []
    for _ in range(resamples):
        counts = sample.table(sample.resampled(generator))
        draws.append(indices_of(counts / trials, prior, alphas))
    return IndexBootstrap(plugin_indices(prior, alphas, sample), np.transpose(draws))


def plugin_indices(prior: np.ndarray, alphas: np.ndarray, sample: Sample) -> np.ndarray:
    """Return one cell's indices from the observed frequencies."""
    return indices_of(sample.table() / sample.sizes[:, None], prior, alphas)


def indices_of(likelihood: np.ndarray, prior: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Return an index for each alpha, from P(r|s) as (stimulus, response) and P(s)."""
    # The prior is the posterior after a response that always occurs, so it is one more column.
    columns = np.column_stack([likelihood * prior[:, None], prior])
    largest = np.maximum(columns.max(axis=0), _TINY)
    indices = []
    for alpha in alphas:
        # Each term is P(r) f(posterior), without f's constant, which cancels against the prior's.
        if alpha == 1:
            terms = (entr(columns.sum(axis=0)) - entr(columns).sum(axis=0)) * BITS_PER_NAT
        else:
            # Dividing by the largest entry keeps a high power from underflowing.
            norms = largest * np.linalg.norm(columns / largest, alpha, axis=0)
            terms = norms / (1 - 1 / alpha)
        indices.append(terms[:-1].sum() - terms[-1])
    return np.array(indices)
