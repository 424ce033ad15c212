"""Options that mean the same in every command that has them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from ethocode.core import InputError, listed, require_whole
from ethocode.io.options import Columns, TableFormat

# Makes each field of a command's settings an option. `Run` has the seed, and `fixed` is parsed
# from --set.
FIELDS = Parameter(name="*", parse=r"^(?!(seed|fixed)$)")
_READING = Parameter(name="*", group="Reading tables")

ColumnOptions = Annotated[Columns, _READING]
FormatOptions = Annotated[TableFormat, _READING]


@Parameter(name="*", group="Every command")
@dataclass(frozen=True, kw_only=True)
class Run:
    """How to run, and where the results go.

    Parameters
    ----------
    out
        The folder for report.html, summary.csv and results.nc. By default a new one.
    overwrite
        Replace earlier results in that folder, but never an input or a file of your own.
    seed
        The same seed gives the same numbers.
    jobs
        How many cores to use; all by default. It does not change the numbers.
    scheduler
        The address of a Dask scheduler to run on, in place of this computer's cores.
    quiet
        Print nothing but errors.
    """

    out: Path | None = None
    overwrite: bool = False
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0)


def seeded(settings: object, run: Run) -> dict[str, Any]:
    """Return the fields of a command's settings, with the run's seed, as arguments."""
    return vars(settings) | {"seed": run.seed}


def parameter_values(assignments: Sequence[str]) -> dict[str, float]:
    """Read the values of parameters.

    >>> parameter_values(["gamma=0.5", "naive=0"])
    {'gamma': 0.5, 'naive': 0.0}
    """
    values = {}
    for assignment in assignments:
        try:
            name, number = assignment.rsplit("=", 1)
            values[name] = float(number)
        except ValueError as error:
            raise InputError(
                f"A parameter is set like gamma=0.5; got {listed(assignments)}."
            ) from error
    return values
