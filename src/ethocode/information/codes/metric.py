"""Information in spike timing, from distances between spike trains (Victor & Purpura 1996)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.compute import parallel_map
from ethocode.core import (
    LEAST_DRAWS,
    MOST_DRAWS,
    Estimate,
    InputError,
    Note,
    NoteKind,
    in_seconds,
    require_whole,
)
from ethocode.information.codes.distances import spike_distances
from ethocode.information.estimators.classical import table_information
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT
from ethocode.information.estimators.options import require_trials
from ethocode.information.estimators.spread import WEAK_CODE_SLOPE, Spread
from ethocode.information.samples.drift import DriftBias, allow_for_drift
from ethocode.information.samples.responses import trials_by_stimulus
from ethocode.stats import (
    Design,
    Labels,
    Null,
    NullSummary,
    Seed,
    class_sums,
    design_of,
    max_statistic_p,
    normal_quantile,
    seeds,
)

# In 1/s: counts alone, and then precisions from 1 s to 2 ms.
COSTS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
# A block of permutations has 16 MB of scores.
_SCORES_AT_ONCE = 2**21
# A smaller distance is 0, and scores that differ by a smaller share are tied.
_ROUNDING = 1e-9
# Under shuffles the information has a long upper tail, which a normal interval of the same variance
# misses. `benchmarks/accuracy_drift.py metric` shows the coverage with and without this factor.
_TAIL_FACTOR = 2

_LOWER_BOUND = Note("This is what one classifier recovers: a lower bound.", NoteKind.INTERPRETATION)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MetricInformation(Estimate):
    """The information in assigning trains to stimuli, for each cost, less its mean under shuffles.

    Attributes
    ----------
    raw
        The value before that subtraction.
    confusion
        (cost, stimulus, assigned) counts. A tie is split, so they can be fractional.
    """

    raw: xr.DataArray
    confusion: xr.DataArray


class _Classification(NamedTuple):
    """What one cost gives. Information is in nats.

    Attributes
    ----------
    confusion, information
        The counts (stimulus, assigned), and their information.
    ends
        That information without its bias, and the ends of its interval.
    null
        The information under each relabelling of the test.
    """

    confusion: np.ndarray
    information: float
    ends: np.ndarray
    null: np.ndarray


@dataclass(frozen=True)
class _Task:
    """What all costs share. `trials` lists the labelled ones by stimulus."""

    labels: Labels
    trials: np.ndarray
    design: Design
    exponent: float
    permutations: int
    seed: np.random.SeedSequence
    level: float

    @property
    def sizes(self) -> np.ndarray:
        """The number of trials of each stimulus."""
        return np.bincount(self.labels.codes[self.trials])


def metric_information(
    stimulus: ArrayLike,
    trains: Sequence[ArrayLike],
    costs: Sequence[float] = COSTS,
    permutations: int = 199,
    rng: Seed = 0,
    *,
    exponent: float = -2.0,
    interleaved: bool = False,
    level: float = 0.95,
) -> MetricInformation:
    """Estimate how well spike trains cluster by stimulus at each temporal precision.

    Each train goes to the stimulus whose other trains are nearest. The information is that of the
    table of true and assigned stimuli.

    Parameters
    ----------
    stimulus
        One label for each trial.
    trains
        For each trial, its spike times in seconds from the onset.
    costs
        Those of `spike_distances`. 0 compares counts alone, and q tells times apart to about 1/q.
    permutations
        How many shuffles of the labels give the bias and the test.
    rng
        The seed of those shuffles.
    exponent
        That of the power mean of the distances to a stimulus's trains. A negative one stresses
        the nearest trains.
    interleaved
        True says that the labels were randomised, and the rows sorted afterwards.
    level
        The share of experiments in which the interval should hold the truth.

    Returns
    -------
    MetricInformation
        In bits, along the dimension `cost`. `p_corrected` allows for having tried every cost.

    References
    ----------
    Victor & Purpura (1996). Nature and precision of temporal coding in visual cortex: a
    metric-space analysis. J Neurophysiol 76:1310.

    Examples
    --------
    >>> latency_code = metric_information([0, 1] * 10, [[0.1], [0.2]] * 10, costs=[0, 10])
    >>> latency_code.raw.values.round(6)
    array([0., 1.])
    """
    labels = Labels.of(stimulus)
    _require_classifiable(labels, trains, costs, exponent)
    require_whole("permutations", permutations, LEAST_DRAWS, MOST_DRAWS)
    trials = trials_by_stimulus(labels)
    require_trials("metric", 2, np.bincount(labels.codes[trials]).min(), "stimulus")
    by_position = list(trains)  # a Series would look trials up by its index
    sorted_trains = [by_position[trial] for trial in trials]
    design = design_of(labels.codes, _count_and_mean_time(by_position), interleaved=interleaved)
    seed = seeds(rng, 1)[0]  # every cost gets the same shuffles, as the correction needs
    task = _Task(labels, trials, design, exponent, permutations, seed, level)

    def classify(cost: float) -> _Classification:
        return _classify(spike_distances(sorted_trains, cost), task)

    return _summarised(parallel_map(classify, costs, label="Distances"), costs, task)


def _count_and_mean_time(trains: Sequence[ArrayLike]) -> np.ndarray:
    """Return (trial, 2), in which a drift of the rate or of the timing shows."""
    summaries = np.full((len(trains), 2), np.nan)
    for trial, train in enumerate(trains):
        times = np.asarray(in_seconds(train), float)
        summaries[trial, 0] = times.size
        if times.size > 0:
            summaries[trial, 1] = times.mean()
    return summaries


def _require_classifiable(
    labels: Labels, trains: Sequence[ArrayLike], costs: Sequence[float], exponent: float
) -> None:
    """Refuse labels that do not match the trains, and settings that define no classifier."""
    if len(trains) != len(labels.codes):
        raise InputError(
            f"The lengths differ: {len(labels.codes):,} labels for {len(trains):,} trains."
        )
    if len(labels.names) < 2 or exponent == 0 or not np.isfinite(exponent):
        raise InputError("The method needs 2 or more stimuli, and an `exponent` other than 0.")
    if np.ndim(costs) != 1 or len(costs) == 0:
        raise InputError(f"`costs` must be a list of one or more numbers; got {costs!r}.")


def _classify(distances: np.ndarray, task: _Task) -> _Classification:
    """Assign trains that are sorted by stimulus, under their labels and under other ones."""
    trials = len(distances)
    sizes = task.sizes
    is_zero = distances < _ROUNDING
    powers = np.where(is_zero, 1, distances) ** task.exponent
    powers[is_zero] = 0
    np.fill_diagonal(is_zero, False)  # a train is not its own neighbour

    def information_of(orders: np.ndarray) -> np.ndarray:
        return _plugin_information(_confusions(powers, is_zero, task.exponent, sizes, orders))

    def null_of(design: Design) -> np.ndarray:
        codes = task.labels.codes[task.labels.codes >= 0]
        at_once = _SCORES_AT_ONCE // (trials * len(sizes))
        draws = design.shuffles(codes, task.seed, task.permutations, most=at_once)
        return np.concatenate([information_of(orders) for orders in draws])

    confusion = _confusions(powers, is_zero, task.exponent, sizes, np.arange(trials)[None])
    information = _plugin_information(confusion)[0]
    null = null_of(Design())
    ends = _without_sampling_bias(information, null, task)
    if task.design.null is Null.RUNS:
        null = null_of(task.design)
        bias = DriftBias.of(information_of, task.labels.codes[task.trials], task.trials)
        runs = task.design.runs
        ends = allow_for_drift(ends, bias, stimuli=len(sizes), runs=runs, level=task.level)
    if task.design.null is Null.NONE:
        return _Classification(confusion[0] * np.nan, np.nan, ends * np.nan, null)
    return _Classification(confusion[0], information, ends, null)


def _without_sampling_bias(information: float, shuffled: np.ndarray, task: _Task) -> np.ndarray:
    """Return the information less its mean under shuffles, and the ends of its interval."""
    value = information - shuffled.mean()
    spread = Spread(
        floor=_TAIL_FACTOR * shuffled.var(),
        slope=np.array(WEAK_CODE_SLOPE / len(task.trials)),
    )
    low, high = spread.interval(value, normal_quantile(task.level))
    return np.array([value, low, high])


def _confusions(
    powers: np.ndarray,
    identical: np.ndarray,
    exponent: float,
    sizes: np.ndarray,
    orders: np.ndarray,
) -> np.ndarray:
    """Return counts (order, stimulus, assigned), leaving each trial out in turn.

    `powers` holds distance ** exponent, with 0 for a distance of 0, and `identical` flags the
    other trains at that distance. Each order lists the trials of one stimulus after another.
    """
    membership = _membership(sizes, orders)
    other_trains = sizes[:, None] - membership
    mean_power = class_sums(powers, sizes, orders) / other_trains
    if exponent > 0:
        closeness = -mean_power
    else:
        closeness = mean_power
        # A distance of 0 has an infinite power, so the share of identical trains then decides.
        has_copy = identical.any(axis=0)
        if has_copy.any():
            copies = class_sums(identical[:, has_copy], sizes, orders)
            closeness[..., has_copy] = copies / other_trains[..., has_copy]
    best = closeness.max(axis=1, keepdims=True)
    is_nearest = closeness >= best - _ROUNDING * np.abs(best)
    assignment = is_nearest / is_nearest.sum(axis=1, keepdims=True)
    return membership @ assignment.transpose(0, 2, 1)


def _membership(sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return (order, stimulus, trial): 1 where the order gives the trial that stimulus, else 0."""
    membership = np.zeros((len(orders), len(sizes), orders.shape[1]))
    stimulus_of_place = np.repeat(np.arange(len(sizes)), sizes)
    membership[np.arange(len(orders))[:, None], stimulus_of_place, orders] = 1
    return membership


def _plugin_information(confusions: np.ndarray) -> np.ndarray:
    """Return the information in nats of each table of counts, (order, stimulus, assigned)."""
    trials = confusions[0].sum()
    return table_information(confusions / trials)


def _summarised(
    results: list[_Classification], costs: Sequence[float], task: _Task
) -> MetricInformation:
    """Test each cost, and put the results of all in one."""
    labels = task.labels
    raw = np.array([result.information for result in results])
    value, low, high = np.transpose([result.ends for result in results])
    test = NullSummary.of(raw, np.array([result.null for result in results]))

    by_cost = {"cost": np.asarray(costs, float)}
    by_entry = by_cost | {"stimulus": labels.names, "assigned": labels.names}
    return MetricInformation(
        value=xr.DataArray(value * BITS_PER_NAT, by_cost),
        low=xr.DataArray(low * BITS_PER_NAT, by_cost),
        high=xr.DataArray(high * BITS_PER_NAT, by_cost),
        raw=xr.DataArray(raw * BITS_PER_NAT, by_cost),
        p_value=xr.DataArray(test.p_value, by_cost),
        p_corrected=xr.DataArray(max_statistic_p(test.score, test.maxima), by_cost),
        confusion=xr.DataArray(np.array([result.confusion for result in results]), by_entry),
        unit="bits",
        method="Victor-Purpura",
        notes=(*labels.notes(), *task.design.notes(), _LOWER_BOUND),
        level=task.level,
    )
