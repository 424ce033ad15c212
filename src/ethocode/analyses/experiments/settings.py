"""The settings with which every analysis of neurons picks and splits its data."""

import re
from dataclasses import dataclass

from ethocode.core import InputError, in_hertz, in_seconds

# The settings of any command that are times or rates, which may come with a unit.
_WITH_UNITS = {
    "window": in_seconds,
    "bin_width": in_seconds,
    "step": in_seconds,
    "max_lag": in_seconds,
    "max_frequency": in_hertz,
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which data to analyse, and how to split them.

    Parameters
    ----------
    only
        Keep the trials, units or recordings that fit a rule, such as feedback=1, area=VIS* or
        "depth<500".
    exclude
        Leave out those that fit a rule.
    cut
        Turn a numeric column into levels: speed=4 for equally frequent ones, or speed=0,5,20 for
        their edges.
    by
        A column of the trials, the units or the recordings, such as area. Each of its levels is
        summarised, and their differences are tested.
    compare
        The two levels of that column whose difference to test. By default every pair.
    """

    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    cut: tuple[str, ...] = ()
    by: str | None = None
    compare: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        if self.compare is not None and self.by is None:
            raise InputError("`compare` names two levels of a column; name that column with `by`.")
        if self.compare is not None:
            levels = tuple(re.sub(r"^(-?\d+)\.0+$", r"\1", str(level)) for level in self.compare)
            object.__setattr__(self, "compare", levels)  # the level 1.0 is called 1
        self.levels_to_cut()
        for name, convert in _WITH_UNITS.items():
            if hasattr(self, name):
                value = convert(getattr(self, name))
                if getattr(value, "shape", None) == (2,):  # a window that was one quantity
                    value = tuple(value.tolist())
                object.__setattr__(self, name, value)

    def levels_to_cut(self) -> dict[str, int | list[float]]:
        """Read the setting `cut`.

        Returns
        -------
        dict
            For each column, its number of levels or their edges.
        """
        levels: dict[str, int | list[float]] = {}
        for text in self.cut:
            column, _, numbers = text.rpartition("=")
            try:
                if "," in numbers:
                    levels[column] = [float(edge) for edge in numbers.split(",")]
                else:
                    levels[column] = int(numbers)
            except ValueError as error:
                raise InputError(
                    f"`cut` is written like speed=4 or speed=0,5,20; got {text!r}."
                ) from error
        return levels
