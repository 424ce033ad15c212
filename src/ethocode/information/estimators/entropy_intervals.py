"""The three kinds of interval for an entropy, in nats."""

import numpy as np
from scipy.special import betaincinv, chdtrc, entr, gammaincinv

from ethocode.compute import blocks
from ethocode.core import Values
from ethocode.information.estimators.bayesian import Moments
from ethocode.information.estimators.classical import delta_variance
from ethocode.information.estimators.entropy_methods import EntropyEstimator
from ethocode.information.estimators.options import RESAMPLES, IntervalKind
from ethocode.information.samples.histograms import Histograms
from ethocode.stats import Seed, bootstrap_interval, normal_quantile, require_level, seeds

# A beta law this concentrated is a point, and SciPy's quantiles fail on larger parameters.
_MOST_CONCENTRATION = 1e12
_BINS_AT_ONCE = 2**20


def entropy_interval(
    kind: IntervalKind,
    estimator: EntropyEstimator,
    histograms: Histograms,
    moments: Moments,
    level: float,
    rng: Seed,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low and high end for each row, given the estimator's `moments` of them."""
    require_level(level)
    if kind == "credible":
        largest = None if estimator.unbounded else np.log(histograms.alphabet)
        return _credible_interval(moments, largest, level)
    if kind == "bootstrap":
        draws = _bootstrap_draws(estimator, histograms, seeds(rng, 1)[0])
        return bootstrap_interval(moments.mean, draws, level)
    margin = normal_quantile(level) * np.sqrt(delta_variance(histograms))
    return moments.mean - margin, moments.mean + margin


def reaching_extremes(
    histograms: Histograms, low: np.ndarray, high: np.ndarray, largest: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Extend intervals to the ends of the range that the counts do not rule out.

    A posterior's quantiles never reach 0 or the `largest` entropy, and so would always miss a fair
    die. And a histogram without any rare symbol cannot show that there is none.
    """
    low = np.where(histograms.occupied == 1, 0, low)
    unseen = unseen_entropy(histograms.total, level)
    may_be_flat = np.isfinite(largest) & (_flatness_p(histograms) > (1 - level) / 2)
    return low, np.where(may_be_flat, largest, np.maximum(high, unseen))


def unseen_entropy(samples: Values, level: float) -> Values:
    """Return the entropy, in nats a sample, of an event so rare that the samples may all lack it.

    An event of probability p is missed with the chance exp(-samples p), set equal to one tail.
    """
    probability = np.minimum(-np.log((1 - level) / 2) / samples, 0.5)
    return entr(probability) + entr(1 - probability)


def _flatness_p(histograms: Histograms) -> np.ndarray:
    """Return the p-value of Pearson's test that all the possible symbols are equally likely."""
    statistic = histograms.total * (
        histograms.alphabet * histograms.sum(histograms.frequency**2) - 1
    )
    return chdtrc(histograms.alphabet - 1, statistic)


def _credible_interval(
    moments: Moments, largest: np.ndarray | None, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return quantiles of a law with the posterior's moments.

    The law is a beta on (0, largest), or a gamma if there is no largest entropy.
    """
    mean, variance = moments
    tails = np.array([[(1 - level) / 2], [(1 + level) / 2]])
    with np.errstate(divide="ignore", invalid="ignore"):
        if largest is None:
            shape = mean**2 / variance
            quantiles = gammaincinv(shape, tails) * variance / mean
        else:
            concentration = np.minimum(mean * (largest - mean) / variance - 1, _MOST_CONCENTRATION)
            per_nat = concentration / largest
            quantiles = betaincinv(per_nat * mean, per_nat * (largest - mean), tails) * largest
    # A posterior without variance has no such law.
    low, high = np.where(np.isfinite(quantiles), quantiles, mean)
    return low, high


def _bootstrap_draws(
    estimator: EntropyEstimator, histograms: Histograms, seed: np.random.SeedSequence
) -> np.ndarray:
    """Return the estimates of resampled histograms, (row, draw)."""
    draws = np.empty((len(histograms), RESAMPLES))
    for row in range(len(histograms)):
        observed = histograms.take(np.array([row]))
        # Each row starts the stream anew, so that it gets the same interval in any batch.
        generator = np.random.default_rng(seed)
        for part in blocks(RESAMPLES, _BINS_AT_ONCE // len(observed.counts)):
            count = part.stop - part.start
            table = generator.multinomial(observed.total[0], observed.frequency, count)
            resampled = Histograms.from_dense(table, observed.alphabet[0], observed.pseudocount)
            draws[row, part] = estimator.point(resampled)
    return draws
