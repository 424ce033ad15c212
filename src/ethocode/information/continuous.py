"""Information between two continuous variables."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import (
    MOST_DRAWS,
    Estimate,
    InputError,
    Note,
    NoteKind,
    choose,
    counted,
    labelled,
    require_whole,
)
from ethocode.information.estimators import copula, ksg
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.estimators.paired import PAIRED_ESTIMATORS, Fit
from ethocode.information.estimators.spread import WEAK_CODE_SLOPE, Spread
from ethocode.information.thinning import Sampling, sampling_of
from ethocode.stats import Seed, normal_quantile, seeds, within_bounds

# KSG falls short when k neighbours span more than the fine structure of the density. It is trusted
# with this many trials for each neighbour, times exp(2 I), and with this many trials for each of
# the 2^variables orthants. Both are empirical: benchmarks/accuracy_information.py measures the
# coverage of the results that pass.
_TRIALS_PER_NEIGHBOUR = 10
_TRIALS_PER_ORTHANT = 16
# So many trials nearly always show that two variables differ in order, without a full sort.
_QUICK_LOOK = 50
_BOUNDS = (0.0, np.inf)

_UNDERSAMPLED = Note(
    "Too few trials for this strength of dependence or this many variables: the estimate is "
    "likely too low, and its interval may miss the truth.",
    NoteKind.TOO_FEW,
)
_TOO_SLOW = Note(
    "Both variables change too slowly for a series of this length, so chance alone would make them "
    "look related: there is no estimate and no test. Record for longer. If the rows were only "
    "sorted afterwards, pass `interleaved=True`.",
    NoteKind.UNDEFINED,
)


class _Variables(NamedTuple):
    """Both sides as (variable, trial), and notes on the trials that were left out."""

    x: np.ndarray
    y: np.ndarray
    notes: list[Note]

    @property
    def trials(self) -> int:
        """The number of trials."""
        return self.x.shape[1]


class _Found(NamedTuple):
    """The value, low and high in nats, the test, and what to doubt."""

    ends: list[float]
    p_value: float
    notes: list[Note]


def continuous_information(
    x: ArrayLike,
    y: ArrayLike,
    method: Literal["ksg", "copula"] = "ksg",
    permutations: int = 0,
    rng: Seed = 0,
    *,
    neighbours: int = ksg.NEIGHBOURS,
    interleaved: bool = False,
    level: float = 0.95,
) -> Estimate:
    """Estimate the information between two continuous variables or vectors.

    If both change slowly, chance alone makes them look related. The estimate then takes samples
    that lie far enough apart, and the test moves one series against the other in time. If too few
    such samples remain, the result is NaN, with a note.

    Parameters
    ----------
    x, y
        (trial) or (trial, variable), in the order of recording. Trials with NaN are left out.
    method
        "ksg" sees any dependence. "copula" is less noisy, but only a lower bound.
    permutations
        How many shuffles test for independence; 0 makes no test.
    rng
        The seed of the shuffles and of the breaking of ties.
    neighbours
        KSG's k: more gives less noise and more bias.
    interleaved
        Whether the rows are independent trials that were sorted after the experiment.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        In bits.

    References
    ----------
    Kraskov, Stögbauer & Grassberger (2004). Estimating mutual information. Phys Rev E 69:066138.

    Ince et al. (2017). A statistical framework for neuroimaging data analysis based on mutual
    information estimated via a Gaussian copula. Hum Brain Mapp 38:1541.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).normal(size=(2, 5000))
    >>> round(continuous_information(a, a + b).value, 1)
    0.5
    """
    require_whole("permutations", permutations, 0, MOST_DRAWS)
    require_whole("neighbours", neighbours, 1)
    choose("method", method, PAIRED_ESTIMATORS)
    z = normal_quantile(level)
    variables = _paired(x, y, neighbours)
    needed = _needed_trials(len(variables.x) + len(variables.y), neighbours)
    if len(variables.x) == 0 or len(variables.y) == 0:
        # A side that never varies tells nothing, but more trials might show a weak code.
        weak_code = Spread(floor=np.zeros(()), slope=np.array(WEAK_CODE_SLOPE / variables.trials))
        found = _Found(_ends(Fit(0.0, weak_code), z), p_value=1.0, notes=[])
    elif sampling := sampling_of(variables.x, variables.y, needed, interleaved=interleaved):
        found = _estimated(variables, sampling, method, neighbours, z, seeds(rng, permutations + 2))
    else:
        found = _Found([np.nan] * 3, p_value=np.nan, notes=[_TOO_SLOW])
    value, low, high = (BITS_PER_NAT * np.array(found.ends)).tolist()
    return Estimate(
        value=value,
        low=low,
        high=high,
        p_value=found.p_value if permutations > 0 else None,
        unit="bits",
        method=method,
        notes=(*variables.notes, *found.notes),
        level=level,
        bounds=_BOUNDS,
    )


def _estimated(
    variables: _Variables,
    sampling: Sampling,
    method: str,
    neighbours: int,
    z: float,
    streams: list[np.random.SeedSequence],
) -> _Found:
    """Estimate and test. The first two streams break ties, and each other one makes a shuffle."""
    x_seed, y_seed, *shuffle_seeds = streams
    estimator = PAIRED_ESTIMATORS[method]
    first = estimator.prepare(variables.x, x_seed)
    second = estimator.prepare(variables.y, y_seed)

    def statistic(moved: np.ndarray) -> float:
        return estimator.fit(sampling.pairs(first, moved), neighbours).value

    observed = estimator.fit(sampling.pairs(first, second), neighbours)
    bias = sampling.bias(lambda moved: statistic(estimator.prepare(moved, y_seed)), variables.y)
    value, low, high = _ends(Fit(observed.value - bias, observed.spread), z)
    p_value = sampling.p_value(statistic, second, shuffle_seeds) if shuffle_seeds else np.nan

    notes = sampling.notes()
    if method == "copula":
        notes.append(copula.LOWER_BOUND)
    elif _is_undersampled(variables, value, neighbours, sampling.spacing):
        notes.append(_UNDERSAMPLED)
        # KSG then falls short, and the truth is at least the copula's bound.
        x_scores = copula.normal_scores(variables.x, x_seed)
        y_scores = copula.normal_scores(variables.y, y_seed)
        bound = PAIRED_ESTIMATORS["copula"].fit(sampling.pairs(x_scores, y_scores), neighbours)
        _, _, high_of_bound = _ends(bound, z)
        high = max(high, high_of_bound)
    return _Found([value, low, high], p_value, notes)


def _ends(fit: Fit, z: float) -> list[float]:
    """Return the value, and the ends of an interval that holds it."""
    low, high = fit.spread.interval(np.array(fit.value), z)
    return [fit.value, *within_bounds(fit.value, np.minimum(low, fit.value), high, _BOUNDS)]


def _needed_trials(variables: int, neighbours: int) -> int:
    """Return the fewest trials that have k neighbours each, and a covariance of full rank."""
    return max(neighbours + 1, variables + 2)


def _paired(x: ArrayLike, y: ArrayLike, neighbours: int) -> _Variables:
    """Return both sides without missing trials and without variables that add nothing."""
    first = _as_variables(x, "x")
    second = _as_variables(y, "y")
    trials = first.shape[1]
    if second.shape[1] != trials:
        raise InputError(f"The lengths differ: x has {trials:,} trials and y {second.shape[1]:,}.")
    both = np.vstack([first, second])
    if np.isinf(both).any():
        raise InputError("The values hold an infinity; mark missing trials with NaN.")
    is_complete = ~np.isnan(both).any(axis=0)
    complete = is_complete.sum()
    needed = _needed_trials(len(both), neighbours)
    if complete < needed:
        raise InputError(f"Too few trials: the estimate needs {needed}, and got {complete}.")
    notes = []
    if complete < trials:
        text = f"Left out {counted(trials - complete, 'trial')} with a missing value."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    first = _distinct(first[:, is_complete])
    second = _distinct(second[:, is_complete])
    _require_finite_information(first, second)
    return _Variables(first, second, notes)


def _as_variables(values: ArrayLike, name: str) -> np.ndarray:
    """Return one side as floats, (variable, trial)."""
    array = labelled(values, name)
    if array.ndim > 2 or array.dtype.kind not in "biuf":
        raise InputError("`x` and `y` must be numbers, shaped (trial) or (trial, variable).")
    if "trial" in array.dims:
        array = array.transpose("trial", ...)
    return np.atleast_2d(array.values.astype(float).T)


def _distinct(variables: np.ndarray) -> np.ndarray:
    """Drop the variables that are constant, or a monotone function of an earlier one."""
    kept: list[int] = []
    for row, values in enumerate(variables):
        if np.ptp(values) == 0:
            continue
        if not any(_are_monotone(values, variables[earlier]) for earlier in kept):
            kept.append(row)
    return variables[kept]


def _require_finite_information(x: np.ndarray, y: np.ndarray) -> None:
    """Refuse a continuous variable, one with mostly different values, that the other side fixes."""
    for values in x:
        is_fixed = any(_are_monotone(values, other) for other in y)
        if is_fixed and len(np.unique(values)) > len(values) / 2:
            raise InputError(
                "One variable is a monotone function of the other, so the information between "
                "them is infinite. Remove it, or treat the values as categories."
            )


def _are_monotone(a: np.ndarray, b: np.ndarray) -> bool:
    """Tell whether each is a strictly rising or a strictly falling function of the other."""
    for trials in (slice(_QUICK_LOOK), slice(None)):
        order = np.argsort(a[trials])
        steps_of_a = np.sign(np.diff(a[trials][order]))
        steps_of_b = np.sign(np.diff(b[trials][order]))
        rises = (steps_of_a == steps_of_b).all()
        falls = (steps_of_a == -steps_of_b).all()
        if not (rises or falls):
            return False
    return True


def _is_undersampled(variables: _Variables, nats: float, neighbours: int, spacing: int = 1) -> bool:
    """Tell whether KSG lacks the trials for this much information, or this many variables."""
    for_strength = _TRIALS_PER_NEIGHBOUR * neighbours * np.exp(2 * nats)
    # A whole number, kept apart from the float: with 1,020 variables it is beyond a float's range.
    for_dimensions = _TRIALS_PER_ORTHANT * 2 ** (len(variables.x) + len(variables.y))
    trials = variables.trials // spacing
    return bool(trials < for_strength or trials < for_dimensions)
