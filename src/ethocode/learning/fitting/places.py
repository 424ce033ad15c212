"""Estimates as places from 0 to 1 in their parameters' ranges, and what they leave open."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from ethocode.core import Estimate, Note, NoteKind, listed
from ethocode.learning.fitting.scales import Scale

# An interval that covers more of its parameter's scale than this says less than a guess of which
# half the value is in.
_WIDEST = 0.5
_MOST_NAMED = 20


class Places(NamedTuple):
    """The `best` places (parameter, source), the `low` and `high` ends, and the `sources`."""

    best: np.ndarray
    low: np.ndarray
    high: np.ndarray
    sources: Sequence[object]

    def joined(self, other: "Places") -> "Places":
        """Return these sources, and then the other's."""
        best, low, high = np.concatenate([self[:3], other[:3]], axis=2)
        return Places(best, low, high, [*self.sources, *other.sources])

    def says_little(self) -> np.ndarray:
        """Return (parameter, source): whether the interval covers most of the scale."""
        return self.high.clip(0, 1) - self.low.clip(0, 1) > _WIDEST

    def estimate(
        self, scales: Mapping[str, Scale], method: str, level: float, notes: tuple[Note, ...] = ()
    ) -> Estimate:
        """Return labelled values (source, parameter), which lie within their ranges."""
        coords = {"source": np.asarray(self.sources), "parameter": list(scales)}

        def labelled(places: np.ndarray) -> xr.DataArray:
            """Return the values at places (parameter, source)."""
            return xr.DataArray(values_at(scales, places.clip(0, 1)).T, coords)

        return Estimate(
            value=labelled(self.best),
            low=labelled(self.low),
            high=labelled(self.high),
            method=method,
            notes=notes,
            level=level,
        )


def values_at(scales: Mapping[str, Scale], places: np.ndarray) -> np.ndarray:
    """Turn places (parameter, ...) into the values of the parameters."""
    values = [scale(own) for scale, own in zip(scales.values(), places, strict=True)]
    return np.array(values).reshape(places.shape)


def identification_notes(overall: Places, names: Sequence[str]) -> list[Note]:
    """Say which parameters of one source the data hardly identify, or limit on one side only."""
    spaced = np.array([name.replace("_", " ") for name in names])
    says_little = overall.says_little()[:, 0]
    notes = []
    if says_little.any():
        text = (
            f"These data hardly identify {listed(spaced[says_little], _MOST_NAMED)}: the interval "
            "covers most of the range that was searched. Hold what is known at a value, or record "
            "more trials or animals."
        )
        notes.append(Note(text, NoteKind.TOO_FEW))
    for side, is_open in (("lower", overall.low[:, 0] <= 0), ("upper", overall.high[:, 0] >= 1)):
        concerned = spaced[is_open & ~says_little]
        if len(concerned) > 0:
            text = (
                f"These data set no {side} limit on {listed(concerned, _MOST_NAMED)}: the interval "
                "ends where the range does."
            )
            notes.append(Note(text, NoteKind.INTERPRETATION))
    return notes
