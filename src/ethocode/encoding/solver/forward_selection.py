"""The sparse prior: forward selection of weights, and a ridge on those that are selected."""

from dataclasses import replace

import numpy as np

from ethocode.encoding.solver.evidence import TINY, Posterior, Problem, posteriors

# A field with more weights than this is not sparse, and the search grows as their square.
_MOST_SELECTED = 400
# With fewer, a greedy search would fit the noise.
_LEAST_ROWS_PER_WEIGHT = 3
# How many sizes of the selection are compared, evenly spaced in their logarithm.
_SIZES_TRIED = 16
# A column with less than this share of its variance left is redundant with the selected ones.
_REDUNDANT = 1e-9
# Keeps the variance of a constant column's weight finite; a share of the largest entry of X'X.
_LEAST_PRECISION = 1e-12


def sparse(problem: Problem, shape: tuple[int, ...], strength: float | None) -> list[Posterior]:
    """Assume that few weights are not 0. The evidence says how many."""
    outputs = range(problem.outputs)
    return [_best_selection(problem.of_output(output), strength) for output in outputs]


def _best_selection(problem: Problem, strength: float | None) -> Posterior:
    """Return one output's posterior of all weights, under the selection with the most evidence."""
    order = _selection_order(problem)
    counts = np.unique(np.geomspace(1, len(order), _SIZES_TRIED).round().astype(int))
    candidates = [_fit_selection(problem, order[:count], strength) for count in counts]
    best = np.argmax([candidate.log_evidence for candidate in candidates])
    return _among_all_weights(candidates[best], order[: counts[best]], problem.gram)


def _selection_order(problem: Problem) -> np.ndarray:
    """Pick, one after another, the weight that explains most of what is left.

    This is a pivoted Cholesky factorisation of X'X. `cross` and `squares` are X'y and the diagonal
    of X'X after the selected columns were regressed out, so a column would explain
    cross^2 / squares.
    """
    cross = problem.cross[:, 0]
    squares = np.diag(problem.gram)
    least_squares = _REDUNDANT * squares
    supported = max(int(problem.rows) // _LEAST_ROWS_PER_WEIGHT, 1)
    most = min(len(cross), _MOST_SELECTED, supported)
    cholesky = np.zeros((most, len(cross)))
    order = []
    for step in range(most):
        eligible = squares > least_squares
        if not eligible.any():
            break
        explained = cross**2 / np.maximum(squares, TINY)
        chosen = int(np.argmax(np.where(eligible, explained, -1)))
        order.append(chosen)
        pivot = np.sqrt(squares[chosen])
        cholesky[step] = (problem.gram[chosen] - cholesky[:step, chosen] @ cholesky[:step]) / pivot
        cross = cross - cholesky[step] * (cross[chosen] / pivot)
        squares = squares - cholesky[step] ** 2
    if not order:  # every column is constant
        return np.array([0])
    return np.array(order)


def _fit_selection(problem: Problem, selected: np.ndarray, strength: float | None) -> Posterior:
    """Return the ridge's posterior of the selected weights, with the evidence for selecting them.

    All selections of k among n weights are equally likely, so each costs ln C(n, k).
    """
    (posterior,) = posteriors(problem.of_weights(selected), None, strength)
    taken = np.arange(len(selected))
    log_selections = np.log((len(problem.gram) - taken) / (1 + taken)).sum()
    return replace(posterior, log_evidence=posterior.log_evidence - log_selections)


def _among_all_weights(posterior: Posterior, selected: np.ndarray, gram: np.ndarray) -> Posterior:
    """Extend a posterior to the weights that were left out.

    Those are 0, with the variance that each would have if it were fitted alone.
    """
    size = len(gram)
    weights = np.zeros(size)
    weights[selected] = posterior.weights
    axes = np.eye(size)
    axes[np.ix_(selected, selected)] = posterior.axes
    variances = 1 / np.maximum(np.diag(gram), _LEAST_PRECISION * gram.max())
    variances[selected] = posterior.axis_variances
    return replace(posterior, weights=weights, axes=axes, axis_variances=variances)
