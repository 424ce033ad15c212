"""Take times and rates that carry a unit as plain seconds and hertz.

NumPy drops the unit of a quantity in silence, so every public argument that is a time or a rate
passes through here first. No library of units is imported.
"""

import datetime
from typing import Any

from ethocode.core.checks import InputError

_PLAIN_NUMBERS = (int, float)


def in_seconds(times: Any) -> Any:
    """Convert durations, and quantities of Neo, Pint or Astropy, to seconds.

    Parameters
    ----------
    times
        One time, an array or a column of them, or a list or a tuple.

    Returns
    -------
    Any
        Plain numbers in the same arrangement. What has no unit is returned as it is.

    Examples
    --------
    >>> in_seconds((0, datetime.timedelta(milliseconds=500)))
    (0, 0.5)
    """
    if isinstance(times, list | tuple):
        converted = [one if type(one) in _PLAIN_NUMBERS else in_seconds(one) for one in times]
        return tuple(converted) if isinstance(times, tuple) else converted
    if isinstance(times, datetime.timedelta):
        return times.total_seconds()
    kind = getattr(getattr(times, "dtype", None), "kind", None)
    if kind == "m":
        import numpy as np  # here, because settings use this module and `--help` must be quick

        return _plain(times / np.timedelta64(1, "s"))
    if kind == "M":
        raise InputError("Dates are no times in seconds; subtract the start of the recording.")
    return _magnitude(times, "s")


def in_hertz(rate: Any) -> Any:
    """Convert a quantity of Neo, Pint or Astropy to hertz.

    Parameters
    ----------
    rate
        A sampling rate or a frequency.

    Returns
    -------
    Any
        A plain number. What has no unit is returned as it is.
    """
    return _magnitude(rate, "Hz")


def _magnitude(value: Any, unit: str) -> Any:
    """Return a quantity's numbers in this unit, and anything else as it is."""
    try:
        if hasattr(type(value), "rescale"):  # quantities, and so Neo
            return _plain(value.rescale(unit).magnitude)
        if hasattr(type(value), "m_as"):  # Pint
            return _plain(value.m_as(unit))
        if hasattr(type(value), "to_value"):  # Astropy and unyt
            return _plain(value.to_value(unit))
    except (TypeError, ValueError) as error:
        raise InputError(f"A quantity cannot be taken in {unit}: {error}") from error
    return value


def _plain(numbers: Any) -> Any:
    """Return a single number as a float."""
    return float(numbers) if getattr(numbers, "ndim", 0) == 0 else numbers
