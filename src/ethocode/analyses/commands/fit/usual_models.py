"""The models that a fit compares unless it is told which, where responses are not binary."""

from ethocode import learning


def usual_models(data: learning.Observations) -> tuple[str, ...]:
    """Return a few rules of learning that suit the data, and then their rivals without learning."""
    if data.kind == "choice":
        return _for_choices(data)
    if data.kind == "signal":
        return _for_signals(data)
    return ("delta", "associability", "constant")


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
