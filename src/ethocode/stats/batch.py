"""Carry an input's labels over to the results computed from it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.checks import InputError
from ethocode.stats.estimate import Values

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

    def label(self, flat: np.ndarray) -> Values:
        """Give one value for each result its labels; a lone result becomes a float."""
        if not self.sizes:
            return float(flat[0])
        values = flat.reshape(tuple(self.sizes.values()))
        return xr.DataArray(values, dims=tuple(self.sizes), coords=self.coords)

    def notes(self, doubts: dict[str, np.ndarray]) -> tuple[str, ...]:
        """Turn doubts, each with a flag for every result, into notes that count them."""
        noun = "units" if list(self.sizes) == ["unit"] else "results"
        return tuple(
            f"{text} This concerns {flags.sum():,} of {self.size:,} {noun}." if self.sizes else text
            for text, flags in doubts.items()
            if flags.any()
        )
