"""The direct method for information rates (Strong et al. 1998)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import parallel_map
from ethocode.core import (
    Batch,
    Estimate,
    Note,
    NoteKind,
    Result,
    Values,
    choose,
    in_seconds,
    require_whole,
)
from ethocode.information.estimators.entropy_intervals import unseen_entropy
from ethocode.information.estimators.entropy_methods import BITS_PER_NAT, ESTIMATORS
from ethocode.information.rates.coincidences import draw_rotations
from ethocode.information.rates.repeats import (
    LEAST_REPEATS,
    as_repeats,
    cell_counts,
    labelled_rate,
    unrepeated_cells,
)
from ethocode.information.rates.replicates import (
    Replicated,
    replicated_mean,
    without_bias,
)
from ethocode.information.rates.word_entropies import (
    LengthSeries,
    extrapolated,
    pooled_estimator,
    rates_by_length,
    separate_estimator,
    start_times,
)
from ethocode.stats import Seed

DirectMethod = Literal["pooled", "nsb", "qe", "pt", "chao-shen", "miller-madow", "plugin"]

# In nats. It keeps rounding from raising a note for a cell whose margin is 0.
_ROUNDING = 1e-9

_UNDERSAMPLED = Note(
    "Too few repeats: even the shortest words are undersampled, so some bias may remain and the "
    "interval may miss the truth. Record more repeats, or use narrower bins.",
    NoteKind.TOO_FEW,
)
_STILL_CHANGING = Note(
    "Few repeats or long memory: the rate still changes with word length at the longest words "
    "used, so the interval may miss the true rate.",
    NoteKind.TOO_FEW,
)


@dataclass(frozen=True, repr=False)
class DirectRate(Result):
    """Rates extrapolated to long words.

    Attributes
    ----------
    information, total_entropy, noise_entropy
        In bits/s.
    per_spike
        The information in bits/spike.
    by_length
        The information rate of words of each length, before extrapolation.
    longest
        The longest word that the repeats could sample. The fit uses the upper half of the
        lengths up to it.
    remaining_bias
        About how far off the information may still be, in bits/s. Its interval allows for that.
    left_out
        The information without each `block` of the stimulus, which shows the errors that units
        share.
    """

    plotted = "by_length"

    information: Estimate
    per_spike: Estimate
    total_entropy: Estimate
    noise_entropy: Estimate
    by_length: Estimate
    longest: Values
    remaining_bias: Values
    left_out: Values

    def __repr__(self) -> str:
        return repr(self.information)


class _CellRates(NamedTuple):
    """One cell's part of a `DirectRate`. An estimate has the value, low and high as its rows."""

    information: np.ndarray
    per_spike: np.ndarray
    total_entropy: np.ndarray
    noise_entropy: np.ndarray
    by_length: np.ndarray
    longest: int
    remaining_bias: float
    left_out: np.ndarray
    is_undersampled: bool
    is_still_changing: bool


def direct_rate(
    responses: ArrayLike,
    bin_width: float,
    *,
    unrepeated: ArrayLike | None = None,
    max_length: int = 10,
    method: DirectMethod = "pooled",
    level: float = 0.95,
    rng: Seed = 0,
) -> DirectRate:
    """Estimate the information rate from repeats of one long stimulus.

    The rate is the entropy of all words of L bins, less their entropy across repeats at a fixed
    time, extrapolated in 1 / L. Words grow for as long as the repeats can sample them. The
    interval is a jackknife over blocks of the stimulus, widened by the bias that may remain.
    Drift across repeats counts as noise.

    Parameters
    ----------
    responses
        Counts (repeat, time) or (repeat, unit, time), with 8 or more repeats.
    bin_width
        In seconds.
    unrepeated
        Responses to fresh stimuli of the same kind, for the total entropy.
    max_length
        The longest word to try, in bins.
    method
        "pooled" learns from all times together how rare the words are that one time shows once,
        and subtracts what rotated repeats give. The others estimate each time's entropy on its
        own, and are biased unless the repeats are many.
    level
        The share of experiments in which the interval should hold the truth.
    rng
        The seed of the rotations.

    Returns
    -------
    DirectRate
        The information, the two entropies and the rate at each word length, for each unit.

    References
    ----------
    Strong, Koberle, de Ruyter van Steveninck & Bialek (1998). Entropy and information in neural
    spike trains. Phys Rev Lett 80:197.

    Chao, Wang & Jost (2013). Entropy and the species accumulation curve: a novel entropy estimator
    via discovery rates of new species. Methods Ecol Evol 4:1091.

    Examples
    --------
    >>> coin_tosses = np.random.default_rng(0).integers(0, 2, 5000)
    >>> repeats = np.tile(coin_tosses, (10, 1))
    >>> round(direct_rate(repeats, bin_width=1, max_length=3).information.value, 2)
    1.0
    """
    bin_width = in_seconds(bin_width)
    choose("method", method, dict.fromkeys(get_args(DirectMethod)))
    cells, batch = as_repeats(responses, bin_width, LEAST_REPEATS)
    fresh_cells = unrepeated_cells(unrepeated, cells, bin_width)
    fewest_bins = cells.shape[2]
    if fresh_cells is not None:
        fewest_bins = min(fewest_bins, fresh_cells.shape[2])
    require_whole("max_length", max_length, 1, fewest_bins // 2)
    if method == "pooled":
        estimator = pooled_estimator(draw_rotations(rng, repeats=cells.shape[1]))
    else:
        estimator = separate_estimator(ESTIMATORS[method])

    def estimate(cell: int) -> _CellRates:
        fresh = None if fresh_cells is None else cell_counts(fresh_cells[cell])
        repeats = cell_counts(cells[cell])
        series = rates_by_length(repeats, fresh, estimator, max_length, level)
        return _summarised(series, repeats, bin_width, max_length, level)

    results = parallel_map(estimate, range(len(cells)), label="Direct method")
    return _labelled_rates(results, batch, f"direct, {method}", level)


def _summarised(
    series: LengthSeries, repeats: np.ndarray, bin_width: float, max_length: int, level: float
) -> _CellRates:
    """Extrapolate one cell's rates to long words, and give them intervals."""
    total = extrapolated(series.total)
    information = extrapolated(series.information)
    to_bits_a_second = BITS_PER_NAT / bin_width
    # A few spikes cannot show their own variance, so no interval reaches less far than this.
    unseen = unseen_entropy(repeats.size, level)

    def ends(rate: Replicated) -> np.ndarray:
        return rate.ends(level, unseen) * to_bits_a_second

    by_length = np.full((3, max_length), np.nan)
    for column, rate in enumerate(series.information):
        by_length[:, column] = ends(rate)
    spikes_by_time = repeats[:, : start_times(repeats.shape[1], max_length)].mean(axis=0)
    margin = information.margin(level) + _ROUNDING
    return _CellRates(
        information=ends(information),
        per_spike=_per_spike(information, spikes_by_time, level, unseen) * BITS_PER_NAT,
        total_entropy=ends(total),
        noise_entropy=ends(total - information),
        by_length=by_length,
        longest=len(series.information),
        remaining_bias=information.bias * to_bits_a_second,
        left_out=information.replicates[1:] * to_bits_a_second,
        is_undersampled=series.is_undersampled or abs(information.bias) > margin,
        is_still_changing=_change_from_shorter_words(series.information, information) > margin,
    )


def _per_spike(
    information: Replicated, spikes_by_time: np.ndarray, level: float, unseen: float
) -> np.ndarray:
    """Return the nats for each spike, and the ends of their interval; NaN without any spike."""
    spikes = replicated_mean(spikes_by_time)
    if spikes[0] == 0:
        return np.full(3, np.nan)
    per_spike = information * (1 / spikes[0])
    # To first order, a change in the spikes moves their ratio as this change of information does.
    # The jackknife of the ratio itself is unstable if one burst holds most of the spikes.
    from_spikes = per_spike.value * (spikes - without_bias(spikes)) / spikes[0]
    return (per_spike - Replicated(from_spikes)).ends(level, unseen / spikes[0])


def _change_from_shorter_words(rates: list[Replicated], limit: Replicated) -> float:
    """Return how far the information would move if words had stopped at about half the length."""
    shorter = rates[0]
    if len(rates) > 2:
        shorter = extrapolated(rates[: len(rates) // 2 + 1])
    return abs(shorter.value - limit.value)


def _labelled_rates(cells: list[_CellRates], batch: Batch, method: str, level: float) -> DirectRate:
    """Gather the cells' rates under their labels."""
    is_undersampled = np.array([cell.is_undersampled for cell in cells])
    is_still_changing = np.array([cell.is_still_changing for cell in cells])
    notes = batch.notes({_UNDERSAMPLED: is_undersampled, _STILL_CHANGING: is_still_changing})

    def gathered(ends: list[np.ndarray], unit: str = "bits/s", **inner: np.ndarray) -> Estimate:
        return labelled_rate(np.array(ends), batch, method, notes, level, unit, **inner)

    lengths = np.arange(1, cells[0].by_length.shape[1] + 1)
    left_out = np.array([cell.left_out for cell in cells])
    return DirectRate(
        information=gathered([cell.information for cell in cells]),
        per_spike=gathered([cell.per_spike for cell in cells], unit="bits/spike"),
        total_entropy=gathered([cell.total_entropy for cell in cells]),
        noise_entropy=gathered([cell.noise_entropy for cell in cells]),
        by_length=gathered([cell.by_length for cell in cells], length=lengths),
        longest=batch.label(np.array([cell.longest for cell in cells])),
        remaining_bias=batch.label(np.array([cell.remaining_bias for cell in cells])),
        left_out=batch.label(left_out, block=np.arange(left_out.shape[1])),
    )
