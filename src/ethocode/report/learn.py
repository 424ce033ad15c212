"""The report of `ethocode learn`."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ethocode.analyses.tree import described
from ethocode.checks import counted
from ethocode.report.page import Page, Section
from ethocode.report.style import NULL, SHADE, colours, short, zero_line
from ethocode.report.summary import readable, summary_table

_MOST_GROUPS, _MOST_POINTS, _MOST_NAMED = 24, 2000, 12
# Cues often have equal strengths; dashes let one show through another.
_DASHES = ("-", (0, (4, 2)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))


def page(tree: xr.DataTree) -> Page:
    """Lay out the report."""
    settings, run = described(tree, "settings"), tree["curves"].to_dataset()
    groups = run.sizes["group"]
    caption = "Each cue's associative strength after each trial. Phases are shaded in turn."
    if settings["orders"] > 1:
        caption += (
            f" Lines are means over {settings['orders']:,} random orders, and bands are one "
            "standard deviation between orders."
        )
    if groups > _MOST_GROUPS:
        caption += f" The first {_MOST_GROUPS} groups are shown."
    shown = run.isel(group=slice(_MOST_GROUPS))
    rows, columns = _grid(shown.sizes["group"])
    draw = partial(_curves, shown, settings["design"])
    final = (
        readable(summary_table(tree))
        .drop(columns="measure")
        .rename(columns={"source": "group, cue"})
    )
    return Page(
        "What is learned from this training",
        f"{counted(groups, 'group')}, {counted(run.sizes['cue'], 'cue')}, Rescorla-Wagner model",
        [
            Section(
                "Learning curves", caption, draw, height=0.5 + rows * (3.1 if columns < 3 else 2.4)
            ),
            Section("Strengths at the end", "Every trial is in results.nc.", table=final),
        ],
        [_methods(settings)],
        ["rescorla"],
    )


def _methods(settings: dict[str, Any]) -> str:
    beta_off = settings["beta"] if settings["beta_off"] is None else settings["beta_off"]
    alpha = settings["alpha"]
    if isinstance(alpha, dict):
        alpha = ", ".join(f"{value:g} for {cue}" for cue, value in alpha.items())
    orders = (
        f" Phases marked rand were shuffled, and results were averaged over {settings['orders']:,} "
        "orders; intervals show the Monte Carlo error of that average."
    )
    return (
        f"The design was {'; '.join(settings['design'])}. Learning was simulated with the model of "
        "Rescorla & Wagner (1972): on each trial every present cue changes by alpha * beta * "
        f"(lambda - the summed strength of the present cues). Alpha was {alpha}; beta was "
        f"{settings['beta']:g} with the US and {beta_off:g} without it; lambda was "
        f"{settings['lambda_']:g} with the US, unless a phase sets it, and 0 without. Strengths "
        "started at 0." + orders * (settings["orders"] > 1)
    )


def _grid(groups: int) -> tuple[int, int]:
    columns = 2 if groups == 4 else min(groups, 3)
    return -(-groups // columns), columns


def _curves(run: xr.Dataset, designs: list[str], figure: Figure) -> None:
    groups, cues = run.group.values, run.cue.values
    axes = figure.subplots(*_grid(len(groups)), sharey=True, squeeze=False)
    styles = [
        {"color": colour, "linestyle": _DASHES[k % len(_DASHES)], "linewidth": 2}
        for k, colour in enumerate(colours(len(cues)))
    ]
    for ax, group, design in zip(axes.flat, groups, designs, strict=False):
        own = run.sel(group=group)
        _group(ax, own.isel(trial=own.phase.values > 0), styles, design.split("|")[1:])
        ax.set_title(short(group), pad=16)
    for ax in axes.flat[len(groups) :]:
        ax.remove()
    for ax in axes[:, 0]:
        ax.set_ylabel("Associative strength")
    handles = [Line2D([], [], **style) for style in styles[:_MOST_NAMED]]
    names = [short(cue, 16) for cue in cues[:_MOST_NAMED]]
    figure.legend(handles, names, title="Cue", loc="outside right center", handlelength=2.6)


def _group(ax: Axes, run: xr.Dataset, styles: list[dict[str, Any]], phases: list[str]) -> None:
    trials = run.sizes["trial"]
    kept = np.unique(np.linspace(0, trials - 1, _MOST_POINTS).round().astype(int))
    x = np.r_[0, kept + 1]
    for cue in np.flatnonzero(run.presented):
        mean, sd = (np.r_[0, run[name].values[kept, cue]] for name in ("strength", "sd"))
        mean = np.where(np.abs(mean) < 1e100, mean, np.nan)  # a runaway leaves the plot
        ax.plot(x, mean, **styles[cue])
        if (sd > 0).any():
            ax.fill_between(x, mean - sd, mean + sd, color=styles[cue]["color"], alpha=0.15, lw=0)
    numbers, starts, lengths = np.unique(run.phase.values, return_index=True, return_counts=True)
    room = 200 * ax.get_position().width / trials
    for k, (number, start, length) in enumerate(zip(numbers, starts, lengths, strict=True)):
        if k % 2:
            ax.axvspan(start, start + length, color=SHADE, zorder=-1)
        if room * length >= 4:
            label = short(phases[number - 1], int(room * length * 0.75) + 1)
            where = ax.get_xaxis_transform()
            ax.text(
                start + length / 2,
                1.01,
                label,
                transform=where,
                ha="center",
                va="bottom",
                color=NULL,
                size=8,
            )
    zero_line(ax)
    ax.set(xlabel="Trial", xlim=(0, trials))
    ax.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
