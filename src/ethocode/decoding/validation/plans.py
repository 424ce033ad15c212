"""Which trials train and test each fit, inner fits included, and how labels may be shuffled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import blocks
from ethocode.core import require_whole
from ethocode.decoding.validation._accuracy import add_correct
from ethocode.decoding.validation.trials import Split, Trials, as_codes, combinations
from ethocode.stats import Labels, assign_folds, beyond_gap, orders_within

# With this many outer folds, the others serve as each one's inner folds, so that two outer folds
# share each inner fit. Fewer leave nothing to train on, and more cost more than new folds would.
_OUTER_FOLDS_TO_REUSE = range(3, 7)
# Otherwise: as many inner folds as the default 5 outer folds give.
INNER_FOLDS = 4
# Labellings times trials in one batch, which bounds memory.
LABELS_AT_ONCE = 2**19


class InnerPart(NamedTuple):
    """An index into `Plan.inner`, and a mask of that split's test trials."""

    split: int
    rows: np.ndarray


@dataclass(frozen=True)
class Plan:
    """A cross-validation of exchangeable trials.

    Attributes
    ----------
    outer
        The fits whose predictions are scored.
    inner
        The fits that calibration needs; none without it.
    inner_parts
        For each outer split, the inner predictions that calibrate it. They are made by its own
        training trials, for its own training trials.
    strata
        Each trial's stratum. A shuffle exchanges labels only within one.
    whole_groups
        Each trial's group, if labels move only with their whole group.
    """

    labels: Labels
    outer: list[Split]
    inner: list[Split]
    inner_parts: list[list[InnerPart]]
    strata: np.ndarray
    whole_groups: np.ndarray | None

    # The sums over trials that the statistic needs.
    terms: ClassVar[int] = 1

    @cached_property
    def tested(self) -> np.ndarray:
        """The test trials of all outer splits, in turn."""
        return np.concatenate([split.test for split in self.outer])

    @property
    def tested_codes(self) -> np.ndarray:
        """The true class of each of those."""
        return self.labels.codes[self.tested]

    def labellings(self, seed: np.random.SeedSequence, shuffles: int) -> Iterator[np.ndarray]:
        """Yield batches of rows in which trial `row[i]` takes the label of trial i.

        The first row is the true labelling, and the shuffles follow.
        """
        generator = np.random.default_rng(seed)
        trials = len(self.strata)
        for batch in blocks(1 + shuffles, LABELS_AT_ONCE // trials):
            count = batch.stop - batch.start
            rows = orders_within(self.strata, count, generator, self.whole_groups)
            if batch.start == 0:
                rows[0] = np.arange(trials)
            yield rows

    def codes_under(self, labellings: np.ndarray) -> np.ndarray:
        """Return each trial's class, (labelling, trial)."""
        codes = np.empty_like(labellings)
        np.put_along_axis(codes, labellings, self.labels.codes[None], axis=1)
        return codes

    def training_classes(
        self, labellings: np.ndarray, split: Split
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `sizes` and the `orders` that a `Decoder` takes."""
        row_of_trial = np.empty(labellings.shape[1], int)
        row_of_trial[split.train] = np.arange(len(split.train))
        # The split lists its training trials by class, so this lists those that take their labels.
        return split.sizes, row_of_trial[labellings[:, split.train]]

    def class_shares(self, split: Split) -> np.ndarray:
        """Return the frequency of each class, which the test trials have no part in."""
        return split.sizes / split.sizes.sum()

    def add_to_totals(
        self, totals: np.ndarray, first: int, scores: np.ndarray, codes: np.ndarray, split: Split
    ) -> None:
        """Add one split's part of the test's statistic to `totals` (term, bin, labelling).

        `codes` (labelling, trial) are the classes that count as correct. The other arguments are
        those of `add_correct`.
        """
        correct = np.ascontiguousarray(codes[:, split.test])
        add_correct(totals[0], first, scores, correct, self._trial_weights)

    def statistics(self, totals: np.ndarray) -> list[np.ndarray]:
        """Return all that must stand out in the test, (bin, labelling): the balanced accuracy."""
        return [totals[0]]

    @cached_property
    def _trial_weights(self) -> np.ndarray:
        """What one test trial of each class adds to the balanced accuracy."""
        sizes = np.bincount(self.tested_codes)
        return 1 / (sizes * len(sizes))


def plan_folds(
    trials: Trials, folds: int | ArrayLike, generator: np.random.Generator, calibrate: bool = True
) -> Plan:
    """Lay out stratified folds, and refuse a class that some fit would not see."""
    labels = trials.labels
    if (trials.may_train & trials.may_test).any():
        fold = _outer_folds(trials, folds, generator)
        outer = outer_splits(trials, fold, gap=0)
    else:  # the two sets are apart already, so one fit serves
        fold = np.zeros(len(labels.codes), int)
        outer = [Split.of(labels, trials.may_train, trials.may_test)]
    _require_trainable(trials, outer)
    trials.require_every_class(trials.may_test, "to test on")

    inner: list[Split] = []
    inner_parts: list[list[InnerPart]] = []
    if calibrate:
        new_folds = partial(_new_inner_folds, trials, generator)
        inner, inner_parts = inner_splits(trials, outer, fold, new_folds, gap=0)
        _require_trainable(trials, inner)
    strata, whole_groups = _exchangeable(trials, fold)
    return Plan(labels, outer, inner, inner_parts, strata, whole_groups)


def outer_splits(trials: Trials, fold: np.ndarray, gap: int) -> list[Split]:
    """Test on each fold, and train on the trials that lie more than `gap` trials away from it."""
    splits = []
    for held_out in np.unique(fold[trials.may_test]):
        train = trials.may_train & beyond_gap(fold == held_out, gap)
        splits.append(Split.of(trials.labels, train, trials.may_test & (fold == held_out)))
    return splits


def inner_splits(
    trials: Trials,
    outer: list[Split],
    outer_fold: np.ndarray,
    new_folds: Callable[[np.ndarray], np.ndarray],
    gap: int,
) -> tuple[list[Split], list[list[InnerPart]]]:
    """Cross-validate within each outer training set; return `Plan.inner` and `Plan.inner_parts`.

    An inner fit predicts all the trials that it did not train on, so that any outer split whose
    training set holds it can take the rows that it needs. `new_folds` gives folds to the trials of
    a mask, where the outer folds do not serve.
    """
    splits: list[Split] = []
    index_by_training_set: dict[bytes, int] = {}
    parts_by_outer = []
    for outer_split in outer:
        in_training = np.zeros(len(outer_fold), bool)
        in_training[outer_split.train] = True
        fold = outer_fold
        if len(outer) not in _OUTER_FOLDS_TO_REUSE:
            fold = np.full(len(outer_fold), -1)
            fold[in_training] = new_folds(in_training)
        parts = []
        for held_out in np.unique(fold[in_training]):
            train = in_training & beyond_gap(fold == held_out, gap)
            key = train.tobytes()
            if key not in index_by_training_set:
                index_by_training_set[key] = len(splits)
                splits.append(Split.of(trials.labels, train, trials.may_train & ~train))
            index = index_by_training_set[key]
            judges = in_training & (fold == held_out)
            parts.append(InnerPart(index, rows=judges[splits[index].test]))
        parts_by_outer.append(parts)
    return splits, parts_by_outer


def _outer_folds(
    trials: Trials, folds: int | ArrayLike, generator: np.random.Generator
) -> np.ndarray:
    """Return each trial's fold: as given, or stratified by class and role (-1 if unused)."""
    labels = trials.labels
    if np.ndim(folds) > 0:
        return as_codes("folds", folds, labels)
    require_whole("folds", folds, 2)
    count = np.asarray(folds).item()
    trials.require_a_trial_a_fold(count)
    strata = trials.roles * len(labels.names) + labels.codes
    used = trials.used
    fold = np.full(len(labels.codes), -1)
    fold[used] = assign_folds(strata[used], count, generator, trials.groups_of(used))
    return fold


def _require_trainable(trials: Trials, splits: list[Split]) -> None:
    """Refuse a class that some fit would not see."""
    for split in splits:
        trials.require_every_class(split.train, "to train on in some fold")


def _new_inner_folds(
    trials: Trials, generator: np.random.Generator, in_training: np.ndarray
) -> np.ndarray:
    """Return a fold for each trial of a training set; few groups make fewer folds."""
    groups = trials.groups_of(in_training)
    count = INNER_FOLDS
    if groups is not None:
        count = int(np.clip(len(np.unique(groups)), 2, INNER_FOLDS))
    return assign_folds(trials.labels.codes[in_training], count, generator, groups)


def _exchangeable(trials: Trials, fold: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return `Plan.strata` and `Plan.whole_groups`.

    A label stays in its role and fold, so that every shuffle has the same class sizes in each fit.
    It also stays in its group, unless each group has one label: then whole groups are exchanged.
    """
    if trials.groups is None:
        return combinations(trials.roles, fold), None
    if not trials.has_one_label_a_group:
        return combinations(trials.roles, fold, trials.groups), None
    strata = combinations(trials.roles, fold)
    # A group that spans several strata moves separately in each.
    return strata, combinations(trials.groups, strata)
