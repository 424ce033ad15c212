"""Print a short table and the verdicts."""

from pathlib import Path

import pandas as pd
import xarray as xr
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ethocode.analyses.tree import described
from ethocode.report.summary import readable, summary_table

_MOST_ROWS, _TOP_ROWS = 28, 8


def show(tree: xr.DataTree, folder: Path) -> None:
    """Show the results, and say where they are."""
    console, (rows, caption) = Console(markup=False, highlight=False, emoji=False), _chosen(tree)
    if not console.is_terminal:
        console.width = 200
    shown = readable(rows)
    if shown["measure"].nunique() == 1:
        shown = shown.rename(columns={"value": shown.pop("measure").iloc[0]})
    table = Table(box=box.SIMPLE_HEAD, caption=caption, pad_edge=False, collapse_padding=True)
    for name in shown:
        table.add_column(name, overflow="fold")
    for row in shown.itertuples(index=False):
        table.add_row(*map(Text, row))
    console.print(table)
    console.soft_wrap = True
    for verdict in described(tree, "verdicts"):
        prefix = Text("Warning: " * verdict["warning"], style="bold yellow")
        console.print(Text.assemble(prefix, verdict["text"]))
    for note in described(tree, "notes"):
        console.print(f"Note: {note}", style="dim")
    console.print(f"\nReport: {folder / 'report.html'} (with summary.csv and results.nc)")


def _chosen(tree: xr.DataTree) -> tuple[pd.DataFrame, str | None]:
    """Return the rows that fit on a screen, and a caption if they are not all."""
    rows = summary_table(tree)
    rows = rows.dropna(subset="truth" if "truth" in rows else "value")
    total = len(rows)
    for column, values in described(tree, "headline").items():
        if total > _MOST_ROWS and rows[column].isin(values).any():
            rows = rows[rows[column].isin(values)]
    caption = f"All {total:,} rows are in summary.csv." if len(rows) < total else None
    if len(rows) > _MOST_ROWS:
        caption = f"The highest of each measure; all {total:,} rows are in summary.csv."
        measures = rows.groupby("measure", sort=False)
        top = max(min(_TOP_ROWS, _MOST_ROWS // len(measures)), 1)
        rows = pd.concat(part.nlargest(top, "value") for _, part in measures)
    return rows, caption
