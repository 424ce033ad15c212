"""The base of results that have several parts."""

from typing import TYPE_CHECKING, ClassVar

import pandas as pd
import xarray as xr

from ethocode.core.estimate import Estimate, Values

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result:
    """A result with several parts, which prints, tabulates and plots them.

    Attributes
    ----------
    plotted
        The part that `plot` draws. By default, the first estimate.
    logarithmic
        Whether both axes of that plot are.
    tested
        What `to_pandas` calls the test, in a result that has its own `p_value`.
    """

    plotted: ClassVar[str | None] = None
    logarithmic: ClassVar[bool] = False
    tested: ClassVar[str] = "test"

    def to_pandas(self) -> pd.DataFrame:
        """Convert to a table.

        Returns
        -------
        pd.DataFrame
            A row for each value of each estimate, named in the column `measure`. A result
            without estimates gives the values of its plotted part. The result's own test has
            further rows, whose measure is the name of that test.
        """
        tables = {name: part.to_pandas() for name, part in self._estimates().items()}
        if not tables:
            name = self._plotted_name()
            tables[name] = _rows(getattr(self, name), "value")
        p_value = getattr(self, "p_value", None)
        if p_value is not None:
            tables[self.tested] = _rows(p_value, "p_value")
        table = pd.concat(tables, names=["measure"])
        return table.reset_index("measure").reset_index(drop=True)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the main part.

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

        name = self._plotted_name()
        part = getattr(self, name)
        if isinstance(part, Estimate):
            ax = part.plot(ax)
        else:
            ax = draw(part.to_dataset(name="value"), name.replace("_", " "), ax)
        if self.logarithmic:
            ax.loglog()
        return ax

    def __repr__(self) -> str:
        lines = []
        for name, part in self._estimates().items():
            title = name.replace("_", " ").capitalize()
            lines.append(f"{title}: {part!r}")
        return "\n".join(lines)

    def _estimates(self) -> dict[str, Estimate]:
        """Return the parts that are estimates, by name."""
        return {name: part for name, part in vars(self).items() if isinstance(part, Estimate)}

    def _plotted_name(self) -> str:
        """Return the name of the main part."""
        if self.plotted is not None:
            return self.plotted
        return next(iter(self._estimates()))


def _rows(values: Values, column: str) -> pd.DataFrame:
    """Return a row for one number, or for each of a labelled batch."""
    array = xr.DataArray(values)
    if array.ndim == 0:
        return pd.DataFrame({column: [array.item()]})
    return array.to_dataframe(column).reset_index()
