"""Test whether behaviour rules out a candidate code (Victor & Nirenberg 2008).

If the animal acts on the stimulus only through a code, then by Jensen's inequality its behaviour
cannot score higher than that code on any convex function of the posterior.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import (
    LEAST_DRAWS,
    MOST_DRAWS,
    Estimate,
    InputError,
    Note,
    NoteKind,
    Result,
    distinct_notes,
    require_whole,
    with_notes,
)
from ethocode.information.codes.indices import (
    ALPHAS,
    IndexBootstrap,
    bootstrap_indices,
    checked_alphas,
    plugin_indices,
)
from ethocode.information.samples.drift import DriftCorrection
from ethocode.information.samples.resampling import is_sparse
from ethocode.information.samples.responses import Block, Responses
from ethocode.information.samples.sample import Sample
from ethocode.stats import Seed, max_statistic_p, normal_quantile, seeds

_SPARSE = Note(
    "Too few trials for this many different responses: a violation could be hidden.",
    NoteKind.TOO_FEW,
)


@dataclass(frozen=True, repr=False)
class CodeTest(Result):
    """Whether behaviour does better than a code allows. Passing does not show that it is the code.

    Attributes
    ----------
    ruled_out
        Whether behaviour scores significantly higher than the code on some index.
    p_value
        Against the hypothesis that the code suffices, corrected for all the indices.
    code, behaviour
        The indices of each.
    notes
        What was left out, and whether the trials are too few.
    """

    ruled_out: bool
    p_value: float
    code: Estimate
    behaviour: Estimate
    notes: tuple[Note, ...]

    def __repr__(self) -> str:
        if np.isnan(self.p_value):
            return with_notes("Behaviour cannot be compared with this code.", self.notes)
        verdict = "rules out" if self.ruled_out else "does not rule out"
        return with_notes(f"Behaviour {verdict} this code (p = {self.p_value:.2g}).", self.notes)


class _Trials(NamedTuple):
    """The trials of the code and of the behaviour, each with its design, and notes on both."""

    code: DriftCorrection
    behaviour: DriftCorrection
    notes: tuple[Note, ...]


def rule_out_code(
    stimulus: ArrayLike,
    response: ArrayLike,
    behaviour: ArrayLike,
    word: int | Hashable | None = None,
    *,
    behaviour_stimulus: ArrayLike | None = None,
    alphas: Sequence[float] = ALPHAS,
    resamples: int = 999,
    interleaved: bool = False,
    rng: Seed = 0,
    level: float = 0.95,
) -> CodeTest:
    """Test whether the animal's behaviour tells more about the stimulus than a code does.

    The code keeps its upward bias in the test, so too few trials hide a violation and never
    invent one. The recording must cover all the neurons that the behaviour uses.

    Parameters
    ----------
    stimulus
        One label for each recorded trial.
    response
        The code on each trial: a count, or a word of counts in time bins at the precision in
        question.
    behaviour
        The animal's choice on each trial.
    word
        The axis or dimension of the code's letters.
    behaviour_stimulus
        The stimuli of the behavioural trials, if they are not the recorded ones.
    alphas
        Which indices to compare, as for `code_indices`.
    resamples
        How many bootstrap draws give the test and the intervals.
    interleaved
        True says that the labels were randomised, and the rows sorted afterwards.
    rng
        The seed of those draws.
    level
        That of the intervals. The code is ruled out at p <= 1 - level.

    Returns
    -------
    CodeTest
        The verdict, its p-value, and the indices of both sides.

    References
    ----------
    Victor & Nirenberg (2008). Indices for testing neural codes. Neural Comput 20:2895.

    Examples
    --------
    >>> stimulus = [0, 1] * 40
    >>> rule_out_code(stimulus, response=[0, 0, 1, 1] * 20, behaviour=stimulus)
    Behaviour rules out this code (p = 0.001).
    """
    require_whole("resamples", resamples, LEAST_DRAWS, MOST_DRAWS)
    alpha = checked_alphas(alphas)
    is_paired = behaviour_stimulus is None
    neural = Responses.of(stimulus, response, word)
    if behaviour_stimulus is None:
        choices = Responses.of(stimulus, _as_categories(behaviour), None).sorted_by(neural.rows)
    else:
        choices = Responses.of(behaviour_stimulus, _as_categories(behaviour), None)
    trials = _matched_trials(neural, choices, rng, is_paired=is_paired, interleaved=interleaved)

    prior = trials.code.sample.weights  # indices compare only under the same prior
    plugin = partial(plugin_indices, prior, alpha)
    of_code = bootstrap_indices(trials.code.sample, prior, alpha, resamples)
    of_behaviour = bootstrap_indices(trials.behaviour.sample, prior, alpha, resamples)
    # Drift in the code only hides a violation, but drift in the choices could invent one.
    tested = _without_drift(of_behaviour, trials.behaviour, plugin, level)
    p_value = _violation_p(of_code, tested, trials.behaviour.sample.trials)

    def labelled(indices: IndexBootstrap, drift: DriftCorrection) -> Estimate:
        ends = drift.apply(indices.corrected(level), plugin, level)
        return neural.batch.estimate(ends[None], {"alpha": alpha}, method="bootstrap", level=level)

    notes = trials.notes
    if is_sparse(trials.code.sample):
        notes += (_SPARSE,)
    return CodeTest(
        ruled_out=p_value <= round(1 - level, 12),  # 1 - 0.9 is just below 0.1
        p_value=p_value,
        code=labelled(of_code, trials.code),
        behaviour=labelled(of_behaviour, trials.behaviour),
        notes=notes,
    )


def _as_categories(behaviour: ArrayLike) -> xr.DataArray:
    """Return the choices with numbers as text: they are categories, whatever codes them."""
    choices = xr.DataArray(np.asarray(behaviour))
    if choices.dtype.kind in "iuf":
        return choices.astype(str).astype(object).where(choices.notnull())
    return choices


def _matched_trials(
    neural: Responses, choices: Responses, rng: Seed, *, is_paired: bool, interleaved: bool
) -> _Trials:
    """Return the usable trials of both sides, if both saw the same stimuli."""
    code, code_notes = _only_cell(neural)
    behaviour, behaviour_notes = _only_cell(choices)
    code_seed, behaviour_seed = seeds(rng, 2)
    if is_paired:
        # With the same trials and the same seed, a resample keeps each choice with its response.
        has_both = code.present & behaviour.present
        code = replace(code, present=has_both)
        behaviour = replace(behaviour, present=has_both)
        behaviour_seed = code_seed
    recorded = _stimuli_shown(neural, code)
    tested = _stimuli_shown(choices, behaviour)
    if recorded != tested or len(recorded) < 2:
        raise InputError(f"Code and behaviour need the same stimuli; got {recorded} and {tested}.")
    code_design = neural.design(interleaved=interleaved)
    behaviour_design = choices.design(interleaved=interleaved)
    design_notes = code_design.notes(tested=False) + behaviour_design.notes(tested=False)
    return _Trials(
        DriftCorrection(code_design, code.sample(code_seed), code.times),
        DriftCorrection(behaviour_design, behaviour.sample(behaviour_seed), behaviour.times),
        distinct_notes(code_notes + behaviour_notes + design_notes),
    )


def _without_drift(
    indices: IndexBootstrap,
    drift: DriftCorrection,
    plugin: Callable[[Sample], np.ndarray],
    level: float,
) -> IndexBootstrap:
    """Move the indices as the drift moves their value, and spread the draws as their interval."""
    independent = indices.corrected(level)
    allowed = drift.apply(independent, plugin, level)
    shift = allowed[0] - independent[0]
    added_variance = (allowed[0] - allowed[1]) ** 2 - (independent[0] - independent[1]) ** 2
    added_deviation = np.sqrt(np.maximum(added_variance, 0)) / normal_quantile(level)
    noise = np.random.default_rng(drift.sample.seed.spawn(1)[0]).normal(size=indices.draws.shape[1])
    draws = indices.draws + shift[:, None] + added_deviation[:, None] * noise
    return IndexBootstrap(indices.plugin + shift, draws)


def _only_cell(responses: Responses) -> tuple[Block, tuple[Note, ...]]:
    """Return the one cell of one side, and notes on its missing trials."""
    if responses.batch.sizes:
        raise InputError("Give one code and one choice a trial; name the code's letters by `word`.")
    blocks, notes = responses.split(1)
    return blocks[0], notes


def _stimuli_shown(responses: Responses, block: Block) -> list[Hashable]:
    """Return the labels of the stimuli that have a usable trial."""
    codes = np.unique(block.stimulus[block.present])
    return responses.labels.names[codes].tolist()


def _violation_p(code: IndexBootstrap, behaviour: IndexBootstrap, trials: int) -> float:
    """Return the p-value that behaviour exceeds the code on some index, by the largest score."""
    # The null keeps the behaviour's upward bias, which could invent a violation. It drops the
    # code's, which stays in the observed excess and so makes the test cautious.
    behaviour_errors = behaviour.draws - behaviour.plugin[:, None]
    code_errors = code.draws - code.draws.mean(axis=1, keepdims=True)
    null = behaviour_errors - code_errors
    # One trial moves an index by about 1 / trials, so a smaller spread is not believed.
    spread = np.maximum(null.std(axis=1), 1 / trials)
    scores = (behaviour.plugin - code.plugin) / spread
    null_maxima = (null / spread[:, None]).max(axis=0)
    return float(max_statistic_p(scores, null_maxima).min())
