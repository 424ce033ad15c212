"""The cross-validation of labels that come in runs, when the responses drift.

Folds are stretches of the session. Training leaves a gap around the test fold, scores are adjusted
for the `Trends` within folds, and the test moves whole runs. `layouts` in
benchmarks/accuracy_decoding_drift.py shows what each of these is needed for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ethocode.compute import blocks
from ethocode.core import require_whole
from ethocode.decoding.validation._accuracy import decision_shares
from ethocode.decoding.validation.plans import (
    INNER_FOLDS,
    LABELS_AT_ONCE,
    InnerPart,
    Plan,
    inner_splits,
    outer_splits,
)
from ethocode.decoding.validation.trends import Trends
from ethocode.decoding.validation.trials import Split, Trials, as_codes
from ethocode.stats import Labels, consecutive_folds, label_memory
from ethocode.stats.label_order import count_runs
from ethocode.stats.runs import run_order_blocks

# Relabellings that cannot be scored are passed over, up to this many for each that is wanted.
_MOST_TRIES = 100
# Less is the rounding error of decisions that never vary.
_LEAST_VARIANCE = 1e-10
# Where to cut, in shares of a fold from the equal cuts. The first that can be scored is taken.
# Quarters come before halves, whose inner fits often miss a class once the gaps are left out.
_SHIFTS = (0.0, -0.25, 0.25, -0.5, 0.5)


@dataclass(frozen=True)
class RunPlan(Plan):
    """A plan whose labellings are rows of classes, since their sizes in a fold vary.

    Its `strata` only mark the trials that are used.

    Attributes
    ----------
    is_consecutive
        Whether each fold is one stretch of the session. A user's own folds or groups may not be.
    """

    is_consecutive: bool

    terms: ClassVar[int] = 2

    @cached_property
    def trends(self) -> Trends:
        """The lines within the outer folds."""
        return Trends.of([split.test for split in self.outer], len(self.labels.names))

    def can_score(self, codes: np.ndarray) -> np.ndarray:
        """Tell for each row of classes whether every fit sees them all, and folds compare them."""
        is_usable = self.trends.can_separate(codes[:, self.tested])
        for split in self.outer:
            is_usable &= self._class_sizes(codes[:, split.train]).all(axis=1)
        return is_usable

    def labellings(self, seed: np.random.SeedSequence, shuffles: int) -> Iterator[np.ndarray]:
        """Yield batches of each trial's class, (labelling, trial), with the true one first.

        The true labelling can be scored, so it is compared with others that can. If none is found,
        it stands in, which counts against the result.
        """
        true = np.maximum(self.labels.codes, 0)  # what an unused trial gets does not matter
        yield true[None]
        if shuffles == 0:
            return
        missing = shuffles
        most = min(shuffles, LABELS_AT_ONCE // (len(true) * len(self.labels.names)))
        for drawn in self._relabellings(seed, _MOST_TRIES * shuffles, most):
            usable = drawn[self.can_score(drawn)][:missing]
            missing -= len(usable)
            if len(usable) > 0:
                yield usable
            if missing == 0:
                return
        for batch in blocks(missing, most):
            yield np.tile(true, (batch.stop - batch.start, 1))

    def codes_under(self, labellings: np.ndarray) -> np.ndarray:
        """Return each trial's class, (labelling, trial)."""
        return labellings

    def training_classes(
        self, labellings: np.ndarray, split: Split
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `sizes` and the `orders` that a `Decoder` takes."""
        codes = labellings[:, split.train]
        return self._class_sizes(codes), np.argsort(codes, axis=1, kind="stable")

    def class_shares(self, split: Split) -> np.ndarray:
        """Return the frequencies in the session: one split's are those least like its test fold."""
        return self._session_shares

    def add_to_totals(
        self, totals: np.ndarray, first: int, scores: np.ndarray, codes: np.ndarray, split: Split
    ) -> None:
        """Add each trial's part of the adjusted balanced accuracy less chance, and its square."""
        in_split = np.isin(self.tested, split.test)
        contrasts = self.trends.contrasts(codes[:, self.tested])[..., in_split]
        within_fold = Trends.of([split.test], len(self.labels.names))
        decisions = within_fold.removed(decision_shares(scores, axis=1))
        parts = np.einsum("lct,lcbt->blt", contrasts, decisions) / len(self.labels.names)
        totals[0, :, first : first + len(codes)] += parts.sum(axis=2)
        totals[1, :, first : first + len(codes)] += np.vecdot(parts, parts)

    def statistics(self, totals: np.ndarray) -> list[np.ndarray]:
        """Return the adjusted balanced accuracy less chance, and that over its standard error.

        Relabellings are only roughly like the true labels: they differ in how many changes fall
        inside a fold, and in how often drift gives a whole fold one answer. Either statistic alone
        gives up to 8% false alarms in some design, so both must stand out.
        """
        excess, variance = totals
        return [excess, excess / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))]

    @cached_property
    def _session_shares(self) -> np.ndarray:
        """The frequency of each class among the trials that train."""
        training = np.unique(np.concatenate([split.train for split in self.outer]))
        return np.bincount(self.labels.codes[training]) / len(training)

    def _class_sizes(self, codes: np.ndarray) -> np.ndarray:
        """Count the classes of (labelling, trial); return (labelling, class)."""
        return (codes[:, None] == np.arange(len(self.labels.names))[:, None]).sum(axis=2)

    def _relabellings(
        self, seed: np.random.SeedSequence, count: int, most: int
    ) -> Iterator[np.ndarray]:
        """Yield batches of classes (labelling, trial) that keep the runs, and any whole groups."""
        used = np.flatnonzero(self.strata)
        group, _ = pd.factorize(used if self.whole_groups is None else self.whole_groups[used])
        class_of_group = np.empty(group.max() + 1, int)
        class_of_group[group] = self.labels.codes[used]
        generator = np.random.default_rng(seed)
        for orders in run_order_blocks(class_of_group, count, generator, most=most):
            codes = np.zeros((len(orders), len(self.strata)), int)
            codes[:, used] = class_of_group[orders][:, group]
            yield codes


def plan_runs(trials: Trials, folds: int | ArrayLike, calibrate: bool = True) -> RunPlan | None:
    """Lay out folds of neighbouring trials; return None if there are too few runs for them."""
    trials.require_every_class(trials.may_train, "to train on")
    trials.require_every_class(trials.may_test, "to test on")
    if np.ndim(folds) > 0:
        return _plan_of(trials, as_codes("folds", folds, trials.labels), calibrate)
    require_whole("folds", folds, 2)
    count = np.asarray(folds).item()
    trials.require_a_trial_a_fold(count)
    # Equal cuts can fall on every change of the label, or leave a whole class out of some fit.
    for shift in _SHIFTS:
        fold = np.full(len(trials.used), -1)
        fold[trials.used] = _stretches(trials, count, trials.used, shift)
        plan = _plan_of(trials, fold, calibrate)
        if plan is not None:
            return plan
    return None


def _plan_of(trials: Trials, fold: np.ndarray, calibrate: bool) -> RunPlan | None:
    """Lay out the fits for each trial's fold; return None if they cannot be scored."""
    labels = trials.labels
    used = trials.used
    fold_count = len(np.unique(fold[used]))
    is_consecutive = count_runs(fold[used]) == fold_count
    gap = _gap(trials, fold_count) if is_consecutive else 0
    outer = outer_splits(trials, fold, gap)

    inner: list[Split] = []
    inner_parts: list[list[InnerPart]] = []
    if calibrate and all(split.sizes.all() for split in outer):
        new_folds = partial(_stretches, trials, INNER_FOLDS)
        inner, inner_parts = _informative(
            labels, *inner_splits(trials, outer, fold, new_folds, gap)
        )
    whole_groups = trials.groups if trials.has_one_label_a_group else None
    plan = RunPlan(labels, outer, inner, inner_parts, used, whole_groups, is_consecutive)
    if not plan.can_score(labels.codes[None])[0]:
        return None
    return plan


def _stretches(trials: Trials, count: int, chosen: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """Return a fold for each trial of the mask `chosen`, with no group in two."""
    groups = trials.groups_of(chosen)
    if groups is None:
        groups = np.flatnonzero(chosen)
    return consecutive_folds(groups, count, shift)


def _gap(trials: Trials, folds: int) -> int:
    """Return the labels' memory, in rows, but no more than half a fold."""
    used = np.flatnonzero(trials.used)
    memory = label_memory(trials.labels.codes[used], most=len(used) // folds // 2)
    rows_a_trial = np.median(np.diff(used))  # above 1 if unused trials lie between
    return int(memory * rows_a_trial)


def _informative(
    labels: Labels, splits: list[Split], parts_by_outer: list[list[InnerPart]]
) -> tuple[list[Split], list[list[InnerPart]]]:
    """Keep the inner fits that see every class, and are judged by more than one.

    Drift alone can get a fold of one class all right, and so make the posterior far too sure. An
    outer split may be left without any.
    """
    kept = [index for index, split in enumerate(splits) if split.sizes.all()]
    kept_by_outer = []
    for parts in parts_by_outer:
        kept_parts = []
        for part in parts:
            judges = labels.codes[splits[part.split].test[part.rows]]
            if part.split in kept and len(np.unique(judges)) > 1:
                kept_parts.append(InnerPart(kept.index(part.split), part.rows))
        kept_by_outer.append(kept_parts)
    return [splits[index] for index in kept], kept_by_outer
