"""The static nonlinearity of a linear-nonlinear model: the mean response against the drive."""

from typing import NamedTuple

import numpy as np

# Enough for a threshold and a saturation, and few enough that each point is a mean of many samples.
CURVE_POINTS = 16


class Curve(NamedTuple):
    """The mean drive, the mean response and its standard error, in rising bins of the drive.

    A drive with few values leaves some bins empty, and those are NaN.
    """

    drive: np.ndarray
    response: np.ndarray
    error: np.ndarray

    def at(self, drive: np.ndarray) -> np.ndarray:
        """Interpolate the response linearly; beyond the outer points it is constant."""
        filled = ~np.isnan(self.drive)
        return np.interp(drive, self.drive[filled], self.response[filled])


def fit_curves(drives: np.ndarray, responses: np.ndarray) -> list[Curve]:
    """Return each output's curve, given (sample, output)."""
    pairs = zip(drives.T, responses.T, strict=True)
    return [_fit_curve(drive, response) for drive, response in pairs]


def _fit_curve(drive: np.ndarray, response: np.ndarray) -> Curve:
    """Average one output's samples within bins of the drive's rank."""
    order = np.argsort(drive)
    edges = _between_ties(_bin_edges(len(drive)), drive[order])
    counts = np.diff(edges)
    filled = counts > 0

    def bin_means(values: np.ndarray) -> np.ndarray:
        means = np.full(CURVE_POINTS, np.nan)
        means[filled] = np.add.reduceat(values[order], edges[:-1][filled]) / counts[filled]
        return means

    mean = bin_means(response)
    variance = (bin_means(response**2) - mean * mean).clip(min=0)
    return Curve(drive=bin_means(drive), response=mean, error=np.sqrt(variance / counts))


def _between_ties(edges: np.ndarray, sorted_drive: np.ndarray) -> np.ndarray:
    """Move each edge to the nearer end of a run of equal drives, which their times would split."""
    inner = edges[1:-1]
    first = np.searchsorted(sorted_drive, sorted_drive[inner], "left")
    after_last = np.searchsorted(sorted_drive, sorted_drive[inner], "right")
    nearer = np.where(inner - first <= after_last - inner, first, after_last)
    return np.r_[edges[0], nearer, edges[-1]]


def _bin_edges(samples: int) -> np.ndarray:
    """Return the ranks at which the bins begin and end.

    Each bin gets one sample, and the rest are shared out by a cosine. So the bins narrow towards
    the ends, where the drive is sparse and the curve changes most.
    """
    steps = np.arange(CURVE_POINTS + 1)
    quantiles = (1 - np.cos(np.pi * steps / CURVE_POINTS)) / 2
    return (quantiles * (samples - CURVE_POINTS)).astype(int) + steps
