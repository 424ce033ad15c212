"""Which rule of learning describes these animals, and with which parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from ethocode import learning
from ethocode.analyses.commands.fit.fitted_curves import SIMULATIONS, curves
from ethocode.analyses.commands.fit.groups import GroupComparison, response_nodes, too_few_note
from ethocode.analyses.commands.fit.parameters import (
    MEAN_OF_ANIMALS,
    parameter_nodes,
    source_of,
)
from ethocode.analyses.commands.fit.settings import FitSettings
from ethocode.analyses.commands.fit.trial_rows import trials_node
from ethocode.analyses.commands.fit.usual_models import usual_models
from ethocode.analyses.commands.fit.verdicts import verdicts
from ethocode.analyses.tree import measure, result_tree
from ethocode.compute import parallel_map
from ethocode.core import InputError, Note, NoteKind, Severity, listed
from ethocode.io import Conditioning
from ethocode.io.conditioning.loader import NO_GROUP
from ethocode.learning.fitting.by_animal import TRIAL_FOLDS
from ethocode.learning.fitting.free_parameters import INITIAL_FOR_CHOICES
from ethocode.learning.fitting.pooled import ANIMAL_FOLDS

_Pooling = Literal["animal", "pooled", "hierarchical"]

_NO_LEARNING = "constant"
# With fewer trials, one animal's parameters are too uncertain to be worth fitting on their own.
_ENOUGH_TRIALS = 100
# A pooled fit leaves animals out in turn, and a hierarchy needs this many.
_LEAST_ANIMALS = 3
_MOST_NAMED_PARAMETERS = 30
# Every pair of groups is compared, so the time grows with the square of their number.
_MOST_GROUPS = 20
# The sources that stand for all animals: in a pooled fit, in a hierarchy, and in fits by animal.
_OVERALL_SOURCES = ("all animals", "population", MEAN_OF_ANIMALS)
# The numbers of the method that the report states.
_CONSTANTS = {
    "simulations": SIMULATIONS,
    "trial_folds": TRIAL_FOLDS,
    "animal_folds": ANIMAL_FOLDS,
    "initial_for_choices": INITIAL_FOR_CHOICES,
}


def fit(conditioning: Conditioning, models: Sequence[str] = (), **options: Any) -> xr.DataTree:
    """Fit several models, compare them, and check the best against the data.

    Parameters
    ----------
    conditioning
        The animals' trials and groups, from `io.read_conditioning`.
    models
        Names as `learning.fit` takes them. By default, a usual few for this kind of data.
    **options
        The other fields of `FitSettings`.

    Returns
    -------
    xr.DataTree
        What `ethocode fit` saves.

    References
    ----------
    Rescorla & Wagner (1972) for the delta rule, and Pamir et al. (2011) for learning in a step.
    """
    data = conditioning.observations
    settings = _completed(FitSettings(models=tuple(models), **options), data)
    _require_known_parameters(settings, data)
    fits = _fit_models(data, settings)
    comparison = learning.compare(list(fits.values()))
    best_model = comparison.table.index[0]
    best = fits[best_model]
    group_of = _group_of(conditioning)
    of_groups, notes_on_groups = _fit_groups(best, group_of, settings)
    groups = _compare_groups(best, of_groups, group_of, settings)
    group_pooling = _pooling_of_comparison(settings, data)

    nodes = {
        "comparison": comparison.table.to_xarray(),
        "held_out_deficit": measure({"all animals": comparison.deficit}),
        **parameter_nodes(fits, best_model, of_groups, group_of),
        **{name: node.assign_coords(model=best_model) for name, node in groups.nodes.items()},
        "curves": curves(fits, data, settings.seed),
        "trials": trials_node(best),
    }
    if group_of:
        nodes |= response_nodes(data, group_of)
    if settings.recovery > 0:
        nodes |= _recovery(fits, settings)
    return result_tree(
        "fit",
        nodes,
        settings=_sizes(data) | asdict(settings) | {"group_pooling": group_pooling},
        constants=_CONSTANTS,
        verdicts=verdicts(
            comparison, best, groups.verdicts, nodes.get("model_recovery"), settings.recovery
        ),
        notes=[
            *best.notes,
            *notes_on_groups,
            *groups.notes,
            *_notes_on_hierarchy(groups, settings, group_pooling),
            *_notes_of_rivals(fits, best),
        ],
        sources=conditioning.sources,
        headline=_headline(conditioning, best),
    )


def _completed(settings: FitSettings, data: learning.Observations) -> FitSettings:
    """Return the settings, with the pooling and the models chosen where the user left them open."""
    pooling = _pooling(settings, data)
    if settings.models:
        models = tuple(dict.fromkeys(settings.models))
    else:
        models = _usual_models(data, pooling)
    return replace(settings, pooling=pooling, models=models, fixed=dict(settings.fixed or {}))


def _pooling(settings: FitSettings, data: learning.Observations) -> _Pooling:
    """Return the pooling that was asked for, or else the one that suits the data."""
    if settings.pooling != "auto":
        return settings.pooling
    if np.median(data.counts) >= _ENOUGH_TRIALS or len(data.subjects) < _LEAST_ANIMALS:
        return "animal"
    return "pooled"


def _usual_models(data: learning.Observations, pooling: _Pooling) -> tuple[str, ...]:
    """Return the models that are worth comparing on this kind of data."""
    if data.kind != "binary":
        return usual_models(data)
    models = ["delta"]
    if pooling == "pooled":  # a share of non-learners belongs to no single animal
        models.append("delta+non-learners")
    if all(len(compound) == 1 for compound in data.compounds):
        models.append("step")
    return (*models, _NO_LEARNING)


def _adjustable(model: str, data: learning.Observations) -> tuple[str, ...]:
    """Return the parameters of a model that the user may hold or free."""
    if model == _NO_LEARNING:  # it is the baseline of the comparison, so it stays as it is
        return ()
    return learning.parameters_of(model, data)


def _require_known_parameters(settings: FitSettings, data: learning.Observations) -> None:
    """Refuse to hold or free a parameter that none of the models has."""
    known: list[str] = []
    for model in settings.models:
        known += _adjustable(model, data)
    asked = {*(settings.fixed or {}), *settings.free, *(settings.bounds or {})}
    unknown = sorted(asked - set(known))
    if unknown:
        choices = listed(dict.fromkeys(known), _MOST_NAMED_PARAMETERS) or "none"
        raise InputError(f"No model has the parameter {listed(unknown)}; they have {choices}.")


def _fit_models(data: learning.Observations, settings: FitSettings) -> dict[str, learning.Fit]:
    """Return the fit of each model."""
    fits = parallel_map(partial(_fit_in_full, data, settings), settings.models, label="Models")
    return dict(zip(settings.models, fits, strict=True))


def _fit_in_full(data: learning.Observations, settings: FitSettings, model: str) -> learning.Fit:
    """Fit a model, and compute its lazy results now, while the models share the cores."""
    found = _fit_model(data, settings, model)
    _ = found.held_out
    _ = found.estimates
    return found


def _fit_model(data: learning.Observations, settings: FitSettings, model: str) -> learning.Fit:
    """Fit a model, holding and freeing those of the user's parameters that it has."""
    own = _adjustable(model, data)
    fixed = settings.fixed or {}
    return learning.fit(
        data,
        model,
        pooling=_pooling(settings, data),
        starts=settings.starts,
        fixed={name: value for name, value in fixed.items() if name in own},
        free=[name for name in settings.free if name in own],
        bounds={name: ends for name, ends in (settings.bounds or {}).items() if name in own},
        rng=settings.seed,
    )


def _group_of(conditioning: Conditioning) -> dict[str, str]:
    """Return the group of each animal that has data, by the name that its rows have."""
    subjects = conditioning.observations.subjects
    return {str(name): group for name, group in conditioning.groups.items() if name in subjects}


def _fit_groups(
    best: learning.Fit, group_of: Mapping[str, str], settings: FitSettings
) -> tuple[dict[str, learning.Fit], list[Note]]:
    """Fit the best model to each group that is large enough, and return notes on the groups."""
    if not best.free:
        return {}, []
    names = [str(name) for name in best.data.subjects]
    groups = list(dict.fromkeys(group_of.values()))
    fits = {}
    notes = []
    for group in groups:
        members = np.flatnonzero([group_of.get(name) == group for name in names])
        if len(members) < _LEAST_ANIMALS:
            animals = [names[index] for index in members]
            notes.append(too_few_note(group, animals, len(groups), len(best.free)))
            continue
        fit = _fit_model(best.data.of_subjects(members), settings, best.candidate.name)
        fits[group] = fit
        if fit.pooling != "animal":  # else the fit of all animals has the same notes
            for note in _own_notes(fit):
                notes.append(note.revised(f"{note} This concerns {group}.", fit.data.subjects))
    return fits, notes


def _compare_groups(
    best: learning.Fit,
    of_groups: Mapping[str, learning.Fit],
    group_of: Mapping[str, str],
    settings: FitSettings,
) -> GroupComparison:
    """Compare the groups on the best model's parameters, with the animal as the unit."""
    group_of = {animal: group for animal, group in group_of.items() if group != NO_GROUP}
    of_groups = {group: fit for group, fit in of_groups.items() if group != NO_GROUP}
    pooling = _pooling_of_comparison(settings, best.data)
    if not group_of or not best.free:
        return GroupComparison({}, [], [])
    if len(set(group_of.values())) > _MOST_GROUPS:
        text = f"Groups are compared only if there are at most {_MOST_GROUPS}."
        return GroupComparison({}, [], [Note(text, NoteKind.LEFT_OUT, severity=Severity.WARNING)])
    refit = partial(
        _fit_model, settings=replace(settings, pooling=pooling), model=best.candidate.name
    )
    if pooling == "animal":
        by_animal = best if best.pooling == pooling else refit(best.data)
        return GroupComparison.of_animals(by_animal, group_of, settings.seed)
    if best.pooling != pooling:
        of_groups = {group: refit(fit.data) for group, fit in of_groups.items()}
    return GroupComparison.of_pooled_fits(of_groups, group_of, settings.seed)


def _pooling_of_comparison(settings: FitSettings, data: learning.Observations) -> _Pooling:
    """Return the pooling of the fits on which groups are compared.

    A hierarchy shrinks its animals' values together, so they are no independent measurements.
    """
    if settings.pooling == "hierarchical":
        return _pooling(replace(settings, pooling="auto"), data)
    return _pooling(settings, data)


def _notes_on_hierarchy(groups: GroupComparison, settings: FitSettings, pooling: str) -> list[Note]:
    """Say that the groups' means and differences are not those of the hierarchy."""
    if not groups.nodes or settings.pooling != "hierarchical":
        return []
    fits = "a fit of each animal" if pooling == "animal" else "a pooled fit of each group"
    text = (
        f"The groups' means and differences come from {fits}, because a hierarchy shrinks its "
        "animals' values together."
    )
    return [Note(text, NoteKind.INTERPRETATION)]


def _own_notes(fit: learning.Fit) -> list[Note]:
    """Return a fit's notes, without those of its data."""
    return [note for note in fit.notes if note not in fit.data.notes]


def _notes_of_rivals(fits: Mapping[str, learning.Fit], best: learning.Fit) -> list[Note]:
    """Return the other models' notes. They concern rows of the summary, and no verdict."""
    notes = []
    for model, fit in fits.items():
        if fit is best or model == _NO_LEARNING:
            continue
        for note in _own_notes(fit):
            text = f"{note} This concerns the model {model}."
            notes.append(Note(text, note.kind, concerns=note.concerns, severity=Severity.INFO))
    return notes


def _recovery(fits: Mapping[str, learning.Fit], settings: FitSettings) -> dict[str, xr.Dataset]:
    """Return which models and parameters are found in simulated copies of the experiment."""
    recovery = learning.recover(list(fits.values()), settings.recovery, settings.seed)
    parameters = recovery.parameters.astype({"subject": str})
    return {
        "model_recovery": recovery.chosen.to_dataset(),
        "parameter_recovery": parameters.to_xarray().drop_vars("index"),
    }


def _headline(conditioning: Conditioning, best: learning.Fit) -> dict[str, Sequence[str]]:
    """Pick the rows to print: the best model's parameters, for all animals and for each group."""
    groups = [source_of(group) for group in dict.fromkeys(conditioning.groups.values())]
    return {
        "model": [best.candidate.name],
        "source": [*_OVERALL_SOURCES, *groups],
        "measure": best.free,
    }


def _sizes(data: learning.Observations) -> dict[str, object]:
    """Return the kind of data, and the numbers of animals, scored trials and sizes of reward."""
    return {
        "kind": data.kind,
        "animals": len(data.subjects),
        "trials": len(np.unique(data.row[data.scored])),
        "reward_levels": data.reward_scale.levels,
    }
