"""The correlation dimension: how the share of close pairs of states grows with the radius."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import Estimate, InputError, Note, NoteKind, Result, require_whole
from ethocode.dynamics._neighbours import count_close_pairs, sort_along_diagonal
from ethocode.dynamics.scaling.slope import log_log_slope
from ethocode.dynamics.series import (
    as_series,
    binary_unit,
    embed,
    gap_notes,
    standardise,
    without_gaps,
)
from ethocode.stats import JACKKNIFE_BLOCKS, jackknife_blocks

# In standard deviations of the series.
_DEFAULT_RADII = np.geomspace(0.1, 0.5, 20)
_MOST_RADII = 10_000
# Two states for each block of the jackknife.
_LEAST_STATES = 2 * JACKKNIFE_BLOCKS
# Rules of thumb for warnings: the pairs within the smallest radius, and the steps between values
# that this radius should span.
_FEW_PAIRS = 30
_FEW_STEPS = 2

_TOO_FEW_PAIRS = Note(
    "Too few pairs at the smallest radius, so the interval may miss the truth.", NoteKind.TOO_FEW
)
_TOO_HIGH = Note(
    "Too few data: a series this long cannot show a dimension this high.", NoteKind.TOO_FEW
)
_QUANTISED = Note(
    "The smallest radius is near the step between values, which distorts the slope.",
    NoteKind.UNRELIABLE,
)


@dataclass(frozen=True, eq=False, repr=False)
class CorrelationDimension(Result):
    """The correlation sum and its slope.

    The slope is a dimension only where `local_slope` is level, and stays so in more dimensions.

    Attributes
    ----------
    slope
        Of the log correlation sum against the log radius.
    correlation_sum
        The share of pairs of states closer than each radius.
    local_slope
        The slope at each radius; NaN where there are almost no pairs.
    """

    plotted = "correlation_sum"
    logarithmic = True

    slope: Estimate
    correlation_sum: xr.DataArray
    local_slope: xr.DataArray

    def __repr__(self) -> str:
        return f"Slope of the correlation sum: {self.slope!r}"


class _PairCounts(NamedTuple):
    """The pairs within each radius, and the same without each block of time, (radius, block)."""

    whole: np.ndarray
    left_out: np.ndarray


def correlation_dimension(
    x: ArrayLike,
    dimension: int = 4,
    radii: ArrayLike | None = None,
    theiler: int = 0,
    *,
    delay: int = 1,
    level: float = 0.95,
) -> CorrelationDimension:
    """Count the pairs of delay vectors strictly closer than each radius, in Euclidean distance.

    Parameters
    ----------
    x
        An evenly sampled series; NaN marks a gap.
    dimension
        The number of lags in a vector.
    radii
        Increasing, in the units of the series; by default 0.1 to 0.5 standard deviations.
    theiler
        Pairs this near in time do not count. On smooth data, 0 gives a falsely low slope.
    delay
        The samples between lags.
    level
        The share that the interval should cover.

    Returns
    -------
    CorrelationDimension
        The correlation sum, its local slopes, and its slope with a block-jackknife interval.

    References
    ----------
    Grassberger & Procaccia (1983). Characterization of strange attractors.

    Theiler (1986). Spurious dimension from correlation algorithms applied to limited time-series
    data.

    Examples
    --------
    >>> circle = np.sin(np.arange(1000))
    >>> round(correlation_dimension(circle, 2).slope.value, 1)
    1.0
    """
    series = as_series(x)
    require_whole("theiler", theiler, 0)
    radius = _checked_radii(radii, standardise(series).deviation)
    unit = binary_unit(series)
    vectors = embed(series / unit, dimension, delay)
    times = _complete_rows(vectors, least=theiler + _LEAST_STATES)

    counts = _count_pairs(vectors[times], times, radius / unit, theiler)
    # The slope takes logarithms, so a radius must hold pairs whichever block is left out.
    used = counts.left_out.min(axis=1) > 0
    if used.sum() < 2:
        raise InputError(
            "Too few pairs of states lie within these radii; use larger ones or a longer series."
        )
    used_radii = radius[used]
    used_counts = counts.whole[used]
    local_slope = np.full(len(radius), np.nan)
    local_slope[used] = np.gradient(np.log(used_counts), np.log(used_radii))

    notes = list(gap_notes(len(vectors) - len(times)))
    notes += _sparsity_notes(used, used_counts, local_slope, len(times))
    if used_radii[0] < _FEW_STEPS * _least_step(series):
        notes.append(_QUANTISED)
    left_out = counts.left_out[used]
    slope = log_log_slope(
        used_radii,
        used_counts,
        left_out,
        JACKKNIFE_BLOCKS,
        most=np.inf,
        method="correlation sum",
        notes=notes,
        level=level,
    )
    correlation_sum = counts.whole / _eligible_pairs(times, theiler)
    return CorrelationDimension(
        slope=slope,
        correlation_sum=xr.DataArray(correlation_sum, {"radius": radius}),
        local_slope=xr.DataArray(local_slope, {"radius": radius}),
    )


def _checked_radii(radii: ArrayLike | None, deviation: float) -> np.ndarray:
    """Return the radii as floats, or the default ones for a series with this deviation."""
    if radii is None:
        return _DEFAULT_RADII * deviation
    radius = np.asarray(radii, float)
    if radius.ndim == 1 and 2 <= len(radius) <= _MOST_RADII and np.isfinite(radius).all():
        rise_from_zero = (np.diff(radius, prepend=0) > 0).all()
        if rise_from_zero:
            return radius
    raise InputError(f"`radii` must be 2 to {_MOST_RADII:,} increasing numbers above 0.")


def _complete_rows(vectors: np.ndarray, least: int) -> np.ndarray:
    """Return the rows of the delay vectors that touch no gap, and refuse fewer than `least`."""
    rows = np.flatnonzero(~np.isnan(vectors).any(axis=1))
    if len(rows) < least:
        raise InputError(
            f"The series is too short: it has {len(rows)} delay vectors, and needs {least}."
        )
    return rows


def _count_pairs(
    vectors: np.ndarray, times: np.ndarray, radii: np.ndarray, theiler: int
) -> _PairCounts:
    """Count the pairs within each radius that are more than `theiler` samples apart."""
    block_of_state = np.empty(len(times), np.uint8)
    for number, block in enumerate(jackknife_blocks(len(times))):
        block_of_state[block] = number
    states = sort_along_diagonal(vectors, times)
    first_within = count_close_pairs(states, block_of_state[states.order], radii, theiler)
    within = first_within.cumsum(axis=2)  # (block of one state, block of the other, radius)

    whole = within.sum(axis=(0, 1))
    # A block's row and its column both hold the pairs that lie wholly inside it.
    inside_block = np.einsum("bbr->br", within)
    touching_block = within.sum(axis=0) + within.sum(axis=1) - inside_block
    return _PairCounts(whole, (whole - touching_block).T)


def _eligible_pairs(times: np.ndarray, theiler: int) -> int:
    """Count the pairs of states, at any distance, that are more than `theiler` samples apart."""
    first_partner = np.searchsorted(times, times + theiler, "right")
    return int((len(times) - first_partner).sum())


def _least_step(series: np.ndarray) -> float:
    """Return the least difference between two distinct values, as a converter's step."""
    return np.diff(np.unique(without_gaps(series))).min()


def _sparsity_notes(
    used: np.ndarray, used_counts: np.ndarray, local_slope: np.ndarray, states: int
) -> list[Note]:
    """Return the notes on radii with too few pairs, and on a slope too high for so few states."""
    notes = []
    if not used.all():
        unused = np.count_nonzero(~used)
        text = f"The slope leaves out the {unused} smallest radii, which hold almost no pairs."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    if used_counts[0] < _FEW_PAIRS:
        notes.append(_TOO_FEW_PAIRS)
    # N states have fewer than N^2 pairs, so over a tenfold range of radii the slope cannot
    # exceed 2 log10 N (Eckmann & Ruelle 1992).
    if np.nanmean(local_slope) > 2 * np.log10(states):
        notes.append(_TOO_HIGH)
    return notes
