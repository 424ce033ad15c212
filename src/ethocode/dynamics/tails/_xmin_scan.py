"""Kernels that find the start of a power-law tail by the least Kolmogorov-Smirnov distance.

Data are sorted distinct `values` with their `counts`. The scan is exact: a candidate is dropped
only once some point shows that it cannot beat the best so far. In docs/speed.md a fit with its
resamples is about 60 times faster than igraph's.
"""

from typing import NamedTuple

import numpy as np

from ethocode.compute import kernel

# A candidate for xmin must leave this many values, since a handful fit any law.
LEAST_TAIL = 10

# Each pass over the candidates is this many times finer than the last.
_REFINEMENT = 4
# Stepping by a prime visits every point of a tail, and spreads the first visits all over it.
_PRIME_STEP = 7919
# Newton's method for the discrete alpha. The last two are shares of alpha - 1.
_MOST_NEWTON_STEPS = 100
_DIFFERENCE_STEP = 1e-4
_TOLERANCE = 1e-5
# Keeps a Newton step finite where rounding has flattened the likelihood.
_LEAST_CURVATURE = 1e-12
# A term below this adds nothing to a sum that starts at 1.
_NEGLIGIBLE_TERM = 1e-17


class TailFit(NamedTuple):
    """A power law's start, its exponent, and its Kolmogorov-Smirnov distance from the data."""

    xmin: float
    alpha: float
    distance: float


class _Tails(NamedTuple):
    """For each distinct value: its log, the count from it up, and their sum of ln(x / value)."""

    values: np.ndarray
    logs: np.ndarray
    sizes: np.ndarray
    log_excess: np.ndarray


@kernel()
def fit_tail(
    values: np.ndarray, counts: np.ndarray, discrete: bool, xmin: float, to_beat: float
) -> TailFit:
    """Fit a power law from `xmin` on, or from the start that fits best if `xmin` is NaN.

    With a finite `to_beat`, return the first fit found whose distance is less. Without any fit, the
    start and the exponent are NaN.
    """
    tails = _tails(values, counts)
    best = TailFit(np.nan, np.nan, to_beat)
    worst_point = 0
    for first in _candidates(tails, xmin):
        start = values[first] if np.isnan(xmin) else xmin
        mean_log = tails.log_excess[first] / tails.sizes[first] + np.log(values[first] / start)
        if mean_log <= 0:
            continue
        # The maximum-likelihood estimates of Clauset et al. (2009).
        alpha = _discrete_alpha(start, mean_log) if discrete else 1 + 1 / mean_log
        distance, worst_point = _ks_distance(
            tails, first, start, alpha, discrete, best.distance, worst_point
        )
        if distance < best.distance:
            best = TailFit(start, alpha, distance)
            if to_beat < np.inf:
                break
    return best


@kernel()
def _tails(values: np.ndarray, counts: np.ndarray) -> _Tails:
    """Sum over the tail from every value, in one pass downwards. The sums end with an extra 0."""
    logs = np.log(values)
    sizes = np.zeros(len(values) + 1)
    log_excess = np.zeros(len(values) + 1)
    for k in range(len(values) - 1, -1, -1):
        sizes[k] = sizes[k + 1] + counts[k]
        if k + 1 < len(values):
            log_excess[k] = log_excess[k + 1] + sizes[k + 1] * (logs[k + 1] - logs[k])
    return _Tails(values, logs, sizes, log_excess)


@kernel()
def _candidates(tails: _Tails, xmin: float) -> np.ndarray:
    """Return the index of the first value of each tail to try, in the order of trying."""
    if np.isnan(xmin):
        # The largest value cannot start a tail, which needs two different ones.
        sizes = tails.sizes[: len(tails.values) - 1]
        least_size = min(LEAST_TAIL, tails.sizes[0])
        return _coarse_to_fine((sizes >= least_size).sum())
    first = np.searchsorted(tails.values, xmin)
    if first == len(tails.values):
        return np.empty(0, np.int64)
    return np.full(1, first, np.int64)


@kernel()
def _coarse_to_fine(count: int) -> np.ndarray:
    """Order 0 to count - 1 in ever finer strides, so that a good fit is known early."""
    coarsest = 1
    while _REFINEMENT * coarsest < count:
        coarsest *= _REFINEMENT
    order = np.empty(count, np.int64)
    listed = 0
    stride = coarsest
    while stride > 0:
        for multiple, index in enumerate(range(0, count, stride)):
            in_coarser_pass = stride < coarsest and multiple % _REFINEMENT == 0
            if not in_coarser_pass:
                order[listed] = index
                listed += 1
        stride //= _REFINEMENT
    return order


@kernel(inline="always")
def _ks_distance(
    tails: _Tails,
    first: int,
    start: float,
    alpha: float,
    discrete: bool,
    limit: float,
    worst_point: int,
) -> tuple[float, int]:
    """Return the largest gap between the survival functions of a tail and its fit, and its index.

    The search begins at the last fit's `worst_point`, and ends once a gap reaches `limit`.
    """
    size = tails.sizes[first]
    log_start = np.log(start)
    normaliser = scaled_zeta(alpha, start) if discrete else 1.0
    points = len(tails.values) - first
    step = 1 if points % _PRIME_STEP == 0 else _PRIME_STEP % points
    offset = max(worst_point - first, 0)
    largest = 0.0
    for _ in range(points):
        k = first + offset
        log_ratio = tails.logs[k] - log_start
        # `survival` is the fit's P(X >= value). It is compared at both ends of the data's step.
        if discrete:
            mass = np.exp(-alpha * log_ratio) / normaliser
            survival = mass * scaled_zeta(alpha, tails.values[k])
            gap_after = tails.sizes[k + 1] / size - survival + mass
        else:
            survival = np.exp((1 - alpha) * log_ratio)
            # As in the published fits, each tied point counts at the left end of its own step.
            gap_after = (tails.sizes[k + 1] + 1) / size - survival
        gap_before = tails.sizes[k] / size - survival
        gap = max(abs(gap_before), abs(gap_after))
        if gap > largest:
            largest = gap
            worst_point = k
            if gap >= limit:
                break
        offset += step
        if offset >= points:
            offset -= points
    return largest, worst_point


@kernel()
def scaled_zeta(alpha: float, start: float) -> float:
    """Return the sum of (start / x)^alpha over x = start, start + 1, ...

    That is Hurwitz's zeta function times start^alpha, which does not underflow. Terms are added one
    by one until x is large enough for the Euler-Maclaurin formula to give the rest to 1e-8.
    """
    total = 0.0
    x = start
    term = 1.0
    while x < 8 + 2 * alpha and term > _NEGLIGIBLE_TERM:
        total += term
        x += 1
        term = (start / x) ** alpha
    # The rest, in units of `term`: the integral, half a term, and three Bernoulli terms.
    integral = x / (alpha - 1)
    first_bernoulli = alpha / (12 * x)
    second_over_first = (alpha + 1) * (alpha + 2) / (60 * x * x)
    third_over_second = (alpha + 3) * (alpha + 4) / (42 * x * x)
    bernoulli = first_bernoulli * (1 - second_over_first * (1 - third_over_second))
    return total + term * (integral + 0.5 + bernoulli)


@kernel()
def _discrete_alpha(start: float, mean_log: float) -> float:
    """Minimise alpha mean_log + ln scaled_zeta(alpha), the negative log likelihood of a value.

    `mean_log` is the mean of ln(x / start). Newton's method begins at the continuous estimate from
    start - 1/2, and takes derivatives by central differences.
    """
    alpha = 1 + 1 / (mean_log + np.log(start / (start - 0.5)))
    for _ in range(_MOST_NEWTON_STEPS):
        h = _DIFFERENCE_STEP * (alpha - 1)
        below = np.log(scaled_zeta(alpha - h, start))
        here = np.log(scaled_zeta(alpha, start))
        above = np.log(scaled_zeta(alpha + h, start))
        gradient = mean_log + (above - below) / (2 * h)
        curvature = (above - 2 * here + below) / h**2
        step = -gradient / max(curvature, _LEAST_CURVATURE)
        # A step goes at most halfway down to 1, and at most doubles alpha.
        alpha += min(max(step, (1 - alpha) / 2), alpha)
        if abs(step) < _TOLERANCE * (alpha - 1):
            break
    return alpha
