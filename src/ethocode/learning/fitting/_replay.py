"""Take a rule through the trials of an experiment, to score the responses or to draw new ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ethocode.learning.fitting import responding
from ethocode.learning.fitting._conditions import Conditions, with_values
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.responding import Parameters
from ethocode.learning.models.base import Model, Stimuli, Trial
from ethocode.learning.models.running import state_after, untrained_state
from ethocode.learning.models.step import Step

# Only learning must go trial by trial. Responses are scored in blocks that fit the cache.
_VALUES_AT_ONCE = 12_000
# A simulated choice is paid as one of the option's real choices was: any of this many before the
# trial, or of this many from it on. Few enough to follow a reversal, and more than one so that
# the copies of an experiment differ.
_NEARBY_CHOICES = 3


class Replay:
    """One pass of a rule through the trials, with a copy for each (variant, sequence).

    A variant is one set of the parameters, whose `values` are (condition, variant, subject).
    `shown` is (cue, compound), and rewards are divided by `unit`.
    """

    def __init__(
        self,
        rule: Model,
        stimuli: Stimuli,
        shown: np.ndarray,
        values: Parameters,
        data: Observations,
        unit: float,
    ) -> None:
        self._stimuli = stimuli
        self._shown = shown
        self._data = data
        self._conditions = Conditions(values, data)
        self._values = self._conditions.values_at(0)
        self._rule = rule = with_values(rule, self._values)
        self._learned = {"strength"}  # the parts of the state that the trials have changed
        shapes = [value.shape for value in self._values.values()]
        self._copies = np.broadcast_shapes((1, len(data.owner)), *shapes)
        self._state = untrained_state(rule, stimuli)
        self._state["strength"] = self._state["strength"] + np.zeros(self._copies)
        self._outcome = data.reward if unit == 1 else data.reward / unit
        self._reinforced = data.reward > 0
        self._all_took_place = np.all(data.took_place, axis=1).tolist()
        self._follows_responses = isinstance(rule, Step)

    def log_likelihood(self) -> np.ndarray:
        """Return (variant, sequence): the summed log probability of the scored responses."""
        total = np.zeros(self._copies)
        for terms in self.log_probabilities():
            total += terms.sum(axis=0)
        return total

    def log_probabilities(self) -> Iterator[np.ndarray]:
        """Yield (trial, variant, sequence) for each block of trials; 0 where one is not scored."""
        variants, sequences = self._copies
        for block in self._conditions.blocks(_VALUES_AT_ONCE // (variants * sequences)):
            terms = self._log_probabilities(block)
            scored = self._data.scored[block, None]
            yield terms if scored.all() else np.where(scored, terms, 0)

    def draw_responses(self, generator: np.random.Generator) -> Observations:
        """Return the same trials with responses from the model, which has one variant."""
        data = self._data
        draw = responding.draw_binary if data.kind == "binary" else responding.draw_gaussian
        response = np.empty_like(data.response)
        for t in range(len(response)):
            trial = self._trial(t)
            response[t] = draw(self._values, trial.expected, generator)[0]
            self._learn(t, trial, response)
        return replace(data, response=response)

    def draw_choices(self, generator: np.random.Generator) -> Observations:
        """Return the experiment with the choices of the model's one variant, and their rewards."""
        data = self._data
        payoffs = _guess_payoffs(data, generator)
        cue_of_option = self._shown.argmax(axis=0)
        sequences = np.arange(len(data.owner))
        choice = np.empty_like(data.compound)
        reward = np.empty_like(data.reward)
        for t in range(len(choice)):
            self._enter(t)
            logits = self._values["inverse_temperature"] * self._state["strength"]
            choice[t] = responding.draw_choices(logits[cue_of_option, 0], generator)
            reward[t] = payoffs[t, choice[t], sequences]
            present = self._shown.take(choice[t : t + 1], axis=1)
            expected = self._rule.predict(self._state, present)
            self._learn(t, Trial(present, reward[t], reward[t] > 0, expected), data.response)
        return replace(data, compound=choice, reward=reward)

    def _log_probabilities(self, block: slice) -> np.ndarray:
        """Learn from a block of trials, and return (trial, variant, sequence) for its responses."""
        data = self._data
        strengths = []
        predictions = []
        for t in range(block.start, block.stop):
            trial = self._trial(t)
            strengths.append(self._state["strength"])
            predictions.append(self._for_every_copy(trial.expected))
            self._learn(t, trial, data.response)
        expected = np.array(predictions)
        if data.kind == "choice":
            inverse_temperature = self._values["inverse_temperature"]
            return responding.choice_log_probability(
                np.array(strengths), expected, inverse_temperature
            )
        response = data.response[block, None]
        if data.kind == "binary":
            return responding.binary_log_probability(self._values, expected, response)
        return responding.gaussian_log_density(self._values, expected, response)

    def _enter(self, t: int) -> None:
        """Take up the parameters of trial t, and keep what has been learned."""
        if t not in self._conditions.changes:
            return
        self._values = self._conditions.values_at(t)
        self._rule = with_values(self._rule, self._values)
        learned = {name: self._state[name] for name in self._learned}
        self._state = untrained_state(self._rule, self._stimuli) | learned

    def _trial(self, t: int) -> Trial:
        """Return trial t as it took place, with what the rule now expects of it."""
        self._enter(t)
        present = self._shown.take(self._data.compound[t : t + 1], axis=1)
        expected = self._rule.predict(self._state, present)
        return Trial(present, self._outcome[t], self._reinforced[t], expected)

    def _learn(self, t: int, trial: Trial, response: np.ndarray) -> None:
        """Update the state of the sequences in which trial t took place."""
        if t + 1 == len(response):
            return  # nothing is predicted after the last trial
        if self._follows_responses:
            if_naive, if_learned = responding.binary_chances(self._values, response[t])
            # Without a response, both states are equally likely to have led to what was seen.
            trial.evidence = (if_naive, np.where(self._data.answered[t], if_learned, if_naive))
        idle = None if self._all_took_place[t] else ~self._data.took_place[t]
        before = self._state
        self._state = state_after(self._rule, before, trial, idle)
        if self._conditions.changes:
            self._learned.update(name for name in before if self._state[name] is not before[name])

    def _for_every_copy(self, expected: np.ndarray) -> np.ndarray:
        """Return predictions as (variant, sequence), even where they are equal for all variants."""
        if expected.shape == self._copies:
            return expected
        return np.broadcast_to(expected, self._copies)


def _guess_payoffs(data: Observations, generator: np.random.Generator) -> np.ndarray:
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
    return payoffs
