"""Fit a model class to all the data, and to the data without each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ethocode.encoding.data.segments import Fold, Segment, joined, training_folds
from ethocode.encoding.fields.held_out import HeldOut, score_held_out
from ethocode.encoding.fields.predictors import (
    KERNEL_MODELS,
    CurvePredictor,
    HistoryPredictor,
    LinkPredictor,
    ModelName,
    Predictor,
)
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.folded_fit import FoldedFit, fit_folds
from ethocode.encoding.solver.least_squares import Solution, Solver
from ethocode.encoding.solver.priors import flat
from ethocode.encoding.solver.weight_errors import WeakRidge
from ethocode.stats import jackknife_variance


class FieldErrors(NamedTuple):
    """The centre of each weight's interval, and the arguments of its `weight_margin`.

    Each is (weight, output).
    """

    centre: np.ndarray
    variance: np.ndarray
    squared_bias: np.ndarray
    jackknife_variance: np.ndarray


@dataclass(frozen=True, eq=False)
class ValidatedFit:
    """A cross-validated fit to some of the outputs.

    Attributes
    ----------
    outputs
        Which ones.
    solution, errors, predictor
        The fit to all the data. A kernel model has no solution, and no errors of weights.
    history_alone
        The same model without the stimulus, if it has history.
    held_out
        How it predicts the folds.
    """

    outputs: slice
    solution: Solution | None
    errors: FieldErrors | None
    predictor: Predictor
    history_alone: Predictor | None
    held_out: HeldOut


def cross_validate(
    model: ModelName, solver: Solver, folds: Sequence[Fold], outputs: slice, *, tune: bool = True
) -> ValidatedFit:
    """Fit outputs that can be solved together. Without `tune`, a kernel has fixed settings."""
    folds = [[segment.of_outputs(outputs) for segment in fold] for fold in folds]
    solution = None
    errors = None
    if model in KERNEL_MODELS:
        whole, *without_each = _kernel_predictors(model, solver, folds, tune)
    else:
        fit = fit_folds(solver, folds)
        solution = fit.solution
        errors = _field_errors(fit, len(solver.design.lags))
        whole, *without_each = _weight_predictors(model, solver, folds, fit)
    history_alone = None
    baselines = None
    if solver.design.history:
        history_alone, *baselines = _history_predictors(model, solver, folds)
    held_out = score_held_out(folds, without_each, baselines, solver.noise)
    return ValidatedFit(outputs, solution, errors, whole, history_alone, held_out)


def beyond_history(values: np.ndarray, fits: Sequence[ValidatedFit]) -> np.ndarray:
    """Return (sample, output), less any held-out prediction by the outputs' own past."""
    if fits[0].held_out.from_history is None:
        return values
    rest = values.copy()
    for fit in fits:
        rest[:, fit.outputs] -= fit.held_out.from_history
    return rest


def _training_sets(folds: Sequence[Fold]) -> list[list[Segment]]:
    """Return the segments of all the folds, and then those without each."""
    without_each = [joined(training_folds(folds, held_out)) for held_out in range(len(folds))]
    return [joined(folds), *without_each]


def _kernel_predictors(
    model: ModelName, solver: Solver, folds: Sequence[Fold], tune: bool
) -> list[Predictor]:
    """Fit a kernel model to each of the `_training_sets`."""
    from ethocode.encoding.fields.kernel_regression import KernelPredictor

    return [
        KernelPredictor.fit(model, solver.design, training, tune=tune)
        for training in _training_sets(folds)
    ]


def _weight_predictors(
    model: ModelName, solver: Solver, folds: Sequence[Fold], fit: FoldedFit
) -> list[Predictor]:
    """Return the model of each of the `_training_sets`; for "ln", with a fitted nonlinearity."""
    each_weights = [fit.solution.weights, *fit.held_out_weights]
    if model != "ln":
        return [LinkPredictor(solver.design, weights, solver.noise) for weights in each_weights]
    return [
        CurvePredictor.fit(solver.design, weights, solver.noise, training)
        for weights, training in zip(each_weights, _training_sets(folds), strict=True)
    ]


def _history_predictors(model: ModelName, solver: Solver, folds: Sequence[Fold]) -> list[Predictor]:
    """Fit the same model to each of the `_training_sets`, with the stimulus held at 0."""
    design = DesignMatrix(lags=np.zeros(1, int), centre=np.zeros(1), history=solver.design.history)
    solver = replace(solver, design=design, prior=flat, shape=(1,))
    folds = [[segment.without_stimulus() for segment in fold] for fold in folds]
    predictors = _weight_predictors(model, solver, folds, fit_folds(solver, folds))
    return [HistoryPredictor(predictor) for predictor in predictors]


def _field_errors(fit: FoldedFit, lags: int) -> FieldErrors:
    """Return the errors of the weights. A few folds are few, so a feature's lags share them."""
    weak = WeakRidge.of(fit.solution)
    variance, squared_bias = weak.errors()
    between_folds = jackknife_variance(weak.without_each(fit.solution, fit.fold_sums))
    ratios = np.divide(between_folds, variance, out=np.ones_like(variance), where=variance > 0)
    feature_ratios = ratios.reshape(lags, -1, ratios.shape[-1]).mean(axis=0)
    pooled = variance * np.tile(feature_ratios, (lags, 1))
    return FieldErrors(weak.weights, variance, squared_bias, pooled)
