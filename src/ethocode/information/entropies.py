"""The entropy of histograms, with its interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import Batch, Estimate, InputError, Values, choose, labelled
from ethocode.information.estimators.entropy_intervals import entropy_interval, reaching_extremes
from ethocode.information.estimators.entropy_methods import (
    BITS_PER_NAT,
    ESTIMATORS,
    EntropyEstimator,
    EntropyMethod,
)
from ethocode.information.estimators.options import (
    IntervalKind,
    checked_interval,
    checked_pseudocount,
    require_trials,
)
from ethocode.information.estimators.reliability import NO_REPEATS, entropy_flags
from ethocode.information.samples.counts import as_counts
from ethocode.information.samples.histograms import Histograms, checked_alphabet
from ethocode.stats import Seed, within_bounds


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Entropy(Estimate):
    """An estimate of entropy, in bits.

    Attributes
    ----------
    sd
        The posterior's standard deviation, or else the delta method's.
    """

    sd: Values


def entropy(
    counts: ArrayLike,
    *,
    method: EntropyMethod = "auto",
    alphabet: float | None = None,
    pseudocount: float = 0.5,
    interval: IntervalKind = "auto",
    level: float = 0.95,
    rng: Seed = 0,
) -> Entropy:
    """Estimate the entropy, in bits, of the distribution that a histogram was drawn from.

    Parameters
    ----------
    counts
        How often each symbol was seen. The last axis holds the bins; others are a batch.
    method
        "nsb" (which "auto" picks), "pym", "dirichlet", "plugin", "miller-madow", "pt", "qe",
        "chao-shen", "bub", "james-stein" or "pseudocount".
    alphabet
        How many symbols are possible, seen or not. By default, the number of bins.
    pseudocount
        What "dirichlet" and "pseudocount" add to each bin.
    interval
        "delta", "bootstrap" or, for the first three methods, "credible", which "auto" prefers.
    level
        The share that the interval should cover.
    rng
        The seed of the bootstrap.

    Returns
    -------
    Entropy
        The estimate and its interval, for each histogram.

    References
    ----------
    - nsb: Nemenman, Shafee & Bialek (2002), Adv Neural Inf Process Syst 14.
    - pym: Archer, Park & Pillow (2014), J Mach Learn Res 15:2833.
    - dirichlet: Wolpert & Wolf (1995), Phys Rev E 52:6841.
    - miller-madow: Miller (1955), in Information Theory in Psychology, 95-100.
    - pt: Panzeri & Treves (1996), Network 7:87.
    - qe: Strong, Koberle, de Ruyter van Steveninck & Bialek (1998), Phys Rev Lett 80:197.
    - chao-shen: Chao & Shen (2003), Environ Ecol Stat 10:429.
    - bub: Paninski (2003), Neural Comput 15:1191.
    - james-stein: Hausser & Strimmer (2009), J Mach Learn Res 10:1469.

    Examples
    --------
    >>> entropy([4, 4], method="plugin").value
    1.0
    >>> entropy([40, 25, 20, 10, 5], alphabet=8)
    2.076 bits (95% interval 1.884 to 2.258; nsb).
    """
    name = "nsb" if method == "auto" else method
    estimator = choose("entropy method", name, ESTIMATORS)
    kind = checked_interval(interval, name, bayesian=estimator.posterior is not None)
    table, batch = count_table(counts)
    require_trials(name, estimator.least_samples, table.sum(axis=1).min(), "histogram")
    histograms = _histograms(table, alphabet, pseudocount)

    moments = estimator.moments(histograms)
    nats = moments.mean
    if np.isnan(nats).all():
        raise InputError(str(NO_REPEATS))
    low, high = entropy_interval(kind, estimator, histograms, moments, level, rng)
    largest = _largest_entropy(estimator, histograms, alphabet_stated=alphabet is not None)
    low, high = reaching_extremes(histograms, low, high, largest, level)
    low = np.minimum(low, np.minimum(nats, largest))
    low, high = within_bounds(nats, low, np.maximum(high, nats), (0, largest))
    return Entropy(
        value=batch.label(nats * BITS_PER_NAT),
        low=batch.label(low * BITS_PER_NAT),
        high=batch.label(high * BITS_PER_NAT),
        sd=batch.label(np.sqrt(moments.variance) * BITS_PER_NAT),
        unit="bits",
        method=name,
        level=level,
        notes=batch.notes(entropy_flags(histograms, nats, low, high)),
        bounds=(0, largest.max() * BITS_PER_NAT),
    )


def count_table(counts: ArrayLike) -> tuple[np.ndarray, Batch]:
    """Check a user's histograms; return them as (row, bin), and the labels of the rows."""
    array = labelled(counts, "counts")
    batch = Batch.of(array, [array.dims[-1]])
    table = as_counts(array.values, "counts").reshape(batch.size, -1)
    if not table.any(axis=1).all():
        raise InputError("A histogram holds no samples; leave it out.")
    return table, batch


def _histograms(table: np.ndarray, alphabet: float | None, pseudocount: float) -> Histograms:
    """Compress the table (row, bin), with the alphabet and the prior checked."""
    if alphabet is None:
        alphabet = table.shape[1]
    histograms = Histograms.from_dense(table, np.nan, checked_pseudocount(pseudocount))
    histograms.alphabet[:] = checked_alphabet(alphabet, seen=histograms.occupied.max())
    return histograms


def _largest_entropy(
    estimator: EntropyEstimator, histograms: Histograms, *, alphabet_stated: bool
) -> np.ndarray:
    """Return the most that each row's entropy can be, in nats."""
    if estimator.unbounded and not alphabet_stated:
        return np.full(len(histograms), np.inf)
    return np.log(histograms.alphabet)
