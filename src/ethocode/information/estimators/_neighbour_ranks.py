"""Kernels of the nearest-neighbour estimator for counts; `neighbours` gives its formula.

A *level* is a distinct count of a cell. All labellings share one table of trials by (level,
column), with a column for each labelling and stimulus, so no distance is ever computed between
trials. With 200 permutations, the whole estimate is 28 times as fast as frites (docs/speed.md).
"""

import numpy as np

from ethocode.compute import kernel

# Outside these limits, adding one-hot rows costs more than counting one by one.
_MOST_ONE_HOT_STIMULI = 64
_LEAST_ONE_HOT_LABELLINGS = 4
# The most rows whose sum fits in a byte, rounded down to a multiple of 4.
_ROWS_PER_BYTE = 252


@kernel()
def count_of_each_level(values: np.ndarray, words: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the count that each level stands for, one cell after another.

    `values` and their ranks `words` are (cell, trial); a cell's levels begin at `starts`.
    """
    counts = np.empty(starts[-1] + words[-1].max() + 1, np.int64)
    for cell, start in enumerate(starts):
        for trial in range(words.shape[1]):
            counts[start + words[cell, trial]] = values[cell, trial]
    return counts


@kernel()
def sum_rank_terms(
    words: np.ndarray,
    level_sizes: np.ndarray,
    levels: np.ndarray,
    position: np.ndarray,
    columns: np.ndarray,
    stimuli: int,
    psi: np.ndarray,
) -> np.ndarray:
    """Sum psi(1) - psi(m) over trials, for each (cell, labelling).

    Parameters
    ----------
    words
        Each trial's level, (cell, trial).
    level_sizes, position
        The number of trials at each level, and where it lies; one cell after another.
    levels
        The number of levels of each cell.
    columns
        Each trial's column of the table, (trial, labelling).
    stimuli
        The number of columns of one labelling.
    psi
        The digamma function at the whole numbers.
    """
    labellings = columns.shape[1]
    width = labellings * stimuli
    use_one_hot = stimuli <= _MOST_ONE_HOT_STIMULI and labellings >= _LEAST_ONE_HOT_LABELLINGS
    one_hot = _one_hot(columns, width) if use_one_hot else np.zeros((0, width), np.uint8)

    sums = np.empty((len(words), labellings))
    workspace = np.empty((levels.max(), width), np.int32)
    start = 0
    for cell, cell_levels in enumerate(levels):
        sizes = level_sizes[start : start + cell_levels]
        table = workspace[:cell_levels]
        table[:] = 0
        if use_one_hot:
            _count_by_one_hot(table, words[cell], sizes, one_hot)
        else:
            _count_one_by_one(table, words[cell], columns)
        terms = _column_terms(table, sizes, position[start : start + cell_levels], psi)
        for labelling in range(labellings):
            sums[cell, labelling] = terms[labelling * stimuli : (labelling + 1) * stimuli].sum()
        start += cell_levels
    return sums


@kernel()
def _one_hot(columns: np.ndarray, width: int) -> np.ndarray:
    """Return (trial, column), with 1 where the trial belongs to the column."""
    one_hot = np.zeros((len(columns), width), np.uint8)
    for trial in range(len(columns)):
        for column in columns[trial]:
            one_hot[trial, column] = 1
    return one_hot


@kernel()
def _count_one_by_one(table: np.ndarray, trial_levels: np.ndarray, columns: np.ndarray) -> None:
    """Add each trial to the table, once for each labelling."""
    for trial, level in enumerate(trial_levels):
        for labelling in range(columns.shape[1]):
            table[level, columns[trial, labelling]] += 1


@kernel()
def _count_by_one_hot(
    table: np.ndarray, trial_levels: np.ndarray, sizes: np.ndarray, one_hot: np.ndarray
) -> None:
    """Fill the table for all labellings at once, by summing each level's one-hot rows.

    The sums are made in bytes and four rows at a time, which the processor does many at once.
    """
    trials, ends = _sorted_by_level(trial_levels, sizes)
    subtotal = np.empty(table.shape[1], np.uint8)
    for level, end in enumerate(ends):
        for first in range(end - sizes[level], end, _ROWS_PER_BYTE):
            last = min(first + _ROWS_PER_BYTE, int(end))
            subtotal[:] = 0
            for k in range(first, last - 3, 4):
                a = one_hot[trials[k]]
                b = one_hot[trials[k + 1]]
                c = one_hot[trials[k + 2]]
                d = one_hot[trials[k + 3]]
                for column in range(len(subtotal)):
                    subtotal[column] += a[column] + b[column] + c[column] + d[column]
            left_over = (last - first) % 4
            for k in range(last - left_over, last):
                _add_row(subtotal, one_hot[trials[k]])
            _add_row(table[level], subtotal)


@kernel(inline="always")
def _add_row(total: np.ndarray, row: np.ndarray) -> None:
    """Add `row` to `total` in place."""
    for column in range(len(total)):
        total[column] += row[column]


@kernel()
def _sorted_by_level(trial_levels: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the trials sorted by level, and where each level ends among them (a counting sort)."""
    next_place = np.empty(len(sizes), np.int64)
    start = 0
    for level, size in enumerate(sizes):
        next_place[level] = start
        start += size
    trials = np.empty(len(trial_levels), np.int64)
    for trial, level in enumerate(trial_levels):
        trials[next_place[level]] = trial
        next_place[level] += 1
    return trials, next_place


@kernel()
def _column_terms(
    table: np.ndarray, sizes: np.ndarray, position: np.ndarray, psi: np.ndarray
) -> np.ndarray:
    """Sum psi(1) - E psi(m) over the trials of each column.

    Unsigned indices spare Numba its check for negative ones.
    """
    terms = np.zeros(table.shape[1])
    lone = np.empty(table.shape[1], np.uint32)
    term_of_count = np.zeros(sizes.max() + 2)
    for level, row in enumerate(table):
        # Each of n >= 2 trials that share a level and a stimulus adds psi(n) - psi(level's size).
        term_of_count[1] = 0
        for n in range(2, sizes[level] + 1):
            term_of_count[n] = n * (psi[n] - psi[sizes[level]])
        lone_count = 0
        for column in range(len(row)):
            terms[column] += term_of_count[np.uint32(row[column])]
            lone[np.uint32(lone_count)] = column  # kept only if the count moves on
            if row[column] == 1:
                lone_count += 1
        _add_lone_terms(terms, lone[:lone_count], level, table, sizes, position, psi, term_of_count)
    return terms


@kernel()
def _add_lone_terms(
    terms: np.ndarray,
    lone: np.ndarray,
    level: int,
    table: np.ndarray,
    sizes: np.ndarray,
    position: np.ndarray,
    psi: np.ndarray,
    term_of_count: np.ndarray,
) -> None:
    """Walk outwards from `level` until each lone trial has met its stimulus again.

    `lone` lists the columns with one trial at this level. It and `term_of_count` are overwritten.
    """
    below = level - 1
    above = level + 1
    passed = sizes[level] - 1
    waiting = len(lone)
    while waiting > 0 and (below >= 0 or above < len(sizes)):
        if _below_is_nearer(position, level, below, above):
            shell = below
            below -= 1
        else:
            shell = above
            above += 1
        _fill_shell_terms(term_of_count, sizes[shell], passed, psi)
        row = table[shell]
        still_waiting = 0
        for k in range(waiting):
            column = lone[k]
            terms[column] += term_of_count[np.uint32(row[column])]
            lone[np.uint32(still_waiting)] = column  # kept only if the count moves on
            if row[column] == 0:
                still_waiting += 1
        waiting = still_waiting
        passed += sizes[shell]
    for k in range(waiting):  # the only trial of its stimulus tells nothing
        terms[lone[k]] += psi[1] - psi[passed + 1]


@kernel(inline="always")
def _below_is_nearer(position: np.ndarray, level: int, below: int, above: int) -> bool:
    """Tell whether the next level down is the nearer one, or the only one left."""
    if above == len(position):
        return True
    if below < 0:
        return False
    return position[level] - position[below] <= position[above] - position[level]


@kernel(inline="always")
def _fill_shell_terms(term_of_count: np.ndarray, size: int, passed: int, psi: np.ndarray) -> None:
    """Set entry n to psi(1) - E psi(m), if n of a level's `size` tied trials have the stimulus.

    `passed` trials are nearer. With n = size, m is passed + 1; each smaller n follows from the one
    above it by a recurrence. Entry 0 stays 0.
    """
    excess = 0.0  # E psi(m) - psi(passed + 1)
    for n in range(size, 0, -1):
        term_of_count[n] = psi[1] - psi[passed + 1] - excess
        excess = (excess + 1 / n) * ((size - n + 1) / (size - n + 1 + passed))
