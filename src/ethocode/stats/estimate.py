"""The result type: a value with its interval, its test and its doubts."""

import json
import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import pandas as pd
import xarray as xr

# A float for one result; a DataArray with the input's labels for a batch.
Values = Any


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate:
    """A value with an interval, an optional test, and notes on what to doubt.

    For a batch, the numeric fields are DataArrays that keep the input's labels.

    Attributes
    ----------
    value, low, high
        The estimate and the ends of its interval.
    p_value
        The p-value of each result on its own; None without a test.
    p_corrected
        The p-value corrected for every result in the batch; None without a test.
    level
        The share of experiments in which the interval should hold the truth.

    Examples
    --------
    >>> Estimate(value=0.4123, low=0.35, high=0.481, p_value=0.001, unit="bits", method="nsb")
    0.412 bits (95% interval 0.350 to 0.481; p = 0.001; nsb).
    """

    value: Values
    low: Values
    high: Values
    p_value: Values | None = None
    p_corrected: Values | None = None
    unit: str = ""
    method: str = ""
    notes: tuple[str, ...] = ()
    level: float = 0.95

    def to_dataset(self) -> xr.Dataset:
        """Return the numeric fields as variables, and the rest as attributes."""
        words = {"unit": self.unit, "method": self.method, "level": self.level}
        numbers = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name not in (*words, "notes") and getattr(self, field.name) is not None
        }
        return xr.Dataset(numbers, attrs=words | {"notes": json.dumps(self.notes)})

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each result: its labels, value, interval and p-values."""
        data = self.to_dataset()
        data = data.drop_dims(set(data.dims) - set(data["value"].dims))
        return (
            data.to_dataframe(list(data["value"].dims)).reset_index()
            if data.dims
            else data.expand_dims("row").to_dataframe().reset_index(drop=True)
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the values and their intervals on a Matplotlib axis, and return it."""
        from ethocode.stats.plotting import draw

        return draw(
            self.to_dataset(), f"{self.method} ({self.unit})" if self.unit else self.method, ax
        )

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        sentence = self._batch() if isinstance(self.value, xr.DataArray) else self._single()
        return "\n".join([sentence, *(f"Note: {note}" for note in self.notes)])

    def _single(self) -> str:
        value, low, high = rounded_together(self.value, self.low, self.high)
        details = [f"{self.level * 100:g}% interval {low} to {high}"]
        if self.p_value is not None:
            details.append(f"p = {self.p_value:.2g}")
        if self.method:
            details.append(self.method)
        return f"{value} {self.unit}".strip() + f" ({'; '.join(details)})."

    def _batch(self) -> str:
        shape = ", ".join(f"{name}: {size}" for name, size in self.value.sizes.items())
        values = pd.Series(self.value.values.ravel())
        span = f"{values.min():.3g} to {values.max():.3g} {self.unit}".strip()
        sentence = f"{values.size:,} estimates ({shape}) from {span} ({self.method})"
        if self.p_corrected is not None:
            sentence += f"; {int((self.p_corrected <= 0.05).sum())} with corrected p <= 0.05"
        return sentence + "."


class Result:
    """A result with several parts, which prints, tabulates and plots them.

    Attributes
    ----------
    plotted
        The part that `plot` draws. By default, the first estimate.
    logarithmic
        Whether both its axes are.
    """

    plotted: ClassVar[str | None] = None
    logarithmic: ClassVar[bool] = False

    def _estimates(self) -> dict[str, Estimate]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Estimate)}

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each value of each estimate, named in the column `measure`."""
        tables = {name: part.to_pandas() for name, part in self._estimates().items()}
        if not tables:
            return pd.DataFrame(
                getattr(self, str(self.plotted)).to_dataframe("value").reset_index()
            )
        return pd.concat(tables, names=["measure"]).reset_index("measure").reset_index(drop=True)

    def plot(self, ax: Any = None) -> Any:
        """Draw its main part on a Matplotlib axis, and return that."""
        from ethocode.stats.plotting import draw

        part = getattr(self, self.plotted or next(iter(self._estimates())))
        ax = (
            part.plot(ax)
            if isinstance(part, Estimate)
            else draw(part.to_dataset(name="value"), str(self.plotted).replace("_", " "), ax)
        )
        if self.logarithmic:
            ax.loglog()
        return ax

    def __repr__(self) -> str:
        return "\n".join(
            f"{name.replace('_', ' ').capitalize()}: {part!r}"
            for name, part in self._estimates().items()
        )


def rounded_together(value: float, low: float, high: float) -> list[str]:
    """Write a value and its interval with the digits that the interval's width supports.

    >>> rounded_together(12.3456, 11.1, 13.9)
    ['12.35', '11.10', '13.90']
    """
    width = high - low
    if not 0 < width < math.inf:
        return [f"{number:z.6g}" for number in (value, low, high)]
    decimals = min(max(1 - math.floor(math.log10(width / 5)), 0), 9)
    return [f"{number:z.{decimals}f}" for number in (value, low, high)]
