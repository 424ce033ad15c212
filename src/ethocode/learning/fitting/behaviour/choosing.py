"""How log odds become choices: a softmax over the options on offer, and simulated payoffs.

Log odds are (trial, option, variant, sequence), for the `trials` of the data that a slice names.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ethocode.learning.fitting.behaviour.response_rules import ResponseRule
from ethocode.learning.fitting.observations import Observations

# The exponential overflows from about 709.8.
_LARGEST_EXPONENT = 700
# A simulated choice is paid as one of the option's real choices was: any of this many before the
# trial, or of this many from it on. Few enough to follow a reversal, and more than one so that
# the copies of an experiment differ.
_NEARBY_CHOICES = 3


class Choosing:
    """The choices on some `trials` of the data, whose probabilities the `rules` may change."""

    def __init__(self, rules: Sequence[ResponseRule], data: Observations, trials: slice) -> None:
        self._rules = [rule for rule in rules if _changes_probabilities(rule)]
        self._chosen = data.compound[trials, None, None]
        self._offered = None
        self._options = np.array(len(data.compounds))
        if data.position is not None:
            self._offered = data.position[trials, :, None] >= 0
            self._options = self._offered.sum(axis=1)

    def log_probability(self, log_odds: np.ndarray) -> np.ndarray:
        """Return (trial, variant, sequence) for the choices that were made."""
        if self._offered is None and log_odds.shape[1] == 2:
            log_softmax = self._two_option_log_softmax(log_odds)
        else:
            relative = self._relative(log_odds)
            chosen = np.take_along_axis(relative, self._chosen, axis=1)[:, 0]
            log_softmax = chosen - np.log(np.exp(relative).sum(axis=1))
        if not self._rules:
            return log_softmax
        probability = self._changed(np.exp(log_softmax), self._options)
        return np.log(np.maximum(probability, np.finfo(float).tiny))

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        """Return each option's probability, in the shape of the log odds."""
        weights = np.exp(self._relative(log_odds))
        softmax = weights / weights.sum(axis=1, keepdims=True)
        if self._offered is None:
            return self._changed(softmax, self._options)
        return np.where(self._offered, self._changed(softmax, self._options[:, None]), 0)

    def draw(self, log_odds: np.ndarray, generator: Generator) -> np.ndarray:
        """Draw (trial, variant, sequence): the largest log probability plus Gumbel noise wins."""
        with np.errstate(divide="ignore"):
            log_probabilities = np.log(self.probabilities(log_odds))
        return (log_probabilities + generator.gumbel(size=log_odds.shape)).argmax(axis=1)

    def _relative(self, log_odds: np.ndarray) -> np.ndarray:
        """Return log odds whose largest is 0, and which are -inf for options not on offer."""
        if self._offered is not None:
            log_odds = np.where(self._offered, log_odds, -np.inf)
        return log_odds - log_odds.max(axis=1, keepdims=True)

    def _two_option_log_softmax(self, log_odds: np.ndarray) -> np.ndarray:
        """Return -log(1 + exp(the log odds against the choice)), in one exponential."""
        against = log_odds[:, 1] - log_odds[:, 0]
        against *= 1.0 - 2.0 * self._chosen[:, 0]
        if against.max() >= _LARGEST_EXPONENT:
            return -np.logaddexp(0, against)  # which is slower
        inverse_probability = np.exp(against, out=against)
        inverse_probability += 1
        return -np.log(inverse_probability)

    def _changed(self, probability: np.ndarray, options: np.ndarray) -> np.ndarray:
        """Pass probabilities through the rules."""
        for rule in self._rules:
            probability = rule.probability(probability, options)
        return probability


def guess_payoffs(data: Observations, generator: Generator) -> np.ndarray:
    """Guess what each option would have paid (trial, option, sequence), from nearby trials."""
    trials, sequences = data.reward.shape
    options = len(data.compounds)
    # An option that an animal never chose pays like any trial of the experiment.
    payoffs = generator.choice(data.reward[data.took_place], (trials, options, sequences))
    for option, sequence in np.ndindex(options, sequences):
        was_chosen = (data.compound[:, sequence] == option) & data.took_place[:, sequence]
        times = np.flatnonzero(was_chosen)
        if len(times) == 0:
            continue
        next_choice = np.searchsorted(times, np.arange(trials))
        offset = generator.integers(-_NEARBY_CHOICES, _NEARBY_CHOICES, trials)
        nearby_choice = (next_choice + offset).clip(0, len(times) - 1)
        payoffs[:, option, sequence] = data.reward[times[nearby_choice], sequence]
    if data.forgone is None:
        return payoffs
    is_chosen = data.compound[:, None] == np.arange(options)[:, None]
    known = np.where(is_chosen, data.reward[:, None], data.forgone[:, None])
    return np.where(np.isnan(data.forgone[:, None]), payoffs, known)


def _changes_probabilities(rule: ResponseRule) -> bool:
    """Return whether a rule defines `probability`. Without one, scores can stay logarithms."""
    return type(rule).probability is not ResponseRule.probability
