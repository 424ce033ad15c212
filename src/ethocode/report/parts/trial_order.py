"""Labels and responses against the trial's number, and what their order meant for the test."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ethocode.core import counted
from ethocode.report.layout import Section
from ethocode.report.parts.rasters import stimulus_legend
from ethocode.report.style import colours, short

# The running mean spans this share of the trials.
_SMOOTHING = 1 / 20
_TITLES = {
    ("randomised", "trials"): "randomised labels",
    ("runs", "trials"): "labels in runs, no drift found",
    ("runs", "runs"): "labels in runs, with drift",
    ("blocks", "trials"): "a block for each stimulus, no drift found",
    ("blocks", "none"): "a block for each stimulus, with drift",
}
_FINDINGS = {
    ("randomised", "trials"): "the order of the labels could not be told from a random one",
    ("runs", "trials"): "the labels came in runs but no drift was found",
    ("runs", "runs"): "the labels came in runs and the responses drifted",
    ("blocks", "trials"): "each stimulus had its own part of the trials but no drift was found",
    ("blocks", "none"): (
        "each stimulus had its own part of the session and the responses drifted, so no result "
        "was given"
    ),
}


def order_sections(tree: xr.DataTree, settings: dict[str, Any]) -> list[Section]:
    """Return the figure, which results from before format 3 lack."""
    if "trial_order" not in tree:
        return []
    nodes = [node.to_dataset() for node in tree["trial_order"].children.values()]
    caption = (
        "Top: each trial's stimulus. Below: the response in the window, with a running mean. "
        "Drift is harmless where the labels are randomised; where they come in runs it looks like "
        "information, unless the test allows for it."
    )
    if any(node.attrs["units"] > 1 for node in nodes):
        caption += " The lowest row is the unit that drifts most, so it overstates the usual drift."
    recordings = sum(kind["recordings"] for kind in settings["designs"])
    if recordings > len(nodes):
        caption += f" This shows {len(nodes)} of {recordings:,} recordings."
    draw = partial(_draw_order, nodes, settings)
    return [Section("Trial by trial", caption, draw, height=1.2 + 1.2 * _response_rows(nodes))]


def order_methods(settings: dict[str, Any]) -> str:
    """Say how the order of the trials was judged, and what was found."""
    if was_interleaved(settings):
        return "The stimuli had been interleaved at random."
    designs = settings["designs"]
    findings = []
    for kind in designs:
        finding = _FINDINGS[kind["order"], kind["null"]]
        if len(designs) > 1:
            finding = f"in {counted(kind['recordings'], 'recording')} {finding}"
        findings.append(finding)
    return (
        "Because slow labels and drifting responses correlate by chance (Harris 2020), labels were "
        "tested for clustering in time and, if they clustered, responses for slow change within "
        f"each stimulus: {'; '.join(findings)}."
    )


def was_interleaved(settings: dict[str, Any]) -> bool:
    """Tell whether the user said that the labels were randomised, and no onsets said otherwise."""
    orders = {kind["order"] for kind in settings["designs"]}
    return settings["interleaved"] and orders == {"randomised"}


def nulls_used(settings: dict[str, Any]) -> set[str]:
    """Return the values of `stats.Null` that some recording got."""
    return {kind["null"] for kind in settings["designs"]}


def _response_rows(nodes: list[xr.Dataset]) -> int:
    """Count the rows of responses; a single unit is its own mean."""
    return 2 if any(node.attrs["units"] > 1 for node in nodes) else 1


def _draw_order(nodes: list[xr.Dataset], settings: dict[str, Any], figure: Figure) -> None:
    """Draw a column for each recording."""
    rows = _response_rows(nodes)
    axes = figure.subplots(
        1 + rows, len(nodes), sharex="col", squeeze=False, height_ratios=[0.2] + [1] * rows
    )
    palette = ListedColormap(colours(len(settings["stimuli"])))
    for column, node in zip(axes.T, nodes, strict=True):
        _draw_labels(column[0], node, palette)
        if rows == 2:
            _draw_responses(column[1], node, "mean", palette)
            column[1].set_title(f"Mean of {counted(node.attrs['units'], 'unit')}")
        _draw_responses(column[-1], node, "most_drifting", palette)
        column[-1].set(title=f"Unit {short(node.attrs['unit'])}", xlabel="Trial")
    for ax in axes[1:, 0]:
        ax.set_ylabel("Mean signal" if settings.get("traces") else "Spikes")
    stimulus_legend(axes[1, -1], np.array(settings["stimuli"]), settings["stimulus"])


def _draw_labels(ax: Axes, node: xr.Dataset, palette: ListedColormap) -> None:
    """Draw the stimuli as a strip of colours."""
    ax.imshow(
        node.stimulus.values[None],
        cmap=palette,
        vmin=-0.5,
        vmax=palette.N - 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, node.sizes["trial"] + 0.5, 0, 1),
    )
    finding = _TITLES[node.attrs["order"], node.attrs["null"]]
    name = short(node.attrs["recording"])
    ax.set(title=f"{name}\n{finding.capitalize()}".strip(), yticks=[])


def _draw_responses(ax: Axes, node: xr.Dataset, name: str, palette: ListedColormap) -> None:
    """Draw one response in the colours of the stimuli, with its running mean."""
    response = node[name].to_series()
    trial = np.arange(1, len(response) + 1)
    ax.scatter(trial, response, s=5, c=palette(node.stimulus.values), lw=0, rasterized=True)
    width = max(round(_SMOOTHING * len(response)), 3)
    ax.plot(trial, response.rolling(width, center=True, min_periods=1).mean(), color="black", lw=1)
