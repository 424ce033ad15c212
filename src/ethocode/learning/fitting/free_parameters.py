"""Settle which parameters of a model a fit varies, within which ranges, and which it holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ethocode.core import InputError, listed
from ethocode.learning.fitting.model_names import Combination, has_non_learners
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.scales import (
    Scale,
    parameters_without_effect,
    require_possible,
    response_scales,
    rule_scales,
    with_bounds,
)
from ethocode.learning.models.base import Model
from ethocode.learning.models.serial_td import SerialTD
from ethocode.learning.models.step import Constant, Step, Trained

# With two rewards, options start halfway from the lower to the higher.
INITIAL_FOR_CHOICES = 0.5


class FreeAndFixed(NamedTuple):
    """The fields of `Candidate` with these names."""

    scales: dict[str, Scale]
    fixed: dict[str, float]
    known: tuple[str, ...]


def free_and_fixed(
    model: Combination,
    data: Observations,
    fixed: Mapping[str, float],
    free: Sequence[str],
    bounds: Mapping[str, tuple[float, float]],
) -> FreeAndFixed:
    """Join what a user holds, frees and bounds with what is usual for the model."""
    of_rule = rule_scales(model.rule, data)
    of_responding = [response_scales(model.rule, data)]
    of_responding += [rule_scales(rule, data) for rule in model.response_rules]
    if has_non_learners(model.name):
        of_responding.append({"non_learners": Scale(0, 1)})
    possible = _joined(model.name, [of_rule, *of_responding])
    _require_known(model.name, {*fixed, *free, *bounds}, list(possible))
    possible = with_bounds(possible, bounds)
    _require_all_possible(model, data, fixed, bounds)
    always_free = [name for name in possible if name not in of_rule]
    varied = [*_usually_free(model.rule, data), *free, *bounds, *always_free]
    if isinstance(model.rule, Constant | Trained):  # where a start has no effect
        varied = [name for name in varied if name != "initial"]
    return FreeAndFixed(
        scales={name: possible[name] for name in varied if name not in fixed},
        fixed=_usually_fixed(model.rule, data) | dict(fixed),
        known=tuple(possible),
    )


def _usually_free(rule: Model, data: Observations) -> list[str]:
    """Return the rule's own choice, and the start where graded rewards suggest none."""
    if isinstance(rule, SerialTD) and not data.is_at_cue.any():
        names = ["rate"]  # the error at the US is that of the delta rule, whatever the decay
    else:
        names = list(rule.fitted)
    has_start = not isinstance(rule, Constant | Step | Trained)
    if data.reward_scale.levels > 2 and has_start and not rule.initial:
        names.append("initial")
    return names


def _usually_fixed(rule: Model, data: Observations) -> dict[str, float]:
    """Return the values that a fit holds unless told otherwise, beside the rule's own."""
    fixed = parameters_without_effect(rule, data)
    if data.kind == "choice":
        midway = float(data.reward_scale.reward(INITIAL_FOR_CHOICES))
        fixed["initial"] = rule.initial if rule.initial else midway
    return fixed


def _joined(name: str, parts: Sequence[dict[str, Scale]]) -> dict[str, Scale]:
    """Join the scales of a model's parts, and refuse a name that two of them use."""
    uses = Counter(parameter for part in parts for parameter in part)
    shared = [parameter for parameter, count in uses.items() if count > 1]
    if shared:
        raise InputError(f"Two parts of {name} have the parameter {listed(shared)}.")
    return {parameter: scale for part in parts for parameter, scale in part.items()}


def _require_known(name: str, mentioned: set[str], known: list[str]) -> None:
    """Refuse parameters that the model does not have."""
    unknown = sorted(mentioned - set(known))
    if unknown:
        raise InputError(
            f"{name} has no parameter {listed(unknown)}; it has {listed(known, most=20)}."
        )


def _require_all_possible(
    model: Combination,
    data: Observations,
    fixed: Mapping[str, float],
    bounds: Mapping[str, tuple[float, float]],
) -> None:
    """Refuse fixed values and bounds outside what their parameters allow."""
    ranges = model.rule.ranges()
    for rule in model.response_rules:
        ranges |= rule.ranges()
    for name, value in fixed.items():
        require_possible(name, value, ranges, data)
    for name, ends in bounds.items():
        for end in ends:
            require_possible(name, end, ranges, data)
