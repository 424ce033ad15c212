"""TD learning with a serial compound, taken a whole trial at a time so that it can be fitted."""

from dataclasses import dataclass

import numpy as np

from ethocode.core import require_whole
from ethocode.learning.models.base import Model, State, Stimuli, Trial, Value, parameter

# A limit on time: a fit takes as long as one of the delta rule for each step.
MOST_STEPS = 40


@dataclass(frozen=True)
class SerialTD(Model):
    """`TD` for cues that start together and last until the US, with a weight for each step.

    A weight serves once in a trial, and changes only afterwards. So the changes of a trial can be
    made together, and equal those of `TD`. A cue's strength is its weight just before the US.

    Attributes
    ----------
    rate, decay
        The learning rate, and the decay of eligibility at each step.
    gamma
        The discount at each step. It only scales the error at the cue, as a signal's gain does.
    steps
        How many steps lie between the onset of the cues and the US.

    References
    ----------
    Sutton & Barto (1990). Time-derivative models of Pavlovian reinforcement.
    """

    rate: Value = parameter(0.2)
    decay: Value = parameter(0.9)
    gamma: Value = parameter(1.0)
    steps: int = 4
    fitted = ("rate", "decay")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("steps", self.steps, 1, MOST_STEPS)

    def start(self, stimuli: Stimuli) -> State:
        """Make the "weights" (step, cue): `initial`, discounted by the steps that remain."""
        remaining = np.arange(self.steps)[::-1, None, None, None]
        return {"weights": self.gamma**remaining * stimuli.each(self.initial)}

    def error_at_cue(self, state: State, present: np.ndarray) -> np.ndarray:
        """Return gamma * V(0), since nothing predicts the cue."""
        return self.gamma * np.einsum("c...,c...->...", state["weights"][0], present)

    def update(self, state: State, trial: Trial) -> State:
        """Change each step's weights by `rate` times the errors after it, which fade with distance.

        For step k, that is the sum over j > k of (gamma * decay)^(j - k - 1) * error(j).
        """
        values = np.einsum("kc...,c...->k...", state["weights"], trial.present)
        summed_errors = [trial.error]  # from the last step backwards
        for step in range(self.steps - 1, 0, -1):
            error = self.gamma * values[step] - values[step - 1]
            summed_errors.append(error + self.gamma * self.decay * summed_errors[-1])
        change = self.rate * np.array(np.broadcast_arrays(*summed_errors[::-1]))
        weights = state["weights"] + change[:, None] * trial.present
        return {"weights": weights, "strength": weights[-1]}
