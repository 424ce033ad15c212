"""Check that the columns which identify a row do so."""

from collections.abc import Sequence

import pandas as pd

from ethocode.core import InputError, counted, listed


def require_distinct_keys(rows: pd.DataFrame, keys: Sequence[str], remedy: str) -> None:
    """Refuse rows that agree in all these columns. The `remedy` names the option to give."""
    is_repeat = rows.duplicated(list(keys))
    if not is_repeat.any():
        return
    first = rows.loc[is_repeat, list(keys)].astype(object).iloc[0]
    place = listed(f"{key} {_plain(value)}" for key, value in first.items())
    raise InputError(
        f"Several rows have {place} ({counted(is_repeat.sum(), 'repeat')} in all). {remedy}"
    )


def _plain(value: object) -> str:
    """Write the trial 3.0 as 3."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
