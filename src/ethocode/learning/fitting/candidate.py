"""Join a learning rule to data: which parameters are free, their likelihood, and simulations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ethocode.compute import blocks
from ethocode.core import InputError, listed
from ethocode.learning.fitting._replay import Replay
from ethocode.learning.fitting.model_names import has_non_learners, name_and_rule
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.responding import Parameters, inside_0_and_1
from ethocode.learning.fitting.scales import (
    Scale,
    parameters_without_effect,
    require_possible,
    response_scales,
    rule_scales,
    with_bounds,
)
from ethocode.learning.models.base import Model, Stimuli
from ethocode.learning.models.running import perceived, presence
from ethocode.learning.models.step import Constant

# Enough copies to spread the cost of each NumPy call, and few enough to fit the cache.
_COPIES_AT_ONCE = 6000
# The log likelihood where a rule runs away: worse than any real one, but finite for the search.
_IMPOSSIBLE = -1e100
# Options start halfway between the usual rewards, 0 and 1.
INITIAL_FOR_CHOICES = 0.5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule with a way to respond, and the parameters that are free.

    A choice is a softmax of `inverse_temperature` times the strengths. A response runs from `naive`
    at strength 0 to `ceiling` at 1: as a probability, or with Gaussian noise of deviation `sd`.
    A share `non_learners` of the animals may stay naive.

    A point gives each free parameter a place from 0 to 1 in its range.

    Attributes
    ----------
    name
        What results call the model.
    rule
        The model of learning.
    data
        What it is to explain.
    scales
        For each free parameter, the map from its place to its value.
    fixed
        The values of the parameters that are held, where they are not the rule's own.
    unit
        The reward that counts as a US of size 1.
    known
        The names of all parameters that could be varied or held.
    """

    name: str
    rule: Model
    data: Observations
    scales: dict[str, Scale]
    fixed: dict[str, float]
    unit: float
    known: tuple[str, ...]

    @classmethod
    def of(
        cls,
        model: str | Model,
        data: Observations,
        fixed: Mapping[str, float],
        free: Sequence[str],
        bounds: Mapping[str, tuple[float, float]],
    ) -> "Candidate":
        """Prepare a model for a fit.

        Parameters
        ----------
        model
            A model, or a name such as "delta-softmax" or "step+non-learners".
        data
            What it is to explain.
        fixed, free, bounds
            Parameters to hold at a value, to vary beside the usual ones, and to give other ranges.

        Returns
        -------
        Candidate
            The parameters of responding are free unless they are fixed.
        """
        name, rule = name_and_rule(model, data)
        of_responding = response_scales(rule, data)
        if has_non_learners(name):
            of_responding["non_learners"] = Scale(0, 1)
        possible = rule_scales(rule, data) | of_responding
        _require_known(name, {*fixed, *free, *bounds}, list(possible))
        possible = with_bounds(possible, bounds)
        _require_all_possible(rule, data, fixed, bounds)
        varied = [*rule.fitted, *free, *bounds, *of_responding]
        return cls(
            name=name,
            rule=rule,
            data=data,
            scales={key: possible[key] for key in varied if key not in fixed},
            fixed=_usually_fixed(rule, data) | dict(fixed),
            unit=_unit_of_reward(data),
            known=tuple(possible),
        )

    @cached_property
    def stimuli(self) -> Stimuli:
        """What the rule makes of the data's cues."""
        return perceived(self.rule, self.data.compounds)

    def values(self, points: np.ndarray) -> Parameters:
        """Turn places into values.

        Parameters
        ----------
        points
            (free parameter, ...).

        Returns
        -------
        dict
            Each fixed and each free parameter, as an array that broadcasts to the other axes.
        """
        one_value = (1,) * (points.ndim - 1)
        values = {name: np.full(one_value, value) for name, value in self.fixed.items()}
        for (name, scale), places in zip(self.scales.items(), points, strict=True):
            values[name] = scale(places)
        return values

    def log_likelihood(self, points: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        """Score several variants of the parameters for each of some animals.

        Parameters
        ----------
        points
            (free parameter, variant, subject); or (free parameter, condition, variant, subject),
            where the data's `condition` says which values hold on each trial.
        subjects
            The index in the data of each of those subjects. An index may repeat.

        Returns
        -------
        np.ndarray
            (variant, subject): the log likelihood of the scored responses.
        """
        sequences_a_subject = len(self.data.owner) / len(self.data.subjects)
        copies_a_subject = points.shape[-2] * sequences_a_subject
        parts = []
        with np.errstate(all="ignore"):  # a rule may run away at some points
            for block in blocks(len(subjects), int(_COPIES_AT_ONCE / copies_a_subject)):
                data = self.data.of_subjects(subjects[block])
                parts.append(self._log_likelihood_of(points[..., block], data))
        log_likelihood = np.hstack(parts)
        return np.where(np.isfinite(log_likelihood), log_likelihood, _IMPOSSIBLE)

    def trial_log_likelihoods(self, points: np.ndarray) -> np.ndarray:
        """Score each trial, given those before it.

        Parameters
        ----------
        points
            (free parameter, subject), or (free parameter, condition, subject).

        Returns
        -------
        np.ndarray
            (trial, sequence): the log likelihood of a learner's response; 0 if it is not scored.
        """
        values = self._by_condition(points[..., None, :])
        with np.errstate(all="ignore"):
            terms = list(self._replay(self.rule, values, self.data).log_probabilities())
        return np.concatenate(terms)[:, 0]

    def simulated(self, points: np.ndarray, generator: np.random.Generator) -> Observations:
        """Run the experiment anew, with the model in place of the animals.

        Parameters
        ----------
        points
            (free parameter, subject), or (free parameter, condition, subject).
        generator
            The source of randomness.

        Returns
        -------
        Observations
            The same trials with other responses, or other choices and their rewards.
        """
        data = self.data
        values = self._by_condition(points[..., None, :])
        learning = self._draw(self.rule, values, generator)
        if "non_learners" not in values:
            return learning
        not_learning = self._draw(Constant(), values, generator)
        lots = generator.random(len(data.subjects))
        is_non_learner = (lots < values["non_learners"][0, 0])[data.owner]
        return replace(
            data,
            compound=np.where(is_non_learner, not_learning.compound, learning.compound),
            reward=np.where(is_non_learner, not_learning.reward, learning.reward),
            response=np.where(is_non_learner, not_learning.response, learning.response),
        )

    @cached_property
    def _shown(self) -> np.ndarray:
        """(cue, compound): 1 where the rule perceives the cue."""
        return presence(self.rule, self.stimuli, self.data.compounds)

    def _by_condition(self, points: np.ndarray) -> Parameters:
        """Return values (condition, variant, subject), also for points without conditions."""
        if points.ndim == 3:
            points = points[:, None]
        return self.values(points)

    def _replay(self, rule: Model, values: Parameters, data: Observations) -> Replay:
        """Return a pass through the trials that has not begun."""
        return Replay(rule, self.stimuli, self._shown, values, data, self.unit)

    def _log_likelihood_of(self, points: np.ndarray, data: Observations) -> np.ndarray:
        """Return (variant, subject) for all subjects of `data`."""
        values = self._by_condition(points)
        variants = points.shape[-2]
        if_learner = self._sum_by_subject(self.rule, values, data, variants)
        if "non_learners" not in values:
            return if_learner
        if_non_learner = self._sum_by_subject(Constant(), values, data, variants)
        share = inside_0_and_1(values["non_learners"][0])  # it belongs to the whole animal
        # log((1 - share) * L(learner) + share * L(non-learner))
        return np.logaddexp(np.log1p(-share) + if_learner, np.log(share) + if_non_learner)

    def _sum_by_subject(
        self, rule: Model, values: Parameters, data: Observations, variants: int
    ) -> np.ndarray:
        """Return a rule's log likelihood (variant, subject), summed over each one's sequences."""
        by_sequence = self._replay(rule, values, data).log_likelihood()
        by_sequence = np.broadcast_to(by_sequence, (variants, len(data.owner)))
        first_sequences = np.searchsorted(data.owner, np.arange(len(data.subjects)))
        return np.add.reduceat(by_sequence, first_sequences, axis=1)

    def _draw(
        self, rule: Model, values: Parameters, generator: np.random.Generator
    ) -> Observations:
        """Return the experiment as animals that all follow one rule would have done it."""
        replay = self._replay(rule, values, self.data)
        if self.data.kind == "choice":
            return replay.draw_choices(generator)
        return replay.draw_responses(generator)


def parameters_of(model: str | Model, data: Observations) -> tuple[str, ...]:
    """List the parameters that a fit could vary or fix.

    Parameters
    ----------
    model
        A model or its name, as for `fit`.
    data
        What it would be fitted to. Their kind decides the parameters of responding.

    Returns
    -------
    tuple of str
        Those of the rule, and then those of responding.

    Examples
    --------
    >>> parameters_of("step", Observations.of({"y": [0, 1, 1]}, response="y"))
    ('initial', 'chance', 'unlearning', 'naive', 'ceiling')
    """
    return Candidate.of(model, data, fixed={}, free=(), bounds={}).known


def _require_known(name: str, mentioned: set[str], known: list[str]) -> None:
    """Refuse parameters that the model does not have."""
    unknown = sorted(mentioned - set(known))
    if unknown:
        raise InputError(
            f"{name} has no parameter {listed(unknown)}; it has {listed(known, most=20)}."
        )


def _require_all_possible(
    rule: Model,
    data: Observations,
    fixed: Mapping[str, float],
    bounds: Mapping[str, tuple[float, float]],
) -> None:
    """Refuse fixed values and bounds outside what their parameters allow."""
    for name, value in fixed.items():
        require_possible(name, value, rule, data)
    for name, ends in bounds.items():
        for end in ends:
            require_possible(name, end, rule, data)


def _usually_fixed(rule: Model, data: Observations) -> dict[str, float]:
    """Return the values that a fit holds unless told otherwise, beside the rule's own."""
    fixed = parameters_without_effect(rule, data)
    if data.kind == "choice" and not rule.initial:
        fixed["initial"] = INITIAL_FOR_CHOICES
    return fixed


def _unit_of_reward(data: Observations) -> float:
    """Return the largest reward, so that strengths reach 1. Choices keep the rewards' own unit."""
    largest = float(np.abs(data.reward[data.took_place]).max(initial=0))
    if data.kind == "choice" or largest == 0:
        return 1.0
    return largest
