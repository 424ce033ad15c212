"""What is assumed of a field before the data. Each prior picks its own settings by the evidence."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial, reduce

import numpy as np

from ethocode.encoding.evidence import Posterior, Problem, posteriors

Shape = tuple[int, ...]
Prior = Callable[[Problem, Shape, float | None], list[Posterior]]
Point = tuple[int, ...]
_MOST_SELECTED, _MOST_MOVES = 400, 200


def flat(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Assume nothing: least squares, which is also the whitened spike-triggered average."""
    return posteriors(problem, None, 0)


def ridge(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Weights are small."""
    return posteriors(problem, None, strength)


def smooth(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Neighbouring weights are alike: first or second differences along each axis are small."""
    frequencies = [np.pi * np.arange(size) / size for size in shape]
    cosines = [np.cos(np.outer(np.arange(len(f)) + 0.5, f)) for f in frequencies]
    basis = reduce(np.kron, [c / np.linalg.norm(c, axis=0) for c in cosines])
    # Cosines diagonalise the differences. The mean level is held as loosely as the slowest wave.
    rough = np.ravel(reduce(np.add.outer, [2 - 2 * np.cos(f) for f in frequencies]))
    rough[0] = rough[1:].min(initial=1)
    return _best(posteriors(problem, basis / rough ** (order / 2), strength) for order in (1, 2))


def sparse(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Few weights are not 0. They are added greedily, and each costs the nats that name it."""
    found, size = [], len(problem.gram)
    for output in range(len(problem.squares)):
        own = problem.of_outputs([output])
        order, tried = _greedy_order(own), []
        for count in np.unique(np.geomspace(1, len(order), 16).round().astype(int)):
            kept = order[:count]
            (one,) = posteriors(
                replace(own, gram=own.gram[np.ix_(kept, kept)], cross=own.cross[kept]),
                None,
                strength,
            )
            ways = np.log((size - np.arange(count)) / (1 + np.arange(count))).sum()
            tried.append((replace(one, evidence=one.evidence - ways), kept))
        one, kept = max(tried, key=lambda pair: pair[0].evidence)
        # A weight that was left out keeps the doubt that it would have alone.
        axes, spreads, weights = (
            np.eye(size),
            1 / np.maximum(np.diag(own.gram), 1e-12 * own.gram.max()),
            np.zeros(size),
        )
        axes[np.ix_(kept, kept)], spreads[kept], weights[kept] = one.axes, one.spreads, one.weights
        pull = np.bincount(kept, one.pull, size)
        found.append(replace(one, weights=weights, axes=axes, spreads=spreads, pull=pull))
    return found


def asd(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Weights are smooth, over a length of its own along each axis (Sahani & Linden 2003)."""
    return [one for one, _ in _smoothness(problem, shape, strength)]


def ald(problem: Problem, shape: Shape, strength: float | None) -> list[Posterior]:
    """Weights are local along each axis, and in frequency too (Park & Pillow 2011)."""
    found = []
    for output, (first, lengths) in enumerate(_smoothness(problem, shape, strength)):
        own, power = problem.of_outputs([output]), first.weights.reshape(shape) ** 4 + 1e-300

        def solve(point: Point, own: Problem = own) -> Posterior:
            factors = [
                _axis_factor(size, *point[4 * k : 4 * k + 4]) for k, size in enumerate(shape)
            ]
            return posteriors(own, reduce(np.kron, factors), strength)[0]

        start, limits = [], []
        for axis, (size, length) in enumerate(zip(shape, lengths, strict=True)):
            mass = np.moveaxis(power, axis, 0).reshape(size, -1).sum(axis=1)
            start += [
                length,
                0,
                round(2 * np.log2(max(size / 4, 1))),
                int(mass.argmax() * min(size, 32) / size),
            ]
            limits += [
                _lengths(size),
                range(8 * (size > 3) or 1),
                _lengths(4 * size * (size > 1) or 1),
                range(min(size, 32)),
            ]
        local = _climb(cache(solve), tuple(start), limits)[0]
        found.append(max(first, local, key=lambda one: one.evidence))
    return found


PRIORS: dict[str, Prior] = {
    "flat": flat,
    "ridge": ridge,
    "smooth": smooth,
    "sparse": sparse,
    "asd": asd,
    "ald": ald,
}


def _best(candidates: Iterable[list[Posterior]]) -> list[Posterior]:
    return [max(own, key=lambda one: one.evidence) for own in zip(*candidates, strict=True)]


def _greedy_order(problem: Problem) -> np.ndarray:
    """Pick, one after another, the weight that explains most of what is left."""
    left, room = problem.cross[:, 0].copy(), np.diag(problem.gram).copy()
    floor, order = 1e-9 * room, list[int]()
    factor = np.zeros((min(len(left), _MOST_SELECTED, max(int(problem.rows) // 3, 1)), len(left)))
    for k in range(len(factor)):
        if not (room > floor).any():
            break
        order.append(int(np.argmax(np.where(room > floor, left**2 / np.maximum(room, 1e-300), -1))))
        root = np.sqrt(room[order[-1]])
        factor[k] = (problem.gram[order[-1]] - factor[:k, order[-1]] @ factor[:k]) / root
        left, room = left - factor[k] * (left[order[-1]] / root), room - factor[k] ** 2
    return np.array(order or [0])


def _smoothness(
    problem: Problem, shape: Shape, strength: float | None
) -> list[tuple[Posterior, Point]]:
    @cache
    def solve(point: Point) -> list[Posterior]:
        return posteriors(problem, reduce(np.kron, map(_axis_factor, shape, point)), strength)

    limits = [_lengths(size) for size in shape]
    start = tuple(min(2, limit[-1]) for limit in limits)

    def of_output(output: int, point: Point) -> Posterior:
        return solve(point)[output]

    return [_climb(partial(of_output, k), start, limits) for k in range(len(problem.squares))]


def _lengths(size: int) -> range:
    """Return the steps k for lengths of 2^(k/2) samples, from none to speak of up to the axis."""
    return range(-3, round(2 * np.log2(size)) + 1) if size > 1 else range(1)


@lru_cache(2048)
def _axis_factor(
    size: int, length: int, frequency: int = 0, width: int | None = None, centre: int = 0
) -> np.ndarray:
    """Factor a Gaussian correlation, which may oscillate, seen through a Gaussian window."""
    position = np.arange(size)
    distance, scale = position - position[:, None], 2 ** (length / 2)
    covariance = np.exp(-0.5 * (distance / scale) ** 2) * np.cos(0.5 * frequency * distance / scale)
    if width is not None:
        window = np.exp(-0.25 * ((position - centre * max(size / 32, 1)) / 2 ** (width / 2)) ** 2)
        covariance *= np.outer(window, window)
    sizes, axes = np.linalg.eigh(covariance)
    kept = sizes > 1e-5 * sizes[-1]
    return axes[:, kept] * np.sqrt(sizes[kept])


def _climb(
    solve: Callable[[Point], Posterior], point: Point, limits: list[range]
) -> tuple[Posterior, Point]:
    """Move along one axis of a lattice at a time, for as long as the evidence rises."""
    for _ in range(_MOST_MOVES):
        before = point
        for axis, limit in enumerate(limits):
            for step in (1, -1):
                while (value := point[axis] + step) in limit:
                    moved = (*point[:axis], value, *point[axis + 1 :])
                    if solve(moved).evidence <= solve(point).evidence + 0.05:
                        break
                    point = moved
        if point == before:
            break
    return solve(point), point
