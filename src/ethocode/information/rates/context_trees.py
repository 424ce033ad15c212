"""Entropy and information rates by context-tree weighting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import parallel_map
from ethocode.core import Estimate, InputError, Note, NoteKind, in_seconds, require_whole
from ethocode.information.estimators.entropy_intervals import unseen_entropy
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.rates.coincidences import draw_rotations, time_information, total_entropy
from ethocode.information.rates.repeats import (
    LEAST_REPEATS,
    as_repeats,
    cell_counts,
    labelled_rate,
    unrepeated_cells,
)
from ethocode.information.rates.replicates import (
    Replicated,
    non_negative_ends,
    replicated_mean,
)
from ethocode.information.rates.weighting import TreeEntropy, tree_entropy
from ethocode.information.samples.sample import rank_words
from ethocode.stats import JACKKNIFE_BLOCKS, Seed, jackknife_variance, student_margin

# Limits on memory: every node counts every symbol, and a table recodes all numbers to the largest.
_MOST_SYMBOLS = 32
_MOST_DEPTH = 64
_LARGEST_SYMBOL = 10**6
# The deepest level matters if it lowers the rate by this share of the margin. The share is a rule
# of thumb, below 1 because the levels that were not tried may each add about as much.
_NOTABLE_GAIN = 0.25

_TOO_SHALLOW = Note(
    "Few data or long memory: the deepest contexts still matter, so the rate may be off by more "
    "than its interval. Raise the depth.",
    NoteKind.TOO_FEW,
)
_FEW_REPEATS = Note(
    "Too few repeats: many contexts are seen only once at their time, so some bias may "
    "remain. The interval allows for it.",
    NoteKind.TOO_FEW,
)


class _CellRate(NamedTuple):
    """One cell's value, low and high in nats a bin, and what to doubt about them."""

    ends: np.ndarray
    is_too_shallow: bool
    is_undersampled: bool = False


def entropy_rate(
    sequence: ArrayLike, bin_width: float | None = None, *, depth: int = 16, level: float = 0.95
) -> Estimate:
    """Estimate the entropy rate of a stationary sequence.

    The estimate averages over every pruning of a tree of contexts, by its evidence. Its variance
    is the posterior's, or that between blocks of time or between records if that is larger.

    Parameters
    ----------
    sequence
        Counts or other small whole numbers: (time), (record, time) or (record, unit, time).
        Records must be independent. Their first `depth` bins, but at most half, serve only as
        context.
    bin_width
        In seconds.
    depth
        The longest context, in bins. It must reach as far as the memory does.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        For each unit, in bits/s; or in bits a symbol without a `bin_width`.

    References
    ----------
    Kennel, Shlens, Abarbanel & Chichilnisky (2005). Estimating entropy rates with Bayesian
    confidence intervals. Neural Comput 17:1531.

    Grassberger (2003). Entropy estimates from insufficient samplings. arXiv physics/0307138.

    Examples
    --------
    >>> round(entropy_rate(np.random.default_rng(0).integers(0, 4, 10_000)).value, 2)
    2.0
    """
    bin_width = in_seconds(bin_width)
    require_whole("depth", depth, 0, _MOST_DEPTH)
    unit = "bits/s"
    if bin_width is None:
        unit = "bits/symbol"
        bin_width = 1
    cells, batch = as_repeats(sequence, bin_width, least_repeats=1)

    def estimate(cell: np.ndarray) -> _CellRate:
        return _cell_entropy_rate(cell_counts(cell), depth, level)

    rates = parallel_map(estimate, list(cells), label="Context trees")
    nats = np.array([rate.ends for rate in rates])
    notes = batch.notes({_TOO_SHALLOW: np.array([rate.is_too_shallow for rate in rates])})
    return labelled_rate(nats * BITS_PER_NAT / bin_width, batch, "context tree", notes, level, unit)


def context_tree_rate(
    responses: ArrayLike,
    bin_width: float,
    *,
    unrepeated: ArrayLike | None = None,
    depth: int = 10,
    level: float = 0.95,
    rng: Seed = 0,
) -> Estimate:
    """Estimate the information rate from repeats of one long stimulus.

    It is the information that a bin carries about its time in the stimulus, given its context.
    The contexts are the leaves of one tree, which is grown from all times and pruned by its
    evidence. The removal of the bias and the interval are those of `direct_rate`.

    Parameters
    ----------
    responses
        Counts (repeat, time) or (repeat, unit, time), with 8 or more repeats.
    bin_width
        In seconds.
    unrepeated
        Responses to fresh stimuli of the same kind, for the total entropy.
    depth
        The longest context, in bins. It must reach as far as the memory does.
    level
        The share of experiments in which the interval should hold the truth.
    rng
        The seed of the rotations.

    Returns
    -------
    Estimate
        In bits/s, for each unit.

    References
    ----------
    Shlens, Kennel, Abarbanel & Chichilnisky (2007). Estimating information rates with confidence
    intervals in neural spike trains. Neural Comput 19:1683.

    Examples
    --------
    >>> coin_tosses = np.random.default_rng(0).integers(0, 2, 5000)
    >>> round(context_tree_rate(np.tile(coin_tosses, (10, 1)), bin_width=1, depth=2).value, 2)
    1.0
    """
    bin_width = in_seconds(bin_width)
    require_whole("depth", depth, 0, _MOST_DEPTH)
    cells, batch = as_repeats(responses, bin_width, LEAST_REPEATS)
    fresh_cells = unrepeated_cells(unrepeated, cells, bin_width)
    rotations = draw_rotations(rng, repeats=cells.shape[1])

    def estimate(cell: int) -> _CellRate:
        repeats = cell_counts(cells[cell])
        fresh = None if fresh_cells is None else cell_counts(fresh_cells[cell])
        return _cell_information_rate(repeats, fresh, rotations, depth, level)

    rates = parallel_map(estimate, range(len(cells)), label="Context trees")
    bits = np.array([rate.ends for rate in rates]) * BITS_PER_NAT / bin_width
    is_too_shallow = np.array([rate.is_too_shallow for rate in rates])
    is_undersampled = np.array([rate.is_undersampled for rate in rates])
    notes = batch.notes({_TOO_SHALLOW: is_too_shallow, _FEW_REPEATS: is_undersampled})
    return labelled_rate(bits, batch, "context tree", notes, level)


def _cell_entropy_rate(counts: np.ndarray, depth: int, level: float) -> _CellRate:
    """Return the entropy rate of one cell's (record, time)."""
    entropy = _tree_of(counts, depth)
    # The posterior does not know how slowly the contexts mix. Blocks of time show that, and so do
    # the records, which matters if they are too short for long blocks.
    variances = [entropy.variance, _variance_of_mean(entropy.surprise_by_time)]
    if len(counts) >= LEAST_REPEATS:
        variances.append(_variance_of_mean(entropy.surprise_by_record))
    margin = student_margin(max(variances), JACKKNIFE_BLOCKS - 1, level)
    reach = max(margin, unseen_entropy(counts.size, level))
    ends = non_negative_ends(entropy.value, reach, reach)
    possible_symbols = max(int(counts.max()) + 1, 2)
    ends = np.clip(ends, 0, np.log(possible_symbols))
    return _CellRate(ends, entropy.deepest_gain > _NOTABLE_GAIN * margin)


def _cell_information_rate(
    repeats: np.ndarray,
    unrepeated: np.ndarray | None,
    rotations: np.ndarray,
    depth: int,
    level: float,
) -> _CellRate:
    """Return the total entropy rate less the noise entropy rate, from one cell's counts."""
    # Only the contexts lump a very active cell's largest counts together, and not the bin itself.
    tree = _tree_of(np.minimum(_numbered([repeats]), _MOST_SYMBOLS - 1), depth)
    leaves = tree.leaf_of_node[tree.deepest_node]
    contexts = _numbered([leaves])
    words = _numbered([leaves, repeats[:, -leaves.shape[1] :]])
    # The chain rule: I(bin; time | context) = I(context and bin; time) - I(context; time).
    information = time_information(words, rotations) - time_information(contexts, rotations)
    if unrepeated is not None:
        noise = total_entropy(words) - total_entropy(contexts) - information
        tree = _tree_of(unrepeated, depth)
        information = _replicated_entropy(tree) - noise
    margin = information.margin(level)
    return _CellRate(
        information.ends(level, unseen_entropy(repeats.size, level)),
        is_too_shallow=tree.deepest_gain > _NOTABLE_GAIN * margin,
        is_undersampled=abs(information.bias) > margin,
    )


def _variance_of_mean(series: np.ndarray) -> float:
    """Return the variance of a dependent series' mean, from blocks of it."""
    return float(jackknife_variance(replicated_mean(series)[1:]))


def _tree_of(counts: np.ndarray, depth: int) -> TreeEntropy:
    """Weigh the contexts of one cell's (record, time)."""
    seen = _symbols_seen(counts)
    return tree_entropy(_recoded(counts, seen), len(seen), depth)


def _numbered(letters: list[np.ndarray]) -> np.ndarray:
    """Give the different combinations of letters, each (repeat, time), numbers from 0."""
    stacked = np.stack(letters, dtype=np.int64).reshape(1, len(letters), -1)
    return rank_words(stacked).reshape(letters[0].shape)


def _replicated_entropy(tree: TreeEntropy) -> Replicated:
    """Return a tree's entropy, with the differences between blocks that its surprises show."""
    surprise = replicated_mean(tree.surprise_by_time)
    return Replicated(tree.value + surprise - surprise[0])


def _symbols_seen(counts: np.ndarray) -> np.ndarray:
    """Return the different counts in ascending order, if a tree can hold them."""
    if counts.max() > _LARGEST_SYMBOL:
        raise InputError("The symbols must be whole numbers below a million.")
    seen = np.flatnonzero(np.bincount(counts.ravel()))
    if len(seen) > _MOST_SYMBOLS:
        raise InputError(
            f"There are {len(seen)} different counts, above the limit of {_MOST_SYMBOLS}; "
            "use narrower bins."
        )
    return seen


def _recoded(counts: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Replace each count by its index in `seen`."""
    index = np.zeros(seen[-1] + 1, np.uint8)
    index[seen] = np.arange(len(seen))
    return index[counts]
