"""The Kalman filter as a model of conditioning."""

from dataclasses import dataclass

import numpy as np

from ethocode.learning.models.base import Model, State, Stimuli, Trial, Value, parameter


@dataclass(frozen=True)
class Kalman(Model):
    """The Kalman filter (Dayan & Kakade 2001): uncertain cues learn most, absent ones too.

    Attributes
    ----------
    prior
        The variance of a new cue's strength.
    noise
        The variance of the US around its prediction.
    drift
        The variance that each cue's strength gains on every trial.

    References
    ----------
    Dayan & Kakade (2001). Explaining away in weight space.
    """

    prior: Value = parameter(1.0, 1e-6, 100)
    noise: Value = parameter(1.0, 1e-6, 100)
    drift: Value = parameter(0.01, 0, 100)
    fitted = ("prior", "drift")

    def start(self, stimuli: Stimuli) -> State:
        """Make the "covariance" (cue, cue) of the strengths, and the "drift" that adds to it."""
        identity = np.eye(len(stimuli.cues))[..., None, None]
        return {"covariance": identity * self.prior, "drift": identity * self.drift}

    def associability(self, state: State, present: np.ndarray) -> np.ndarray:
        """Return the mean gain of the present cues."""
        gain, _ = self._gain(state["covariance"] + state["drift"], present)
        return (gain * present).sum(axis=0) / present.sum(axis=0)

    def update(self, state: State, trial: Trial) -> State:
        """Change the strengths by k * (lambda - V), and their covariance C by -k x'C.

        Here x marks the present cues, and k is the gain.
        """
        covariance = state["covariance"] + state["drift"]
        gain, covariance_with_prediction = self._gain(covariance, trial.present)
        return {
            "strength": state["strength"] + gain * trial.error,
            "covariance": covariance - gain[:, None] * covariance_with_prediction,
        }

    def _gain(self, covariance: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gain k = C x / (x'C x + noise), and C x."""
        with_prediction = np.einsum("ij...,j...->i...", covariance, present)
        prediction_variance = (with_prediction * present).sum(axis=0)
        return with_prediction / (prediction_variance + self.noise), with_prediction
