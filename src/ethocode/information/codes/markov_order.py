"""How far the memory in words over time reaches, and the information at each Markov order."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import (
    LEAST_DRAWS,
    MOST_DRAWS,
    SIGNIFICANT,
    Estimate,
    Note,
    NoteKind,
    Result,
    Values,
    require_whole,
)
from ethocode.information.codes.word_models import (
    MarkovModel,
    as_words,
    log_marginal,
    markov_shuffle,
    mean_over_trials,
    signed_windows,
)
from ethocode.information.estimators.classical import panzeri_treves, plugin
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.estimators.spread import delta_spread
from ethocode.information.samples.drift import DriftCorrection
from ethocode.information.samples.resampling import SPARSE, is_sparse, jackknife_over_trials
from ethocode.information.samples.sample import Sample
from ethocode.stats import Seed, monte_carlo_p, normal_quantile, seeds

# `Responses.map_cells` carries one array for each cell. These are its rows.
_LOWER_BOUND_ROWS = slice(0, 3)
_SHUFFLE_ESTIMATE_ROWS = slice(3, 6)
_P_VALUE_ROW = 6

_NOT_A_BOUND = Note(
    "The shuffle estimate is not a bound; with few trials it can miss the truth either way.",
    NoteKind.INTERPRETATION,
)


@dataclass(frozen=True, repr=False)
class MarkovBounds(Result):
    """Information under models in which a letter depends on the `order` letters before it.

    Attributes
    ----------
    lower
        What a decoder of each order recovers: a lower bound.
    shuffled
        The shuffle estimate of all the information, using each order.
    p_value
        For each order, the test of whether it explains the words.
    order
        The lowest order that the test does not reject at 5%, or the highest one tried.
    """

    lower: Estimate
    shuffled: Estimate
    p_value: xr.DataArray
    order: Values


class _NoiseEntropy(NamedTuple):
    """H(R|S) in nats: from the frequencies, and with the Panzeri-Treves correction."""

    plugin: float
    corrected: float


def markov_bounds(
    stimulus: ArrayLike,
    response: ArrayLike,
    word: int | Hashable = -1,
    *,
    max_order: int = 3,
    shuffles: int = 39,
    interleaved: bool = False,
    rng: Seed = 0,
    level: float = 0.95,
) -> MarkovBounds:
    """Bound the information of words over time, and find how far their memory reaches.

    An order is rejected if the words have less noise entropy than shuffles that keep only that
    order's statistics. Few trials favour a low order.

    Parameters
    ----------
    stimulus
        One label for each trial.
    response
        Counts or categories (trial, ...), with an axis of 2 or more letters. Others are a batch.
    word
        The axis or dimension of the letters, which must be in time order.
    max_order
        The highest order to try. It stops at one less than the number of letters.
    shuffles
        The number of draws for each order's test and shuffle estimate.
    interleaved
        True says that the labels were randomised, and the rows sorted afterwards.
    rng
        The seed of the shuffles and of the jackknife's folds.
    level
        The share of experiments in which an interval should hold the truth.

    Returns
    -------
    MarkovBounds
        Estimates in bits and p-values along the dimension `order`, and the order found.

    References
    ----------
    Montemurro, Senatore & Panzeri (2007). Tight data-robust bounds to mutual information combining
    shuffling and model selection techniques. Neural Comput 19:2913.

    Examples
    --------
    >>> xor = markov_bounds([0, 0, 1, 1] * 24, [[0, 0], [1, 1], [0, 1], [1, 0]] * 24)
    >>> xor.order, round(float(xor.lower.value.sel(order=1)), 6)
    (1.0, 1.0)
    """
    require_whole("max_order", max_order, 0)
    require_whole("shuffles", shuffles, LEAST_DRAWS, MOST_DRAWS)
    responses = as_words(stimulus, response, word)
    widest_window = min(max_order + 1, responses.word_length)
    orders = np.arange(widest_window)

    def estimate(sample: Sample, drift: DriftCorrection) -> np.ndarray:
        columns = [_at_order(sample, drift, int(order), shuffles, level) for order in orders]
        return np.column_stack(columns)

    def has_sparse_window(sample: Sample) -> bool:
        """Tell whether the first window of the highest order has too few trials."""
        return is_sparse(sample.part(slice(widest_window)))

    design = responses.design(interleaved=interleaved)
    seed = seeds(rng, 1)[0]
    numbers, notes = responses.map_cells(estimate, seed, {SPARSE: has_sparse_window}, design)
    batch = responses.batch

    def gathered(rows: slice, method: str, notes: tuple[Note, ...]) -> Estimate:
        return batch.estimate(
            numbers[:, rows],
            {"order": orders},
            unit="bits",
            method=method,
            notes=notes,
            level=level,
        )

    p_values = numbers[:, _P_VALUE_ROW]
    return MarkovBounds(
        lower=gathered(_LOWER_BOUND_ROWS, "Markov lower bound", notes),
        shuffled=gathered(_SHUFFLE_ESTIMATE_ROWS, "shuffle", (*notes, _NOT_A_BOUND)),
        p_value=batch.label(p_values, order=orders),
        order=batch.label(_lowest_accepted_order(p_values)),
    )


def _at_order(
    sample: Sample, drift: DriftCorrection, order: int, shuffles: int, level: float
) -> np.ndarray:
    """Return the lower bound and the shuffle estimate, each with its interval, and the p-value."""
    generator = np.random.default_rng(sample.seed)
    recorded = _noise_entropy(sample)
    shuffled = [_noise_entropy(markov_shuffle(sample, order, generator)) for _ in range(shuffles)]
    lower_bound = jackknife_over_trials(_lower_bound(sample, order), sample, level)
    shuffle_estimate = _shuffle_estimate(sample, order, recorded, shuffled, level)

    def plugin_bound(probe: Sample) -> np.ndarray:
        return _lower_bound(probe, order)(np.ones(probe.trials, bool))

    lower_bound = drift.apply(lower_bound, plugin_bound, level)
    shuffle_estimate = drift.apply(shuffle_estimate, plugin_bound, level)
    # Longer memory makes the entropy lower than that of the shuffles, so the signs are turned.
    p_value = monte_carlo_p(-recorded.plugin, [-entropy.plugin for entropy in shuffled])
    return np.hstack([lower_bound * BITS_PER_NAT, shuffle_estimate * BITS_PER_NAT, p_value])


def _lower_bound(sample: Sample, order: int) -> Callable[[np.ndarray], np.ndarray]:
    """Return the mean of ln[P_q(r|s) / P_q(r)], as a function of the mask of trials to use."""
    model = MarkovModel(sample, order, sample.letters[0])

    def nats(kept: np.ndarray) -> np.ndarray:
        log_likelihood = model.log_likelihood(kept)
        given_own_stimulus = log_likelihood[sample.stimulus, np.arange(sample.trials)]
        overall = log_marginal(log_likelihood, sample.weights)
        noise_entropy = -mean_over_trials(given_own_stimulus, sample, kept)
        cross_entropy = -mean_over_trials(overall, sample, kept)
        return np.array(cross_entropy - noise_entropy)

    return nats


def _shuffle_estimate(
    sample: Sample,
    order: int,
    recorded: _NoiseEntropy,
    shuffled: list[_NoiseEntropy],
    level: float,
) -> np.ndarray:
    """Return H(R) - H(R|S) + H_shuffled(R|S) - H_q(R|S) in nats, and the ends of its interval.

    The last two estimate the same entropy, from whole words and from short windows. They differ
    by a bias, which is close to that of H(R|S).
    """
    from_words = np.mean([entropy.corrected for entropy in shuffled])
    from_windows = 0.0
    for sign, letters in signed_windows(sample.word_length, order):
        from_windows += sign * _noise_entropy(sample.part(letters)).corrected
    value = panzeri_treves(sample.marginal) - recorded.corrected + from_words - from_windows
    low, high = delta_spread(sample).interval(value, normal_quantile(level))
    return np.concatenate([value, low, high])


def _noise_entropy(sample: Sample) -> _NoiseEntropy:
    """Return H(R|S) of one cell."""
    return _NoiseEntropy(
        plugin=sample.noise_entropy(plugin, sample.as_recorded).item(),
        corrected=sample.noise_entropy(panzeri_treves, sample.as_recorded).item(),
    )


def _lowest_accepted_order(p_values: np.ndarray) -> np.ndarray:
    """Return each cell's first order that is not rejected, or the last, from (cell, order)."""
    accepted = p_values > SIGNIFICANT
    accepted[:, -1] = True
    is_missing = np.isnan(p_values[:, 0])
    return np.where(is_missing, np.nan, accepted.argmax(axis=1))
