"""The noise ceiling: how well any model could predict the mean of repeated responses.

The variance of that mean is the signal's plus the noise's, and the latter shows in the differences
between repeats. With m the mean and x a prediction (Schoppe et al. 2016),

    CCmax = sqrt(signal / var(m))        CCnorm = cov(x, m) / sqrt(signal var(x))
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from ethocode.core import Estimate, InputError, Note, NoteKind
from ethocode.encoding.data.trials import TrialData, as_trials
from ethocode.stats import jackknife_blocks, normal_quantile, serial_margin

# Repeats that are all the same have no noise, whose logarithm must still be finite.
_LEAST_NOISE_SHARE = 1e-30


class _Interval(NamedTuple):
    """A value and the ends of its interval, for each output."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def noise_ceiling(
    responses: TrialData, predicted: TrialData | None = None, *, level: float = 0.95
) -> Estimate:
    """Find the best correlation that any model could have with the mean of these repeats.

    Parameters
    ----------
    responses
        (repeat, time, output), or a list of those for several stimuli.
    predicted
        A model's prediction (time, output), or a list of those.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    Estimate
        For each output, the ceiling; or, given a prediction, its correlation as a share of the
        ceiling. The interval is a block jackknife over time. A ceiling lies from 0 to 1, and a
        share from -1 to 1. There is no share of a ceiling whose interval reaches 0.

    References
    ----------
    Schoppe, Harper, Willmore, King & Schnupp (2016). Measuring the performance of neural models.
    Front Comput Neurosci 10:10.

    Examples
    --------
    Four repeats, with a noise variance four times the signal's, allow about sqrt(1 / 2):

    >>> rng = np.random.default_rng(0)
    >>> repeats = rng.normal(size=(5000, 1)) + rng.normal(0, 2, (4, 5000, 1))
    >>> round(noise_ceiling(repeats).value.item(), 1)
    0.7
    """
    trials = as_trials(responses, "responses")
    if trials[0].ndim != 3:  # these are the repeats of one stimulus
        trials = [np.array(trials)]
    prediction = None
    if predicted is not None:
        prediction = np.vstack(as_trials(predicted, "prediction"))
    outputs = np.arange(trials[0].shape[-1])
    return against_repeats(trials, prediction, outputs, level)


def against_repeats(
    trials: Sequence[np.ndarray], prediction: np.ndarray | None, outputs: np.ndarray, level: float
) -> Estimate:
    """Return `noise_ceiling` of trials (repeat, time, output), with these labels on the outputs."""
    if min(len(trial) for trial in trials) < 2:
        raise InputError("A noise ceiling needs 2 or more repeats of every stimulus.")
    mean = np.vstack([trial.mean(axis=0) for trial in trials])
    y = mean - mean.mean(axis=0)
    terms = [np.ones_like(y), y, y * y, _noise_variance(trials)]
    sums = _block_sums(terms)
    ceiling = _ceiling(sums, min(len(trial) for trial in trials), level)
    no_signal = ~(ceiling.low > 0)
    if prediction is None:
        return replace(
            _labelled(ceiling, "noise ceiling", outputs, no_signal, level), bounds=(0, 1)
        )
    if prediction.shape != mean.shape:
        raise InputError(
            f"The prediction has the shape {prediction.shape}, and the responses {mean.shape}."
        )
    x = prediction - prediction.mean(axis=0)
    value, margin = _jackknifed(_share, [*sums, *_block_sums([x, x * x, x * y])], level)
    ends = np.clip([value, value - margin, value + margin], -1, 1)
    share = _Interval(*np.where(no_signal, np.nan, ends))
    return _labelled(share, "share of the ceiling", outputs, no_signal, level)


def _noise_variance(trials: Sequence[np.ndarray]) -> np.ndarray:
    """Return the variance that noise gives to the mean over repeats, (time, output)."""
    # A repeat's own mean level is not noise in the time course. It is defined only if every
    # stimulus has the same repeats.
    repeat_levels: np.ndarray | float = 0.0
    if len({len(trial) for trial in trials}) == 1:
        repeat_levels = np.hstack(trials).mean(axis=1, keepdims=True)
    return np.vstack([(trial - repeat_levels).var(axis=0, ddof=1) / len(trial) for trial in trials])


def _block_sums(terms: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Sum each term (time, output) within the blocks of the jackknife."""
    starts = [block.start for block in jackknife_blocks(len(terms[0]))]
    return [np.add.reduceat(term, starts) for term in terms]


def _signal(n: np.ndarray, y: np.ndarray, yy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return n times the signal's variance, from sums over n samples of the mean response y."""
    return yy - y * y / n - noise


def _log_noise_share(n: np.ndarray, y: np.ndarray, yy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return ln(1 - CCmax^2) from the same sums. This ratio of variances is nearly normal."""
    variance = _signal(n, y, yy, noise) + noise
    return np.log(np.maximum(noise / variance, _LEAST_NOISE_SHARE))


def _ceiling(sums: Sequence[np.ndarray], repeats: int, level: float) -> _Interval:
    """Return CCmax from the block sums of `_signal`'s arguments."""
    log_share, margin = _jackknifed(_log_noise_share, sums, level)
    # Sparse spikes may coincide in no block, and the jackknife then sees no variance. Independent
    # samples give the logarithm of this F ratio at least that of its two degrees of freedom.
    samples = sums[0].sum(axis=0)
    least_variance = 2 / samples + 2 / (samples * (repeats - 1))
    margin = np.fmax(margin, normal_quantile(level) * np.sqrt(least_variance))
    log_shares = np.array([log_share, log_share + margin, log_share - margin])
    return _Interval(*np.sqrt(1 - np.exp(log_shares.clip(max=0))))


def _share(
    n: np.ndarray,
    y: np.ndarray,
    yy: np.ndarray,
    noise: np.ndarray,
    x: np.ndarray,
    xx: np.ndarray,
    xy: np.ndarray,
) -> np.ndarray:
    """Return CCnorm from the same sums, and those with the prediction x."""
    covariance = xy - x * y / n
    prediction_variance = xx - x * x / n
    return covariance / np.sqrt(_signal(n, y, yy, noise) * prediction_variance)


def _jackknifed(
    statistic: Callable[..., np.ndarray], block_sums: Sequence[np.ndarray], level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a function of sums (block, output), and its margin; NaN where it is undefined."""
    totals = [sums.sum(axis=0) for sums in block_sums]
    without_each = [total - sums for total, sums in zip(totals, block_sums, strict=True)]
    with np.errstate(divide="ignore", invalid="ignore"):
        return statistic(*totals), serial_margin(statistic(*without_each).T, level)


def _labelled(
    interval: _Interval, method: str, outputs: np.ndarray, no_signal: np.ndarray, level: float
) -> Estimate:
    """Return an estimate, with a note on the outputs whose repeats show no signal."""
    notes = []
    if no_signal.any():
        text = (
            "Too few repeats or spikes, or no signal: the repeats of some outputs agree no better "
            "than chance, so there is no share of their ceiling."
        )
        notes.append(Note(text, NoteKind.TOO_FEW, concerns=outputs[no_signal]))
    coords = {"output": outputs}
    return Estimate(
        value=xr.DataArray(interval.value, coords),
        low=xr.DataArray(interval.low, coords),
        high=xr.DataArray(interval.high, coords),
        method=method,
        notes=tuple(notes),
        level=level,
        bounds=(-1, 1),
    )
