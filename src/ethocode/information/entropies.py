"""Entropy of histograms, and the table of its estimators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ethocode.checks import InputError, choose
from ethocode.information import bayesian, classical
from ethocode.information.counts import as_counts
from ethocode.information.histograms import LARGEST_ALPHABET, Histograms
from ethocode.stats import Batch, Estimate, labelled, normal_quantile

BITS_PER_NAT = 1 / np.log(2)


@dataclass(frozen=True)
class EntropyEstimator:
    """One way to estimate entropy.

    Attributes
    ----------
    point
        Histograms -> the estimate for each row, in nats.
    posterior
        For Bayesian methods, histograms -> the posterior mean and variance.
    """

    point: Callable[[Histograms], np.ndarray]
    posterior: Callable[[Histograms], tuple[np.ndarray, np.ndarray]] | None = None

    def moments(self, histograms: Histograms) -> tuple[np.ndarray, np.ndarray]:
        """Return the estimate and its variance."""
        if self.posterior:
            return self.posterior(histograms)
        return self.point(histograms), classical.delta_variance(histograms)


ESTIMATORS = {
    "plugin": EntropyEstimator(classical.plugin),
    "miller-madow": EntropyEstimator(classical.miller_madow),
    "pt": EntropyEstimator(classical.panzeri_treves),
    "nsb": EntropyEstimator(lambda histograms: bayesian.nsb(histograms)[0], bayesian.nsb),
}


def entropy(
    counts: Any, *, method: str = "auto", alphabet: float | None = None, level: float = 0.95
) -> Estimate:
    """Estimate the entropy, in bits, of the distribution that a histogram was drawn from.

    Parameters
    ----------
    counts
        How often each symbol was seen. The last axis holds the bins; others are a batch.
    method
        "nsb" (which "auto" picks), "pt", "miller-madow" or "plugin".
    alphabet
        How many symbols are possible, seen or not. By default, the number of bins.
    level
        The share that the interval should cover.

    Examples
    --------
    >>> entropy([4, 4], method="plugin").value
    1.0
    >>> entropy([40, 25, 20, 10, 5], alphabet=8)
    2.076 bits (95% interval 1.889 to 2.263; nsb).
    """
    method = "nsb" if method == "auto" else method
    estimator = choose("entropy method", method, ESTIMATORS)
    array = labelled(counts, "counts")
    batch = Batch.of(array, [array.dims[-1]])
    table = as_counts(array.values, "counts").reshape(batch.size, -1)
    if not table.any(axis=1).all():
        raise InputError("A histogram holds no samples, so it has no entropy; leave it out.")
    histograms = Histograms.from_dense(table, 1.0)
    symbols = table.shape[1] if alphabet is None else alphabet
    histograms.alphabet[:] = checked_alphabet(symbols, histograms.occupied.max())

    nats, variance = estimator.moments(histograms)
    margin = normal_quantile(level) * np.sqrt(variance)
    low = np.minimum(np.maximum(nats - margin, 0), nats)
    high = np.maximum(np.minimum(nats + margin, np.log(histograms.alphabet)), nats)
    return Estimate(
        value=batch.label(nats * BITS_PER_NAT),
        low=batch.label(low * BITS_PER_NAT),
        high=batch.label(high * BITS_PER_NAT),
        unit="bits",
        method=method,
        level=level,
        notes=batch.notes(_doubts(histograms, estimator)),
    )


def checked_alphabet(alphabet: float, seen: int) -> float:
    """Return a stated alphabet size as a float, if it can hold the symbols seen."""
    if not (1 <= alphabet <= LARGEST_ALPHABET and alphabet == int(alphabet)):
        raise InputError(f"alphabet must be a whole number from 1 to 2^900; got {alphabet!r}.")
    if alphabet < seen:
        raise InputError(
            f"alphabet={alphabet} is smaller than the {seen} different symbols seen; "
            "give the number of possible symbols."
        )
    return float(alphabet)


def _doubts(histograms: Histograms, estimator: EntropyEstimator) -> dict[str, np.ndarray]:
    total, alphabet = histograms.total, histograms.alphabet
    no_repeats = (histograms.occupied == total) & (alphabet > 1)
    sparse = (total < 2 * alphabet) & (alphabet > 1) & ~no_repeats
    return {
        "No symbol was seen twice, so the data cannot settle the entropy: "
        "the estimate reflects the method and the alphabet.": no_repeats,
        "Too few samples (under 2 for each possible symbol): the estimate may be biased and "
        "its interval may miss the truth.": sparse,
    }
