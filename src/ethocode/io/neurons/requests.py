"""What is asked of one file, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ethocode.core import InputError, Note
from ethocode.io.files import Source
from ethocode.io.options import Columns
from ethocode.io.tables.table import Table
from ethocode.spikes import Recording


@dataclass(frozen=True)
class Request:
    """A file, the name for its unit if it has only one, and the arguments of `read_neurons`."""

    path: Path
    name: str
    stimulus: str
    trials: Table | None
    columns: Columns
    edge: float | None

    def trial_table(self, own: Table | None = None) -> Table:
        """Return the user's table of trials, or else the file's own."""
        if self.trials is not None:
            return self.trials
        if own is None:
            raise InputError(f"{self.path} holds no trials. Give a table of them with `trials`.")
        return own


class FileRecordings(NamedTuple):
    """What one file gave. Whatever a note concerns is a unit.

    Attributes
    ----------
    is_one_unit
        Whether the file is a single unit's, and has no place to name others.
    is_numbered
        Whether the units have no names but their positions in an array.
    unit_keys
        The keys, such as the channel, that are part of the units' names.
    """

    recordings: Sequence[Recording]
    sources: Sequence[Source]
    notes: Sequence[Note] = ()
    is_one_unit: bool = False
    is_numbered: bool = False
    unit_keys: tuple[str, ...] = ()
