"""Hand the further columns of a spike table to the units or the trials that they describe."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind
from ethocode.io.tables.delimited import DelimitedTable
from ethocode.io.tables.frames import typed_frame
from ethocode.io.tables.names import matching_columns
from ethocode.io.tables.table import Table
from ethocode.io.tables.variables import Variables
from ethocode.spikes import Recording

# So many characters show most columns that vary from spike to spike, which are slow to parse.
_TOP_CHARACTERS = 2**16
# Units that share this many times, and have no others, were sampled.
_FEWEST_SHARED_TIMES = 20


def with_further_columns(
    recording: Recording, table: Table, spikes: pd.DataFrame, used: Collection[str | None]
) -> tuple[Recording, list[Note]]:
    """Add the columns that are constant for each unit, or else for each trial.

    `spikes` has the `unit` and `time` of the table's rows, and the `position` of their trials in
    the recording, which is -1 where that is not known.
    """
    names = _further_names(table, used, recording.trials.columns)
    if not names:
        return recording, []
    notes = _notes_on_samples(table, spikes)
    names = _without_varying(table, names, spikes)
    if not names:
        return recording, notes

    cells = table.read(labels=names).loc[spikes.index]
    of_units = [name for name in names if _is_constant(cells[name], spikes["unit"])]
    in_trials = spikes["position"].where(spikes["position"] >= 0)
    of_trials = [
        name for name in names if name not in of_units and _is_constant(cells[name], in_trials)
    ]
    units = _first_rows(cells[of_units], spikes["unit"].astype(str), table)
    by_position = _first_rows(cells[of_trials], spikes["position"], table)
    trials = recording.trials.reset_index(drop=True).join(by_position)
    return replace(recording, units=units, trials=trials), notes


def _further_names(table: Table, used: Collection[str | None], known: pd.Index) -> list[str]:
    """Return the columns that have a value for each spike, and that nothing else has given."""
    names = [name for name in table.columns if name and table.columns.count(name) == 1]
    if isinstance(table, Variables):
        lengths = {table.length_of(name) for name in used if name}
        names = [name for name in names if table.length_of(name) in lengths]
    return [name for name in names if name not in used and not matching_columns(list(known), name)]


def _without_varying(table: Table, names: list[str], spikes: pd.DataFrame) -> list[str]:
    """Leave out the columns, such as an amplitude, that already vary in the table's top rows."""
    if isinstance(table, DelimitedTable):
        end = table.text.find("\n", _TOP_CHARACTERS)
        if end < 0:
            return names
        with suppress(InputError):  # the cut may fall within a quoted cell
            cells = replace(table, text=table.text[:end]).read(labels=names)
            top = spikes.reindex(cells.index)
            in_trials = top["position"].where(top["position"] >= 0)
            return [
                name
                for name in names
                if _is_constant(cells[name], top["unit"]) or _is_constant(cells[name], in_trials)
            ]
    return names


def _is_constant(cells: pd.Series, groups: pd.Series) -> bool:
    """Tell whether there are groups, and no two different cells in any of them."""
    distinct = cells.groupby(groups).nunique()
    return len(distinct) > 0 and bool((distinct <= 1).all())


def _first_rows(cells: pd.DataFrame, groups: pd.Series, table: Table) -> pd.DataFrame:
    """Return the first filled cell of each column in each group."""
    return typed_frame(cells.groupby(groups.to_numpy()).first(), table.decimal)


def _notes_on_samples(table: Table, spikes: pd.DataFrame) -> list[Note]:
    """Warn if all units have the same times, as in a long table of traces."""
    sizes = spikes["unit"].value_counts()
    if len(sizes) < 2 or sizes.min() < max(sizes.max(), _FEWEST_SHARED_TIMES):
        return []
    if len(np.unique(spikes["time"])) > sizes.max():
        return []
    text = (
        f"In {table.source.path}, all units have the same times, yet each row was taken for a "
        "spike. Traces need a column for each unit."
    )
    return [Note(text, NoteKind.SUSPECT_INPUT)]
