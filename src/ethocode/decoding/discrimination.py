"""How well responses tell two stimuli apart: linear Fisher information and the ROC area."""

from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import expit, fdtr, logit, ncfdtr

from ethocode.core import Batch, Estimate, InputError, Note, NoteKind, counted, labelled
from ethocode.decoding.two_sets import as_matrix, may_differ_by_drift
from ethocode.stats import normal_quantile, require_level

# The estimate of Fisher information has a finite variance only with more trials than units + 5.
_SPARE_TRIALS = 5
# A singular value of the noise below this share of the largest is rounding error.
_ROUNDING = 1e-8
# The exact noncentral F is a series that grows with the noncentrality. From here on, the tails of
# Patnaik's approximation are within 0.0004 of it.
_LARGE_NONCENTRALITY = 5000
# DeLong's variance is a large-sample one; this is a rule of thumb for where it fails.
_FEW_TRIALS = 10

_MISSING = Note("Left out trials with a missing response.", NoteKind.LEFT_OUT)
_TOO_FEW = Note(
    f"Too few trials: under {_FEW_TRIALS} on one side, so the interval may miss the truth.",
    NoteKind.TOO_FEW,
)
_DRIFT = Note(
    "The responses drift. Unless the two sets were interleaved, that counts as a difference "
    "between them, so there is no interval. If they were, say so with `interleaved`.",
    NoteKind.UNRELIABLE,
)


def fisher_information(
    first: ArrayLike,
    second: ArrayLike,
    step: float = 1.0,
    *,
    interleaved: bool = False,
    level: float = 0.95,
) -> Estimate:
    """Estimate linear Fisher information without its bias.

    Parameters
    ----------
    first, second
        The responses (trial, unit) to two stimuli.
    step
        How far apart the stimuli lie.
    interleaved
        True says that the two stimuli were shown in a random order. Otherwise responses that drift
        get no interval, unless the trials' index or coordinates show such an order.
    level
        The share that the interval should cover.

    Returns
    -------
    Estimate
        The information, in the unit 1 / step^2; d' is step times its root. The interval inverts
        Hotelling's test, and assumes Gaussian noise with one covariance.

    References
    ----------
    Kanitscheider, Coen-Cagli, Kohn & Pouget (2015). Measuring Fisher information accurately in
    correlated neural populations. PLoS Comput Biol.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(2, 5000, 1))
    >>> round(fisher_information(noise[0], 2 + noise[1]).value)
    4
    """
    sets = (labelled(first, "responses"), labelled(second, "responses"))
    first, second = map(as_matrix, sets)
    require_level(level)
    are_finite = np.isfinite(first).all() and np.isfinite(second).all()
    if first.shape[1] != second.shape[1] or not are_finite or not step > 0:
        raise InputError(
            "Give finite responses of the same units to both stimuli, and a `step` above 0."
        )
    varies = np.ptp(np.vstack([first, second]), axis=0) > 0
    value, low, high = _squared_d_prime(first[:, varies], second[:, varies], level)
    notes = []
    if not varies.all():
        constant = np.flatnonzero(~varies)
        text = f"Left out {counted(len(constant), 'unit')} that never varied."
        notes.append(Note(text, NoteKind.LEFT_OUT, concerns=constant))
    estimate = Estimate(
        value=float(value / step**2),
        low=float(low / step**2),
        high=float(high / step**2),
        method="linear Fisher information",
        notes=tuple(notes),
        level=level,
    )
    if not interleaved and may_differ_by_drift(*sets):
        return _without_interval(estimate)
    return estimate


def _without_interval(estimate: Estimate) -> Estimate:
    """Keep the value, which describes the two sets, and say why its error is unknown."""
    unknown = estimate.value * np.nan
    return replace(estimate, low=unknown, high=unknown, notes=(*estimate.notes, _DRIFT))


def _squared_d_prime(
    first: np.ndarray, second: np.ndarray, level: float
) -> tuple[float, float, float]:
    """Return the unbiased d'² of two sets (trial, unit), and the ends of its interval.

    With v degrees of freedom, N units and c = 1/n1 + 1/n2, the sample's squared Mahalanobis
    distance D² has the mean (d'² + N c) v / (v - N - 1). Hotelling's statistic
    (D² / c) (v - N + 1) / (v N) follows a noncentral F with the noncentrality d'² / c.
    """
    units = first.shape[1]
    trials = len(first) + len(second)
    if units == 0 or trials <= units + _SPARE_TRIALS:
        raise InputError(
            f"Too few trials: {counted(units, 'varying unit')} need more than "
            f"{units + _SPARE_TRIALS} trials in all; got {trials}. Use fewer units."
        )
    degrees = trials - 2
    distance = _squared_mahalanobis(first, second)
    mean_variance = 1 / len(first) + 1 / len(second)  # c
    value = distance * (degrees - units - 1) / degrees - units * mean_variance
    f_ratio = distance / mean_variance * (degrees - units + 1) / (degrees * units)
    tails = [(1 + level) / 2, (1 - level) / 2]
    low, high = (
        mean_variance * _noncentrality(f_ratio, units, degrees - units + 1, tail) for tail in tails
    )
    return value, min(low, value), max(high, value)


def _noncentrality(f_ratio: float, numerator: int, denominator: int, below: float) -> float:
    """Return the noncentrality at which F, with these degrees of freedom, has this lower tail.

    SciPy's own inverse, `ncfdtrinc`, stops at 10,000, and loses digits well before.
    """
    from scipy.optimize import brentq

    def excess(noncentrality: float) -> float:
        return _lower_tail(f_ratio, numerator, denominator, noncentrality) - below

    if excess(0) <= 0:  # even no signal would give a larger ratio
        return 0.0
    too_large = 1 + f_ratio * numerator
    while excess(too_large) > 0:
        too_large *= 2
    return float(brentq(excess, 0, too_large))


def _lower_tail(f_ratio: float, numerator: int, denominator: int, noncentrality: float) -> float:
    """Return the distribution function of the noncentral F."""
    if noncentrality < _LARGE_NONCENTRALITY:
        exact = float(ncfdtr(numerator, denominator, noncentrality, f_ratio))
        if not np.isnan(exact):  # it can fail far out in a tail
            return exact
    # Patnaik's approximation: a scaled central chi-squared with the same mean and variance.
    mean = numerator + noncentrality
    degrees = mean**2 / (numerator + 2 * noncentrality)
    return float(fdtr(degrees, denominator, f_ratio * numerator / mean))


def _squared_mahalanobis(first: np.ndarray, second: np.ndarray) -> float:
    """Return d' C^-1 d, for the difference d of the means and the pooled covariance C."""
    first_mean = first.mean(axis=0)
    second_mean = second.mean(axis=0)
    noise = np.vstack([first - first_mean, second - second_mean])
    # Units are standardised, so that the check of the rank does not depend on their scales.
    spread = np.vstack([first, second]).std(axis=0)
    _, singular_values, axes = np.linalg.svd(noise / spread, full_matrices=False)
    if singular_values[0] == 0 or singular_values[-1] < _ROUNDING * singular_values[0]:
        raise InputError("Some unit has no noise, or repeats a mix of others; leave it out.")
    whitened = axes @ ((first_mean - second_mean) / spread) / singular_values
    degrees = len(noise) - 2
    return float(degrees * np.sum(whitened**2))


def roc_area(
    positive: ArrayLike, negative: ArrayLike, *, interleaved: bool = False, level: float = 0.95
) -> Estimate:
    """Estimate the chance that a `positive` response exceeds a `negative` one; a tie counts half.

    Choose the direction beforehand: the larger of an area and 1 less that area is biased.

    Parameters
    ----------
    positive, negative
        The responses to two stimuli. Trials are the first axis, and other axes are a batch. NaN
        marks a trial that was not recorded.
    interleaved
        True says that the two stimuli were shown in a random order. Otherwise responses that drift
        get no interval, unless the trials' index or coordinates show such an order.
    level
        The share that the interval should cover.

    Returns
    -------
    Estimate
        The area under the ROC curve. The interval is DeLong's, on the logit scale.

    References
    ----------
    DeLong, DeLong & Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837.

    Examples
    --------
    >>> round(roc_area([3, 4, 5], [1, 2, 3]).value, 4)
    0.9444
    """
    positive = labelled(positive, "responses")
    negative = labelled(negative, "responses")
    if positive.shape[1:] != negative.shape[1:] or min(len(positive), len(negative)) < 2:
        raise InputError(
            "Give 2 or more trials of the same units each; got "
            f"{positive.shape} and {negative.shape}."
        )
    z = normal_quantile(level)
    positives = _recorded_by_unit(positive)
    negatives = _recorded_by_unit(negative)
    positive_trials = np.array([len(values) for values in positives])
    negative_trials = np.array([len(values) for values in negatives])
    fewest = np.minimum(positive_trials, negative_trials)
    if fewest.min() < 2:
        raise InputError("Too few trials: some unit has under 2 responses that are not NaN.")

    batch = Batch.of(positive, [positive.dims[0]])
    has_gaps = (positive_trials < len(positive)) | (negative_trials < len(negative))
    notes = batch.notes({_MISSING: has_gaps, _TOO_FEW: fewest < _FEW_TRIALS})
    areas = [_area(x, y, z) for x, y in zip(positives, negatives, strict=True)]
    estimate = batch.estimate(np.array(areas), method="ROC area", notes=notes, level=level)
    estimate = replace(estimate, bounds=(0, 1))
    if not interleaved and may_differ_by_drift(positive, negative):
        return _without_interval(estimate)
    return estimate


def _recorded_by_unit(responses: xr.DataArray) -> list[np.ndarray]:
    """Return each unit's responses that are not NaN."""
    return [values[~np.isnan(values)] for values in as_matrix(responses).T]


def _area(positive: np.ndarray, negative: np.ndarray, z: float) -> tuple[float, float, float]:
    """Return one unit's area, and the ends of an interval of `z` standard errors."""
    of_positive = _placements(positive, negative)
    of_negative = _placements(negative, positive)
    area = of_positive.mean()
    variance = of_positive.var(ddof=1) / len(positive) + of_negative.var(ddof=1) / len(negative)
    if variance > 0:
        # The delta method: the logit has the slope 1 / (area (1 - area)).
        margin = z * np.sqrt(variance) / (area * (1 - area))
        return area, expit(logit(area) - margin), expit(logit(area) + margin)
    # All pairs agree, so only the number of trials limits the share that could disagree. This is
    # Wilson's upper end for 0 events, in twice the trials of the smaller side.
    trials = 2 * min(len(positive), len(negative))
    unseen = z * z / (z * z + trials)
    return area, area * (1 - unseen), area + (1 - area) * unseen


def _placements(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return, for each value, the share of the others that lie below it; a tie counts half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(values, "left")
    below_or_tied = ordered.searchsorted(values, "right")
    return (below + below_or_tied) / (2 * len(others))
