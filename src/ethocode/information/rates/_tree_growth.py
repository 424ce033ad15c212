"""Compiled loops that grow context trees, a level at a time.

Each level costs one pass over the samples and no sorting, where `numpy.unique` would sort them
all. A whole tree takes 0.024 s for 10^5 bins and 1.4 s for 10^7 (docs/speed.md).

`padded` is (record, depth + time): the symbols, after `depth` earlier ones. An extra symbol stands
for the time before a record starts. `node` is (record, time): the deepest node that each sample
has reached. Nodes are numbered level by level.
"""

import numpy as np

from ethocode.compute import kernel


@kernel()
def root_counts(records: np.ndarray, symbols: int) -> np.ndarray:
    """Return how often each symbol occurs, (1, symbol)."""
    counts = np.zeros((1, symbols), np.int32)
    for record in range(len(records)):
        for t in range(records.shape[1]):
            counts[0, records[record, t]] += 1
    return counts


@kernel()
def grow_level(
    padded: np.ndarray, node: np.ndarray, lag: int, first: int, splits: np.ndarray, symbols: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move each sample of a node that splits to the child for its symbol `lag` bins ago.

    The last level began at node `first`, and `splits` has a flag for each of its nodes. Returns
    each child's parent within that level, and the counts (child, symbol).
    """
    depth = padded.shape[1] - node.shape[1]
    first_child = first + len(splits)
    child_of = np.full((len(splits), symbols + 1), -1, np.int32)
    most_children = min(node.size, splits.sum() * (symbols + 1))
    parents = np.empty(most_children, np.int32)
    counts = np.zeros((most_children, symbols), np.int32)
    children = 0
    for record in range(len(node)):
        for t in range(node.shape[1]):
            parent = node[record, t] - first
            if parent < 0 or not splits[parent]:
                continue
            earlier = padded[record, depth + t - lag]
            if child_of[parent, earlier] < 0:
                child_of[parent, earlier] = children
                parents[children] = parent
                children += 1
            child = child_of[parent, earlier]
            counts[child, padded[record, depth + t]] += 1
            node[record, t] = first_child + child
    return parents[:children].copy(), counts[:children].copy()


@kernel()
def mean_surprises(
    records: np.ndarray, node: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Look each sample up in `table` (node, symbol); return the mean of each record and time."""
    by_record = np.zeros(len(records))
    by_time = np.zeros(records.shape[1])
    for record in range(len(records)):
        of_record = 0.0
        for t in range(records.shape[1]):
            surprise = table[node[record, t], records[record, t]]
            of_record += surprise
            by_time[t] += surprise
        by_record[record] = of_record
    return by_record / records.shape[1], by_time / len(records)
