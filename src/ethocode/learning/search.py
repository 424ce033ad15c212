"""Maximise many small likelihoods at once, each over the unit cube, and find their intervals.

An objective takes points (parameter, variant, problem) and the problems' numbers, and returns
(variant, problem). All problems step together, so one pass over the trials serves them all.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

Objective = Callable[[np.ndarray, np.ndarray], np.ndarray]
_STEP, _MOST_ROUNDS, _PATIENCE = 2e-5, 100, 30


def spread_points(count: int, size: int) -> np.ndarray:
    """Return points (parameter, count) that fill the unit cube evenly (a Kronecker sequence)."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / size) if size > 1 else 1.618
    steps = np.r_[1 / count, ratio ** -np.arange(1.0, size)][:size, None]
    return (steps * (np.arange(count) + 0.5)) % 1


def maximise(
    objective: Objective, problems: int, size: int, starts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best point (parameter, problem) and its value.

    A coarse search gives the best start in each of `starts` bands of the first parameter.
    """
    each = np.arange(problems)
    if not size:
        return np.empty((0, problems)), objective(np.empty((0, 1, problems)), each)[0]
    band = 2 * 2 ** min(size, 4)
    grid = spread_points(starts * band, size)
    coarse = objective(np.broadcast_to(grid[..., None], (*grid.shape, problems)), each)
    chosen = (
        coarse.reshape(starts, band, problems).argmax(axis=1) + band * np.arange(starts)[:, None]
    )
    points, values = climb(objective, grid[:, chosen.ravel()], np.tile(each, starts), rivals=starts)
    best = values.reshape(starts, problems).argmax(axis=0) * problems + each
    return points[:, best], values[best]


def climb(
    objective: Objective,
    start: np.ndarray,
    problems: np.ndarray,
    pinned: np.ndarray | None = None,
    rivals: int = 1,
    precision: float = 1e-8,
) -> tuple[np.ndarray, np.ndarray]:
    """Climb by Newton's method within a trust region, but not along `pinned` axes."""
    size, count = start.shape
    point, proposal, value = start.copy(), start.copy(), np.full(count, -np.inf)
    slope, curvature, radius = (
        np.zeros((count, size)),
        np.zeros((count, size, size)),
        np.full(count, 0.25),
    )
    active, fixed = np.arange(count), np.zeros((count, size), bool) if pinned is None else pinned.T
    for _ in range(_MOST_ROUNDS):
        found, gradient, hessian = _derivatives(objective, proposal[:, active], problems[active])
        better, moved = found > value[active], np.abs(proposal - point)[:, active].max(axis=0)
        radius[active] = np.where(
            better, np.maximum(radius[active], 2 * moved).clip(0, 0.5), moved / 4
        )
        won = active[better]
        point[:, won], value[won], slope[won], curvature[won] = (
            proposal[:, won],
            found[better],
            gradient[better],
            hessian[better],
        )
        here = point[:, active].T
        step = _newton_step(here, slope[active], curvature[active], radius[active], fixed[active])
        proposal[:, active] = (here + step).clip(0, 1).T
        hope = np.vecdot(step, slope[active])
        going = (hope > precision) & (radius[active] > 1e-7)
        if rivals > 1:  # a start that nears a better one's path would only repeat it
            best = value.reshape(rivals, -1).argmax(axis=0) * (count // rivals) + np.arange(
                count // rivals
            )
            leader = np.tile(best, rivals)[active]
            going &= (leader == active) | (
                np.abs(proposal[:, active] - proposal[:, leader]).max(axis=0) > 0.05
            )
            # Nor does one go on that would not catch up in many such steps.
            going &= value[active] + _PATIENCE * hope >= value[leader]
        if not len(active := active[going]):
            break
    return point, value


def profile_interval(
    objective: Objective, best: np.ndarray, peak: np.ndarray, z: float
) -> np.ndarray:
    """Return the ends (side, parameter, problem) where the profile likelihood drops z^2 / 2."""
    size, count = best.shape
    side, axis, problem = (index.ravel() for index in np.indices((2, size, count)))
    sign, centre, rows = 2 * side - 1, best[axis, problem], np.arange(len(axis))
    room, pinned = np.where(side, 1 - centre, centre), np.arange(size)[:, None] == axis
    inside, outside, distance = (
        np.zeros(len(rows)),
        np.full(len(rows), np.inf),
        np.minimum(0.05, room),
    )
    point, active = best[:, problem], rows[room > 0]
    for _ in range(12):
        if not len(active):
            break
        start = np.where(pinned, centre + sign * distance, point)[:, active].clip(0, 1)
        moved, value = climb(objective, start, problem[active], pinned[:, active], precision=1e-3)
        score, here = np.sqrt(2 * (peak[problem[active]] - value).clip(1e-12)), distance[active]
        within = score < z
        inside[active[within]], outside[active[~within]] = here[within], here[~within]
        point[:, active[within]] = moved[:, within]
        guess, low, high = here * np.minimum(z / score, 4), inside[active], outside[active]
        share = (guess - low) / (high - low)
        guess = np.where(
            np.isfinite(high) & (np.abs(share - 0.5) > 0.35) & (np.abs(score - z) > 0.02),
            (low + high) / 2,
            guess,
        )
        distance[active] = np.minimum(guess, room[active])
        active = active[(np.abs(score - z) > 0.02) & (low < room[active])]
    return (centre + sign * distance).clip(0, 1).reshape(2, size, count)


@cache
def _stencil(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return offsets (parameter, variant), and the matrix that fits a quadratic to them."""
    rows, columns = np.triu_indices(size)
    axes = np.eye(size)
    offsets = np.vstack([np.zeros(size), axes, axes[rows] + axes[columns]])
    terms = offsets[:, rows] * offsets[:, columns] / (1 + (rows == columns))
    return offsets.T, np.linalg.inv(np.column_stack([np.ones(len(offsets)), offsets, terms]))


def _derivatives(
    objective: Objective, points: np.ndarray, problems: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(points)
    offsets, solver = _stencil(size)
    steps = np.where(points > 0.5, -_STEP, _STEP)  # inwards, so that no point leaves the cube
    values = objective(points[:, None] + offsets[..., None] * steps[:, None], problems)
    terms, (rows, columns) = solver @ (values - values[0]).clip(-1e6, 1e6), np.triu_indices(size)
    hessian = np.empty((len(problems), size, size))
    hessian[:, rows, columns] = hessian[:, columns, rows] = (
        terms[size + 1 :] / (steps[rows] * steps[columns])
    ).T
    return values[0], (terms[1 : size + 1] / steps).T, hessian


def _newton_step(
    point: np.ndarray, slope: np.ndarray, hessian: np.ndarray, radius: np.ndarray, fixed: np.ndarray
) -> np.ndarray:
    def leaves(direction: np.ndarray) -> np.ndarray:
        return ((point <= 0) & (direction < 0)) | ((point >= 1) & (direction > 0))

    free = ~fixed & ~leaves(slope)
    for _ in range(2):  # again without the axes along which the step would leave the cube
        bends, axes = np.linalg.eigh(-hessian * (free[:, None] & free[..., None]))
        along = np.einsum("pij,pi->pj", axes, slope * free)
        # Each direction is cut to the radius on its own, so a flat one does not stall the others.
        lengths = along / np.maximum(np.abs(bends), np.abs(along) / radius[:, None] + 1e-9)
        step = np.einsum("pij,pj->pi", axes, lengths) * free
        free &= ~leaves(step)
    return step / np.maximum(np.abs(step).max(axis=1) / radius, 1)[:, None]
