"""Which rule of learning describes these animals, and with which parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from ethocode import learning
from ethocode.analyses.commands.fit.fitted_curves import SIMULATIONS, curves
from ethocode.analyses.commands.fit.groups import (
    EffectPlan,
    effect_notes,
    model_for_effects,
    response_nodes,
)
from ethocode.analyses.commands.fit.parameters import parameter_nodes
from ethocode.analyses.commands.fit.settings import FitSettings
from ethocode.analyses.commands.fit.trial_rows import trials_node
from ethocode.analyses.commands.fit.usual_models import usual_models
from ethocode.analyses.commands.fit.verdicts import verdicts
from ethocode.analyses.experiments.animals import name_of_mean
from ethocode.analyses.tree import measure, result_tree
from ethocode.compute import parallel_map
from ethocode.core import InputError, Note, Severity, listed
from ethocode.io import Conditioning
from ethocode.learning.fitting.by_animal import TRIAL_FOLDS
from ethocode.learning.fitting.free_parameters import INITIAL_FOR_CHOICES
from ethocode.learning.fitting.hierarchical import FEWEST_ANIMALS
from ethocode.learning.fitting.pooled import ANIMAL_FOLDS
from ethocode.learning.fitting.population.marginal import WEIGHT_DEVIATION
from ethocode.learning.fitting.reading.order import ranks_by_name

_Pooling = Literal["animal", "pooled", "hierarchical"]

_NO_LEARNING = "constant"
_MOST_NAMED_PARAMETERS = 30
# The numbers of the method that the report states.
_CONSTANTS = {
    "simulations": SIMULATIONS,
    "trial_folds": TRIAL_FOLDS,
    "animal_folds": ANIMAL_FOLDS,
    "weight_deviation": WEIGHT_DEVIATION,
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
    # In the order of their names, the animals get the same random numbers however they are listed.
    data = data.of_subjects(np.argsort(ranks_by_name(data.subjects.to_series())))
    settings = _completed(FitSettings(models=tuple(models), **options), data)
    _require_known_parameters(settings, data)
    ranked = _fit_models(data, settings)
    comparison = learning.compare(list(ranked.values()))
    best_model = comparison.table.index[0]
    group_of = _group_of(conditioning)
    tested_model = model_for_effects(comparison)
    plan = EffectPlan.of(ranked[tested_model], group_of, settings.shifted)
    tested, effects = _with_effects(ranked[tested_model], plan, settings)
    fits = ranked | {tested_model: tested}
    best = fits[best_model]

    nodes = {
        "comparison": comparison.table.to_xarray(),
        "held_out_deficit": measure({"all animals": comparison.deficit}),
        **parameter_nodes(fits, best_model, group_of),
    }
    if effects is not None:
        nodes |= plan.nodes(effects, tested_model)
    nodes["curves"] = curves(fits, data, settings.seed)
    nodes["trials"] = trials_node(best)
    if group_of:
        nodes |= response_nodes(data, group_of)
    if settings.recovery > 0:
        nodes |= _recovery(ranked, settings)
    method = {"holds_out": best.holds_out, "predictors": plan.predictors}
    return result_tree(
        "fit",
        nodes,
        settings=_sizes(data) | asdict(settings) | method,
        constants=_CONSTANTS,
        verdicts=verdicts(
            comparison, best, effects, nodes.get("model_recovery"), settings.recovery
        ),
        notes=[
            *best.notes,
            *comparison.deficit.notes,
            *plan.notes,
            *effect_notes(effects, tested_model, best_model),
            *_notes_of_rivals(fits, best),
        ],
        sources=conditioning.sources,
        headline=_headline(best, tested, effects),
    )


def _completed(settings: FitSettings, data: learning.Observations) -> FitSettings:
    """Return the settings, with the pooling and the models chosen where the user left them open."""
    pooling = _pooling(settings, data)
    if settings.models:
        models = tuple(dict.fromkeys(settings.models))
    else:
        models = usual_models(data, pooling)
    return replace(settings, pooling=pooling, models=models, fixed=dict(settings.fixed or {}))


def _pooling(settings: FitSettings, data: learning.Observations) -> _Pooling:
    """Return the pooling that was asked for, or else the one that suits the data."""
    if settings.pooling != "auto":
        return settings.pooling
    return "hierarchical" if len(data.subjects) >= FEWEST_ANIMALS else "animal"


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
    asked = {*(settings.fixed or {}), *settings.free, *(settings.bounds or {}), *settings.shifted}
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


def _fit_model(
    data: learning.Observations, settings: FitSettings, model: str, **shifts: Any
) -> learning.Fit:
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
        **shifts,
    )


def _group_of(conditioning: Conditioning) -> dict[str, str]:
    """Return the group of each animal that has data, by the name that its rows have."""
    subjects = conditioning.observations.subjects
    return {str(name): group for name, group in conditioning.groups.items() if name in subjects}


def _with_effects(
    best: learning.Fit, plan: EffectPlan, settings: FitSettings
) -> tuple[learning.Fit, learning.Effects | None]:
    """Return the fit to report and its effects, which come from a hierarchy under any pooling.

    The models were ranked without the effects, so that these do not pick their own test.
    """
    if not plan.predictors:
        return best, None
    in_hierarchy = replace(settings, pooling="hierarchical")
    shifted = _fit_model(best.data, in_hierarchy, best.candidate.name, **plan.arguments)
    if settings.pooling == "hierarchical":
        return shifted, shifted.effects
    return best, shifted.effects


def _own_warnings(fit: learning.Fit) -> list[Note]:
    """Return a fit's warnings, without those of its data."""
    return [note for note in fit.notes if note.is_warning and note not in fit.data.notes]


def _notes_of_rivals(fits: Mapping[str, learning.Fit], best: learning.Fit) -> list[Note]:
    """Return the other models' notes. They concern rows of the summary, and no verdict."""
    notes = []
    for model, fit in fits.items():
        if fit is best or model == _NO_LEARNING:
            continue
        for note in _own_warnings(fit):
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


def _headline(
    best: learning.Fit, tested: learning.Fit, effects: learning.Effects | None
) -> dict[str, Sequence[str]]:
    """Pick the rows to print: the best model's parameters, and the tested one's in each level."""
    models = [best.candidate.name]
    sources = [str(source) for source in best.overall.value.source.values]
    if effects is not None:
        models.append(tested.candidate.name)
        sources += effects.levels.index.tolist()
    measures = [*best.free, *map(name_of_mean, tested.free)]
    return {"model": models, "source": sources, "measure": measures}


def _sizes(data: learning.Observations) -> dict[str, object]:
    """Return the kind of data, and the numbers of animals, scored trials and sizes of reward."""
    return {
        "kind": data.kind,
        "animals": len(data.subjects),
        "trials": len(np.unique(data.row[data.scored])),
        "reward_levels": data.reward_scale.levels,
    }
