"""Predict each fold by the model that was fitted without it, and score that against a baseline.

The baseline is the model without the stimulus: a constant, or the output's own past. Both are
moved to each fold's own mean response. The level of a fold is no merit of the stimulus: it
drifts, and where it is high, the mean of the other folds is low.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ethocode.encoding.data.segments import Fold, joined, sample_count
from ethocode.encoding.fields.predictors import Predictor, predicted_repeats
from ethocode.encoding.scores import InformationTerms, information_terms
from ethocode.encoding.solver.noise import Noise
from ethocode.stats import jackknife_blocks


class HeldOut(NamedTuple):
    """What the folds' models make of the samples that they did not see.

    Attributes
    ----------
    prediction
        (sample, output), as a mean over repeats.
    from_history
        The same by the outputs' own past alone, if the model has that.
    information_sums
        The terms of the information, summed in each block of the jackknife.
    """

    prediction: np.ndarray
    from_history: np.ndarray | None
    information_sums: InformationTerms


class _Rows(NamedTuple):
    """A fold's responses (row, output), and each row's sample and number of repeats."""

    responses: np.ndarray
    sample: np.ndarray
    repeats: np.ndarray


def score_held_out(
    folds: Sequence[Fold],
    models: Sequence[Predictor],
    baselines: Sequence[Predictor] | None,
    noise: Noise,
) -> HeldOut:
    """Score each fold's model. `baselines` are the models of history alone, if there are any."""
    samples = sample_count(joined(folds))
    outputs = folds[0][0].responses.shape[-1]
    block_starts = [block.start for block in jackknife_blocks(samples)]
    prediction = np.empty((samples, outputs))
    from_history = None if baselines is None else np.empty((samples, outputs))
    numerator = np.zeros((len(block_starts), outputs))
    denominator = np.zeros((len(block_starts), outputs))
    has_history = baselines is not None
    start = 0
    for k, fold in enumerate(folds):
        own = slice(start, start + sample_count(fold))
        rows = _rows(fold, start, has_history)
        predicted, prediction[own] = _predict(models[k], fold, has_history)
        baseline = None
        if baselines is not None and from_history is not None:
            baseline, from_history[own] = _predict(baselines[k], fold, has_history)
        terms = information_terms(predicted, baseline, rows.responses, rows.repeats, noise)
        block_of_row = np.searchsorted(block_starts, rows.sample, "right") - 1
        blocks = np.arange(block_of_row.min(), block_of_row.max() + 1)
        membership = (block_of_row == blocks[:, None]).astype(float)
        numerator[blocks] += membership @ terms.numerator
        denominator[blocks] += membership @ terms.denominator
        start = own.stop
    return HeldOut(prediction, from_history, InformationTerms(numerator, denominator))


def _rows(fold: Fold, start: int, has_history: bool) -> _Rows:
    """List a fold's rows. With history each repeat has its own; otherwise their mean is one."""
    responses = []
    samples = []
    repeats = []
    for segment in fold:
        copies = segment.responses if has_history else [segment.mean]
        for copy in copies:
            responses.append(copy)
            samples.append(start + np.arange(len(segment)))
            repeats.append(np.full(len(segment), segment.repeats / len(copies)))
        start += len(segment)
    return _Rows(np.vstack(responses), np.concatenate(samples), np.concatenate(repeats))


def _predict(model: Predictor, fold: Fold, has_history: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold's prediction for each of its `_rows`, and for each of its samples."""
    if not has_history:
        predicted = np.vstack([block.mean for block in model.predict(fold)])
        return predicted, predicted
    segments = [predicted_repeats(model, segment) for segment in fold]
    by_row = np.vstack([repeat for repeats in segments for repeat in repeats])
    return by_row, np.vstack([repeats.mean(axis=0) for repeats in segments])
