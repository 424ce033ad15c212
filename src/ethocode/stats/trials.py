"""Match one label a trial with the responses on those trials."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.checks import InputError, counted
from ethocode.stats.batch import labelled


@dataclass(frozen=True)
class Labels:
    """One label for each trial, as codes.

    Attributes
    ----------
    codes
        Each trial's index into `names`; -1 where the label is missing.
    """

    codes: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, labels: Any, what: str = "stimulus") -> "Labels":
        """Encode numbers or text; None and NaN are missing."""
        if np.ndim(labels) != 1:
            raise InputError(
                f"The {what} must be one label for each trial; got the shape {np.shape(labels)}."
            )
        column = pd.Series(labels.values if isinstance(labels, xr.DataArray) else labels)
        codes, names = pd.factorize(column, sort=True)
        return cls(codes, np.asarray(names))

    def notes(self, what: str = "stimulus") -> tuple[str, ...]:
        """Count the trials without a label."""
        missing = (self.codes < 0).sum()
        return (f"Left out {counted(missing, 'trial')} with no {what} label.",) if missing else ()


def trials_first(labels: Any, response: Any, what: str = "stimulus") -> xr.DataArray:
    """Return the responses with trials as the first axis, if they pair up with the labels."""
    array = labelled(response, "responses")
    trial: Hashable = "trial" if "trial" in array.dims else array.dims[0]
    if len(labels) != array.sizes[trial]:
        raise InputError(
            f"The lengths differ: got {len(labels):,} {what} labels for {array.sizes[trial]:,} "
            f"trials (responses of shape {array.shape}). Give one label for each trial, and put "
            "trials on the first axis."
        )
    ours, theirs = _index(labels), array.indexes.get(trial)
    if ours is not None and theirs is not None and _reordered(ours, theirs):
        raise InputError(
            f"The {what} labels and the responses list the same trials in different orders; "
            "sort both by trial."
        )
    return array.transpose(trial, ...)


def _index(labels: Any) -> pd.Index | None:
    if isinstance(labels, xr.DataArray):
        return labels.indexes.get(labels.dims[0])
    return labels.index if isinstance(labels, pd.Series) else None


def _reordered(first: pd.Index, second: pd.Index) -> bool:
    return not first.equals(second) and first.is_unique and bool(first.isin(second).all())
