"""Measure what drift adds to a statistic of labels that come in runs."""

import math
from dataclasses import dataclass

import numpy as np

from ethocode.stats.runs import trend_share

# With this many probes, their noise adds a tenth to a third to the variance of an estimate.
_PROBES = 48
# In trials. Just above the fastest cycle that trials can show, which is 2.
_SHORTEST_CYCLE = 2.5
# Drift is taken for a line plus exponential memories, whose time constants grow by this factor.
_TIME_CONSTANT_STEP = 3
# These two trade the bias that the weights leave against the noise that they add. A probe's noise
# is taken as this many times sqrt(labels - 1) / trials, plus this share of its exposure to drift.
# benchmarks/accuracy_drift.py measures the bias that is left.
_SAMPLING_NOISE = 3.0
_DRIFT_NOISE = 0.1


@dataclass(frozen=True)
class DriftProbes:
    """Invented labels that change slowly and tell nothing about the true ones.

    Whatever the responses tell about them is drift, even if the stimulus has a strong effect.

    Attributes
    ----------
    codes
        (probe, trial). Each has as many trials of each label as the true labels do.
    weights
        They sum to 0. The weighted sum of a statistic over the probes estimates what drift adds to
        it for the true labels, if it grows like the share of variance between labels.
    """

    codes: np.ndarray
    weights: np.ndarray


def drift_probes(codes: np.ndarray) -> DriftProbes:
    """Make the probes that measure what drift adds to a statistic of these labels.

    Parameters
    ----------
    codes
        Each trial's label as a whole number, in recorded order.

    Returns
    -------
    DriftProbes
        They depend on the labels alone.

    Examples
    --------
    >>> probes = drift_probes(np.repeat([0, 1, 0, 1], 50))
    >>> bool(abs(probes.weights.sum()) < 1e-9)
    True
    """
    probes = _probe_labels(codes)
    steps = math.ceil(math.log(len(codes), _TIME_CONSTANT_STEP))
    time_constants = float(_TIME_CONSTANT_STEP) ** np.arange(1, steps + 1)
    labellings = np.vstack([codes, probes])
    to_trend = trend_share(labellings, np.arange(len(codes)) - (len(codes) - 1) / 2)
    exposure = np.column_stack([_exposure_to_drift(labellings, time_constants), to_trend])
    of_truth = exposure[0]
    of_probes = exposure[1:]
    contrasts = len(np.unique(codes)) - 1
    noise = _SAMPLING_NOISE * np.sqrt(contrasts) / len(codes)
    noise += _DRIFT_NOISE * np.maximum(of_probes.max(axis=1), 0)
    return DriftProbes(probes, _matching_weights(of_probes, of_truth, noise))


def _probe_labels(codes: np.ndarray) -> np.ndarray:
    """Return labels (probe, trial) that go through all classes in cycles, from slow to fast.

    Trials are ranked by their phase among those of their own true label. So every true label is
    spread over the invented ones alike.
    """
    trials = len(codes)
    cycles = np.geomspace(1, trials / _SHORTEST_CYCLE, _PROBES)
    golden_ratio = (1 + np.sqrt(5)) / 2  # its multiples spread the starts evenly over a cycle
    start = golden_ratio * np.arange(_PROBES)
    elapsed = (np.arange(trials) + 0.5) / trials
    phase = (cycles[:, None] * elapsed + start[:, None]) % 1

    sorted_codes = np.sort(codes)
    sizes = np.bincount(codes)
    rank = np.arange(trials) - (np.cumsum(sizes) - sizes)[sorted_codes]
    interleaving = np.argsort((rank + 0.5) / sizes[sorted_codes], kind="stable")
    by_label_and_phase = np.argsort(codes + phase, axis=1)
    probes = np.empty(phase.shape, int)
    np.put_along_axis(probes, by_label_and_phase[:, interleaving], sorted_codes[None], axis=1)
    return probes


def _exposure_to_drift(labellings: np.ndarray, time_constants: np.ndarray) -> np.ndarray:
    """Return what a drift of variance 1 adds to the variance between labels, (labelling, constant).

    With the covariance c(s, t) = exp(-|s - t| / constant), that variance is the sum over labels of
    (sum of c over its pairs of trials) / (n_label n), less (sum of c over all pairs) / n^2.
    Independent noise gives the terms with s = t, so they are left out.
    """
    trials = labellings.shape[1]
    times_by_label = np.argsort(labellings, axis=1, kind="stable")
    _, sizes = np.unique(labellings[0], return_counts=True)
    exposure = -_covariance_of_pairs(np.arange(trials)[None], time_constants) / trials**2
    for times in np.split(times_by_label, np.cumsum(sizes)[:-1], axis=1):
        exposure = exposure + _covariance_of_pairs(times, time_constants) / times.shape[1] / trials
    return exposure


def _covariance_of_pairs(times: np.ndarray, time_constants: np.ndarray) -> np.ndarray:
    """Sum exp(-|s - t| / constant) over pairs of distinct times, (row, constant). Times ascend."""
    sums = np.empty((len(times), len(time_constants)))
    for column, constant in enumerate(time_constants):
        scaled = times / constant
        log_sum_so_far = np.logaddexp.accumulate(scaled, axis=1)
        with_earlier = np.exp(log_sum_so_far[:, :-1] - scaled[:, 1:])
        sums[:, column] = 2 * with_earlier.sum(axis=1)
    return sums


def _matching_weights(exposure: np.ndarray, target: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return weights that sum to 0 and give the probes the true labels' exposure to each drift.

    They minimise |weights @ exposure - target|^2 + |weights * noise|^2: the best linear prediction,
    if each drift may have any variance up to the whole.
    """
    probes = len(noise)
    system = np.ones((probes + 1, probes + 1))  # the last row and column hold the sum at 0
    system[:probes, :probes] = exposure @ exposure.T + np.diag(noise**2)
    system[probes, probes] = 0
    return np.linalg.solve(system, np.append(exposure @ target, 0))[:probes]
