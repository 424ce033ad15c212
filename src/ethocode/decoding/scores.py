"""Summaries of held-out predictions, each with its interval."""

from typing import Any

import numpy as np

from ethocode.decoding.validation import TIE
from ethocode.information.entropies import BITS_PER_NAT
from ethocode.stats import student_quantile, wilson_interval

# Folds share their training trials, so held-out trials are dependent. Simulations put the variance
# of their mean at up to this many times that of independent trials.
DEPENDENCE = 1.6


def summarise(
    odds: np.ndarray, log_posterior: np.ndarray, labels: np.ndarray, *, uniform: bool, level: float
) -> dict[str, np.ndarray]:
    """Reduce predictions (bin, trial, class) to (bin, 3): each value and the ends of its interval.

    A tie for the best class is shared evenly.
    """
    trials, sizes = np.arange(len(labels)), np.bincount(labels)
    equal = np.full(len(sizes), 1 / len(sizes))
    prior = equal if uniform else sizes / len(labels)
    lead = odds - odds[:, trials, labels, None]
    ahead, tied = (lead > TIE).sum(axis=2), (np.abs(lead) <= TIE).sum(axis=2)
    members = np.eye(len(sizes))[labels] / sizes

    def share(per_trial: np.ndarray, weights: np.ndarray) -> np.ndarray:
        value, effective = (per_trial @ members @ weights).round(14), 1 / (weights**2 / sizes).sum()
        return np.column_stack([value, *wilson_interval(value, effective / DEPENDENCE, level)])

    def mean(per_trial: np.ndarray, least_variance: float, most: Any) -> np.ndarray:
        means = per_trial @ members
        variance = ((per_trial - means[:, labels]) ** 2 @ members) @ (
            prior**2 / np.maximum(sizes - 1, 1)
        )
        margin = student_quantile(level, len(labels) - 1) * np.sqrt(
            DEPENDENCE * variance + least_variance
        )
        value = means @ prior
        return np.column_stack(
            [value, value - margin, np.maximum(np.minimum(value + margin, most), value)]
        )

    pointwise, count = log_posterior[:, trials, labels] - np.log(prior[labels]), len(labels)
    return {
        "accuracy": share((ahead == 0) / tied, sizes / count),
        "balanced_accuracy": share((ahead == 0) / tied, equal),
        "rank": mean(1 - (ahead + (tied - 1) / 2) / (len(sizes) - 1), 1 / count**2, 1),
        # Even a flawless run leaves room for an error in the next N trials.
        "information": mean(pointwise, (np.log(count) / count / 2) ** 2, -prior @ np.log(prior))
        * BITS_PER_NAT,
    }


def choices(odds: np.ndarray) -> np.ndarray:
    """Return each class's share of the decision, (..., class)."""
    best = odds >= odds.max(axis=-1, keepdims=True) - TIE
    return best / best.sum(axis=-1, keepdims=True)
