"""What every fit offers, however it pools the animals."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import Estimate, Note, with_notes
from ethocode.learning.fitting.candidate import Candidate
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.trials import trial_table
from ethocode.stats import Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Pooling = Literal["animal", "pooled", "hierarchical"]


class Fit(ABC):
    """A fitted model. Intervals and held-out likelihoods are computed when first asked for.

    Parameters
    ----------
    candidate
        The model, with its data and its free parameters.
    starts, rng, level
        As for `fit`, which makes a fit of the right kind.

    Attributes
    ----------
    pooling
        How the animals share parameters.
    data
        What was fitted.
    free
        The names of the parameters that were varied.
    points
        The free parameters (parameter, subject), as places from 0 to 1 in their ranges.
    size
        How many numbers were fitted in all.

    References
    ----------
    Akaike (1974). A new look at the statistical model identification.

    Schwarz (1978). Estimating the dimension of a model.
    """

    pooling: Pooling
    points: np.ndarray
    size: int
    _log_likelihood: np.ndarray

    def __init__(self, candidate: Candidate, starts: int, rng: Seed, level: float) -> None:
        self.candidate = candidate
        self.starts = starts
        self.rng = rng
        self.level = level
        self.data = candidate.data
        self.free = list(candidate.scales)
        self._animals = len(self.data.subjects)
        self._search()

    @property
    @abstractmethod
    def estimates(self) -> Estimate:
        """The parameters with their intervals: (source, parameter)."""

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each subject, and a column for each free parameter."""
        return pd.DataFrame(self._values_at(self.points).T, self.data.subjects, self.free)

    @property
    def log_likelihood(self) -> pd.Series:
        """That of each subject; in a hierarchical fit, averaged over the population."""
        return pd.Series(self._log_likelihood, self.data.subjects, name="log_likelihood")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """What the model holds before each trial, with the index of the table's rows.

        The columns include "value", "prediction_error", "associability" and "predicted".
        """
        return trial_table(self.candidate, self.points)

    @cached_property
    def held_out(self) -> pd.Series:
        """Each subject's log likelihood where the fit had not seen the responses."""
        return pd.Series(self._cross_validate(), self.data.subjects, name="held_out")

    @property
    def aic(self) -> float:
        """Akaike's criterion, 2 k - 2 ln L for k fitted numbers; lower is better."""
        return float(2 * self.size - 2 * self._log_likelihood.sum())

    @property
    def bic(self) -> float:
        """The Bayesian criterion, k ln n - 2 ln L for n trials; lower is better."""
        return float(self._bic_penalty() - 2 * self._log_likelihood.sum())

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What was left out of the data, and what to doubt about the fit."""
        return (*self.data.notes, *self._own_notes())

    def refitted(self, data: Observations) -> "Fit":
        """Fit the same model in the same way to other data.

        Parameters
        ----------
        data
            They must have the same cues. The parameters keep their ranges.

        Returns
        -------
        Fit
            A new fit.
        """
        return type(self)(replace(self.candidate, data=data), self.starts, self.rng, self.level)

    def to_pandas(self) -> pd.DataFrame:
        """Convert to a table.

        Returns
        -------
        pd.DataFrame
            A row for each estimate, with its interval.
        """
        return self.estimates.to_pandas()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the estimates and their intervals.

        Parameters
        ----------
        ax
            Where to draw; by default Matplotlib's current axes.

        Returns
        -------
        Axes
            The axes drawn on.
        """
        return self.estimates.plot(ax)

    def __repr__(self) -> str:
        title = f"{self.candidate.name}, {self.pooling}: log L {self._log_likelihood.sum():.2f}"
        table = self.to_pandas().round(3)
        return with_notes(f"{title}\n{table!r}", self.notes)

    @abstractmethod
    def _search(self) -> None:
        """Fit the model: set `size`, `points` and `_log_likelihood`."""

    @abstractmethod
    def _cross_validate(self) -> np.ndarray:
        """Return each subject's held-out log likelihood."""

    @abstractmethod
    def _own_notes(self) -> list[Note]:
        """Return what to doubt about the fit."""

    def _bic_penalty(self) -> float:
        """Return k ln n."""
        return float(self.size * np.log(self.data.counts.sum()))

    def _null_model(self, kind: type["Fit"]) -> "Fit":
        """Fit the model without learning, whose likelihood has a single peak."""
        candidate = Candidate.of("constant", self.data, fixed={}, free=(), bounds={})
        return kind(candidate, starts=1, rng=0, level=self.level)

    def _values_at(self, points: np.ndarray) -> np.ndarray:
        """Turn places (parameter, source) into the values of the free parameters."""
        values = self.candidate.values(points)
        return np.array([values[name] for name in self.free]).reshape(points.shape)

    def _estimate(
        self, best: np.ndarray, low: np.ndarray, high: np.ndarray, sources: ArrayLike, method: str
    ) -> Estimate:
        """Turn places (parameter, source) into labelled values within their ranges."""
        coords = {"source": np.asarray(sources), "parameter": self.free}
        return Estimate(
            value=xr.DataArray(self._values_at(best.clip(0, 1)).T, coords),
            low=xr.DataArray(self._values_at(low.clip(0, 1)).T, coords),
            high=xr.DataArray(self._values_at(high.clip(0, 1)).T, coords),
            method=method,
            notes=self.notes,
            level=self.level,
        )
