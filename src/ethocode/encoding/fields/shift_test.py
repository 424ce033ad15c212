"""Test each output against its own responses, moved in time as `stats.SeriesNull` chooses.

A move keeps the response's own correlations and breaks its relation to the stimulus. Every move is
fitted anew, since a held-out score under the null is not that of a fixed prediction. To afford
that, data and moves alike get the ridge and Gaussian noise. With history, the response is what its
own past leaves unexplained.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethocode.compute import blocks, parallel_map
from ethocode.encoding.data.lagged import LaggedData
from ethocode.encoding.data.segments import Fold
from ethocode.encoding.fields.cross_validation import cross_validate
from ethocode.encoding.fields.predictors import KERNEL_MODELS, ModelName
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.evidence import TINY
from ethocode.encoding.solver.least_squares import Solver
from ethocode.encoding.solver.noise import GAUSSIAN
from ethocode.encoding.solver.priors import ridge
from ethocode.encoding.solver.sums import total
from ethocode.stats import MaxStatistic, NullSummary, Seed, SeriesNull, max_statistic_p, seeds

# Moves share X'X, so they are fitted together as further outputs: 32 MB of responses at a time.
_VALUES_AT_ONCE = 2**22


class ShiftTest(NamedTuple):
    """Each output's p-value, on its own and corrected for all outputs by the maximum statistic."""

    p_value: np.ndarray
    p_corrected: np.ndarray
    max_statistic: MaxStatistic
    null: SeriesNull


def shift_test(
    model: ModelName,
    design: DesignMatrix,
    data: LaggedData,
    unexplained: np.ndarray,
    folds: int,
    permutations: int,
    rng: Seed,
) -> ShiftTest:
    """Compare the held-out score of each output (sample, output) with those of random moves."""
    solver = Solver(replace(design, history=0), GAUSSIAN, ridge, data.field_shape)
    null = data.null()
    responses = null.without_drift(unexplained)

    def scores(columns: np.ndarray) -> np.ndarray:
        own_folds = data.with_responses(columns).folds(folds)
        if model in KERNEL_MODELS:
            return _kernel_explained_variance(solver, own_folds)
        return _ridge_correlation(solver, own_folds)

    def null_scores(draws: slice) -> np.ndarray:
        orders = [null.order(np.random.default_rng(seed)) for seed in streams[draws]]
        return scores(responses[np.transpose(orders)].reshape(data.samples, -1))

    streams = seeds(rng, permutations)
    draws_at_once = _VALUES_AT_ONCE // responses.size
    null_blocks = parallel_map(null_scores, blocks(permutations, draws_at_once), label="Shifts")
    draws = np.concatenate(null_blocks).reshape(permutations, len(data.outputs))
    summary = NullSummary.of(scores(responses), draws.T)
    p_corrected = max_statistic_p(summary.score, summary.maxima)
    family = MaxStatistic(summary.score, summary.maxima)
    return ShiftTest(summary.p_value, p_corrected, family, null)


def _kernel_explained_variance(solver: Solver, folds: Sequence[Fold]) -> np.ndarray:
    """Return the share of each output's variance that an untuned kernel ridge predicts."""
    sums = cross_validate(
        "kernel", solver, folds, slice(None), tune=False
    ).held_out.information_sums
    model_error = sums.numerator.sum(axis=0)
    constant_error = sums.denominator.sum(axis=0)
    return 1 - model_error / np.maximum(constant_error, TINY)


def _ridge_correlation(solver: Solver, folds: Sequence[Fold]) -> np.ndarray:
    """Return each output's held-out correlation, from the folds' sums alone.

    With X and y centred within a test fold, the prediction Xw has the sum of products w'X'y with
    the response, and the sum of squares w'X'Xw.
    """
    offset = folds[0][0].mean.mean(axis=0)  # any rough mean keeps the sums from cancelling
    fold_sums = [solver.design.sums(fold, offset) for fold in folds]
    all_sums = total(fold_sums)
    products = np.zeros(len(offset))
    prediction_squares = np.zeros(len(offset))
    response_squares = np.zeros(len(offset))
    for test in fold_sums:
        weights = solver.common_ridge_weights(all_sums - test)
        column_means = test.gram[0, 1:] / test.rows
        response_total = test.cross[0]
        centred_cross = test.cross[1:] - np.outer(column_means, response_total)
        centred_gram = test.gram[1:, 1:] - test.rows * np.outer(column_means, column_means)
        products += (weights * centred_cross).sum(axis=0)
        prediction_squares += (weights * (centred_gram @ weights)).sum(axis=0)
        response_squares += test.squares - response_total**2 / test.rows
    return products / np.sqrt(np.maximum(prediction_squares * response_squares, TINY))
