"""Test whether responses change slowly among the trials of one stimulus.

If the trials of a stimulus are exchangeable, each cosine of their discrete cosine transform holds
the same share of their variance. Drift puts more into the slowest ones. What the stimulus does to
the mean is in none of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.fft import dct
from scipy.special import chdtrc, fdtrc

from ethocode.compute import blocks

# A group needs a slow and a fast cosine beside its mean.
_LEAST_TRIALS = 3
# The time scale of the drift is unknown, so bands of the 1, 3, 9, ... slowest cosines are tested.
_BAND_GROWTH = 3
_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True)
class DriftEvidence:
    """What a recording shows of drift.

    Attributes
    ----------
    pooled_p
        The p-value for drift in all responses together.
    single_p
        That for the response that drifts most, corrected for their number.
    excess
        The power in the slowest cosines over that in the others, less 1, in the band where that is
        largest.
    """

    pooled_p: float = 1.0
    single_p: float = 1.0
    excess: float = 0.0


def drift_evidence(responses: np.ndarray, groups: np.ndarray) -> DriftEvidence:
    """Test responses (trial, cell) for drift within groups of trials. Group -1 is left out."""
    members = [trials for trials in trials_by_group(groups) if len(trials) >= _LEAST_TRIALS]
    if not members:
        return DriftEvidence()
    bands = _bands(np.array([len(trials) for trials in members]))
    cells = responses.shape[1]
    slow_power = np.zeros((len(bands), cells))
    slow_cosines = np.zeros((len(bands), cells))
    spectra = []
    for trials, widths in zip(members, bands.T, strict=True):
        summed = np.zeros(len(trials) - 1)
        in_band = np.arange(len(trials) - 1) < widths[:, None]
        is_one_run = trials[-1] - trials[0] == len(trials) - 1
        rows = slice(trials[0], trials[-1] + 1) if is_one_run else trials  # a slice copies nothing
        for part in blocks(cells, _VALUES_AT_ONCE // len(trials)):
            power, varies = _cosine_power(responses[rows, part])
            summed += power.sum(axis=1)
            slow_power[:, part] += in_band.astype(power.dtype) @ power
            slow_cosines[:, part] += widths[:, None] * varies
        spectra.append(summed)
    varying = int(slow_cosines.any(axis=0).sum())
    if varying == 0:
        return DriftEvidence()

    pooled_p, excess = _pooled_test(spectra, bands, varying)
    tested = slow_cosines > 0
    least_p = chdtrc(slow_cosines[tested], slow_power[tested]).min()
    return DriftEvidence(pooled_p, min(float(least_p) * varying * len(bands), 1), excess)


def trials_by_group(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the trials of each group, in their order."""
    trials = np.argsort(groups, kind="stable")
    trials = trials[groups[trials] >= 0]
    yield from np.split(trials, np.flatnonzero(np.diff(groups[trials])) + 1)


def _bands(sizes: np.ndarray) -> np.ndarray:
    """Return how many cosines count as slow, (band, group): up to a third of a group's."""
    width = 1
    bands = []
    while _BAND_GROWTH * width <= sizes.max():
        bands.append(np.ceil(width * sizes / sizes.max()))
        width *= _BAND_GROWTH
    return np.array(bands, int)


def _cosine_power(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the power (cosine, cell), with a mean of 1, and whether each cell varies at all."""
    if values.dtype.kind == "f":
        values = _centred_without_gaps(values)
    else:
        # Single precision is twice as quick, and enough once a large offset is gone.
        shifted = np.empty(values.shape, np.float32)
        values = np.subtract(values, values[0].astype(np.int64), out=shifted, casting="unsafe")
    power = dct(values, axis=0, overwrite_x=True)[1:]
    power *= power
    mean = power.mean(axis=0)
    varies = mean > 0
    power /= np.where(varies, mean, 1)
    return power, varies


def _centred_without_gaps(values: np.ndarray) -> np.ndarray:
    """Subtract each cell's mean, and give its missing trials that mean."""
    is_recorded = np.isfinite(values)
    recorded = np.where(is_recorded, values, np.nan).astype(float)
    # Taking the least value away first leaves a constant cell exactly 0.
    raised = np.where(is_recorded, recorded - np.fmin.reduce(recorded), 0)
    mean = raised.sum(axis=0) / np.maximum(is_recorded.sum(axis=0), 1)
    return np.where(is_recorded, raised - mean, 0)


def _pooled_test(spectra: list[np.ndarray], bands: np.ndarray, cells: int) -> tuple[float, float]:
    """Compare slow with other cosines, summed over cells; return the p-value and the excess."""
    has_power = [spectrum.any() for spectrum in spectra]
    bands = bands[:, has_power]
    spectra = [spectrum / spectrum.mean() for spectrum in spectra if spectrum.any()]
    power = np.concatenate(spectra)
    rank = np.concatenate([np.arange(len(spectrum)) for spectrum in spectra])
    lengths = [len(spectrum) for spectrum in spectra]
    is_slow = rank < np.repeat(bands, lengths, axis=1)
    independent = _independent_cells(power[~is_slow[-1]], cells)
    p_values = []
    ratios = []
    for slow in is_slow:
        ratio = power[slow].mean() / max(power[~slow].mean(), np.finfo(float).eps)
        p_values.append(fdtrc(independent * slow.sum(), independent * (~slow).sum(), ratio))
        ratios.append(ratio)
    return min(float(min(p_values)) * len(bands), 1), float(max(ratios)) - 1


def _independent_cells(fast_power: np.ndarray, cells: int) -> float:
    """Estimate how many independent cells would make the summed power vary as much as it does.

    A chi-square with d degrees has variance / mean^2 = 2 / d (Satterthwaite 1946). Cells that share
    noise, such as the bins of one unit, count for fewer. The variance is raised by twice its
    standard error, because too large a d finds drift that is not there.
    """
    if len(fast_power) < 2 or fast_power.var() == 0:
        return 1.0
    degrees = 2 * fast_power.mean() ** 2 / fast_power.var(ddof=1)
    relative_error = np.sqrt((2 + 12 / degrees) / (len(fast_power) - 1))
    return float(np.clip(degrees / (1 + 2 * relative_error), 1, cells))
