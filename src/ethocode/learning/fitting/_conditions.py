"""The values of the parameters on each trial, where they differ within an animal."""

from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ethocode.compute import blocks
from ethocode.learning.fitting.behaviour.responding import Parameters
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.models.base import Parametrised

_Rule = TypeVar("_Rule", bound=Parametrised)


class Conditions:
    """Gives each sequence the `values` (condition, variant, subject) of its present condition.

    Attributes
    ----------
    changes
        The trials on which some sequence enters another condition.
    """

    def __init__(self, values: Parameters, data: Observations) -> None:
        self._values = values
        self._data = data
        self.changes: set[int] = set()
        if any(len(value) > 1 for value in values.values()):
            differs = (data.condition[1:] != data.condition[:-1]) & (data.row[1:] >= 0)
            self.changes = set((np.flatnonzero(differs.any(axis=1)) + 1).tolist())

    def values_at(self, t: int) -> Parameters:
        """Return the values on trial t, as arrays that broadcast to (variant, sequence)."""
        return {name: self._for_sequences(value, t) for name, value in self._values.items()}

    def blocks(self, size: int) -> list[slice]:
        """Cut the trials into blocks of at most this size, within which no value changes."""
        edges = [0, *sorted(self.changes), len(self._data.reward)]
        found = []
        for start, stop in pairwise(edges):
            for block in blocks(stop - start, size):
                found.append(slice(start + block.start, start + block.stop))
        return found

    def _for_sequences(self, value: np.ndarray, t: int) -> np.ndarray:
        """Return one parameter's values on trial t."""
        if value.size == 1:
            return value[0]
        if len(value) == 1:
            return value[0].take(self._data.owner, axis=1)
        return np.ascontiguousarray(value[self._data.condition[t], :, self._data.owner].T)


def with_values(rule: _Rule, values: Parameters) -> _Rule:
    """Return the rule, with arrays of values in place of its own."""
    own = rule.ranges()
    return replace(rule, **{name: values[name] for name in values if name in own})
