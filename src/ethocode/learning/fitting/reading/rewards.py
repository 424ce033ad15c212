"""The scale on which rules see rewards, so that no fit depends on their unit or origin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ethocode.core import Note, NoteKind

# Rewards that differ by less than this share of their range differ only by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class RewardScale:
    """Maps the lowest reward to an outcome of 0, and the highest to 1.

    Attributes
    ----------
    origin, unit
        An outcome is (reward - origin) / unit.
    levels
        How many different rewards there are.
    finest_step
        The smallest difference between two outcomes.
    threshold
        A trial with a larger outcome counts as reinforced.
    """

    origin: float = 0.0
    unit: float = 1.0
    levels: int = 1
    finest_step: float = 1.0
    threshold: float = _ROUNDING

    @classmethod
    def of(cls, rewards: np.ndarray, for_choices: bool) -> "RewardScale":
        """Find the scale of an experiment's rewards."""
        if len(rewards) == 0:
            return cls()
        lowest = float(rewards.min())
        highest = float(rewards.max())
        if lowest == highest and for_choices:  # as if it were the higher of two rewards
            unit = abs(highest) if highest != 0 else 1.0
            return cls(highest - unit, unit)
        if lowest == highest:  # every trial has the US, or none has
            return cls(unit=highest if highest != 0 else 1.0)
        if highest == 0 and not for_choices:  # 0 for nothing, and a negative number for a shock
            origin, unit = 0.0, lowest
        else:
            origin, unit = lowest, highest - lowest
        outcomes = (rewards - origin) / unit
        steps = np.diff(np.sort(pd.unique(outcomes)))
        steps = steps[steps > _ROUNDING]
        # A choice is reinforced if it pays more than usual, and a cue if any US follows it.
        threshold = float(outcomes.mean()) if for_choices else 0.0
        return cls(origin, unit, len(steps) + 1, float(steps.min()), threshold + _ROUNDING)

    def outcome(self, reward: np.ndarray) -> np.ndarray:
        """Turn rewards into outcomes."""
        if self.origin == 0 and self.unit == 1:
            return reward
        return (reward - self.origin) / self.unit

    def reward(self, outcome: np.ndarray | float) -> np.ndarray:
        """Turn outcomes into rewards."""
        return self.origin + self.unit * np.asarray(outcome)

    def notes(self) -> list[Note]:
        """Say what counts as the US of a response, unless that is plain."""
        if self.levels == 1 or (self.origin == 0 and self.unit > 0):
            return []
        text = (
            f"A reward of {self.origin:g} counts as no US, and one of "
            f"{self.origin + self.unit:g} as the whole US."
        )
        return [Note(text, NoteKind.ASSUMED)]
