"""Whether an experiment could tell the models apart, and find their parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.compute import parallel_map
from ethocode.core import Estimate, Result, require_whole
from ethocode.learning.fitting.places import values_at
from ethocode.learning.fitting.result import Fit
from ethocode.stats import Seed, proportion, seeds

_MOST_COPIES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Result):
    """What fits make of simulated copies of an experiment.

    Attributes
    ----------
    chosen
        The share of copies (simulated, fitted) in which BIC picks each model.
    parameters
        The `true` and the `found` value of each parameter, by model, copy and subject.
    """

    chosen: Estimate
    parameters: pd.DataFrame


def recover(fits: Sequence[Fit], copies: int = 10, rng: Seed = 0) -> Recovery:
    """Simulate the experiment from each fit, and fit every model to each copy.

    A hierarchical fit draws new animals from its population for each copy. A simulated choice is
    paid what that option paid the same animal on a nearby trial.

    Parameters
    ----------
    fits
        Fits of the same data.
    copies
        How often to simulate from each.
    rng
        The seed of the simulations.

    Returns
    -------
    Recovery
        How often each model is chosen, and the true model's parameters beside those found.

    References
    ----------
    Wilson & Collins (2019). Ten simple rules for the computational modeling of behavioral data.
    """
    require_whole("copies", copies, 1, _MOST_COPIES)
    planned = []
    for index, seed in enumerate(seeds(rng, len(fits) * copies)):
        source, number = divmod(index, copies)
        planned.append(_Copy(source, number, seed))
    outcomes = parallel_map(partial(_simulate_and_refit, fits), planned, label="Recovery")
    wins = np.zeros((len(fits), len(fits)), int)
    for copy, outcome in zip(planned, outcomes, strict=True):
        wins[copy.source, outcome.winner] += 1
    names = [one.candidate.name for one in fits]
    chosen = proportion(xr.DataArray(wins, {"simulated": names, "fitted": names}), copies)
    return Recovery(chosen, _joined([outcome.parameters for outcome in outcomes]))


class _Copy(NamedTuple):
    """One simulated experiment: the index of its `source` among the fits, its number and seed."""

    source: int
    number: int
    seed: np.random.SeedSequence


class _Outcome(NamedTuple):
    """The index of the model that BIC picks for a copy, and the copy's rows of parameters."""

    winner: int
    parameters: pd.DataFrame


def _simulate_and_refit(fits: Sequence[Fit], copy: _Copy) -> _Outcome:
    """Make one copy of the experiment, and fit every model to it."""
    source = fits[copy.source]
    generator = np.random.default_rng(copy.seed)
    points = source.drawn_points(generator)
    data = source.candidate.simulated(points, generator)
    refits = [one.refitted(data) for one in fits]
    winner = int(np.argmin([refit.bic for refit in refits]))
    found = refits[copy.source].points_by_condition
    pairs = pd.DataFrame({"true": _stacked(source, points), "found": _stacked(source, found)})
    rows = pairs.reset_index().assign(model=source.candidate.name, copy=copy.number)
    return _Outcome(winner, rows)


def _stacked(one: Fit, points: np.ndarray) -> pd.Series:
    """Return the values by (subject, parameter) at places (parameter, condition, subject).

    Conditions are averaged. In a pooled fit, one subject stands for all.
    """
    values = values_at(one.candidate.scales, points.mean(axis=1))
    parameters = pd.DataFrame(values.T, one.data.subjects, one.free)
    if one.pooling == "pooled":
        parameters = parameters.head(1)
    return parameters.rename_axis(columns="parameter").stack()


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the tables. That of a model without parameters is empty, and would spoil the types."""
    filled = [table for table in tables if not table.empty]
    if not filled:
        return pd.concat(tables, ignore_index=True)
    return pd.concat(filled, ignore_index=True)
