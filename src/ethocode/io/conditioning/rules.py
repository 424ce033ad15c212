"""Apply a layout's rules to the rows of a table of conditioning."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ethocode.core import InputError, listed
from ethocode.core.sense import Spelling
from ethocode.core.sense.labels import loosely
from ethocode.io.files import about
from ethocode.io.options import Layout
from ethocode.io.tables import rules
from ethocode.io.tables.rules import Rule
from ethocode.io.tables.table import Table


def names_in_rules(layout: Layout) -> list[str]:
    """Return the name of the column in each of a layout's rules."""
    return [Rule.parse(text).column for text in (*layout.only, *layout.exclude, *layout.rewarded)]


def kept_rows(table: Table, cells: pd.DataFrame, layout: Layout) -> pd.Series:
    """Mark the rows that `only` and `exclude` keep, and refuse a rule that fits no row."""
    only = [Rule.parse(text) for text in layout.only]
    exclude = [Rule.parse(text) for text in layout.exclude]

    def cells_of(rule: Rule) -> pd.Series:
        return _spelled_as_rule(rule, cells[table.column(rule.column)], layout.spelling)

    with about(table.source.path):
        for rule in (*only, *exclude):
            rule.require_fit(cells_of(rule), "row")
    return rules.kept_rows(only, exclude, cells_of, cells.index)


def rewarded_rows(table: Table, cells: pd.DataFrame, layout: Layout) -> pd.Series:
    """Mark the rows that fit `rewarded` in every column. A file of extinction has none."""
    rewarded = [Rule.parse(text) for text in layout.rewarded]

    def cells_of(rule: Rule) -> pd.Series:
        return _spelled_as_rule(rule, cells[table.column(rule.column)], layout.spelling)

    with about(table.source.path):
        return rules.fitting_all(rewarded, cells_of, cells.index)


def require_rewarded_rows(
    layout: Layout, ruled: Sequence[dict[str, pd.Series]], reward: pd.Series
) -> None:
    """Refuse rules of `rewarded` that fit no row of any file. `ruled` has each file's columns."""
    for rule in map(Rule.parse, layout.rewarded):
        cells = pd.concat([columns[rule.column] for columns in ruled], ignore_index=True)
        with about("`rewarded`"):
            rule.require_fit(_spelled_as_rule(rule, cells, layout.spelling), "row")
    if not reward.any():
        raise InputError(f"No trial fits all of `rewarded` ({listed(layout.rewarded)}).")


def _spelled_as_rule(rule: Rule, cells: pd.Series, spelling: Spelling | None) -> pd.Series:
    """Respell the cells that miss a rule only by their case or spaces, or ask whether to."""
    if spelling == "exact" or rule.is_comparison:
        return cells
    labels = pd.Series(cells.dropna().unique(), dtype=object)
    loose_rule = replace(rule, value=loosely(rule.value))
    near_misses = labels[loose_rule.fits(labels.map(loosely)) & ~rule.fits(labels)]
    if near_misses.empty:
        return cells
    if spelling is None:
        raise InputError(
            f"The rule {rule} misses {listed(map(repr, near_misses))} only by its spelling. Mend "
            "it, or give `spelling` as loose if those rows are meant, or as exact if they are not."
        )
    return cells.mask(cells.isin(near_misses), rule.value)
