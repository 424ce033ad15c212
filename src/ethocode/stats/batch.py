"""Carry an input's labels over to the results computed from it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.checks import InputError
from ethocode.stats.estimate import Estimate, Values

_LABELLED = (xr.DataArray, pd.Series, pd.DataFrame)


def labelled(data: Any, what: str) -> xr.DataArray:
    """View a list, a NumPy array or a pandas object as a DataArray with at least one axis."""
    try:
        array = xr.DataArray(data if isinstance(data, _LABELLED) else np.asarray(data))
    except ValueError as error:
        raise InputError(f"The {what} must form a regular array, with equal rows.") from error
    if isinstance(data, np.ma.MaskedArray):
        array = array.where(~np.ma.getmaskarray(data))
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"The {what} must be a non-empty array; got the shape {array.shape}.")
    return array


@dataclass(frozen=True)
class Batch:
    """The axes that are left when a computation has used up the others."""

    sizes: dict[Hashable, int]
    coords: dict[Hashable, xr.DataArray]

    @classmethod
    def of(cls, array: xr.DataArray, used: list[Hashable]) -> "Batch":
        """Keep every dimension of `array` but the `used` ones."""
        sizes = {name: size for name, size in array.sizes.items() if name not in used}
        coords = {name: c for name, c in array.coords.items() if set(c.dims) <= set(sizes)}
        return cls(sizes, coords)

    @property
    def size(self) -> int:
        """The number of results."""
        return math.prod(self.sizes.values())

    def label(self, flat: np.ndarray, **inner: Any) -> Values:
        """Give the results their labels; a lone number becomes a float.

        `inner` names the further axes of `flat`, with their coordinates.
        """
        if not self.sizes and not inner:
            return float(flat[0])
        values = flat.reshape((*self.sizes.values(), *flat.shape[1:]))
        return xr.DataArray(values, dims=(*self.sizes, *inner), coords={**self.coords, **inner})

    def estimate(
        self, ends: np.ndarray, inner: dict[str, Any] | None = None, **words: Any
    ) -> Estimate:
        """Make an Estimate from (result, 3, ...): each value, and the ends of its interval."""
        value, low, high = (self.label(ends[:, k], **(inner or {})) for k in range(3))
        return Estimate(value=value, low=low, high=high, **words)

    def notes(self, doubts: dict[str, np.ndarray]) -> tuple[str, ...]:
        """Turn doubts, each with a flag for every result, into notes that count them."""
        noun = "units" if list(self.sizes) == ["unit"] else "results"
        return tuple(
            f"{text} This concerns {flags.sum():,} of {self.size:,} {noun}." if self.sizes else text
            for text, flags in doubts.items()
            if flags.any()
        )
