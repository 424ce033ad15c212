"""The columns that say whose a row is: its animal, its session, and the site of its unit.

Sorters number the units of each channel from 1, and each session's trials and clock start again. So
a unit or a trial is known only by its number together with these columns.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ethocode.core import InputError
from ethocode.io.tables.names import ANIMAL, BLOCK, SESSION, SITES, Names, matching_columns
from ethocode.io.tables.table import Table
from ethocode.io.tables.variables import Variables

# By role, the usual names of the columns that tell recordings apart, and of those that tell trials.
RECORDING_KEYS: dict[str, Names] = {"animal": ANIMAL, "session": SESSION}
TRIAL_KEYS: dict[str, Names] = {**RECORDING_KEYS, "block": BLOCK}
UNIT_KEYS: dict[str, Names] = {**RECORDING_KEYS, **SITES}


def key_columns(
    table: Table, keys: Mapping[str, Names], used: Sequence[str | None]
) -> dict[str, str]:
    """Return the column of each key that a table has, apart from those `used` in other roles."""
    names = [name for name in table.columns if table.columns.count(name) == 1 and name not in used]
    columns = {}
    for role, usual in keys.items():
        matches = matching_columns(names, usual)
        if matches:
            columns[role] = matches[0]
    if not isinstance(table, Variables):
        return columns
    # A file of arrays holds much else, so a key must be as long as the columns beside it.
    lengths = {table.length_of(name) for name in used if name}
    return {role: name for role, name in columns.items() if {table.length_of(name)} == lengths}


def varies_within(rows: pd.DataFrame, column: str, groups: Sequence[str]) -> bool:
    """Tell whether a column has two different values in any group of rows."""
    return bool((rows.groupby(list(groups), dropna=False)[column].nunique() > 1).any())


def sites_of_units(spikes: pd.DataFrame, table: Table, known: Sequence[str]) -> list[str]:
    """Return the sites, such as the channel, within which the units are numbered.

    `known` holds the keys that already tell units apart.
    """
    roles = [role for role in SITES if role in spikes]
    if not roles:
        return []
    rows = spikes[[*known, *roles, "unit"]].drop_duplicates()
    sites: list[str] = []
    for role in roles:
        if varies_within(rows, role, [*known, *sites, "unit"]):
            _require_numbers_that_restart(rows, role, table)
            sites.append(role)
    return sites


def _require_numbers_that_restart(rows: pd.DataFrame, site: str, table: Table) -> None:
    """Refuse a site that may be each spike's own, such as the channel on which it was largest.

    If the numbers start again at each site, one of them is found at most sites. A region is always
    in doubt, since it may as well be where the animal was.
    """
    sites_of_unit = rows.groupby("unit")[site].nunique()
    if site != "region" and sites_of_unit.max() > rows[site].nunique() / 2:
        return
    column = matching_columns(table.columns, SITES[site])[0]
    raise InputError(
        f"{table.source.path}: unit {sites_of_unit.idxmax()} has spikes on more than one {site}. "
        f"If each {site} numbers its own units, name both columns with `unit_column`, as in "
        f"{column},unit. If it is one neuron, name only the column of units."
    )


def qualified_names(rows: pd.DataFrame, keys: Sequence[str]) -> pd.Categorical:
    """Name each row's `unit` with its keys.

    >>> rows = pd.DataFrame({"unit": ["1", "1"], "channel": ["3", "4"]})
    >>> qualified_names(rows, ["channel"]).tolist()
    ['channel 3: 1', 'channel 4: 1']
    """
    number_of_row = rows.groupby([*keys, "unit"], dropna=False).ngroup().to_numpy()
    _, first_rows = np.unique(number_of_row, return_index=True)
    names = []
    for row in rows.iloc[first_rows].to_dict("records"):
        place = ", ".join(f"{key} {row[key]}" for key in keys)
        names.append(f"{place}: {row['unit']}")
    return pd.Categorical(names).take(number_of_row)
