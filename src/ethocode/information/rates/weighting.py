"""Context-tree weighting: the posterior of an entropy rate, in nats (Kennel et al. 2005).

A node is a context, most recent symbol first, with the counts of the symbol that came next. A
priori each node is a leaf or splits, with equal chances. One pass from the leaves to the root then
averages over all prunings of the tree.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammaln

from ethocode.information.estimators.bayesian import bin_terms, dirichlet_moments
from ethocode.information.rates._tree_growth import grow_level, mean_surprises, root_counts

# A leaf's prior is a Dirichlet of total weight 1, which expects a few symbols to dominate. Alone,
# it would prefer to cut a fair die into contexts that are each seen once. So with this chance the
# prior is instead a nearly flat one, with this pseudocount.
_FLAT_CHANCE = 0.1
_FLAT_PSEUDOCOUNT = 4


class TreeEntropy(NamedTuple):
    """The mean entropy of a symbol given its context.

    Attributes
    ----------
    value, variance
        The posterior's mean and variance.
    surprise_by_record, surprise_by_time
        The mean of -ln P(symbol | context) in each record, and at each time.
    deepest_gain
        How much the deepest level allowed lowers the entropy.
    deepest_node
        The longest context of each (record, time) in the tree. Neither has a record's first bins.
    leaf_of_node
        For each node, where its branch ends if the tree is pruned wherever that is the likelier.
    """

    value: float
    variance: float
    surprise_by_record: np.ndarray
    surprise_by_time: np.ndarray
    deepest_gain: float
    deepest_node: np.ndarray
    leaf_of_node: np.ndarray


class _Level(NamedTuple):
    """The contexts of one length: each one's parent in the level above, and (node, symbol)."""

    parents: np.ndarray
    counts: np.ndarray


class _Subtrees(NamedTuple):
    """The posterior of the subtree at each node of a level. Every field is (node).

    Attributes
    ----------
    samples
        How often the context occurs.
    log_evidence
        The log probability of the symbols that followed it.
    entropy, variance, deepest_gain
        As in `TreeEntropy`.
    """

    samples: np.ndarray
    log_evidence: np.ndarray
    entropy: np.ndarray
    variance: np.ndarray
    deepest_gain: np.ndarray


class _CountLookup(NamedTuple):
    """The different counts in a level. Most nodes are small, so functions of a count are shared.

    Attributes
    ----------
    values
        Each count or total that occurs, in ascending order.
    of_symbol, of_total
        Indices into `values`: of each count (node, symbol), and of each node's total.
    """

    values: np.ndarray
    of_symbol: np.ndarray
    of_total: np.ndarray

    def summed(self, per_value: np.ndarray) -> np.ndarray:
        """Sum a function of the count over each node's symbols."""
        return per_value[self.of_symbol].sum(axis=1)


def tree_entropy(records: np.ndarray, symbols: int, depth: int) -> TreeEntropy:
    """Weigh the contexts of (record, time), which holds the symbols 0 to `symbols` - 1.

    The first bins of each record serve only as context. Their own is too short, so they would
    make the rate of short records too high.
    """
    start = min(depth, records.shape[1] // 2)
    levels, deepest_node = _grow(records, symbols, depth, start)
    reached_depth = len(levels) > depth
    root, leaf_chances = _weigh(levels, reached_depth)
    surprises = _surprise_table(levels, leaf_chances)
    by_record, by_time = mean_surprises(records[:, start:], deepest_node, surprises)
    return TreeEntropy(
        value=root.entropy.item(),
        variance=root.variance.item(),
        surprise_by_record=by_record,
        surprise_by_time=by_time,
        deepest_gain=root.deepest_gain.item(),
        deepest_node=deepest_node,
        leaf_of_node=_leaf_of_each_node(levels, leaf_chances),
    )


def _grow(
    records: np.ndarray, symbols: int, depth: int, start: int
) -> tuple[list[_Level], np.ndarray]:
    """Return the levels from the root down, and the deepest node of each bin from `start` on."""
    # One symbol more stands for the time before a record starts.
    padded = np.pad(records, [(0, 0), (depth - start, 0)], constant_values=symbols)
    predicted = records[:, start:]
    node = np.zeros(predicted.shape, np.int32)
    no_parents = np.zeros(0, np.int32)
    levels = [_Level(no_parents, root_counts(predicted, symbols))]
    first_of_level = 0
    for lag in range(1, depth + 1):
        # Where only one symbol follows, longer contexts have nothing left to tell.
        splits = _has_several_symbols(levels[-1].counts)
        if not splits.any():
            break
        parents, counts = grow_level(padded, node, lag, first_of_level, splits, symbols)
        levels.append(_Level(parents, counts))
        first_of_level += len(splits)
    return levels, node


def _weigh(levels: list[_Level], reached_depth: bool) -> tuple[_Subtrees, list[np.ndarray]]:
    """Return the root's posterior, and for each level its nodes' chances of being a leaf."""
    deepest = len(levels) - 1
    subtrees = _as_leaves(levels[deepest].counts)
    leaf_chances = [np.ones(len(subtrees.samples))]
    for child_level in range(deepest, 0, -1):
        leaves = _as_leaves(levels[child_level - 1].counts)
        splits = _as_splits(subtrees, levels[child_level].parents, leaves)
        if reached_depth and child_level == deepest:
            splits = splits._replace(deepest_gain=leaves.entropy - splits.entropy)
        subtrees, leaf_chance = _mixture(leaves, splits)
        leaf_chances.insert(0, leaf_chance)
    return subtrees, leaf_chances


def _as_leaves(counts: np.ndarray) -> _Subtrees:
    """Return each node's posterior if it is a leaf."""
    samples = counts.sum(axis=1)
    lookup = _count_lookup(counts, samples)
    symbols = counts.shape[1]
    pseudocount = 1 / symbols
    if_uneven = np.log(1 - _FLAT_CHANCE) + _log_evidence(lookup, pseudocount, symbols)
    if_flat = np.log(_FLAT_CHANCE) + _log_evidence(lookup, _FLAT_PSEUDOCOUNT, symbols)
    variance = _entropy_variance(lookup, pseudocount)
    return _Subtrees(
        samples=samples,
        log_evidence=np.logaddexp(if_uneven, if_flat),
        entropy=_grassberger_entropy(lookup, samples),
        variance=np.where(_has_several_symbols(counts), variance, 0),
        deepest_gain=np.zeros(len(counts)),
    )


def _as_splits(children: _Subtrees, parents: np.ndarray, as_leaves: _Subtrees) -> _Subtrees:
    """Return each parent's posterior if it splits. One without children gets no samples."""
    samples = as_leaves.samples

    def over_children(per_child: np.ndarray) -> np.ndarray:
        return np.bincount(parents, per_child, len(samples))

    share = children.samples / samples[parents]
    # A context that was seen once shows nothing, least of all that its next symbol is certain.
    of_children = np.where(children.samples > 1, children.entropy, as_leaves.entropy[parents])
    entropy = over_children(share * of_children)
    within_children = over_children(share**2 * children.variance)
    # The shares are uncertain too. Under their Dirichlet posterior, a weighted mean has the
    # weighted variance of its terms, over n + 1.
    deviations = of_children - entropy[parents]
    from_shares = over_children(share * deviations**2) / (samples + 1)
    return _Subtrees(
        samples=over_children(children.samples),
        log_evidence=over_children(children.log_evidence),
        entropy=entropy,
        variance=within_children + from_shares,
        deepest_gain=over_children(share * children.deepest_gain),
    )


def _mixture(leaf: _Subtrees, split: _Subtrees) -> tuple[_Subtrees, np.ndarray]:
    """Average the two cases by their evidence; also return each node's chance of being a leaf."""
    has_children = split.samples > 0
    # P_weighted = (P_leaf + P_split) / 2, and the chance of a leaf is P_leaf / (P_leaf + P_split).
    log_weighted = np.logaddexp(leaf.log_evidence, split.log_evidence) - np.log(2)
    leaf_chance = np.where(has_children, expit(leaf.log_evidence - split.log_evidence), 1)
    split_chance = 1 - leaf_chance
    # The law of total variance.
    within_cases = leaf_chance * leaf.variance + split_chance * split.variance
    between_cases = leaf_chance * split_chance * (leaf.entropy - split.entropy) ** 2
    mixture = _Subtrees(
        samples=leaf.samples,
        log_evidence=np.where(has_children, log_weighted, leaf.log_evidence),
        entropy=leaf_chance * leaf.entropy + split_chance * split.entropy,
        variance=within_cases + between_cases,
        deepest_gain=split_chance * split.deepest_gain,
    )
    return mixture, leaf_chance


def _has_several_symbols(counts: np.ndarray) -> np.ndarray:
    """Flag the nodes after which more than one symbol was seen."""
    return np.count_nonzero(counts, axis=1) > 1


def _count_lookup(counts: np.ndarray, totals: np.ndarray) -> _CountLookup:
    """Find the different counts and totals, without sorting."""
    values = np.flatnonzero(np.bincount(np.concatenate([counts.ravel(), totals])))
    index = np.zeros(values[-1] + 1, np.int32)
    index[values] = np.arange(len(values))
    return _CountLookup(values, index[counts], index[totals])


def _log_evidence(lookup: _CountLookup, pseudocount: float, symbols: int) -> np.ndarray:
    """Return ln of prod[Gamma(n + b) / Gamma(b)] Gamma(A b) / Gamma(N + A b), for A symbols."""
    of_symbols = lookup.summed(gammaln(lookup.values + pseudocount) - gammaln(pseudocount))
    weight = symbols * pseudocount
    return of_symbols - (gammaln(lookup.values + weight) - gammaln(weight))[lookup.of_total]


def _entropy_variance(lookup: _CountLookup, pseudocount: float) -> np.ndarray:
    """Return the posterior variance of each node's entropy (Wolpert & Wolf 1995)."""
    first, second = bin_terms(lookup.values + pseudocount)
    posterior_weight = lookup.values + 1.0
    _, variance = dirichlet_moments(
        lookup.summed(first), lookup.summed(second), posterior_weight, lookup.of_total
    )
    return variance


def _grassberger_entropy(lookup: _CountLookup, totals: np.ndarray) -> np.ndarray:
    """Return each node's entropy, as psi(N) - sum[n G(n)] / N (after Grassberger 2003).

    G(n) = psi(n) + (-1)^n [psi((n + 1) / 2) - psi(n / 2)] / 2. Its bias falls exponentially with
    the counts, whereas the posterior mean is far too high where one symbol is rare, as spikes are.
    """
    n = lookup.values
    nonzero_n = np.maximum(n, 1)  # the terms of n = 0 vanish
    psi = digamma(nonzero_n)
    alternating = (-1.0) ** n * n * (digamma((n + 1) / 2) - digamma(nonzero_n / 2)) / 2
    # The alternating term is for rare symbols. Without that of the commonest one, a node that has
    # seen one symbol gets exactly 0.
    commonest = lookup.of_symbol.max(axis=1)
    terms = lookup.summed(n * psi + alternating) - alternating[commonest]
    return psi[lookup.of_total] - terms / totals


def _surprise_table(levels: list[_Level], leaf_chances: list[np.ndarray]) -> np.ndarray:
    """Return (node, symbol): the surprise of a symbol whose deepest context is that node.

    It is the mean over the node and its ancestors, each weighted by its chance of being the leaf.
    """
    tables = []
    chance_to_reach = np.ones((1, 1))
    mean_surprise = np.zeros((1, 1))
    for length, (parents, counts) in enumerate(levels):
        if length > 0:
            chance_to_reach = chance_to_reach[parents]
            mean_surprise = mean_surprise[parents]
        leaf_chance = leaf_chances[length][:, None]
        surprise = np.log(counts.sum(axis=1, keepdims=True) / np.maximum(counts, 1))
        mean_surprise = mean_surprise + chance_to_reach * leaf_chance * surprise
        chance_to_reach = chance_to_reach * (1 - leaf_chance)
        tables.append(mean_surprise.astype(np.float32))
    return np.concatenate(tables)


def _leaf_of_each_node(levels: list[_Level], leaf_chances: list[np.ndarray]) -> np.ndarray:
    """Return, for each node, its first ancestor that is likelier a leaf than not, or itself."""
    leaves = [np.zeros(1, int)]
    has_ended = leaf_chances[0] > 0.5
    first_of_level = 1
    for (parents, _), leaf_chance in zip(levels[1:], leaf_chances[1:], strict=True):
        own_numbers = first_of_level + np.arange(len(parents))
        leaves.append(np.where(has_ended[parents], leaves[-1][parents], own_numbers))
        has_ended = has_ended[parents] | (leaf_chance > 0.5)
        first_of_level += len(parents)
    return np.concatenate(leaves)
