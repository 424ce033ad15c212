"""Generalised linear models of covariates that have no lags, such as an animal's position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import gammaln

from ethocode.core import Estimate, InputError, Note, NoteKind, Result, choose
from ethocode.encoding.data.lagged import LaggedData, require_varying
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.evidence import TINY
from ethocode.encoding.solver.folded_fit import fit_folds
from ethocode.encoding.solver.least_squares import Solution, Solver
from ethocode.encoding.solver.noise import NOISES, Noise, NoiseName
from ethocode.encoding.solver.priors import PRIORS, PriorName
from ethocode.encoding.solver.sums import Sums, total
from ethocode.encoding.solver.weight_errors import WeakRidge, weight_margin
from ethocode.stats import (
    JACKKNIFE_BLOCKS,
    contiguous_folds,
    serial_margin,
    serial_variance,
)
from ethocode.stats.drift import drift_evidence

# A covariate's scale need only be rough, so it comes from this many samples at most.
_SCALE_SAMPLES = 2000
# Drift is looked for in the means of this many blocks, which average out bursts and other quick
# dependence, and is believed at this level. `drift` in benchmarks/accuracy_encoding.py measures
# the coverage that results.
_DRIFT_BLOCKS = 3 * JACKKNIFE_BLOCKS
_DRIFT_LEVEL = 0.1
# Noise hides part of a drift from the correlation of neighbouring blocks, and longer blocks average
# it out. So under drift, the intercept is also judged on this many.
_LONG_BLOCKS = 4

_NOT_CONVERGED = Note("The fit did not settle; use a prior.", NoteKind.NOT_CONVERGED)
_DRIFTS = Note(
    f"The response drifts, so the slopes' intervals rest on changes within {JACKKNIFE_BLOCKS} "
    "blocks of time. The intercept's cannot allow for a drift that is as slow as the recording "
    "is long.",
    NoteKind.ASSUMED,
)
_REDUNDANT = Note("Some covariates are constant or redundant.", NoteKind.UNRELIABLE)


@dataclass(frozen=True, eq=False, repr=False)
class GLM(Result):
    """A fitted generalised linear model.

    Attributes
    ----------
    coefficients
        "intercept" first, then one for each covariate, with intervals that allow for drift.
    standard_error
        As the noise model gives it, for independent samples.
    inflation
        How many times more the slopes differ between blocks of time than independent samples would
        make them, on average. It tempers the prior's evidence.
    log_likelihood
        That of the fitted samples, in nats.
    aic
        Akaike's information criterion, with the effective number of parameters. Lower is better.
    """

    coefficients: Estimate
    standard_error: xr.DataArray
    inflation: float
    log_likelihood: float
    aic: float

    def __repr__(self) -> str:
        return f"AIC {self.aic:.2f}; coefficients: {self.coefficients!r}"


def fit_glm(
    covariates: ArrayLike,
    response: ArrayLike,
    noise: NoiseName = "poisson",
    prior: PriorName = "flat",
    *,
    level: float = 0.95,
) -> GLM:
    """Fit one response to some covariates and a constant.

    Parameters
    ----------
    covariates
        (sample, covariate), in time order. A table's columns name the coefficients.
    response
        One value for each sample. Samples with a NaN, here or in a covariate, are left out.
    noise
        "poisson" (an exponential link), "bernoulli" (a logistic one) or "gaussian".
    prior
        As for `fit_receptive_field`. The flat prior gives the maximum likelihood.
    level
        The share of experiments in which an interval should hold the truth.

    Returns
    -------
    GLM
        The coefficients with their intervals, the log likelihood and the AIC.

    References
    ----------
    McCullagh & Nelder (1989). Generalized Linear Models, 2nd edition.

    Examples
    --------
    >>> fit = fit_glm([0, 1] * 20, [2, 4] * 20)
    >>> np.exp(fit.coefficients.value.values).round(6)
    array([2., 2.])
    """
    family = choose("noise", noise, NOISES)
    columns = np.asarray(covariates, float)
    columns = columns.reshape(len(columns), -1)
    scales = _scales(columns, prior)
    data = LaggedData.of(columns / scales, np.asarray(response), lags=[0])
    solver = _checked_solver(data, family, prior)
    solution, _, block_sums = fit_folds(solver, data.folds(JACKKNIFE_BLOCKS), cross_validate=False)
    response = data.mean_response()[:, 0]
    drive = _drive(data, solution)
    drifts = _drifts(response - family.inverse_link(drive))

    coords = {"coefficient": _names(covariates, len(scales))}
    units = np.r_[1, scales]
    value = np.r_[_intercept(data, solution), solution.weights[1:, 0]]
    centre, margin = _intervals(data, solver, solution, block_sums, drifts, level)
    coefficients = Estimate(
        value=xr.DataArray(value / units, coords),
        low=xr.DataArray(np.minimum(centre - margin, value) / units, coords),
        high=xr.DataArray(np.maximum(centre + margin, value) / units, coords),
        method=noise,
        notes=_notes(data, solution, drifts),
        level=level,
    )
    inflation = float(solution.problem.inflation[0])
    standard_error = np.sqrt(_variances(data, solution) / inflation) / units
    log_likelihood = _log_likelihood(response, drive, family)
    return GLM(
        coefficients=coefficients,
        standard_error=xr.DataArray(standard_error, coords),
        inflation=inflation,
        log_likelihood=log_likelihood,
        aic=2 * (_parameter_count(solution, family) - log_likelihood),
    )


def _scales(columns: np.ndarray, prior: PriorName) -> np.ndarray:
    """Return what to divide each covariate by.

    Covariates may be in any units, and the eigendecomposition would lose the small ones. Only
    under the flat prior does scaling leave the answer as it is.
    """
    if prior != "flat":
        return np.ones(columns.shape[1])
    step = math.ceil(len(columns) / _SCALE_SAMPLES)
    deviations = np.nanstd(columns[::step], axis=0)
    return np.where(deviations > 0, deviations, 1)


def _names(covariates: ArrayLike, count: int) -> list[str]:
    """Name the coefficients after a table's columns, or else by number."""
    labels = getattr(covariates, "columns", range(count))
    return ["intercept", *map(str, labels)]


def _checked_solver(data: LaggedData, noise: Noise, prior: PriorName) -> Solver:
    """Check the response, and return the solver for the scaled and centred covariates."""
    require_varying(data)
    if len(data.outputs) > 1 or not noise.allows(data.mean_response()):
        raise InputError("Give one response: counts for Poisson noise, 0 or 1 for Bernoulli noise.")
    design = DesignMatrix(data.lags, data.centre)
    shape = (design.stimulus_size,)
    return Solver.of(design, noise, choose("prior", prior, PRIORS), shape)


def _intercept(data: LaggedData, solution: Solution) -> float:
    """Return the drive when every covariate is 0, and not at its mean."""
    weights = solution.weights[:, 0]
    return weights[0] - data.centre @ weights[1:]


def _weighted_mean(data: LaggedData, gram: np.ndarray) -> np.ndarray:
    """Return the mean of the covariates, with each sample weighted as in X'WX."""
    return data.centre + gram[0, 1:] / gram[0, 0]


def _variances(data: LaggedData, solution: Solution) -> np.ndarray:
    """Return the posterior variance of the intercept and of each slope.

    The drive at the covariates' weighted mean m is independent of the slopes w, and has the noise
    variance over the total weight. The intercept is that drive less m'w.
    """
    (posterior,) = solution.posteriors
    gram = solution.sums.gram
    from_slopes = (_weighted_mean(data, gram) @ posterior.axes) ** 2 @ posterior.axis_variances
    intercept_variance = posterior.noise_variance * (1 / gram[0, 0] + from_slopes)
    return np.r_[intercept_variance, posterior.variance]


def _drive(data: LaggedData, solution: Solution) -> np.ndarray:
    """Return the linear predictor of each sample."""
    slopes = solution.weights[1:, 0]
    from_slopes = np.concatenate([segment.stimulus @ slopes for segment in data.segments])
    return _intercept(data, solution) + from_slopes


def _drifts(residuals: np.ndarray) -> bool:
    """Tell whether the residuals change slowly."""
    blocks = contiguous_folds(len(residuals), min(_DRIFT_BLOCKS, len(residuals)))
    means = np.array([[residuals[block].mean()] for block in blocks])
    return drift_evidence(means, np.zeros(len(means), int)).pooled_p <= _DRIFT_LEVEL


def _intervals(
    data: LaggedData,
    solver: Solver,
    solution: Solution,
    block_sums: Sequence[Sums],
    drifts: bool,
    level: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the margin of the intercept's interval, and of each slope's.

    A slow covariate takes credit for a drift, and no block that is left out shows it. So under
    drift, each block gets a level of its own in the fit behind the intervals.
    """
    slope_sums = block_sums
    slope_solution = solution
    if drifts:
        slope_sums = [sums.centred() for sums in block_sums]
        slope_solution = solver.solve(total(slope_sums), solution.problem.inflation)
    weak = WeakRidge.of(slope_solution, scale_from=solution)
    slopes = weak.weights[:, 0]
    gram = solution.sums.gram
    mean = _weighted_mean(data, gram)
    intercept = _intercept(data, solution) - mean @ (slopes - solution.weights[1:, 0])
    variance, squared_bias = weak.errors(contrasts=np.vstack([mean, np.eye(len(slopes))]))
    variance[0] += weak.noise_variance / gram[0, 0]

    left_out_slopes = weak.without_each(slope_solution, slope_sums)[:, 0]
    left_out_intercepts = [
        _best_intercept(data, solution.sums - sums, own_slopes)
        for sums, own_slopes in zip(block_sums, left_out_slopes.T, strict=True)
    ]
    between_blocks, degrees = serial_variance(np.vstack([left_out_intercepts, left_out_slopes]))
    margin = weight_margin(variance[:, 0], squared_bias[:, 0], between_blocks, degrees, level)
    if drifts:
        parts = contiguous_folds(len(block_sums), _LONG_BLOCKS)
        others = [solution.sums - total(block_sums[part]) for part in parts]
        without_long = np.array([_best_intercept(data, sums, slopes) for sums in others])
        margin[0] = max(margin[0], serial_margin(without_long, level))
    return np.r_[intercept, slopes], margin


def _best_intercept(data: LaggedData, sums: Sums, slopes: np.ndarray) -> float:
    """Return the intercept that suits these sums and slopes, less the responses' offset."""
    drive_at_mean = sums.cross[0, 0] / sums.gram[0, 0]
    return drive_at_mean - _weighted_mean(data, sums.gram) @ slopes


def _log_likelihood(response: np.ndarray, drive: np.ndarray, noise: Noise) -> float:
    """Return the full log likelihood, with a Gaussian's variance at its best value."""
    if noise.is_gaussian:
        variance = np.mean((response - drive) ** 2)
        return float(-len(response) / 2 * (np.log(2 * np.pi * variance + TINY) + 1))
    log_factorial = gammaln(response + 1)
    return float((noise.log_likelihood(response, drive) - log_factorial).sum())


def _parameter_count(solution: Solution, noise: Noise) -> float:
    """Count the effective slopes, the intercept, and a Gaussian's variance."""
    (posterior,) = solution.posteriors
    count = posterior.degrees + 1
    if noise.is_gaussian:
        count += 1
    return count


def _notes(data: LaggedData, solution: Solution, drifts: bool) -> tuple[Note, ...]:
    """Return the notes on the data and on the fit."""
    (posterior,) = solution.posteriors
    notes = list(data.notes)
    if drifts:
        notes.append(_DRIFTS)
    if not solution.converged:
        notes.append(_NOT_CONVERGED)
    if (posterior.axis_variances == 0).any():  # a direction that the data do not determine
        notes.append(_REDUNDANT)
    return tuple(notes)
