"""Match one label a trial with the responses on those trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import InputError, Note, NoteKind, counted, labelled


@dataclass(frozen=True)
class Labels:
    """One label for each trial, as codes.

    Attributes
    ----------
    codes
        Each trial's index into `names`; -1 where the label is missing.
    names
        The distinct labels, sorted.
    """

    codes: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, labels: ArrayLike, what: str = "stimulus") -> "Labels":
        """Encode labels.

        Parameters
        ----------
        labels
            Numbers or text; None and NaN are missing.
        what
            Their name in errors.

        Returns
        -------
        Labels
            Their codes and names.
        """
        if np.ndim(labels) != 1:
            raise InputError(
                f"The {what} must be one label for each trial; got the shape {np.shape(labels)}."
            )
        if isinstance(labels, xr.DataArray):
            labels = labels.values
        codes, names = pd.factorize(pd.Series(labels), sort=True)
        return cls(codes, np.asarray(names))

    def notes(self, what: str = "stimulus") -> tuple[Note, ...]:
        """Count the trials without a label.

        Parameters
        ----------
        what
            The labels' name in the note.

        Returns
        -------
        tuple of Note
            One note, or none if every trial has a label.
        """
        missing = (self.codes < 0).sum()
        if missing == 0:
            return ()
        text = f"Left out {counted(missing, 'trial')} with no {what} label."
        return (Note(text, NoteKind.LEFT_OUT),)


def trials_first(labels: ArrayLike, response: ArrayLike, what: str = "stimulus") -> xr.DataArray:
    """Check that responses pair up with their labels.

    Parameters
    ----------
    labels
        One for each trial.
    response
        With trials on the dimension `trial`, or else on the first axis.
    what
        The labels' name in errors.

    Returns
    -------
    xr.DataArray
        The responses, with trials on the first axis.
    """
    array = labelled(response, "responses")
    trial_dim = "trial" if "trial" in array.dims else array.dims[0]
    label_count = np.shape(labels)[0]
    if label_count != array.sizes[trial_dim]:
        raise InputError(
            f"The lengths differ: got {label_count:,} {what} labels for "
            f"{array.sizes[trial_dim]:,} trials (responses of shape {array.shape}). Give one "
            "label for each trial, and put trials on the first axis."
        )
    if _is_reordered(_trial_index(labels), array.indexes.get(trial_dim)):
        raise InputError(
            f"The {what} labels and the responses list the same trials in different orders; "
            "sort both by trial."
        )
    return array.transpose(trial_dim, ...)


def recorded_order(responses: xr.DataArray) -> np.ndarray | None:
    """Find the order in which trials were recorded, if the responses carry their onsets.

    Parameters
    ----------
    responses
        With trials on the first axis. `spikes.align` gives them the coordinate `onset` where the
        onsets do not ascend.

    Returns
    -------
    np.ndarray or None
        The rows from the first trial to the last; None without that coordinate.
    """
    if "onset" not in responses.coords or responses["onset"].dims != responses.dims[:1]:
        return None
    return np.argsort(responses["onset"].values, kind="stable")


def marked_interleaved(responses: xr.DataArray) -> bool:
    """Tell whether responses are marked as sorted by a label that had been randomised.

    Parameters
    ----------
    responses
        Those that ethocode sorts have the coordinate `interleaved`, which sums over time keep.

    Returns
    -------
    bool
        That coordinate, or else False.
    """
    return "interleaved" in responses.coords and bool(responses["interleaved"].all())


def _trial_index(labels: ArrayLike) -> pd.Index | None:
    """Return the names of the trials, if the labels carry any."""
    if isinstance(labels, xr.DataArray):
        return labels.indexes.get(labels.dims[0])
    if isinstance(labels, pd.Series):
        return labels.index
    return None


def _is_reordered(first: pd.Index | None, second: pd.Index | None) -> bool:
    """Tell whether two indexes name the same trials in different orders."""
    if first is None or second is None or first.equals(second):
        return False
    return first.is_unique and bool(first.isin(second).all())
