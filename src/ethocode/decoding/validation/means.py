"""Average held-out results within each class and then over classes, and say how sure that is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ethocode.decoding.validation.plans import Plan
from ethocode.decoding.validation.runs import RunPlan
from ethocode.stats import normal_quantile, student_quantile
from ethocode.stats.label_order import run_of_trial

# Given a class for each tested trial, it returns (bin, trial): the result if that class were true.
ResultIf = Callable[[np.ndarray], np.ndarray]


class Mean(NamedTuple):
    """A mean for each tested bin, with its variance if folds did not share training trials."""

    value: np.ndarray
    variance: np.ndarray
    degrees: int


@dataclass(frozen=True)
class TrialMeans:
    """Plain means of independent trials, whose true classes are `codes`."""

    codes: np.ndarray

    def mean(self, result_if: ResultIf, weights: np.ndarray) -> Mean:
        """Average with these weights of the classes.

        The variance of a stratified mean is the sum over classes of weight² * variance / trials.
        """
        results = result_if(self.codes)
        means = self._class_means(results)
        mean_squares = self._class_means((results - means[:, self.codes]) ** 2)
        degrees = np.maximum(np.bincount(self.codes) - 1, 1)
        return Mean(means @ weights, mean_squares @ (weights**2 / degrees), len(self.codes) - 1)

    def effective_trials(self, share: Mean, weights: np.ndarray, level: float) -> np.ndarray:
        """Return Kish's effective sample size: that of a plain mean with the same variance."""
        return 1 / (weights**2 / np.bincount(self.codes)).sum()

    def information_degrees(self, mean: Mean) -> int:
        """Return the degrees of freedom of a mean log posterior."""
        return mean.degrees

    def confusions(self, decisions: np.ndarray) -> np.ndarray:
        """Sum the shares of the decisions (bin, trial, class) into (bin, true, decoded)."""
        return np.eye(decisions.shape[-1])[self.codes].T @ decisions

    def _class_means(self, results: np.ndarray) -> np.ndarray:
        """Reduce (bin, trial) to (bin, class)."""
        sizes = np.bincount(self.codes)
        return results @ (np.eye(len(sizes))[self.codes] / sizes)


class RunMeans:
    """Means that are adjusted for the trends within folds, with variances that count runs."""

    def __init__(self, plan: RunPlan) -> None:
        self.codes = plan.tested_codes
        self._trends = plan.trends
        self._trial_weights = plan.trends.weights(self.codes)
        self._run_starts = np.flatnonzero(np.diff(run_of_trial(self.codes), prepend=-1))
        self._fold_starts = np.cumsum([0, *(len(split.test) for split in plan.outer[:-1])])

    def mean(self, result_if: ResultIf, weights: np.ndarray) -> Mean:
        """Average with these weights of the classes.

        The variance is the largest of three sandwich estimates, with trials, runs and folds as
        clusters. Few clusters can agree by chance, and the lines absorb part of what a run shares.
        """
        value = np.zeros(1)
        errors = np.zeros(1)
        for label, trial_weights in enumerate(weights[:, None] * self._trial_weights):
            results = result_if(np.full(len(self.codes), label))
            class_means = results @ self._trial_weights.T
            residuals = self._trends.removed(results - class_means[:, self.codes])
            value = value + weights[label] * class_means[:, label]
            errors = errors + trial_weights * residuals
        by_trial = np.vecdot(errors, errors)
        by_run = _clustered_variance(errors, self._run_starts)
        by_fold = _clustered_variance(errors, self._fold_starts)
        return Mean(value, np.max([by_trial, by_run, by_fold], axis=0), len(self._run_starts) - 1)

    def effective_trials(self, share: Mean, weights: np.ndarray, level: float) -> np.ndarray:
        """Return the number of independent trials that gives a share this variance.

        It is cut for the few degrees of freedom. Where all trials agree
        there is no variance, so it is at most Kish's number for the weights.
        """
        by_weights = 1 / np.sum((weights[:, None] * self._trial_weights) ** 2)
        binomial = share.value * (1 - share.value)
        trials = np.full(len(binomial), by_weights)
        is_fewer = (binomial > 0) & (binomial < by_weights * share.variance)
        trials[is_fewer] = binomial[is_fewer] / share.variance[is_fewer]
        return trials * (normal_quantile(level) / student_quantile(level, share.degrees)) ** 2

    def information_degrees(self, mean: Mean) -> int:
        """Count folds: drift decides how well each one's calibration fits, for all its runs."""
        return max(min(mean.degrees, len(self._fold_starts) - 1), 1)

    def confusions(self, decisions: np.ndarray) -> np.ndarray:
        """Return the adjusted trials (bin, true, decoded), with none below 0."""
        shares = np.maximum(self._trial_weights @ decisions, 0)
        return np.bincount(self.codes)[:, None] * shares / shares.sum(axis=2, keepdims=True)


def _clustered_variance(errors: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Estimate the variance of the sum of (bin, trial), from clusters of consecutive trials."""
    sums = np.add.reduceat(errors, starts, axis=1)
    return np.vecdot(sums, sums) * len(starts) / max(len(starts) - 1, 1)


Means = TrialMeans | RunMeans


def means_of(plan: Plan) -> Means:
    """Return the way of averaging that a plan needs."""
    if isinstance(plan, RunPlan):
        return RunMeans(plan)
    return TrialMeans(plan.tested_codes)
