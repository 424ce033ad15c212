"""Searches among delay vectors that are sorted along the diagonal of the state space.

No two vectors are nearer than their positions on that diagonal, so a search can stop early. In
docs/speed.md simplex projection is 35 times faster than kEDM's, and correlation sums are 19 times
faster than with SciPy's tree.

Indices in the inner loops are unsigned, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from ethocode.compute import kernel

# Distances are computed for this many neighbouring states at once, in vector instructions.
_SEARCH_CHUNK = 128
_PAIR_CHUNK = 512
# A search goes this much further than it must, since positions are rounded. Values are near 1.
_SLACK = 1e-12
# The cells of the table that turns a distance into a first guess at its radius.
_TABLE_CELLS = 4095


class SortedStates(NamedTuple):
    """Delay vectors in the order of their positions on the diagonal.

    Attributes
    ----------
    order
        The row that each had before sorting.
    positions, times
        Where each lies on the diagonal, and its sample in the series.
    by_axis
        The vectors, (axis, state).
    """

    order: np.ndarray
    positions: np.ndarray
    times: np.ndarray
    by_axis: np.ndarray


def sort_along_diagonal(vectors: np.ndarray, times: np.ndarray) -> SortedStates:
    """Sort vectors (state, axis) along the diagonal, where a smooth series varies most."""
    positions = vectors.sum(axis=1) / np.sqrt(vectors.shape[1])
    order = np.argsort(positions)
    by_axis = np.ascontiguousarray(vectors[order].T)
    return SortedStates(order, positions[order], times[order], by_axis)


@kernel()
def nearest_states(
    queries: SortedStates, library: SortedStates, exclusion: int
) -> tuple[np.ndarray, np.ndarray]:
    """Find each query's dimension + 1 nearest states, more than `exclusion` samples from it.

    Returns their squared distances and their sorted rows, both (query, neighbour), nearest first.
    A neighbour that does not exist has an infinite distance.
    """
    dimension, query_count = queries.by_axis.shape
    squares = np.full((query_count, dimension + 1), np.inf)
    rows = np.zeros((query_count, dimension + 1), np.int64)
    tie_ranks = np.zeros(dimension + 1, np.int64)
    chunk = np.empty(_SEARCH_CHUNK)
    vector = np.empty(dimension)
    for query in range(query_count):
        for axis in range(dimension):
            vector[axis] = queries.by_axis[axis, query]
        position = queries.positions[query]
        time = queries.times[query]
        # The states from `below` up to `above` have been searched.
        below = np.searchsorted(library.positions, position)
        above = below
        while True:
            reach = np.sqrt(squares[query, -1]) + _SLACK
            start, stop = _next_chunk(library.positions, position, below, above, reach)
            if start == stop:
                break
            below = min(below, start)
            above = max(above, stop)
            _squared_distances(vector, library.by_axis, start, stop, chunk)
            if _count_within(chunk, stop - start, squares[query, -1]) == 0:
                continue
            for j in range(stop - start):
                if chunk[j] <= squares[query, -1]:
                    lag = library.times[start + j] - time
                    if abs(lag) > exclusion:
                        rank = _tie_rank(lag)
                        _insert(squares[query], tie_ranks, rows[query], chunk[j], rank, start + j)
    return squares, rows


@kernel(inline="always")
def _next_chunk(
    positions: np.ndarray, position: float, below: int, above: int, reach: float
) -> tuple[int, int]:
    """Return (start, stop) of the unsearched states on the nearer side; empty if beyond `reach`."""
    gap_below = np.inf
    if below > 0:
        gap_below = position - positions[below - 1]
    gap_above = np.inf
    if above < len(positions):
        gap_above = positions[above] - position
    if min(gap_below, gap_above) > reach:
        return above, above
    if gap_below < gap_above:
        return max(below - _SEARCH_CHUNK, 0), below
    return above, min(above + _SEARCH_CHUNK, len(positions))


@kernel(inline="always")
def _tie_rank(lag: int) -> int:
    """Rank equally distant states as pyEDM does: the nearer in time first, then the earlier."""
    if lag > 0:
        return 2 * lag + 1
    return -2 * lag


@kernel(inline="always")
def _insert(
    squares: np.ndarray, ranks: np.ndarray, rows: np.ndarray, square: float, rank: int, row: int
) -> None:
    """Insert a state among neighbours sorted by (square, rank); the last one drops out."""
    place = len(squares)
    while place > 0:
        is_nearer = square < squares[place - 1]
        wins_tie = square == squares[place - 1] and rank < ranks[place - 1]
        if not (is_nearer or wins_tie):
            break
        if place < len(squares):
            squares[place] = squares[place - 1]
            ranks[place] = ranks[place - 1]
            rows[place] = rows[place - 1]
        place -= 1
    if place < len(squares):
        squares[place] = square
        ranks[place] = rank
        rows[place] = row


@kernel()
def count_close_pairs(
    states: SortedStates, blocks: np.ndarray, radii: np.ndarray, theiler: int
) -> np.ndarray:
    """Count the pairs of states more than `theiler` samples apart, each pair once.

    `blocks` has each sorted state's block of time. The counts are by (block of one, block of the
    other, the smallest radius that the pair lies strictly within).
    """
    block_count = blocks.max() + 1
    # One more radius, which is infinite, takes the pairs that only the slack lets in.
    edges = np.append(radii, np.inf)
    counts = np.zeros((block_count, block_count, len(edges)), np.int64)
    reach = radii[-1] + _SLACK
    cells_per_distance = _TABLE_CELLS / reach
    first_guess = np.searchsorted(radii, (np.arange(_TABLE_CELLS + 2) - 0.5) / cells_per_distance)
    chunk = np.empty(_PAIR_CHUNK)
    close = np.empty(_PAIR_CHUNK, np.uint32)
    times = states.times
    for one in range(len(times)):
        vector = states.by_axis[:, one].copy()
        end = np.searchsorted(states.positions, states.positions[one] + reach, "right")
        for start in range(one + 1, end, _PAIR_CHUNK):
            stop = min(start + _PAIR_CHUNK, end)
            _squared_distances(vector, states.by_axis, start, stop, chunk)
            close_count = _list_within(chunk, stop - start, reach * reach, close)
            for k in range(close_count):
                other = np.uint32(start + close[k])
                distance = np.sqrt(chunk[close[k]])
                radius = np.uint32(first_guess[np.uint32(distance * cells_per_distance)])
                while distance >= edges[radius]:
                    radius += np.uint32(1)
                if abs(times[one] - times[other]) > theiler:
                    counts[blocks[one], blocks[other], radius] += 1
    return counts[..., :-1]


@kernel(inline="always")
def _squared_distances(
    vector: np.ndarray, by_axis: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """Fill the start of `out` with the squared distances to the states from `start` to `stop`."""
    first = np.uint64(start)
    size = np.uint64(stop - start)
    for j in range(size):
        out[j] = (by_axis[0, first + j] - vector[0]) ** 2
    for axis in range(1, len(vector)):
        coordinate = vector[axis]
        for j in range(size):
            out[j] += (by_axis[axis, first + j] - coordinate) ** 2


@kernel(inline="always")
def _count_within(squares: np.ndarray, size: int, limit: float) -> int:
    """Count how many of the first `size` squares are at most `limit`."""
    count = 0
    for j in range(np.uint64(size)):
        if squares[j] <= limit:
            count += 1
    return count


@kernel(inline="always")
def _list_within(squares: np.ndarray, size: int, limit: float, out: np.ndarray) -> int:
    """List in `out` which of the first `size` squares are at most `limit`; return how many."""
    count = 0
    for j in range(size):
        # Storing every index, to be overwritten unless it counts, avoids an unpredictable branch.
        out[np.uint32(count)] = j
        if squares[j] <= limit:
            count += 1
    return count
