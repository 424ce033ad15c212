"""Draw an estimate or a labelled array on one axis."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ethocode.checks import InputError

_MOST_LINES = 8


def draw(data: xr.Dataset, label: str, ax: Axes | None) -> Axes:
    """Draw `value`, and `low` to `high` if present: as points, as bands, or else as an image."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    data = data[[name for name in ("value", "low", "high") if name in data]].squeeze()
    data = data if data.value.ndim else data.expand_dims(result=[""])
    if data.value.ndim > 2:
        raise InputError(
            f"A plot shows two axes at most; select from {dict(data.sizes)} and plot that."
        )
    along = next((dim for dim in ("time", "lag") if dim in data.dims), data.value.dims[-1])
    rows = [dim for dim in data.value.dims if dim != along]
    x = data[along].values
    if rows and data.sizes[rows[0]] > _MOST_LINES:
        y = data[rows[0]].values
        image = ax.pcolormesh(_places(x), _places(y), data.value.transpose(rows[0], along))
        ax.figure.colorbar(image, ax=ax, label=label)
        ax.set(xlabel=str(along), ylabel=str(rows[0]))
        return ax
    for name, row in data.groupby(rows[0]) if rows else [(None, data)]:
        _line(ax, x, {key: np.ravel(values) for key, values in row.data_vars.items()}, name)
    ax.set(xlabel=str(along), ylabel=label)
    if rows:
        ax.legend(title=str(rows[0]))
    return ax


def _places(labels: np.ndarray) -> np.ndarray:
    return labels if labels.dtype.kind in "iuf" else np.arange(len(labels))


def _line(ax: Axes, x: np.ndarray, row: dict[Any, np.ndarray], name: object) -> None:
    ordered = x.dtype.kind in "iuf" and len(x) > 1
    (line,) = ax.plot(
        x if ordered else x.astype(str), row["value"], "-" if ordered else "o", label=name
    )
    if "low" in row and ordered:
        ax.fill_between(x, row["low"], row["high"], color=line.get_color(), alpha=0.2, linewidth=0)
    elif "low" in row:
        ax.vlines(x.astype(str), row["low"], row["high"], color=line.get_color())
