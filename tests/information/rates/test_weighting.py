from collections import defaultdict

import numpy as np
import pytest
from scipy.special import betaln, digamma

from ethocode.information.rates.weighting import tree_entropy
from ethocode.information.simulate import MarkovSource


def leaf_entropy(counts):
    """Grassberger's estimate, without the alternating term of the commonest symbol."""
    seen = np.sort(counts[counts > 0])
    alternating = (-1.0) ** seen * (digamma((seen + 1) / 2) - digamma(seen / 2)) / 2
    alternating[-1] = 0
    return digamma(seen.sum()) - seen @ (digamma(seen) + alternating) / seen.sum()


def weighted(sequence, times, lag, depth):
    """Return the log evidence and entropy of the binary symbols at these times, by recursion."""
    counts = np.bincount(sequence[times], minlength=2)
    uneven, flat = (betaln(*(counts + prior)) - betaln(prior, prior) for prior in (0.5, 4))
    as_leaf = np.logaddexp(np.log(0.9) + uneven, np.log(0.1) + flat)
    if lag > depth or counts.min() == 0:
        return as_leaf, leaf_entropy(counts)
    children = defaultdict(list)
    for time in times:
        earlier = sequence[time - lag] if time >= lag else "before the start"
        children[earlier].append(time)
    as_split = 0.0
    split_entropy = 0.0
    for child_times in children.values():
        log_evidence, entropy = weighted(sequence, child_times, lag + 1, depth)
        if len(child_times) == 1:
            entropy = leaf_entropy(counts)
        as_split += log_evidence
        split_entropy += entropy * len(child_times) / len(times)
    either = np.logaddexp(as_leaf, as_split)
    leaf_chance = np.exp(as_leaf - either)
    entropy = leaf_chance * leaf_entropy(counts) + (1 - leaf_chance) * split_entropy
    return either - np.log(2), entropy


@pytest.mark.parametrize(("depth", "start"), [(0, 0), (1, 1), (5, 5), (80, 75)])
def test_weighting_equals_its_recursion(depth, start):
    records = MarkovSource([0.2, 0.3, 0.6, 0.4]).sample(150)
    _, expected = weighted(records[0], list(range(start, 150)), 1, depth)
    assert tree_entropy(records, 2, depth).value == pytest.approx(expected)


def test_the_pruned_tree_has_the_contexts_of_the_source():
    # After a spike nothing earlier matters; after a silence, the bin before it does.
    (sequence,) = MarkovSource([0.1, 0.5, 0.8, 0.5]).sample(5000)
    tree = tree_entropy(sequence[None], 2, depth=5)
    leaves = tree.leaf_of_node[tree.deepest_node[0]]
    contexts = np.where(sequence[4:-1], 2, sequence[3:-2])
    assert len(set(zip(leaves, contexts, strict=True))) == len(set(leaves)) == 3
