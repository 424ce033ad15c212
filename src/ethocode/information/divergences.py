"""How far apart two distributions are, from a histogram of each."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gammaln, poch, rel_entr

from ethocode.core import Estimate, InputError, Note, NoteKind, choose
from ethocode.information.entropies import count_table
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.stats import normal_quantile, within_bounds

_LARGEST_BETA = 10
_BOUNDS = (0.0, np.inf)
# The usual least count for a normal approximation. It matters below beta = 2, where the slope of
# the divergence in q has no limit as q nears 0.
_LEAST_REFERENCE_COUNT = 5
# A bin's bias falls exponentially with its count in the smaller histogram. It is summed where that
# is expected to be below the first number, and over counts below the second.
_THIN_EXPECTED_COUNT = 10
_SUMMED_COUNTS = 40
# Half a count is added to each bin for the variance, but no more than this to all of them, which
# would flatten a sparse histogram and hide its variance.
_MOST_ADDED_COUNTS = 2
# A bias of a quarter of the margin is half a standard error, which leaves 92% coverage.
_MARGINS_PER_BIAS = 4

_THIN_REFERENCE = Note(
    f"Too few samples: the reference has under {_LEAST_REFERENCE_COUNT} in a bin that the counts "
    "use. The divergence may be far larger, or infinite, and the interval may miss it.",
    NoteKind.TOO_FEW,
)
_SPARSE = Note(
    "Too few samples for this many bins: some bias may remain, and the interval allows for it.",
    NoteKind.TOO_FEW,
)
_PLUGIN_BIAS = Note(
    "The plug-in estimate is biased upwards, so its interval may miss the truth.",
    NoteKind.UNRELIABLE,
)


class _Counts(NamedTuple):
    """Histograms (row, bin), and the number of samples in each, (row, 1)."""

    counts: np.ndarray
    total: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "_Counts":
        """Add up each row."""
        return cls(counts, counts.sum(axis=1, keepdims=True))

    @property
    def frequency(self) -> np.ndarray:
        """Each count as a share of its row."""
        return self.counts / self.total


def divergence(
    counts: ArrayLike,
    reference: ArrayLike,
    *,
    beta: float = 1.0,
    method: Literal["auto", "plugin"] = "auto",
    level: float = 0.95,
) -> Estimate:
    """Estimate the beta divergence D(p || q), which is Kullback-Leibler's at beta = 1.

    Otherwise it is the sum of p^b / (b (b - 1)) + q^b / b - p q^(b - 1) / (b - 1), the Bregman
    divergence of a power. At beta = 2 that is half the squared distance.

    Parameters
    ----------
    counts, reference
        Independent histograms of p and of q, with the same bins on their last axis.
    beta
        Above 0, and at most 10.
    method
        "auto" estimates each power of a probability without its bias, subtracts what equal
        distributions would still give, and stays finite.
        "plugin" takes the frequencies as they are.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        For each pair of histograms, with the delta method's interval. In bits at beta = 1.

    References
    ----------
    Kullback & Leibler (1951). On information and sufficiency. Ann Math Stat 22:79.

    Basu, Harris, Hjort & Jones (1998). Robust and efficient estimation by minimising a density
    power divergence. Biometrika 85:549.

    Examples
    --------
    >>> divergence([10, 0], [5, 5], method="plugin").value
    1.0
    """
    terms_of = choose("method", method, {"auto": _corrected_terms, "plugin": _plugin_terms})
    _require_comparable(counts, reference, beta)
    table, batch = count_table(counts)
    reference_table, _ = count_table(reference)
    first = _Counts.of(table)
    second = _Counts.of(reference_table)
    if min(first.total.min(), second.total.min()) < beta:
        raise InputError(
            f"Too few samples: a `beta` of {beta:g} needs that many in each histogram."
        )

    used = first.counts + second.counts > 0
    value = np.where(used, terms_of(first, second, beta), 0).sum(axis=1)
    margin = normal_quantile(level) * np.sqrt(_variance(first, second, used, beta))
    bias = _bias_if_equal(first, second, beta)
    flags = {_THIN_REFERENCE: _has_thin_reference(first, second, beta)}
    if method == "auto":
        ends = _ends(value, bias, margin)
        flags[_SPARSE] = np.abs(bias) > margin / _MARGINS_PER_BIAS
    else:
        ends = _ends(value, np.zeros(batch.size), margin)
        corrected = np.where(used, _corrected_terms(first, second, beta), 0).sum(axis=1) - bias
        flags[_PLUGIN_BIAS] = value - corrected > margin / _MARGINS_PER_BIAS
    notes = batch.notes(flags)
    unit = ""
    if beta == 1:
        ends *= BITS_PER_NAT
        unit = "bits"
    found = batch.estimate(ends, unit=unit, method=_name(beta, method), notes=notes, level=level)
    return replace(found, bounds=_BOUNDS)


def _ends(uncorrected: np.ndarray, bias: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Return (row, 3): the value less its bias, and an interval that holds with or without it.

    The bias is that of equal distributions. Unequal ones may have less of it.
    """
    value = uncorrected - bias
    low = np.minimum(value, uncorrected) - margin
    # An estimate far below 0 is bad luck, and must not leave an interval without any truth.
    high = np.maximum(np.maximum(value, uncorrected) + margin, margin / 2)
    return np.column_stack([value, *within_bounds(value, low, high, _BOUNDS)])


def _require_comparable(counts: ArrayLike, reference: ArrayLike, beta: float) -> None:
    """Refuse an unusable beta, and histograms with different bins."""
    if not 0 < beta <= _LARGEST_BETA:
        raise InputError(f"`beta` must be above 0 and at most {_LARGEST_BETA}; got {beta!r}.")
    if np.shape(counts) != np.shape(reference):
        raise InputError(
            f"The histograms must have one shape; got {np.shape(counts)} and {np.shape(reference)}."
        )


def _name(beta: float, method: str) -> str:
    """Name the divergence, and the method unless it is the default."""
    name = "Kullback-Leibler" if beta == 1 else f"beta = {beta:g}"
    if method == "plugin":
        return f"{name}, plugin"
    return name


def _has_thin_reference(first: _Counts, second: _Counts, beta: float) -> np.ndarray:
    """Flag the rows whose divergence hangs on a bin that the reference has hardly sampled."""
    if beta >= 2:
        return np.zeros(len(first.counts), bool)
    is_thin = (first.counts > 0) & (second.counts < _LEAST_REFERENCE_COUNT)
    return np.count_nonzero(is_thin, axis=1) > 0


def _plugin_terms(first: _Counts, second: _Counts, beta: float) -> np.ndarray:
    """Return each bin's term of the divergence between the frequencies, (row, bin)."""
    p = first.frequency
    q = second.frequency
    if beta == 1:
        return rel_entr(p, q)
    with np.errstate(divide="ignore"):
        cross = p * np.where(p > 0, q, 1) ** (beta - 1)
    return p**beta / (beta * (beta - 1)) + q**beta / beta - cross / (beta - 1)


def _corrected_terms(first: _Counts, second: _Counts, beta: float) -> np.ndarray:
    """Return each bin's term, with every power or logarithm estimated without bias, (row, bin)."""
    if beta == 1:
        # These are the derivatives of `_power` in its exponent: at 1 for p ln p, at 0 for ln q.
        log_p = digamma(np.maximum(first.counts, 1)) - digamma(first.total)
        log_q = digamma(second.counts + 1) - digamma(second.total + 1)
        return first.frequency * (log_p - log_q)
    # The histograms are independent, so a product of unbiased factors is unbiased.
    cross = first.frequency * _power(second, beta - 1)
    own = _power(first, beta) / (beta * (beta - 1)) + _power(second, beta) / beta
    return own - cross / (beta - 1)


def _bias_if_equal(first: _Counts, second: _Counts, beta: float) -> np.ndarray:
    """Return each row's mean estimate over all ways to deal its samples to the two histograms.

    No estimate of a logarithm or a root is free of bias in a bin that holds few samples. A bin's
    share of its samples follows the hypergeometric law, so this mean is exact.
    """
    pooled = first.counts + second.counts
    smaller = np.minimum(first.total, second.total)
    expected = pooled * smaller / (first.total + second.total)
    row, column = np.nonzero((pooled > 0) & (expected < _THIN_EXPECTED_COUNT))
    cases = np.column_stack([pooled[row, column], first.total[row, 0], second.total[row, 0]])
    distinct, case_of_bin = np.unique(cases.astype(np.int64), axis=0, return_inverse=True)
    in_both, n, m = distinct.T[..., None]

    in_smaller = np.arange(_SUMMED_COUNTS)
    in_first = np.where(n <= m, in_smaller, in_both - in_smaller)
    possible = np.clip(in_first, np.maximum(in_both - m, 0), np.minimum(in_both, n))
    in_second = in_both - possible
    log_ways = _log_choose(n, possible) + _log_choose(m, in_second) - _log_choose(n + m, in_both)
    chance = np.where(in_first == possible, np.exp(log_ways), 0)
    terms = _corrected_terms(_Counts(possible, n), _Counts(in_second, m), beta)
    return np.bincount(row, (chance * terms).sum(axis=1)[case_of_bin], len(pooled))


def _log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    """Return the log of the binomial coefficient."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _power(histograms: _Counts, exponent: float) -> np.ndarray:
    """Estimate p^a as n (n - 1) ... (n - a + 1) over the same of N: unbiased for a whole a."""
    lowest_factor = histograms.counts + 1 - exponent
    is_positive = lowest_factor > 0
    of_count = poch(np.where(is_positive, lowest_factor, 1), exponent)
    of_total = poch(histograms.total + 1 - exponent, exponent)
    return np.where(is_positive, of_count / of_total, 0)


def _variance(first: _Counts, second: _Counts, used: np.ndarray, beta: float) -> np.ndarray:
    """Return the delta method's variance, with the second-order term that remains at p = q."""
    added = np.minimum(0.5, _MOST_ADDED_COUNTS / used.sum(axis=1, keepdims=True))
    p = _smoothed(first, used * added)
    # Below beta = 2 the slope in q has no limit at 0, so the reference keeps its half counts.
    q = _smoothed(second, used * (0.5 if beta < 2 else added))
    # An unused bin has no weight, and 1 keeps its powers finite.
    safe_p = np.where(used, p, 1)
    safe_q = np.where(used, q, 1)
    if beta == 1:
        slope_in_p = np.log(safe_p / safe_q)
    else:
        slope_in_p = (safe_p ** (beta - 1) - safe_q ** (beta - 1)) / (beta - 1)
    slope_in_q = safe_q ** (beta - 2) * (safe_q - safe_p)
    from_p = _multinomial_variance(slope_in_p, p, first.total)
    from_q = _multinomial_variance(slope_in_q, q, second.total)

    # Near p = q a bin adds p^(beta - 2) d^2 / 2, where the difference d of the frequencies has
    # about the variance v = p (1 / n + 1 / m), and so d^2 has the variance 2 v^2.
    midpoint = (safe_p + safe_q) / 2
    scale = midpoint ** (beta - 1) * (1 / first.total + 1 / second.total)
    second_order = np.where(used, scale**2, 0).sum(axis=1) / 2
    return from_p + from_q + second_order


def _smoothed(histograms: _Counts, added: np.ndarray) -> np.ndarray:
    """Return the frequencies with some counts added, which keeps slopes finite."""
    counts = histograms.counts + added
    return counts / counts.sum(axis=1, keepdims=True)


def _multinomial_variance(
    slopes: np.ndarray, probabilities: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """Return each row's variance of sum(slope * frequency), over `total` samples."""
    mean = (probabilities * slopes).sum(axis=1)
    mean_square = (probabilities * slopes**2).sum(axis=1)
    return (mean_square - mean**2) / total[:, 0]
