"""How the models of a fit were estimated and compared, for the methods paragraph."""

from collections.abc import Mapping
from typing import Any

from ethocode.core import listed

# The braces in these sentences are filled from the saved constants.
_POOLINGS = {
    "animal": (
        "Each animal was fitted on its own by maximum likelihood, with profile-likelihood "
        "intervals."
    ),
    "pooled": (
        "One set of parameters was fitted to all animals by maximum likelihood. Intervals join the "
        "profile likelihood's and a jackknife's over animals."
    ),
    "hierarchical": (
        "The animals' parameters were modelled as logit-normal, and their population was fitted by "
        "empirical Bayes."
    ),
}
_MEAN_ON_SCALE = "Animals were averaged on each parameter's scale, which is log-like for rates."
_MIXED_MODEL = (
    "Logits were of a parameter's place in its range, on a log-like scale for rates. "
    "The marginal likelihood was integrated by adaptive importance sampling, and maximised with "
    "weak penalties: normal with SD {weight_deviation:g} on the mean logits, and log(s) - s on "
    "each SD s over animals. The population's medians have profile-likelihood intervals, set to "
    "Student's t over animals."
)
_HELD_OUT_ANIMALS = "The animals were held out in up to {animal_folds} folds."
_HELD_OUT_FROM_HIERARCHY = (
    "To compare the models, each was fitted to a logit-normal population of animals, which were "
    "held out in up to {animal_folds} folds."
)
_HELD_OUT_TRIALS = "Each animal's trials were held out in {trial_folds} folds."
# What stood for an animal when groups were compared, before effects were part of the model.
_ANIMALS_VALUES = {
    "animal": "each animal's own maximum-likelihood estimate",
    "pooled": (
        "each animal's jackknife pseudo-value in a pooled fit of its group, centred on that fit's "
        "estimate"
    ),
}


def has_mixed_model(constants: Mapping[str, Any]) -> bool:
    """Return whether a result is from a version whose hierarchy has effects on its parameters."""
    return "weight_deviation" in constants


def fitting_methods(settings: Mapping[str, Any], constants: Mapping[str, Any]) -> str:
    """Describe how the models were fitted and ranked."""
    pooling = settings["pooling"]
    sentences = [_POOLINGS[pooling]]
    unit = "animal"
    if not has_mixed_model(constants):
        sentences.append(_HELD_OUT_TRIALS if pooling == "animal" else _HELD_OUT_ANIMALS)
    elif pooling == "hierarchical":
        sentences += [_MIXED_MODEL, _HELD_OUT_ANIMALS]
    elif pooling == "pooled":
        sentences.append(_HELD_OUT_ANIMALS)
    elif settings["holds_out"] == "animals":
        sentences += [_MEAN_ON_SCALE, _HELD_OUT_FROM_HIERARCHY]
    else:
        sentences.append(_HELD_OUT_TRIALS)
        unit = "trial"
    sentences.append(
        f"Models were ranked by held-out log likelihood, with the {unit} as the unit of each "
        "difference's interval."
    )
    return " ".join(sentences).format_map(constants)


def effect_methods(settings: Mapping[str, Any], constants: Mapping[str, Any], model: str) -> str:
    """Describe how groups, conditions and covariates were compared."""
    if not has_mixed_model(constants):
        return (
            "Groups were compared on the best model's parameters, with the animal as the unit: "
            f"{_ANIMALS_VALUES[settings['group_pooling']]}. Differences have Welch's intervals, "
            "and were tested by permuting the animals' values (Welch's t), with Holm's correction "
            "over all parameters and pairs."
        )
    shifted = listed(settings["shifted"], most=20) if settings["shifted"] else "each parameter"
    predictors = " and ".join(settings["predictors"])
    sentences = [
        f"The model {model} was refitted as a mixed model, in which {predictors} "
        f"shifted the mean logit of {shifted}. Whatever changed within an animal also had a random "
        "slope."
    ]
    if settings["pooling"] != "hierarchical":
        sentences.append(_MIXED_MODEL.format_map(constants))
    sentences.append(
        "Differences between medians have profile-likelihood intervals and likelihood-ratio tests. "
        "Both were set to Student's t with Satterthwaite's degrees of freedom, and widened where "
        "the sandwich variance over animals exceeded the model's. Holm's correction covered all "
        "parameters and contrasts."
    )
    return " ".join(sentences)
