"""What every fit offers, however it pools the animals."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from ethocode.core import Estimate, InputError, Note, with_notes
from ethocode.learning.fitting.candidate import Candidate
from ethocode.learning.fitting.effects import Effects
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.places import Places, identification_notes, values_at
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
    _method: str

    def __init__(self, candidate: Candidate, starts: int, rng: Seed, level: float) -> None:
        self.candidate = candidate
        self.starts = starts
        self.rng = rng
        self.level = level
        self.data = candidate.data
        self.free = list(candidate.scales)
        self._animals = len(self.data.subjects)
        self._search()

    @cached_property
    def estimates(self) -> Estimate:
        """The parameters with their intervals: (source, parameter)."""
        return self._places.estimate(self.candidate.scales, self._method, self.level, self.notes)

    @cached_property
    def overall(self) -> Estimate:
        """The same for the one source that stands for all animals."""
        return self._overall.estimate(self.candidate.scales, self._method, self.level, self.notes)

    @cached_property
    def effects(self) -> Effects:
        """What the groups, conditions and covariates do to the parameters."""
        raise InputError(
            "This fit has no effects. They take a free parameter, and a `group`, a `condition` or "
            "`covariates`."
        )

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each subject, and a column for each free parameter."""
        values = values_at(self.candidate.scales, self.points)
        return pd.DataFrame(values.T, self.data.subjects, self.free)

    @property
    def points_by_condition(self) -> np.ndarray:
        """The places (parameter, condition, subject). Without conditions, that axis has one."""
        return self.points[:, None]

    @property
    def log_likelihood(self) -> pd.Series:
        """That of each subject; in a hierarchical fit, averaged over the population."""
        return pd.Series(self._log_likelihood, self.data.subjects, name="log_likelihood")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """What the model holds before each trial, with the index of the table's rows.

        The columns include "value", "prediction_error", "associability" and "predicted".
        """
        return trial_table(self.candidate, self.points_by_condition)

    @cached_property
    def held_out(self) -> pd.Series:
        """Each subject's log likelihood where the fit had not seen the responses."""
        return pd.Series(self._cross_validate(), self.data.subjects, name="held_out")

    @property
    def holds_out(self) -> Literal["animals", "trials"]:
        """What is held out, and so what a comparison of models takes as independent."""
        return "animals"

    @property
    def held_out_scores(self) -> np.ndarray:
        """The held-out log likelihood of each of those."""
        return self.held_out.to_numpy()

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
        unidentified = identification_notes(self._overall, self.free)
        return (*self.data.notes, *self._own_notes(), *unidentified)

    def drawn_points(self, generator: np.random.Generator) -> np.ndarray:
        """Give the animals of a simulated experiment their parameters.

        Parameters
        ----------
        generator
            With which a hierarchical fit draws new animals. The other fits use the fitted ones.

        Returns
        -------
        np.ndarray
            Their places (parameter, condition, subject).
        """
        return self.points_by_condition

    def simulated(self, generator: np.random.Generator) -> Observations:
        """Run the experiment anew, with the fitted model in place of the animals.

        Parameters
        ----------
        generator
            The source of randomness.

        Returns
        -------
        Observations
            The same trials with other responses, or other choices and their rewards.
        """
        return self.candidate.simulated(self.drawn_points(generator), generator)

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
        return self._like(replace(self.candidate, data=data))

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

    @cached_property
    @abstractmethod
    def _places(self) -> Places:
        """The places of `estimates`."""

    @cached_property
    @abstractmethod
    def _overall(self) -> Places:
        """The places of `overall`."""

    @abstractmethod
    def _cross_validate(self) -> np.ndarray:
        """Return each subject's held-out log likelihood."""

    @abstractmethod
    def _own_notes(self) -> list[Note]:
        """Return what to doubt about the fit."""

    def _bic_penalty(self) -> float:
        """Return k ln n."""
        return float(self.size * np.log(self.data.counts.sum()))

    def _like(self, candidate: Candidate) -> "Fit":
        """Fit another candidate in the same way."""
        return type(self)(candidate, self.starts, self.rng, self.level)

    def _null_model(self) -> "Fit":
        """Fit the model without learning in the same way."""
        return self._like(Candidate.of("constant", self.data, fixed={}, free=(), bounds={}))
