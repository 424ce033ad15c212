"""Maximise many small likelihoods at once, each over the unit cube, by Newton's method.

An objective takes points (parameter, variant, problem) and the problems' indices, and returns
(variant, problem). All problems step together, so one pass over the trials serves them all, where
SciPy's optimisers need a pass for each point of each problem. For 100 animals this is 26 times as
fast as cpm-toolbox, which calls SciPy (docs/speed.md).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

Objective = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The step of the finite differences: large enough that rounding does not swamp second derivatives.
_DIFFERENCE_STEP = 2e-5
# A larger change over such a step means that the rule ran away there.
_LARGEST_DIFFERENCE = 1e6
_MOST_ROUNDS = 100
# The trust region limits a step along each axis. A search ends once it has shrunk to nothing.
_FIRST_RADIUS = 0.25
_LARGEST_RADIUS = 0.5
_SMALLEST_RADIUS = 1e-7
_LEAST_CURVATURE = 1e-9  # keeps a direction without slope or curvature from dividing 0 by 0
# A start is dropped if it comes this close to a better one, or if it would not catch up with that
# in this many steps like its next. Both trade time against the risk of missing the best optimum.
_SAME_PATH = 0.05
_PATIENCE = 30


class Optimum(NamedTuple):
    """The best `point` (parameter, problem) of each problem, and the objective's `value` there."""

    point: np.ndarray
    value: np.ndarray


def maximise(objective: Objective, problems: int, parameters: int, starts: int) -> Optimum:
    """Search for each problem's maximum from several starts, and return the best."""
    each = np.arange(problems)
    if parameters == 0:
        value = objective(np.empty((0, 1, problems)), each)[0]
        return Optimum(np.empty((0, problems)), value)
    start = _coarse_starts(objective, problems, parameters, starts)
    found = climb(objective, start, np.tile(each, starts), starts=starts)
    best = _best_searches(found.value, starts)
    return Optimum(found.point[:, best], found.value[best])


def climb(
    objective: Objective,
    start: np.ndarray,
    problems: np.ndarray,
    *,
    pinned: np.ndarray | None = None,
    starts: int = 1,
    precision: float = 1e-8,
) -> Optimum:
    """Climb from each `start` (parameter, search) on its problem, within a trust region.

    Axes that are `pinned` (parameter, search) do not move. With several `starts`, the searches are
    in the order (start, problem), and those that cannot win end early. A search also ends when its
    next step is expected to gain less than `precision`.
    """
    searches = _Searches(start, pinned)
    active = np.arange(len(problems))
    for _ in range(_MOST_ROUNDS):
        expansion = _expand(objective, searches.proposal[:, active], problems[active])
        searches.accept_if_better(active, expansion)
        expected_gain = searches.propose(active)
        goes_on = (expected_gain > precision) & (searches.radius[active] > _SMALLEST_RADIUS)
        if starts > 1:
            goes_on &= searches.could_win(active, expected_gain, starts)
        active = active[goes_on]
        if len(active) == 0:
            break
    return Optimum(searches.point, searches.value)


def hessians(objective: Objective, points: np.ndarray, problems: np.ndarray) -> np.ndarray:
    """Return the second derivatives (problem, parameter, parameter) at (parameter, problem)."""
    return _expand(objective, points, problems).hessian


class _Expansion(NamedTuple):
    """The objective to second order around some points, with the point on the first axis."""

    value: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray


class _Searches:
    """Each search's best `point` (parameter, search) so far, and the `proposal` to try next."""

    def __init__(self, start: np.ndarray, pinned: np.ndarray | None) -> None:
        parameters, count = start.shape
        self.point = start.copy()
        self.proposal = start.copy()
        self.value = np.full(count, -np.inf)
        self.radius = np.full(count, _FIRST_RADIUS)
        self._gradient = np.zeros((count, parameters))
        self._hessian = np.zeros((count, parameters, parameters))
        self._pinned = np.zeros((count, parameters), bool) if pinned is None else pinned.T

    def accept_if_better(self, active: np.ndarray, expansion: _Expansion) -> None:
        """Move to the proposals that are better, and widen their trust regions; shrink the rest."""
        is_better = expansion.value > self.value[active]
        step_length = np.abs(self.proposal - self.point)[:, active].max(axis=0)
        widened = np.maximum(self.radius[active], 2 * step_length).clip(0, _LARGEST_RADIUS)
        self.radius[active] = np.where(is_better, widened, step_length / 4)
        improved = active[is_better]
        self.point[:, improved] = self.proposal[:, improved]
        self.value[improved] = expansion.value[is_better]
        self._gradient[improved] = expansion.gradient[is_better]
        self._hessian[improved] = expansion.hessian[is_better]

    def propose(self, active: np.ndarray) -> np.ndarray:
        """Set the next proposals, and return what each would gain to first order."""
        point = self.point[:, active].T
        gradient = self._gradient[active]
        step = _newton_step(
            point, gradient, self._hessian[active], self.radius[active], self._pinned[active]
        )
        self.proposal[:, active] = (point + step).clip(0, 1).T
        return np.vecdot(step, gradient)

    def could_win(self, active: np.ndarray, expected_gain: np.ndarray, starts: int) -> np.ndarray:
        """Return whether each search leads on its problem, or may yet pass the one that does."""
        leader = np.tile(_best_searches(self.value, starts), starts)[active]
        distance = np.abs(self.proposal[:, active] - self.proposal[:, leader]).max(axis=0)
        has_own_path = (leader == active) | (distance > _SAME_PATH)
        could_catch_up = self.value[active] + _PATIENCE * expected_gain >= self.value[leader]
        return has_own_path & could_catch_up


def _best_searches(values: np.ndarray, starts: int) -> np.ndarray:
    """Return the index of each problem's best search. Searches are in order (start, problem)."""
    by_start = values.reshape(starts, -1)
    problems = by_start.shape[1]
    return by_start.argmax(axis=0) * problems + np.arange(problems)


def _coarse_starts(objective: Objective, problems: int, parameters: int, starts: int) -> np.ndarray:
    """Return the best point of a coarse grid in each of `starts` bands of the first parameter.

    The result is (parameter, search), with the searches in the order (start, problem).
    """
    points_a_band = 2 * 2 ** min(parameters, 4)  # twice the corners of a cube, up to 32
    grid = even_points(starts * points_a_band, parameters)
    for_all_problems = np.broadcast_to(grid[..., None], (*grid.shape, problems))
    values = objective(for_all_problems, np.arange(problems))
    best_in_band = values.reshape(starts, points_a_band, problems).argmax(axis=1)
    band_start = points_a_band * np.arange(starts)[:, None]
    return grid[:, (band_start + best_in_band).ravel()]


def even_points(count: int, parameters: int) -> np.ndarray:
    """Return points (parameter, count) that fill the unit cube evenly, sorted by the first axis.

    The other axes follow a Kronecker sequence, whose steps are the inverse powers of the root of
    x^d = x + 1. For d = 2 that is the golden ratio.
    """
    steps = np.full(parameters, 1 / count)
    if parameters > 1:
        root = 2.0
        for _ in range(40):  # a fixed-point iteration, which has then converged
            root = (1 + root) ** (1 / parameters)
        steps[1:] = root ** -np.arange(1.0, parameters)
    return (steps[:, None] * (np.arange(count) + 0.5)) % 1


@cache
def _stencil(parameters: int) -> tuple[np.ndarray, np.ndarray]:
    """Return offsets (parameter, variant), and the matrix that fits a quadratic to values at them.

    The offsets are 0, each axis, and each sum of two axes. The quadratic's coefficients are its
    value, its gradient, and the upper triangle of its Hessian.
    """
    rows, columns = np.triu_indices(parameters)
    axes = np.eye(parameters)
    offsets = np.vstack([np.zeros(parameters), axes, axes[rows] + axes[columns]])
    # In x'Hx / 2, an element off the diagonal occurs twice.
    second_order = offsets[:, rows] * offsets[:, columns] * np.where(rows == columns, 0.5, 1)
    terms = np.column_stack([np.ones(len(offsets)), offsets, second_order])
    return offsets.T, np.linalg.inv(terms)


def _expand(objective: Objective, points: np.ndarray, problems: np.ndarray) -> _Expansion:
    """Find the derivatives at points (parameter, problem) by finite differences, in one call."""
    parameters = len(points)
    offsets, fit_quadratic = _stencil(parameters)
    # The steps go inwards, so that no point leaves the cube.
    steps = np.where(points > 0.5, -_DIFFERENCE_STEP, _DIFFERENCE_STEP)
    values = objective(points[:, None] + offsets[..., None] * steps[:, None], problems)
    differences = (values - values[0]).clip(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE)
    _, first_order, second_order = np.split(fit_quadratic @ differences, [1, 1 + parameters])
    rows, columns = np.triu_indices(parameters)
    upper_triangle = (second_order / (steps[rows] * steps[columns])).T
    hessian = np.empty((len(problems), parameters, parameters))
    hessian[:, rows, columns] = upper_triangle
    hessian[:, columns, rows] = upper_triangle
    return _Expansion(values[0], (first_order / steps).T, hessian)


def _newton_step(
    point: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    radius: np.ndarray,
    pinned: np.ndarray,
) -> np.ndarray:
    """Return a step (search, parameter) uphill that is no longer than the radius on any axis."""
    free = ~pinned & ~_leaves_cube(point, gradient)
    step = _step_along(free, gradient, hessian, radius)
    free &= ~_leaves_cube(point, step)
    step = _step_along(free, gradient, hessian, radius)
    excess = np.maximum(np.abs(step).max(axis=1) / radius, 1)
    return step / excess[:, None]


def _leaves_cube(point: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Return, for each axis, whether the point is on a face and the direction leads outwards."""
    return ((point <= 0) & (direction < 0)) | ((point >= 1) & (direction > 0))


def _step_along(
    free: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, radius: np.ndarray
) -> np.ndarray:
    """Return Newton's step within the `free` axes: slope over curvature, along each eigenvector.

    Curvatures count by their size, so the step goes uphill even where the objective is not concave.
    """
    both_free = free[:, None] & free[..., None]
    curvatures, directions = np.linalg.eigh(-hessian * both_free)
    slopes = np.einsum("pij,pi->pj", directions, gradient * free)
    # Each direction is cut to the radius on its own, so a flat one does not stall the others.
    least_curvatures = np.abs(slopes) / radius[:, None] + _LEAST_CURVATURE
    lengths = slopes / np.maximum(np.abs(curvatures), least_curvatures)
    return np.einsum("pij,pj->pi", directions, lengths) * free
