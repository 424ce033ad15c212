"""Turn groups, conditions and covariates into columns of numbers, and plan what to compare."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ethocode.core import InputError, listed
from ethocode.learning.fitting.observations import Observations

# The kind of the first column within animals, which is 1 in every condition.
MEAN = "mean"
_CONTRAST = "contrast"
# Each distinct condition has its own values of the parameters for every draw, which takes memory.
_MOST_CONDITIONS = 50
# A deviation over animals needs this many more of them than there are predictors.
_LEAST_RESIDUAL_DEGREES = 2


@dataclass(frozen=True)
class Shifts:
    """What may shift the parameters. `learning.fit` gives the meanings."""

    group_of: Mapping[Hashable, Hashable] = field(default_factory=dict)
    conditions: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    shifted: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.group_of or self.conditions or self.covariates)


class Level(NamedTuple):
    """A kind of animal in a kind of trial, such as a group in a condition.

    It has a `name`, and its values of the predictors `between` and `within` animals. `animals`
    marks those that have trials in it, and `labels` are its group and its conditions, if any.
    """

    name: str
    between: np.ndarray
    within: np.ndarray
    animals: np.ndarray
    labels: tuple[str, ...] = ()


class Contrast(NamedTuple):
    """Two levels to compare. They are `paired` if they are of the same animals."""

    first: Level
    second: Level
    paired: bool

    @property
    def name(self) -> str:
        """What results call the difference."""
        return f"{self.first.name} minus {self.second.name}"

    @property
    def counts(self) -> tuple[int, int]:
        """The numbers of animals on each side. If paired, only those that have both count."""
        if self.paired:
            both = int(np.sum(self.first.animals & self.second.animals))
            return both, both
        return int(self.first.animals.sum()), int(self.second.animals.sum())


class Predictors:
    """The columns that `shifts` make of the `data`.

    Attributes
    ----------
    between
        (animal, predictor): ones, contrasts of the groups, and standardised covariates.
    within
        (condition, predictor): ones, contrasts of the labels, and standardised covariates.
    within_kinds
        For each of the latter, a name that the columns of one kind share.
    condition
        (trial, sequence): the row of `within` that holds on each trial.
    """

    def __init__(self, data: Observations, shifts: Shifts) -> None:
        """Sort the columns by whether they vary within any animal, and code each kind."""
        self._data = data
        self._shifts = shifts
        self._trials = _trial_table(data, shifts)
        self._animal = _owners(data)
        by_animal = self._trials.groupby(self._animal)
        varying = [name for name in self._trials if (by_animal[name].nunique() > 1).any()]
        _require_varying(shifts.conditions, varying)
        self._of_animals = by_animal.first().drop(columns=varying)
        self._within_numbers = [name for name in shifts.covariates if name in varying]

        groups = pd.Series([shifts.group_of.get(name) for name in data.subjects], dtype=object)
        self._group, self._groups = pd.factorize(groups, use_na_sentinel=False)
        self._group_rows = _with_ones(_contrasts(len(self._groups)))
        self.between = np.hstack([self._group_rows[self._group], _standardised(self._of_animals)])
        _require_enough_animals(self.between)
        _require_separable(self.between, ["the groups", *self._of_animals])

        self._label, self._labels = _distinct_rows(self._trials[list(shifts.conditions)])
        self._label_rows = _with_ones(_contrasts(len(self._labels)))
        self.within, self.condition = self._within_animals()
        _require_separable(self.within, varying)
        self.within_kinds = [MEAN, *[_CONTRAST] * (len(self._labels) - 1)]
        self.within_kinds += [f"slope of {name}" for name in self._within_numbers]

    @property
    def overall(self) -> Level:
        """The average of all animals and conditions."""
        within = np.zeros(self.within.shape[1])
        within[0] = 1
        everyone = np.ones(len(self.between), bool)
        return Level("population", self.between.mean(axis=0), within, everyone)

    def levels(self) -> list[Level]:
        """Return each group in each condition, with the covariates at their means."""
        if not self._shifts.group_of and not self._shifts.conditions:
            return []
        levels = []
        for group, group_name in enumerate(self._groups):
            if self._shifts.group_of and pd.isna(group_name):  # those that have no group
                continue
            of_group = (str(group_name),) if self._shifts.group_of else ()
            for label, of_conditions in enumerate(self._labels):
                labels = (*of_group, *map(str, of_conditions))
                level = Level(
                    name=", ".join(labels),
                    between=_padded(self._group_rows[group], self.between.shape[1]),
                    within=_padded(self._label_rows[label], self.within.shape[1]),
                    animals=(self._group == group) & self._animals_with(self._label == label),
                    labels=labels,
                )
                levels.append(level)
        return levels

    def contrasts(self) -> list[Contrast]:
        """Return the pairs of levels that differ in one label, and each covariate's two ends."""
        contrasts = []
        for first, second in combinations(self.levels(), 2):
            if np.sum(np.array(first.labels) != np.array(second.labels)) == 1:
                paired = np.array_equal(first.between, second.between)
                contrasts.append(Contrast(first, second, paired))
        return contrasts + [self._ends_of(name) for name in self._shifts.covariates]

    def _within_animals(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct rows of predictors, and which of them each trial has."""
        numbers = _standardised(self._trials[self._within_numbers])
        of_trials = np.hstack([self._label_rows[self._label], numbers])
        index, rows = _distinct_rows(pd.DataFrame(of_trials))
        if len(rows) > _MOST_CONDITIONS:
            names = listed([*self._shifts.conditions, *self._within_numbers])
            raise InputError(
                f"Within animals, {names} may take up to {_MOST_CONDITIONS} distinct values, but "
                f"there are {len(rows):,}. Round them, or put them into bins."
            )
        condition = np.zeros(self._data.row.shape, int)
        condition.T[self._data.row.T >= 0] = index
        return np.array(rows), condition

    def _animals_with(self, trials: np.ndarray) -> np.ndarray:
        """Mark the animals that have any of the marked trials."""
        return np.bincount(self._animal[trials], minlength=len(self.between)) > 0

    def _ends_of(self, name: str) -> Contrast:
        """Return a covariate's highest value against its lowest, with all else at its mean."""
        overall = self.overall
        paired = name in self._within_numbers
        values = self._trials[name] if paired else self._of_animals[name]
        ends = []
        for end in (values.max(), values.min()):
            standardised = (end - values.mean()) / values.std(ddof=0)
            between = overall.between.copy()
            within = overall.within.copy()
            if paired:
                within[len(self._labels) + self._within_numbers.index(name)] = standardised
                animals = (values.groupby(self._animal).nunique() > 1).to_numpy()
            else:
                between[len(self._groups) + list(self._of_animals).index(name)] = standardised
                animals = overall.animals
            ends.append(Level(f"{name} {end:g}", between, within, animals))
        return Contrast(ends[0], ends[1], paired)


def group_of_each_subject(data: Observations, column: str) -> dict[Hashable, Hashable]:
    """Return each subject's label in a further column, and refuse a subject that has several."""
    cells = _cells(data, [column])[column]
    by_subject = cells.groupby(data.subjects[_owners(data)], sort=False)
    labels = by_subject.nunique()
    if (labels > 1).any():
        raise InputError(
            f"{listed(labels.index[labels > 1])} has rows in several groups. If {column!r} changes "
            "within an animal, name it as `condition`; or else give each animal its own name."
        )
    return dict(by_subject.first().dropna())


def _owners(data: Observations) -> np.ndarray:
    """Return the index of each trial's subject, one sequence after another."""
    return np.repeat(data.owner, (data.row >= 0).sum(axis=0))


def _cells(data: Observations, columns: list[str]) -> pd.DataFrame:
    """Return some further columns, with a row for each trial, one sequence after another."""
    missing = [name for name in columns if name not in data.covariates]
    if missing:
        raise InputError(
            f"The observations have no column {listed(missing)}. Keep it, by naming it among the "
            "`covariates` of `Observations.of`."
        )
    return data.covariates[columns].iloc[data.row.T[data.row.T >= 0]].reset_index(drop=True)


def _trial_table(data: Observations, shifts: Shifts) -> pd.DataFrame:
    """Return each trial's conditions and covariates, and refuse cells that cannot be used."""
    names = [*shifts.conditions, *shifts.covariates]
    if len(set(names)) < len(names):
        raise InputError(f"A condition or covariate is named twice: {listed(names)}.")
    table = _cells(data, names)
    for name in table:
        if table[name].isna().any():
            raise InputError(f"The column {name!r} has empty cells. Fill them, or drop their rows.")
        if table[name].nunique() < 2:
            raise InputError(f"The column {name!r} has only one value, so it can shift nothing.")
    for name in shifts.covariates:
        if not pd.api.types.is_numeric_dtype(table[name]) or not np.isfinite(table[name]).all():
            raise InputError(
                f"The covariate {name!r} must hold finite numbers. Name labels as `group` or "
                "`condition`."
            )
    return table.astype(dict.fromkeys(shifts.covariates, float))


def _require_varying(conditions: tuple[str, ...], varying: list[str]) -> None:
    """Refuse a condition of which no animal has two."""
    steady = [name for name in conditions if name not in varying]
    if steady:
        raise InputError(f"No animal has two values of {listed(steady)}; name it as `group`.")


def _require_separable(columns: np.ndarray, names: list[str]) -> None:
    """Refuse predictors of which one follows from the others."""
    if np.linalg.matrix_rank(columns) < columns.shape[1]:
        raise InputError(
            f"The effects of {listed(names)} cannot be separated, since one follows from the "
            "others. Leave one out."
        )


def _require_enough_animals(between: np.ndarray) -> None:
    """Refuse a design that leaves no animals to measure their spread."""
    animals, predictors = between.shape
    if animals < predictors + _LEAST_RESIDUAL_DEGREES:
        raise InputError(
            f"This hierarchical fit needs {predictors + _LEAST_RESIDUAL_DEGREES} animals, but "
            f"there are {animals}."
        )


def _distinct_rows(table: pd.DataFrame) -> tuple[np.ndarray, list[tuple[Hashable, ...]]]:
    """Return each row's index among the distinct rows, and those in the order of their first."""
    if table.columns.empty:
        return np.zeros(len(table), int), [()]
    index = table.groupby(list(table), sort=False).ngroup().to_numpy()
    return index, list(table.drop_duplicates().itertuples(index=False, name=None))


def _contrasts(levels: int) -> np.ndarray:
    """Return Helmert's orthonormal contrasts (level, contrast): each level against those before."""
    matrix = np.zeros((levels, levels - 1))
    for level in range(1, levels):
        matrix[:level, level - 1] = -1
        matrix[level, level - 1] = level
    return matrix / np.linalg.norm(matrix, axis=0)


def _with_ones(columns: np.ndarray) -> np.ndarray:
    """Put a column of ones first."""
    return np.column_stack([np.ones(len(columns)), columns])


def _padded(row: np.ndarray, length: int) -> np.ndarray:
    """Add zeros, which are the means of standardised covariates."""
    return np.pad(row, (0, length - len(row)))


def _standardised(table: pd.DataFrame) -> np.ndarray:
    """Return columns with mean 0 and deviation 1, so that no result depends on their units."""
    return ((table - table.mean()) / table.std(ddof=0)).to_numpy(float)
