"""Scores of held-out predictions, each with its interval.

Every score is a mean over trials, taken within each class and then over the classes.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ethocode.decoding.validation._accuracy import TIE, decision_shares
from ethocode.decoding.validation.held_out import Predictions, Validation
from ethocode.decoding.validation.means import Mean, Means, means_of
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.stats import student_margin, wilson_interval

# Folds share their training trials, so held-out trials are dependent. Without signal, a linear
# decoder's score is a sum over pairs of trials in different folds, and each pair enters twice: once
# with either trial tested. That doubles the variance of a mean score. A decision keeps only the
# score's sign, and with it 2 / pi of the covariance between trials, which gives 1 + 2 / pi = 1.64.
# A signal lowers it towards 1. `inflation` in benchmarks/accuracy_decoding.py measures it.
VARIANCE_INFLATION = 1.6
# An accuracy is rounded to this many decimals, so that a flawless run gives exactly 1.
_DECIMALS = 14


class Interval(NamedTuple):
    """A score and the ends of its interval, for each tested bin."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Summary:
    """The scores that `Decoding` describes."""

    accuracy: Interval
    balanced_accuracy: Interval
    information: Interval
    rank: Interval


def summarise(predictions: Predictions, validation: Validation, level: float) -> Summary:
    """Score predictions against the true class of each tested trial. Ties are shared evenly."""
    means = means_of(validation.plan)
    sizes = np.bincount(means.codes)
    frequencies = sizes / sizes.sum()
    equal = np.full(len(sizes), 1 / len(sizes))
    prior = equal if validation.uniform_prior else frequencies
    decisions = decision_shares(predictions.log_joint)
    return Summary(
        accuracy=_accuracy(decisions, means, frequencies, level),
        balanced_accuracy=_accuracy(decisions, means, equal, level),
        information=_information(predictions.log_posterior, means, prior, level),
        rank=_rank(predictions.log_joint, means, prior, level),
    )


def _of_class(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Pick one class a trial from (bin, trial, class)."""
    return values[:, np.arange(len(codes)), codes]


def _accuracy(decisions: np.ndarray, means: Means, weights: np.ndarray, level: float) -> Interval:
    """Average the true class's share of the decisions, with Wilson's interval."""
    share = means.mean(partial(_of_class, decisions), weights)
    value = share.value.round(_DECIMALS).clip(0, 1)
    trials = means.effective_trials(share._replace(value=value), weights, level)
    low, high = wilson_interval(value, trials / VARIANCE_INFLATION, level)
    return Interval(value, low, high)


def _information(
    log_posterior: np.ndarray, means: Means, prior: np.ndarray, level: float
) -> Interval:
    """Return the mean of log2(q(s | r) / p(s)), which is at most I(S; R) for any held-out q."""
    mean = means.mean(partial(_of_class, log_posterior - np.log(prior)), prior)
    mean = mean._replace(degrees=means.information_degrees(mean))
    # Even a flawless run leaves room for an error in the next N trials. It would cost about ln(N)
    # nats, and move the mean by ln(N) / N; that counts as two standard errors.
    trials = len(means.codes)
    unseen_error = np.log(trials) / trials / 2
    stimulus_entropy = -prior @ np.log(prior)
    nats = _student_interval(mean, level, unseen_error, bounds=(-np.inf, stimulus_entropy))
    return Interval(nats.value * BITS_PER_NAT, nats.low * BITS_PER_NAT, nats.high * BITS_PER_NAT)


def _rank(log_joint: np.ndarray, means: Means, prior: np.ndarray, level: float) -> Interval:
    """Return the mean share of the other classes that the true one beats; a tie counts half."""

    def rank_of(codes: np.ndarray) -> np.ndarray:
        lead = log_joint - _of_class(log_joint, codes)[..., None]
        ahead = (lead > TIE).sum(axis=2)
        others_tied = (np.abs(lead) <= TIE).sum(axis=2) - 1
        return 1 - (ahead + others_tied / 2) / (len(prior) - 1)

    # One trial can move the mean by 1 / N, even if all those seen agree.
    return _student_interval(means.mean(rank_of, prior), level, 1 / len(means.codes), bounds=(0, 1))


def _student_interval(
    mean: Mean, level: float, added_error: float, bounds: tuple[float, float]
) -> Interval:
    """Give a mean its interval, within `bounds`. `added_error` is a further standard error."""
    variance = VARIANCE_INFLATION * mean.variance + added_error**2
    margin = student_margin(variance, mean.degrees, level)
    value = mean.value.clip(*bounds)
    return Interval(value, (value - margin).clip(*bounds), (value + margin).clip(*bounds))
