"""How much of the information belongs to each stimulus."""

from collections.abc import Hashable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, rel_entr

from ethocode.core import Estimate, choose
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.samples.drift import DriftCorrection
from ethocode.information.samples.resampling import SPARSE, is_sparse, jackknife_over_trials
from ethocode.information.samples.responses import Responses
from ethocode.information.samples.sample import Sample
from ethocode.stats import Seed, seeds

# It keeps 0 / 0 at 0, for a response that the kept trials lack.
_TINY = 1e-300


def specific_information(
    stimulus: ArrayLike,
    response: ArrayLike,
    word: int | Hashable | None = None,
    *,
    kind: Literal["ssi", "surprise"] = "ssi",
    interleaved: bool = False,
    rng: Seed = 0,
    level: float = 0.95,
) -> Estimate:
    """Estimate each stimulus's information. Its mean over trials is the total.

    Parameters
    ----------
    stimulus
        One label for each trial.
    response
        Counts or categories (trial, ...). Further axes are a batch.
    word
        The axis or dimension whose letters form one response.
    kind
        "ssi", the stimulus-specific information, is how much that stimulus's responses reduce the
        uncertainty about all stimuli. "surprise" is how far its responses are from the usual
        ones, as a Kullback-Leibler divergence.
    interleaved
        True says that the labels were randomised, and the rows sorted afterwards.
    rng
        The seed of the jackknife's folds.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        In bits, along the dimension `stimulus`. The bias and the interval come from a jackknife.

    References
    ----------
    Butts (2003). How much information is associated with a particular stimulus? Network 14:177.

    DeWeese & Meister (1999). How to measure the information gained from one symbol. Network 10:325.

    Examples
    --------
    >>> specific_information([*"aabc"] * 24, [1, 1, 0, 0] * 24).value.values.round(2)
    array([1.5, 0.5, 0.5])
    """
    formula = choose("kind", kind, {"ssi": _stimulus_specific, "surprise": _specific_surprise})
    responses = Responses.of(stimulus, response, word)

    def bits(sample: Sample, kept: np.ndarray | slice = slice(None)) -> np.ndarray:
        counts = sample.table(kept)
        likelihood = counts / counts.sum(axis=1, keepdims=True)
        return formula(likelihood, sample.weights) * BITS_PER_NAT

    def estimate(sample: Sample, drift: DriftCorrection) -> np.ndarray:
        ends = jackknife_over_trials(partial(bits, sample), sample, level)
        return drift.apply(ends, bits, level)

    design = responses.design(interleaved=interleaved)
    ends, notes = responses.map_cells(estimate, seeds(rng, 1)[0], {SPARSE: is_sparse}, design)
    return responses.batch.estimate(
        ends,
        {"stimulus": responses.labels.names},
        unit="bits",
        method=f"{kind}, jackknife",
        notes=notes,
        level=level,
    )


def _stimulus_specific(likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return H(S) - sum_r P(r|s) H(S|r) for each stimulus, in nats, from P(r|s) and P(s)."""
    joint = likelihood * prior[:, None]
    posterior = joint / np.maximum(joint.sum(axis=0), _TINY)
    entropy_after_response = entr(posterior).sum(axis=0)
    return entr(prior).sum() - likelihood @ entropy_after_response


def _specific_surprise(likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return sum_r P(r|s) ln[P(r|s) / P(r)] for each stimulus, from P(r|s) and P(s)."""
    marginal = prior @ likelihood
    return rel_entr(likelihood, marginal).sum(axis=1)
