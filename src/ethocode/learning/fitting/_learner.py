"""The state of a model as it goes through the trials of an experiment."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting._conditions import Conditions, with_values
from ethocode.learning.fitting.behaviour.responding import Parameters, binary_chances
from ethocode.learning.fitting.behaviour.response_rules import Feedback, Offer, ResponseRule
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.models.base import Model, State, Stimuli, Trial
from ethocode.learning.models.running import state_after, untrained_state
from ethocode.learning.models.step import Step, Trained


class Rules(NamedTuple):
    """A rule of `learning`, its `response` rules, their `stimuli`, and `shown` (cue, compound)."""

    learning: Model
    response: tuple[ResponseRule, ...]
    stimuli: Stimuli
    shown: np.ndarray


class Learner:
    """A copy of the model for each (variant, sequence), before the first trial.

    A variant is one set of the parameters, whose `values` are (condition, variant, subject). On
    each trial call `enter`, then `trial` and `drive`, and then `learn`.

    Attributes
    ----------
    values, rule, response_rules
        The parameters of the present trial, and the rules that hold them.
    copies
        (variants, sequences).
    """

    def __init__(self, rules: Rules, values: Parameters, data: Observations) -> None:
        """Make the starting state, and lay the trials out as a rule takes them."""
        self.data = data
        self.conditions = Conditions(values, data)
        self._rules = rules
        self._take_values(0)
        shapes = [value.shape for value in self.values.values()]
        self.copies = np.broadcast_shapes((1, len(data.owner)), *shapes)
        self.state = self._untrained()
        if isinstance(self.rule, Trained):
            self.state["strength"] = _best_fixed_strengths(rules.shown, data)
        self._initial = self.state["strength"]
        self.state["strength"] = self._initial + np.zeros(self.copies)
        self._learned = {"strength"}  # the parts of the state that the trials have changed
        by_cue = rules.shown.take(data.compound[:, None], axis=1)
        self._present = np.ascontiguousarray(by_cue.swapaxes(0, 1))  # (trial, cue, 1, sequence)
        self._outcome = np.array(data.reward_scale.outcome(data.reward))
        self._reinforced = self._outcome > data.reward_scale.threshold
        self._follows_responses = isinstance(self.rule, Step)
        self._all_took_place = np.all(data.took_place, axis=1).tolist()
        self._any_took_place = np.any(data.took_place, axis=1).tolist()

    def enter(self, t: int) -> None:
        """Take up the parameters of trial t, and keep what has been learned."""
        if t in self.conditions.changes:
            self._take_values(t)
            self.state = self._untrained() | {name: self.state[name] for name in self._learned}

    def trial(self, t: int) -> Trial:
        """Return trial t as it took place, with what the rule now expects of it."""
        present = self._present[t]
        expected = self.rule.predict(self.state, present)
        return Trial(present, self._outcome[t], self._reinforced[t], expected)

    def replace_choice(self, t: int, choice: np.ndarray, reward: np.ndarray) -> None:
        """Let trial t have a simulated choice and its reward."""
        self._present[t] = self._rules.shown[:, None, choice]
        self._outcome[t] = self.data.reward_scale.outcome(reward)
        self._reinforced[t] = self._outcome[t] > self.data.reward_scale.threshold

    def drive(self, t: int, trial: Trial) -> np.ndarray:
        """Return what behaviour follows: each option's log odds, the prediction, or its error."""
        if self.data.kind == "choice":
            drive = self.values["inverse_temperature"] * self.state["strength"]
        elif self.data.kind == "signal":
            at_cue = self.rule.error_at_cue(self.state, trial.present)
            drive = np.where(self.data.is_at_cue[t], at_cue, trial.error)
        else:
            drive = trial.expected
        if self.response_rules:
            offer = self._offer(t)
            for rule in self.response_rules:
                drive = rule.drive(drive, self.state, offer)
        return drive

    def learn(self, t: int, trial: Trial) -> None:
        """Update the state of the sequences in which trial t took place."""
        if t + 1 == len(self.data.reward):
            return  # nothing is predicted after the last trial
        before = self.state
        if self._follows_responses:
            if_naive, if_learned = binary_chances(self.values, self.data.response[t])
            # Without a response, both states are equally likely to have led to what was seen.
            trial.evidence = (if_naive, np.where(self.data.answered[t], if_learned, if_naive))
        if self._any_took_place[t]:
            idle = None if self._all_took_place[t] else ~self.data.took_place[t]
            self.state = state_after(self.rule, before, trial, idle)
        if self.response_rules:
            self._update_response_rules(t, trial, before)
        if self.conditions.changes:
            self._learned.update(name for name in before if self.state[name] is not before[name])

    def _update_response_rules(self, t: int, trial: Trial, before: State) -> None:
        """Let each rule take in the trial. Strengths need a reward, and the rest a response."""
        data = self.data
        forgone = None if data.forgone is None else data.reward_scale.outcome(data.forgone[t])
        feedback = Feedback(
            offer=self._offer(t),
            present=trial.present,
            response=data.response[t],
            outcome=trial.outcome,
            forgone=forgone,
            before=before["strength"],
            initial=self._initial,
            change_if=partial(self._change_from, before),
        )
        for rule in self.response_rules:
            changed = {}
            for name, new in rule.update(self.state, feedback).items():
                counts = data.took_place[t] if name == "strength" else data.answered[t]
                changed[name] = new if counts.all() else np.where(counts, new, self.state[name])
            self.state = self.state | changed

    def _change_from(self, state: State, present: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """Return the change in the strengths that such a trial would bring about in this state."""
        reinforced = outcome > self.data.reward_scale.threshold
        trial = Trial(present, outcome, reinforced, self.rule.predict(state, present))
        return state_after(self.rule, state, trial, idle=None)["strength"] - state["strength"]

    def _take_values(self, t: int) -> None:
        """Give the rules the parameters of trial t."""
        self.values = self.conditions.values_at(t)
        self.rule = with_values(self._rules.learning, self.values)
        self.response_rules = [with_values(rule, self.values) for rule in self._rules.response]

    def _untrained(self) -> State:
        """Return the starting state of all rules."""
        state = untrained_state(self.rule, self._rules.stimuli)
        for rule in self.response_rules:
            state |= rule.start(self._rules.stimuli)
        return state

    def _offer(self, t: int) -> Offer:
        """Return what the animals faced on trial t."""
        if self.data.kind != "choice":
            return Offer(self._present[t], position=self._present[t] - 1)
        if self.data.position is None:
            position = np.arange(len(self.data.compounds))[:, None, None]
        else:
            position = self.data.position[t, :, None]
        return Offer((position >= 0).astype(float), position)


def _best_fixed_strengths(shown: np.ndarray, data: Observations) -> np.ndarray:
    """Return (cue, 1, sequence): the strengths whose sums best predict each sequence's outcomes."""
    present = shown.T[data.compound] * data.took_place[..., None]  # (trial, sequence, cue)
    outcome = data.reward_scale.outcome(data.reward)
    products = np.einsum("tsi,tsj->sij", present, present)
    with_outcome = np.einsum("tsi,ts->si", present, outcome)
    strengths = np.einsum("sij,sj->is", np.linalg.pinv(products, hermitian=True), with_outcome)
    return strengths[:, None]
