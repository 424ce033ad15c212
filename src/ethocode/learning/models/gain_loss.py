"""The delta rule with one rate for good surprises and another for bad ones."""

from dataclasses import dataclass

import numpy as np

from ethocode.learning.models.base import Model, State, Trial, Value, parameter


@dataclass(frozen=True)
class GainLoss(Model):
    """Present cues change by a rate times (lambda - V), and the sign of that error picks the rate.

    Attributes
    ----------
    alpha_gain, alpha_loss
        The learning rate where the outcome is better than expected, and where it is worse.
    """

    alpha_gain: Value = parameter(0.4)
    alpha_loss: Value = parameter(0.4)
    fitted = ("alpha_gain", "alpha_loss")

    def update(self, state: State, trial: Trial) -> State:
        """Change each present cue by its rate times the error."""
        error = trial.error
        change = np.where(error > 0, self.alpha_gain, self.alpha_loss) * error
        return {"strength": state["strength"] + trial.present * change}
