"""Check a time series, and reconstruct its state space from delays."""

from typing import Any

import numpy as np

from ethocode.checks import InputError, require_whole


def as_series(x: Any, what: str = "series") -> np.ndarray:
    """Return one axis of floats, in which NaN marks a gap."""
    try:
        series: np.ndarray = np.ma.filled(np.ma.asarray(x, dtype=float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}.") from error
    if series.ndim != 1:
        raise InputError(f"The {what} must have one axis; got the shape {series.shape}.")
    if np.isinf(series).any():
        raise InputError(f"The {what} holds an infinite value; mark lost samples with NaN.")
    known = series[~np.isnan(series)]
    if len(known) < 2:
        raise InputError(f"The {what} has {len(known)} values, which is too few to analyse.")
    return np.ascontiguousarray(series)


def standardised(series: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Return the series in standard deviations from its mean, with that mean and deviation."""
    if np.nanmin(series) == np.nanmax(series):
        raise InputError(f"The series is constant at {np.nanmax(series):g}: it has no dynamics.")
    size = np.nanmax(np.abs(series))  # so that squares neither overflow nor vanish
    mean, spread = size * np.nanmean(series / size), size * np.nanstd(series / size)
    return (series - mean) / spread, float(mean), float(spread)


def embed(x: Any, dimension: int, delay: int = 1) -> np.ndarray:
    """Return the delay vectors (x[t], x[t - delay], ...), one row for each t that has them all.

    >>> embed([1, 2, 3, 4], dimension=2)
    array([[2., 1.],
           [3., 2.],
           [4., 3.]])
    """
    series = as_series(x)
    require_whole("dimension", dimension, 1, 100)
    require_whole("delay", delay, 1)
    span = (dimension - 1) * delay + 1
    if len(series) < span:
        raise InputError(
            f"A dimension of {dimension} with a delay of {delay} needs {span} samples; "
            f"got {len(series)}."
        )
    return np.lib.stride_tricks.sliding_window_view(series, span)[:, ::-delay].copy()
