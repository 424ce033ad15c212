"""Which model describes the animals best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.core import Estimate, InputError, Note, NoteKind, Result, with_notes
from ethocode.learning.fitting.observations import Observations
from ethocode.learning.fitting.result import Fit
from ethocode.learning.models.step import Step
from ethocode.stats import student_margin

_OVER_TRIALS = Note(
    "With so few animals, the models are compared over trials. The result is about these animals "
    "only.",
    NoteKind.INTERPRETATION,
)
_POOLED_STEP = Note(
    "A pooled fit takes all animals as alike, so differences between them count in favour of step "
    "learning. Compare hierarchical fits to tell the two apart.",
    NoteKind.UNRELIABLE,
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Models in order, the best first.

    Attributes
    ----------
    table
        The number of parameters, the log likelihood, AIC, BIC and the held-out log likelihood.
    deficit
        How far each model's held-out log likelihood is below the best. The unit of its interval is
        the animal or, for fits of one or two animals on their own, the trial.
    """

    table: pd.DataFrame
    deficit: Estimate

    def __repr__(self) -> str:
        deficit = self.deficit
        table = self.table.assign(deficit=deficit.value, low=deficit.low, high=deficit.high)
        return with_notes(repr(table.round(1)), deficit.notes)


def compare(fits: Sequence[Fit]) -> Comparison:
    """Rank fits by their held-out likelihood.

    Parameters
    ----------
    fits
        Fits of the same data. Those by animal are scored as their hierarchy would be, if there
        are three animals or more. The interval has the `level` of the first.

    Returns
    -------
    Comparison
        The models in order, and how far each is behind the best.

    References
    ----------
    Vehtari, Gelman & Gabry (2017). Practical Bayesian model evaluation using leave-one-out
    cross-validation and WAIC. (The standard error of a difference, from paired scores.)

    Examples
    --------
    >>> from ethocode.learning import fit
    >>> table = {"responds": [0] * 6 + [1] * 14}
    >>> fits = [fit(table, model, response="responds") for model in ("constant", "step")]
    >>> list(compare(fits).table.index)
    ['step', 'constant']
    """
    _require_comparable(fits)
    held_out = np.array([one.held_out_scores for one in fits])
    best_first = np.argsort(-held_out.sum(axis=1), kind="stable")
    table = _criteria(fits).iloc[best_first]
    deficit = _deficit(held_out[best_first], table.index.tolist(), fits[0].level, _notes(fits))
    return Comparison(table, deficit)


def _require_comparable(fits: Sequence[Fit]) -> None:
    """Refuse fits whose held-out likelihoods do not measure the same thing."""
    if len(fits) == 0:
        raise InputError("Give at least one fit to compare.")
    first = fits[0]
    for other in fits:
        if not _is_same_experiment(first.data, other.data):
            raise InputError(
                f"Compare fits of the same data: those of {other.candidate.name} have other "
                f"animals, responses or rewards than those of {first.candidate.name}."
            )
        if other.holds_out != first.holds_out:
            raise InputError(
                "Compare fits of one or two animals on their own only with each other, because "
                "they hold out trials, and the others animals."
            )


def _is_same_experiment(first: Observations, second: Observations) -> bool:
    """Return whether the same animals did and got the same, however that is split into blocks."""
    if first.kind != second.kind or not first.subjects.equals(second.subjects):
        return False
    if not np.array_equal(first.counts, second.counts):
        return False
    # Responses can be modelled with their cues or without, but a choice is itself the behaviour.
    names = ["response", "reward"]
    if first.kind == "choice":
        names.append("compound")
    return all(
        np.array_equal(
            getattr(first, name).T[first.scored.T], getattr(second, name).T[second.scored.T]
        )
        for name in names
    )


def _notes(fits: Sequence[Fit]) -> tuple[Note, ...]:
    """Say what the comparison is about, and if it cannot be trusted."""
    if fits[0].holds_out == "trials":
        return (_OVER_TRIALS,)
    is_step = [isinstance(one.candidate.rule, Step) for one in fits]
    has_pooled_rival = any(
        one.pooling == "pooled" and one.candidate.rule.fitted and not step
        for one, step in zip(fits, is_step, strict=True)
    )
    if any(is_step) and has_pooled_rival:
        return (_POOLED_STEP,)
    return ()


def _distinct_names(fits: Sequence[Fit]) -> list[str]:
    """Return the models' names, with their pooling and a number if any name repeats."""
    names = [one.candidate.name for one in fits]
    if len(set(names)) == len(names):
        return names
    numbered = enumerate(fits, start=1)
    return [f"{one.candidate.name}, {one.pooling} ({number})" for number, one in numbered]


def _criteria(fits: Sequence[Fit]) -> pd.DataFrame:
    """Return a row for each fit, with the measures of how good it is."""
    columns = {
        "parameters": [one.size for one in fits],
        "log_likelihood": [one.log_likelihood.sum() for one in fits],
        "aic": [one.aic for one in fits],
        "bic": [one.bic for one in fits],
        "held_out": [one.held_out.sum() for one in fits],
    }
    return pd.DataFrame(columns, pd.Index(_distinct_names(fits), name="model"))


def _deficit(
    held_out: np.ndarray, names: list[str], level: float, notes: tuple[Note, ...]
) -> Estimate:
    """Sum the differences of log likelihoods (model, animal or trial) from the first model's."""
    units = held_out.shape[1]
    differences = held_out[0] - held_out
    total = differences.sum(axis=1)
    # The sum over n uncorrelated units has n times the variance of one. Trials count as such: each
    # is scored given those before it, so its surprise does not follow from theirs.
    margin = student_margin(units * differences.var(axis=1, ddof=1), units - 1, level)
    coords = {"model": np.array(names)}
    return Estimate(
        value=xr.DataArray(total, coords),
        low=xr.DataArray(total - margin, coords),
        high=xr.DataArray(total + margin, coords),
        unit="nats",
        method="held-out log likelihood",
        notes=notes,
        level=level,
    )
