"""The result type: a value with its interval, its test and its notes."""

import math
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from ethocode.core.notes import Note, notes_to_attrs, with_notes
from ethocode.core.significance import SIGNIFICANT
from ethocode.core.wording import UNDEFINED, value_and_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A float for one result, and a DataArray with the input's labels for a batch. The shape of the
# input decides which, and a type checker cannot see that.
Values = Any

_NOT_NUMBERS = ("unit", "method", "level", "notes", "bounds")
_UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate:
    """A value with an interval, an optional test, and notes on what to doubt.

    For a batch, the numeric fields are DataArrays that keep the input's labels.

    Attributes
    ----------
    value, low, high
        The estimate and the ends of its interval. NaN where it is undefined.
    p_value
        The p-value of each result on its own; None without a test.
    p_corrected
        The p-value corrected for every result in the batch; None without a test.
    unit
        The unit of the value, such as bits.
    method
        The name of the estimator.
    notes
        What to doubt, and what was left out.
    level
        The share of experiments in which the interval should hold the truth.
    bounds
        The least and the most that the quantity can be. A mean of estimates keeps within them.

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
    notes: tuple[Note, ...] = ()
    level: float = 0.95
    bounds: tuple[float, float] = _UNBOUNDED

    def to_dataset(self) -> xr.Dataset:
        """Convert to a dataset that can be saved.

        Returns
        -------
        xr.Dataset
            The numeric fields as variables, and the rest as attributes.
        """
        numbers = {}
        for field in fields(self):
            values = getattr(self, field.name)
            is_saved = field.metadata.get("saved", True)
            if is_saved and field.name not in _NOT_NUMBERS and values is not None:
                numbers[field.name] = values
        attrs = {"unit": self.unit, "method": self.method, "level": self.level}
        if self.bounds != _UNBOUNDED:
            attrs["least"], attrs["most"] = map(float, self.bounds)
        return xr.Dataset(numbers, attrs=attrs | notes_to_attrs(self.notes))

    def to_pandas(self) -> pd.DataFrame:
        """Convert to a table.

        Returns
        -------
        pd.DataFrame
            A row for each result: its labels, value, interval and p-values.
        """
        data = self.to_dataset()
        batch_dims = list(data["value"].dims)
        data = data.drop_dims(set(data.dims) - set(batch_dims))
        if batch_dims:
            return data.to_dataframe(batch_dims).reset_index()
        return data.expand_dims("row").to_dataframe().reset_index(drop=True)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the values and their intervals.

        Parameters
        ----------
        ax
            Where to draw; by default Matplotlib's current axes.

        Returns
        -------
        Axes
            The axes drawn on.
        """
        from ethocode.core._plotting import draw

        label = self.method
        if self.unit:
            label += f" ({self.unit})"
        return draw(self.to_dataset(), label, ax)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        if isinstance(self.value, xr.DataArray):
            return with_notes(self._describe_batch(), self.notes)
        return with_notes(self._describe_single(), self.notes)

    def _describe_single(self) -> str:
        """Write the value, its interval and its test as one sentence."""
        quantity, interval = value_and_interval(self.value, self.low, self.high, self.unit)
        details = [f"{self.level * 100:g}% interval {interval}"]
        if self.p_value is not None:
            is_undefined = math.isnan(self.p_value)
            details.append(f"p {UNDEFINED}" if is_undefined else f"p = {self.p_value:.2g}")
        if self.method:
            details.append(self.method)
        return f"{quantity} ({'; '.join(details)})."

    def _describe_batch(self) -> str:
        """Write the batch's shape, its range and how many results are significant."""
        shape = ", ".join(f"{name}: {size}" for name, size in self.value.sizes.items())
        values = pd.Series(self.value.values.ravel())  # whose min and max skip NaN quietly
        sentence = f"{values.size:,} estimates ({shape})"
        if values.notna().any():
            sentence += f" from {values.min():.3g} to {values.max():.3g} {self.unit}".rstrip()
        sentence += f" ({self.method})"
        undefined = int(np.sum(np.isnan(self.low) | np.isnan(self.high)))
        if undefined:
            sentence += f"; {undefined:,} with an {UNDEFINED} interval"
        if self.p_corrected is not None:
            significant = int((self.p_corrected <= SIGNIFICANT).sum())
            sentence += f"; {significant} with corrected p <= {SIGNIFICANT}"
        return sentence + "."


def bounds_of(estimate: Estimate | xr.Dataset) -> tuple[float, float]:
    """Return the `bounds` of an estimate, or of its dataset."""
    if isinstance(estimate, Estimate):
        return estimate.bounds
    return estimate.attrs.get("least", -math.inf), estimate.attrs.get("most", math.inf)
