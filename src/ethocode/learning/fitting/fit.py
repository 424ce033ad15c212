"""Fit a model of learning to each animal, to all at once, or to a population."""

from collections.abc import Mapping, Sequence

from ethocode.core import choose, require_whole
from ethocode.learning.fitting.by_animal import ByAnimalFit
from ethocode.learning.fitting.candidate import Candidate
from ethocode.learning.fitting.cells import Codes
from ethocode.learning.fitting.hierarchical import HierarchicalFit
from ethocode.learning.fitting.model_names import ModelParts
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.pooled import PooledFit
from ethocode.learning.fitting.result import Fit, Pooling
from ethocode.learning.fitting.tables import Table
from ethocode.stats import Seed

_POOLINGS: dict[str, type[Fit]] = {
    "animal": ByAnimalFit,
    "pooled": PooledFit,
    "hierarchical": HierarchicalFit,
}
_MOST_STARTS = 1000


def fit(
    table: Table | Observations,
    model: ModelParts,
    *,
    pooling: Pooling = "animal",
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
        each as a member of a population.
    starts
        How many searches to run, each from the best point in a part of a coarse grid.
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
    resume, codes, drop_unknown
        How to read its blocks and responses, as for `Observations.of`.

    Returns
    -------
    Fit
        The parameters with their intervals, the likelihoods, and notes.

    References
    ----------
    Pawitan (2001). In All Likelihood. (The profile-likelihood intervals.)

    Huys et al. (2011). Disentangling the roles of approach, activation and valence in instrumental
    and Pavlovian responding. (A population of learners, fitted by expectation-maximisation.)

    Examples
    --------
    >>> table = {"arm": [0, 1, 1, 1, 0, 1, 1, 1], "won": [0, 1, 1, 0, 0, 1, 1, 1]}
    >>> list(fit(table, "delta-softmax", choice="arm", reward="won").parameters)
    ['alpha', 'inverse_temperature']
    """
    require_whole("starts", starts, 1, _MOST_STARTS)
    if isinstance(table, Observations):
        data = table
    else:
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
            codes=codes,
            drop_unknown=drop_unknown,
        )
    held = {} if fixed is None else dict(fixed)
    if initial is not None:
        held["initial"] = initial
    candidate = Candidate.of(model, data, held, free, {} if bounds is None else bounds)
    kind = choose("pooling", pooling, _POOLINGS)
    if kind is HierarchicalFit and not candidate.scales:
        kind = PooledFit  # without free parameters there is no population
    return kind(candidate, starts, rng, level)
