"""Trial-level models of conditioning. Each is a frozen set of parameters and one update rule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np

from ethocode.checks import InputError, listed
from ethocode.learning.designs import Design

# Named arrays whose last axis is the cue. Every model has "strength".
State = dict[str, np.ndarray]
PerCue = float | Mapping[str, float]


@dataclass(frozen=True)
class Trial:
    """One trial for a batch of animals: `present` is (animal, cue), the others (animal, 1)."""

    present: np.ndarray
    reinforced: np.ndarray
    outcome: np.ndarray


class Model(Protocol):
    """What `simulate` needs of a model."""

    @property
    def lambda_(self) -> float:
        """The size of the US, where the design does not give one."""

    def start(self, cues: Sequence[str]) -> State:
        """Return the state of an untrained animal."""

    def update(self, state: State, trial: Trial) -> State:
        """Return the parts of the state that a trial changes, with their new values."""

    def doubts(self, design: Design) -> list[str]:
        """Say where these parameters do not suit a design."""


@dataclass(frozen=True)
class RescorlaWagner:
    """Each present cue changes by alpha * beta * (lambda - the summed strength of present cues).

    Attributes
    ----------
    alpha
        The salience of every cue, or a mapping with one for each cue.
    beta, beta_off
        The learning rate with the US, and without it (by default the same).
    lambda_
        The strength that the US supports.
    """

    alpha: PerCue = 0.4
    beta: float = 0.4
    lambda_: float = 1.0
    beta_off: float | None = None

    def __post_init__(self) -> None:
        for alpha in self.alpha.values() if isinstance(self.alpha, Mapping) else [self.alpha]:
            require_between("alpha", alpha, 0, 1)
        require_between("beta", self.beta, -1, 1)
        require_between("beta_off", self._beta(False), -1, 1)
        require_between("lambda", self.lambda_, -1e100, 1e100)

    def start(self, cues: Sequence[str]) -> State:
        """Return the state of an untrained animal."""
        return {"strength": np.zeros(len(cues)), "alpha": per_cue("alpha", self.alpha, cues)}

    def update(self, state: State, trial: Trial) -> State:
        """Share the prediction error among the cues that are present."""
        error = trial.outcome - prediction(state, trial)
        beta = np.where(trial.reinforced, self._beta(True), self._beta(False))
        return {"strength": state["strength"] + trial.present * state["alpha"] * (beta * error)}

    def doubts(self, design: Design) -> list[str]:
        """Name the trial types on which learning overshoots or runs away."""
        alpha = dict(zip(design.cues, per_cue("alpha", self.alpha, design.cues), strict=True))
        rates = {
            str(kind): self._beta(kind.reinforced) * sum(alpha[cue] for cue in kind.cues)
            for group in design.groups
            for phase in group.phases
            for kind in phase.types
            if not kind.probe
        }
        troubles = {
            "is above 1, so strengths overshoot": [k for k, r in rates.items() if 1 + 1e-9 < r < 2],
            "lies outside 0 to 2, so strengths never settle": [
                k for k, r in rates.items() if not 0 <= r < 2
            ],
        }
        return [
            f"On {listed(kinds)} trials, beta times the summed alphas {trouble}."
            for trouble, kinds in troubles.items()
            if kinds
        ]

    def _beta(self, reinforced: bool) -> float:
        return self.beta if reinforced or self.beta_off is None else self.beta_off


def prediction(state: State, trial: Trial) -> np.ndarray:
    """Return the summed strength of the cues that are present, (animal, 1)."""
    return np.vecdot(state["strength"], trial.present)[:, None]


def per_cue(name: str, values: PerCue, cues: Sequence[str]) -> np.ndarray:
    """Return a parameter as one value for each cue."""
    if not isinstance(values, Mapping):
        return np.full(len(cues), float(values))
    if missing := [cue for cue in cues if cue not in values]:
        raise InputError(f"{name} has no value for the cue {listed(missing)}; give one for each.")
    return np.array([values[cue] for cue in cues], float)


def require_between(name: str, value: object, least: float, most: float) -> None:
    """Refuse a parameter outside its range."""
    if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
        raise InputError(f"{name} must be a number from {least:g} to {most:g}; got {value!r}.")
