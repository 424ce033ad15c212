"""How fluctuations grow with the length of a window: a measure of long memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.core import Estimate, InputError, Note, NoteKind, Result, counted, require_whole
from ethocode.dynamics.scaling._detrending import residual_squares
from ethocode.dynamics.scaling.slope import log_log_slope
from ethocode.dynamics.series import as_series, standardise, without_gaps
from ethocode.stats import contiguous_folds

# The jackknife takes its blocks for independent, so they must be longer than the longest scale:
# by default twice as long for DFA, and five times for the sums, which overlap. The study
# `blocks` in benchmarks/accuracy_behaviour.py shows the coverage of each choice.
DFA_BLOCKS = 5
RMS_BLOCKS = 10
# So few blocks give an unsteady variance. The block that is left out therefore moves through the
# series in this many steps (Künsch 1989), which is a multiple of both numbers.
_STEPS = 20

_LEAST_VALUES = 2 * _STEPS
_MOST_ORDER = 5
# The default scales are this many, evenly spaced in their logarithm, less any that round alike.
_SCALE_COUNT = 16
# Shorter windows bias DFA's exponent up.
_SHORTEST_DFA_WINDOW = 16
# The longest default scale fits this many times into the series. Sums that are not detrended are
# biased down by the removal of the mean, so their lags stay shorter.
_DFA_WINDOWS = 10
_RMS_WINDOWS = 50
# Rules of thumb for the warning: how often the longest scale should fit, and the least length.
_FEW_WINDOWS = 10
_FEW_VALUES = 500
# In a standardised series, a smaller variance is rounding error.
_LEAST_VARIANCE = 1e-20

_TOO_FEW = Note(
    "Too few data: the longest scale fits few times, so the interval may miss the truth.",
    NoteKind.TOO_FEW,
)


@dataclass(frozen=True, eq=False, repr=False)
class Scaling(Result):
    """How the fluctuation of a series grows with the scale.

    Linear Gaussian noise can have any exponent, so this does not show nonlinearity.

    Attributes
    ----------
    exponent
        The slope of log fluctuation against log scale: 0.5 without memory.
    fluctuation
        At each scale, in the units of the series.
    """

    plotted = "fluctuation"
    logarithmic = True

    exponent: Estimate
    fluctuation: xr.DataArray

    def __repr__(self) -> str:
        return f"Scaling exponent: {self.exponent!r}"


class _Profile(NamedTuple):
    """The running sum of a standardised series, the series' deviation, and a note on its gaps."""

    values: np.ndarray
    deviation: float
    notes: tuple[Note, ...]


class _Variances(NamedTuple):
    """The squared fluctuation at each scale, and without one of `blocks` blocks, (scale, step)."""

    whole: np.ndarray
    left_out: np.ndarray
    blocks: int


def dfa(
    x: ArrayLike, scales: Sequence[int] | None = None, *, order: int = 1, level: float = 0.95
) -> Scaling:
    """Measure long memory by detrended fluctuation analysis.

    The running sum is cut into windows from its start, and any remainder is dropped. The
    fluctuation is the RMS of what a polynomial leaves in them.

    Parameters
    ----------
    x
        The series. It is joined across any NaN, with a note.
    scales
        The lengths of the windows; by default from 16 samples to a tenth of the series.
    order
        The degree of the polynomial, from 1 to 5.
    level
        The share that the interval should cover.

    Returns
    -------
    Scaling
        The fluctuation at each scale, and its exponent with a block-jackknife interval.

    References
    ----------
    Peng et al. (1994). Mosaic organization of DNA nucleotides.

    Examples
    --------
    >>> round(dfa(np.random.default_rng(0).normal(size=20_000).cumsum()).exponent.value, 1)
    1.5
    """
    require_whole("order", order, 1, _MOST_ORDER)
    profile = _profile(x)
    length = len(profile.values)
    if scales is None:
        scales = _default_scales(_SHORTEST_DFA_WINDOW, length // _DFA_WINDOWS)
    # A polynomial passes through order + 1 points exactly.
    sizes = _checked_scales(scales, least=order + 2, most=length // 2)
    variances = _detrended_variances(profile.values, sizes, order)
    # What the polynomial leaves of a smooth profile grows with the next power of the scale.
    return _scaling(profile, sizes, variances, f"DFA, order {order}", level, most=order + 1)


def rms_fluctuation(
    x: ArrayLike, lags: Sequence[int] | None = None, *, level: float = 0.95
) -> Scaling:
    """Measure long memory by the standard deviation of sums of successive values.

    Nothing is detrended, so drift pushes the exponent towards 1, which it cannot exceed.

    Parameters
    ----------
    x
        The series. It is joined across any NaN, with a note.
    lags
        The numbers of values in a sum; by default from 1 to a fiftieth of the series.
    level
        The share that the interval should cover.

    Returns
    -------
    Scaling
        The fluctuation at each lag, and its exponent with a block-jackknife interval.

    References
    ----------
    Peng et al. (1992). Long-range correlations in nucleotide sequences.

    Examples
    --------
    >>> round(rms_fluctuation(np.random.default_rng(0).normal(size=20_000)).exponent.value, 1)
    0.5
    """
    profile = _profile(x)
    # With a 0 in front, the sums that start at the first value are differences too.
    profile = profile._replace(values=np.r_[0, profile.values])
    length = len(profile.values)
    if lags is None:
        lags = _default_scales(1, length // _RMS_WINDOWS)
    sizes = _checked_scales(lags, least=1, most=length // 4)
    variances = _displacement_variances(profile.values, sizes)
    return _scaling(profile, sizes, variances, "RMS fluctuation", level, most=1)


def _profile(x: ArrayLike) -> _Profile:
    """Join a series across its gaps, standardise it, and sum it."""
    series = as_series(x)
    joined = standardise(without_gaps(series))
    length = len(joined.values)
    if length < _LEAST_VALUES:
        raise InputError(
            f"The series is too short: it needs {_LEAST_VALUES} values, and has {length}."
        )
    notes = []
    if length < len(series):
        missing = counted(len(series) - length, "missing value")
        notes.append(Note(f"Joined the series across {missing}.", NoteKind.ALTERED))
    return _Profile(np.cumsum(joined.values), joined.deviation, tuple(notes))


def _default_scales(shortest: int, longest: int) -> list[int]:
    """Return whole numbers that are evenly spaced in their logarithm; some may repeat."""
    return np.geomspace(shortest, max(longest, shortest), _SCALE_COUNT).round().astype(int).tolist()


def _checked_scales(scales: Sequence[int], least: int, most: int) -> np.ndarray:
    """Return the distinct scales in order, or refuse them."""
    sizes = np.unique(scales)
    all_whole = (sizes % 1 == 0).all()
    if len(sizes) < 2 or not all_whole or not least <= sizes[0] <= sizes[-1] <= most:
        raise InputError(
            "The series is too short for these scales, or they are unfit: it takes 2 or more "
            f"whole numbers from {least} to {most:,}; got {sizes.tolist()}."
        )
    return sizes.astype(int)


def _detrended_variances(profile: np.ndarray, sizes: np.ndarray, order: int) -> _Variances:
    """Return the mean squared residual of the profile, in windows of each size."""
    squares = np.zeros((len(sizes), _STEPS))
    samples = np.zeros((len(sizes), _STEPS))
    step_edges = np.linspace(0, len(profile), _STEPS + 1)
    for row, size in enumerate(sizes):
        window_squares = residual_squares(profile, size, order)
        # A window that spans several steps is shared by them, in proportion to its samples in each.
        window_edges = size * np.arange(len(window_squares) + 1)
        running_squares = np.r_[0, np.cumsum(window_squares)]
        squares[row] = np.diff(np.interp(step_edges, window_edges, running_squares))
        samples[row] = np.diff(np.minimum(step_edges, window_edges[-1]))
    return _Variances(*_means(squares, samples, DFA_BLOCKS), DFA_BLOCKS)


def _displacement_variances(profile: np.ndarray, lags: np.ndarray) -> _Variances:
    """Return the variance of the profile's displacement over each lag, from every start."""
    counts = np.zeros((len(lags), _STEPS))
    sums = np.zeros((len(lags), _STEPS))
    squares = np.zeros((len(lags), _STEPS))
    for row, lag in enumerate(lags):
        displacements = profile[lag:] - profile[:-lag]
        steps = contiguous_folds(len(displacements), _STEPS)
        starts = [step.start for step in steps]
        counts[row] = [step.stop - step.start for step in steps]
        sums[row] = np.add.reduceat(displacements, starts)
        squares[row] = np.add.reduceat(displacements * displacements, starts)
    mean, left_out_mean = _means(sums, counts, RMS_BLOCKS)
    mean_square, left_out_mean_square = _means(squares, counts, RMS_BLOCKS)
    return _Variances(mean_square - mean**2, left_out_mean_square - left_out_mean**2, RMS_BLOCKS)


def _means(sums: np.ndarray, counts: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray]:
    """From sums and counts (scale, step), return the mean, and the mean without each block.

    A block starts at every step, and runs on from the end of the series into its start.
    """
    step = np.arange(_STEPS)
    steps_since_start = (step[:, None] - step) % _STEPS  # (step, block)
    is_kept = steps_since_start >= _STEPS // blocks
    return sums.sum(axis=1) / counts.sum(axis=1), (sums @ is_kept) / (counts @ is_kept)


def _scaling(
    profile: _Profile,
    sizes: np.ndarray,
    variances: _Variances,
    method: str,
    level: float,
    most: int,
) -> Scaling:
    """Fit the exponent, and put the fluctuation back in the units of the series."""
    if min(variances.whole.min(), variances.left_out.min()) < _LEAST_VARIANCE:
        raise InputError("Nothing fluctuates at some scale, so the series has no exponent.")
    notes = list(profile.notes)
    length = len(profile.values)
    if length < _FEW_WINDOWS * sizes[-1] or length < _FEW_VALUES:
        notes.append(_TOO_FEW)
    fluctuation = np.sqrt(variances.whole)
    left_out = np.sqrt(variances.left_out)
    exponent = log_log_slope(
        sizes,
        fluctuation,
        left_out,
        variances.blocks,
        most=most,
        method=method,
        notes=notes,
        level=level,
    )
    return Scaling(exponent, xr.DataArray(profile.deviation * fluctuation, {"scale": sizes}))
