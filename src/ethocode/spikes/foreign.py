"""Take tables, samples and times out of pynapple's and Neo's objects, without importing them."""

from typing import Any

import numpy as np
import pandas as pd

from ethocode.core import InputError, in_seconds


def is_pynapple(value: object) -> bool:
    """Tell one of pynapple's objects, or of a class derived from one."""
    return any(kind.__module__.startswith("pynapple.") for kind in type(value).__mro__)


def table_of_trials(trials: Any) -> Any:
    """Return an IntervalSet's start, end and metadata as a table, and anything else as it is."""
    if is_pynapple(trials) and hasattr(trials, "as_dataframe"):
        return trials.as_dataframe()
    return trials


def metadata_of(responses: Any, names: list[str]) -> pd.DataFrame:
    """Return the metadata of a TsGroup or a TsdFrame by these names; no columns for others."""
    if is_pynapple(responses) and hasattr(responses, "metadata"):
        return pd.DataFrame(responses.metadata).set_axis(names)
    return pd.DataFrame(index=names)


def timed_values(series: Any) -> tuple[np.ndarray | None, Any]:
    """Return the times and values of a Tsd, a TsdFrame or a signal of Neo; or None and itself."""
    if is_pynapple(series) and hasattr(series, "d"):
        return np.asarray(series.t), np.asarray(series.d)
    if hasattr(series, "rescale") and hasattr(series, "times"):
        return in_seconds(series.times), series.magnitude
    return None, series


def times_in_seconds(column: Any) -> Any:
    """Return a column in seconds if its unit is one of time, and else as it is."""
    try:
        return in_seconds(column)
    except InputError:
        return column


def observed_intervals(source: Any, trains: list[np.ndarray]) -> np.ndarray | None:
    """Return when the trains of a TsGroup, a Ts or a SpikeTrain were recorded (interval, 2).

    An object that was told nothing ends at its last spike, and the silence after that is real.
    """
    if is_pynapple(source):
        support = np.asarray(source.time_support.values)
        outer_spikes = [train[end] for train in trains if len(train) > 0 for end in (0, -1)]
        return None if np.isin(support, outer_spikes).all() else support
    if not hasattr(source, "t_stop"):
        return None
    stop = in_seconds(source.t_stop)
    if any(len(train) > 0 and train.max() >= stop for train in trains):
        stop = np.inf
    return np.array([[in_seconds(source.t_start), stop]])
