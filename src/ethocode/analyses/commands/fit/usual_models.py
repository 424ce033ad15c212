"""The models that a fit compares unless it is told which."""

import numpy as np

from ethocode import learning


def usual_models(data: learning.Observations, pooling: str) -> tuple[str, ...]:
    """Return a few rules of learning that suit the data, and then their rivals without learning."""
    if data.kind == "choice":
        return _for_choices(data)
    if data.kind == "signal":
        return _for_signals(data)
    return _for_responses(data, pooling)


def _for_responses(data: learning.Observations, pooling: str) -> tuple[str, ...]:
    """Return the models of conditioned responses.

    Extinction is mostly far slower than acquisition. With one rate for both, the best fit may be
    one in which the US lowers the response, and learning is then not found.
    """
    models = ["delta"]
    if _has_omissions(data):
        models.append("rescorla-wagner")
    if data.kind != "binary":
        return (*models, "associability", "constant")
    if pooling != "animal":  # a share of non-learners belongs to no single animal
        models.append("delta+non-learners")
    if all(len(compound) == 1 for compound in data.compounds):
        models.append("step")
    return (*models, "constant")


def _has_omissions(data: learning.Observations) -> bool:
    """Say whether an animal ever missed the US after cues that had brought it before."""
    has_us = data.reward_scale.outcome(data.reward) > data.reward_scale.threshold
    for compound in range(len(data.compounds)):
        is_shown = data.took_place & (data.compound == compound)
        was_reinforced = np.logical_or.accumulate(is_shown & has_us)
        if (is_shown & was_reinforced & ~has_us).any():
            return True
    return False


def _for_choices(data: learning.Observations) -> tuple[str, ...]:
    """Return the models of choices.

    Without models that have habits, a rule of learning would explain a favourite side or repeated
    choices, by a high rate for rewards and none for omissions.
    """
    habits = "+bias+perseveration" if data.sides_known else "+perseveration"
    models = ["delta", "rescorla-wagner", "kalman", f"delta{habits}"]
    if data.forgone is not None:
        models.append("delta+counterfactual")
    return (*models, f"constant{habits}", "constant")


def _for_signals(data: learning.Observations) -> tuple[str, ...]:
    """Return the models of a prediction error."""
    models = ["delta"]
    if data.is_at_cue.any():  # at the US, the errors of TD are those of the delta rule
        models.append("td")
    if len(data.compounds) > 1:  # else a trained signal is a constant one
        models.append("trained")
    return (*models, "constant")
