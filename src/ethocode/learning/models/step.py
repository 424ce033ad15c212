"""The alternatives to gradual learning: learning in one step, none at all, and none any more."""

from dataclasses import dataclass

import numpy as np

from ethocode.learning.models.base import Model, State, Trial, Value, parameter
from ethocode.learning.models.running import for_present_cues


@dataclass(frozen=True)
class Step(Model):
    """Step learning: an animal is naive until, with some chance at each US, it has learned.

    It is a hidden Markov model with two states. The strength is the chance of having learned,
    which in a fit also follows the responses.

    Attributes
    ----------
    chance
        The chance that a naive animal learns on a trial with the US.
    unlearning
        The chance of the way back on a trial without the US.

    References
    ----------
    Pamir et al. (2011). Average group behavior does not represent individual behavior in
    classical conditioning of the honeybee.
    """

    chance: Value = parameter(0.3)
    unlearning: Value = parameter(0.0)
    fitted = ("chance",)

    def update(self, state: State, trial: Trial) -> State:
        """Take a step of the forward algorithm: Bayes' rule for the response, then a transition."""
        learned = state["strength"]
        if trial.evidence is not None:
            if_naive, if_learned = trial.evidence
            learned = learned * if_learned / (learned * if_learned + (1 - learned) * if_naive)
        change = np.where(trial.reinforced, self.chance * (1 - learned), -self.unlearning * learned)
        return {"strength": for_present_cues(trial, state["strength"], learned + change)}


@dataclass(frozen=True)
class Constant(Model):
    """No learning."""


@dataclass(frozen=True)
class Trained(Model):
    """Learning is over: the cues have the fixed strengths that best predict their rewards."""
