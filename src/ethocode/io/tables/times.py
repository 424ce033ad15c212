"""Settle the unit of a file's times."""

from ethocode.core import InputError, choose
from ethocode.io.files import Source, about
from ethocode.io.options import TimeUnit
from ethocode.io.tables.names import stated_unit

UNITS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "min": 1 / 60, "h": 1 / 3600}
# Samples this far apart (s) suggest that times with no stated unit are not seconds.
LONGEST_SAMPLING_STEP = 1
GIVE_TIME_UNIT = "Give `time_unit` as s, ms, us, min or h."


def units_per_second(unit: str | None, place: str, *, could_be_seconds: bool = False) -> float:
    """Return what to divide times by. With no unit, they must look like seconds."""
    if unit is None:
        if not could_be_seconds:
            raise InputError(
                f"{place}: the time unit is not stated, and the values do not look like seconds. "
                f"{GIVE_TIME_UNIT}"
            )
        unit = "s"
    with about(place):
        return choose("time unit", unit, UNITS_PER_SECOND)


def column_units_per_second(
    source: Source, column: str, given: TimeUnit | None, *, could_be_seconds: bool
) -> float:
    """Return what to divide a column by. The unit `given` is for columns that state none."""
    unit = stated_unit(column)
    if unit is not None:
        taken = f"{unit}, by its name"
    elif given is not None:
        unit = given
        taken = str(unit)
    else:
        taken = "s, assumed"
    place = f"{source.path}, column {column!r}"
    per_second = units_per_second(unit, place, could_be_seconds=could_be_seconds)
    source.account.take(f"unit of {column!r}", taken)
    return per_second
