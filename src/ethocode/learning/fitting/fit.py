"""Fit a model of learning to each animal, to all at once, or to a population."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal

import numpy as np

from ethocode.core import InputError, choose, require_whole
from ethocode.core.sense import Spelling
from ethocode.learning.fitting.by_animal import ByAnimalFit
from ethocode.learning.fitting.candidate import Candidate
from ethocode.learning.fitting.hierarchical import FEWEST_ANIMALS, fit_hierarchy
from ethocode.learning.fitting.model_names import ModelParts
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.pooled import PooledFit
from ethocode.learning.fitting.population.predictors import Shifts, group_of_each_subject
from ethocode.learning.fitting.reading.cells import Codes
from ethocode.learning.fitting.reading.compounds import Compounds
from ethocode.learning.fitting.reading.tables import Table
from ethocode.learning.fitting.result import Fit, Pooling
from ethocode.stats import Seed

_POOLINGS = ("auto", "animal", "pooled", "hierarchical")
_MOST_STARTS = 1000
# With fewer trials, one animal's parameters are too uncertain to be worth fitting on their own.
_ENOUGH_TRIALS = 100


def fit(
    table: Table | Observations,
    model: ModelParts,
    *,
    pooling: Pooling | Literal["auto"] = "auto",
    group: str | Mapping[Hashable, Hashable] | None = None,
    condition: str | Sequence[str] = (),
    covariates: str | Sequence[str] = (),
    shifted: Sequence[str] = (),
    starts: int = 4,
    initial: float | None = None,
    fixed: Mapping[str, float] | None = None,
    free: Sequence[str] = (),
    bounds: Mapping[str, tuple[float, float]] | None = None,
    rng: Seed = 0,
    level: float = 0.95,
    subject: str | None = None,
    choice: str | None = None,
    response: str | None = None,
    reward: str | None = None,
    cue: str | None = None,
    block: str | None = None,
    trial: str | None = None,
    resume: bool = False,
    codes: Codes | None = None,
    drop_unknown: bool = False,
    missing: Sequence[str | float] = (),
    spelling: Spelling | None = None,
    compounds: Compounds | None = None,
) -> Fit:
    """Fit a model of learning to choices, or to binary or continuous responses.

    Parameters
    ----------
    table
        A row for each trial; or `Observations`, which need no names of columns and take further
        ones, such as a neural signal.
    model
        One of `MODELS`, "gain-loss", "step", "trained" or "constant"; or a `Model`. Any of
        `RESPONSE_RULES` and "non-learners" may follow, as in "delta+lapse", or in a list that can
        also hold your own `ResponseRule`.
    pooling
        "animal" fits each on its own, "pooled" one set of parameters for all, and "hierarchical"
        each as a member of a population. "auto" is hierarchical, but for fewer than 3 animals, and
        for animals that have 100 trials or more and nothing that shifts their parameters.
    group
        The column of each animal's group; or a mapping from animals to groups.
    condition
        The columns of labels that change within an animal, such as a drug.
    covariates
        The columns of numbers, such as age or dose, which may also change within an animal.
    shifted
        The parameters that those three may shift; by default all. See `Fit.effects`.
    starts
        How many searches to run, each from the best point in a part of a coarse grid. A hierarchy
        needs none.
    initial
        The strengths at the start: by default midway between two rewards for choices, and 0
        otherwise. With more than two sizes of reward, it is fitted.
    fixed, free, bounds
        Parameters to hold at a value, to vary beside the usual ones, and to give other ranges.
    rng
        The seed of a hierarchical fit.
    level
        The share of experiments in which an interval should hold the truth.
    subject, choice, response, reward, cue, block, trial
        The names of the table's columns, as for `Observations.of`.
    resume, codes, drop_unknown, missing, spelling, compounds
        How to read its blocks and cells, as for `Observations.of`.

    Returns
    -------
    Fit
        The parameters with their intervals, the likelihoods, and notes.

    References
    ----------
    Pawitan (2001). In All Likelihood. (The profile-likelihood intervals.)

    Huys et al. (2011). Disentangling the roles of approach, activation and valence in instrumental
    and Pavlovian responding. (A population of learners, fitted by empirical Bayes.)

    Examples
    --------
    >>> table = {"arm": [0, 1, 1, 1, 0, 1, 1, 1], "won": [0, 1, 1, 0, 0, 1, 1, 1]}
    >>> list(fit(table, "delta-softmax", choice="arm", reward="won").parameters)
    ['alpha', 'inverse_temperature']
    """
    require_whole("starts", starts, 1, _MOST_STARTS)
    choose("pooling", pooling, dict.fromkeys(_POOLINGS))
    conditions = _as_tuple(condition)
    numbers = _as_tuple(covariates)
    if isinstance(table, Observations):
        data = table
    else:
        group_column = [group] if isinstance(group, str) else []
        data = Observations.of(
            table,
            subject=subject,
            choice=choice,
            response=response,
            reward=reward,
            cue=cue,
            block=block,
            trial=trial,
            resume=resume,
            covariates=list(dict.fromkeys([*group_column, *conditions, *numbers])),
            codes=codes,
            drop_unknown=drop_unknown,
            missing=missing,
            spelling=spelling,
            compounds=compounds,
        )
    held = {} if fixed is None else dict(fixed)
    if initial is not None:
        held["initial"] = initial
    candidate = Candidate.of(model, data, held, free, {} if bounds is None else bounds)
    shifts = Shifts(_group_of(data, group), conditions, numbers, _as_tuple(shifted))
    if pooling == "auto":
        pooling = _usual_pooling(candidate, shifts)
    if shifts.shifted and not shifts:
        raise InputError("`shifted` needs a `group`, a `condition` or `covariates`.")
    if pooling == "hierarchical":
        return fit_hierarchy(candidate, starts, rng, level, shifts)
    if shifts:
        raise InputError(f"Only a hierarchical fit has effects, but `pooling` is {pooling!r}.")
    if pooling == "pooled":
        return PooledFit(candidate, starts, rng, level)
    return ByAnimalFit(candidate, starts, rng, level)


def _as_tuple(names: str | Sequence[str]) -> tuple[str, ...]:
    """Accept one name in place of several."""
    if isinstance(names, str):
        return (names,)
    return tuple(names)


def _group_of(
    data: Observations, group: str | Mapping[Hashable, Hashable] | None
) -> Mapping[Hashable, Hashable]:
    """Return the group of each subject that has one."""
    if group is None:
        return {}
    group_of = group_of_each_subject(data, group) if isinstance(group, str) else dict(group)
    if not any(subject in group_of for subject in data.subjects):
        raise InputError("`group` gives none of the animals a group.")
    return group_of


def _usual_pooling(candidate: Candidate, shifts: Shifts) -> Pooling:
    """Return "animal" where the animals are too few for a population, or can each do without."""
    data = candidate.data
    if shifts:
        return "hierarchical"
    if len(data.subjects) < FEWEST_ANIMALS:
        return "animal"
    if np.median(data.counts) >= _ENOUGH_TRIALS and "non_learners" not in candidate.scales:
        return "animal"
    return "hierarchical"
