"""The figure of a few units: their rasters, their rates and their information over time."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ethocode.core import SIGNIFICANT
from ethocode.report.style import NULL, RAW, SHADE, band, colours, short, zero_line

NULL_LABEL = f"null, {1 - SIGNIFICANT:.0%}"
_MOST_IN_LEGEND = 12


def draw_examples(
    examples: xr.Dataset, shown: slice, course: xr.Dataset, settings: dict[str, Any], figure: Figure
) -> None:
    """Draw a column for each of the `shown` example units; `course` is their information."""
    numbers = range(shown.start, shown.stop)
    axes = figure.subplots(3, len(numbers), sharex=True, squeeze=False, height_ratios=[1.5, 1, 1])
    for column, number in enumerate(numbers):
        raster_ax, rate_ax, information_ax = axes[:, column]
        unit = examples.unit.values[number]
        if "trace" in examples:
            _trace_image(raster_ax, examples, number)
        else:
            _raster(raster_ax, examples, number)
        raster_ax.set(title=short(unit), xlim=settings["span"])
        _histograms(rate_ax, examples.rate.sel(unit=unit))
        if "trace" not in examples:
            rate_ax.set_ylim(bottom=0)
        _time_course(information_ax, course.sel(source=unit))
        if column > 0:
            information_ax.sharey(axes[2, 0])
    for ax in axes.flat:
        ax.axvspan(*settings["window"], color=SHADE, zorder=-1)
    response = "Mean signal" if "trace" in examples else "Rate (spikes/s)"
    for ax, label in zip(axes[:, 0], ("Trial", response, "Information (bits)"), strict=True):
        ax.set_ylabel(label)
    axes[2, 0].autoscale(axis="y")
    axes[2, -1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    stimulus_legend(axes[0, -1], examples.stimulus.values, settings["stimulus"])


def _raster(ax: Axes, examples: xr.Dataset, number: int) -> None:
    """Draw the spikes of the example with this number, in their stimulus's colour."""
    is_own = examples.spike_unit.values == number
    times = examples.spike_time.values[is_own]
    rows = examples.spike_row.values[is_own]
    stimulus_of_spike = examples.row_stimulus.values[rows]
    stimuli = examples.stimulus.values
    size = np.clip(150 / examples.sizes["row"], 1.1, 3)  # about the height of a row, in points
    for stimulus, colour in zip(stimuli, colours(len(stimuli)), strict=True):
        shown = stimulus_of_spike == stimulus
        ax.plot(times[shown], rows[shown] + 1, "|", color=colour, ms=size, mew=0.8, rasterized=True)
    ax.set_ylim(examples.sizes["row"] + 1, 0)


def _trace_image(ax: Axes, examples: xr.Dataset, number: int) -> None:
    """Draw an example's trace on every trial in grey, with a line between the stimuli."""
    rows = np.arange(1, examples.sizes["row"] + 1)
    values = examples.trace.values[:, number]
    ax.pcolormesh(examples.trace_time, rows, values, cmap="Greys", rasterized=True)
    labels = examples.row_stimulus.values
    for last_row in rows[:-1][labels[1:] != labels[:-1]]:
        ax.axhline(last_row + 0.5, color=RAW, lw=0.6)
    ax.set_ylim(len(rows) + 0.5, 0.5)


def _histograms(ax: Axes, rate: xr.DataArray) -> None:
    """Draw one unit's mean rate (stimulus, time)."""
    stimuli = rate.stimulus.values
    for stimulus, colour in zip(stimuli, colours(len(stimuli)), strict=True):
        ax.plot(rate.time, rate.sel(stimulus=stimulus), color=colour, lw=1.1)


def _time_course(ax: Axes, course: xr.Dataset) -> None:
    """Draw one unit's information, corrected and raw, and what chance would give."""
    band(ax, course.time, course, "corrected")
    if "raw" in course:
        ax.plot(course.time, course.raw, color=RAW, lw=1, label="raw")
    if "null_high" in course:  # a method that tests another statistic has no null in bits
        ax.plot(course.time, course.null_high, "--", color=NULL, lw=1, label=NULL_LABEL)
    zero_line(ax)
    ax.set_xlabel("Time from onset (s)")


def stimulus_legend(ax: Axes, stimuli: np.ndarray, title: str) -> None:
    """Name the colours of the stimuli, or of evenly spaced ones if there are many."""
    palette = colours(len(stimuli))
    count = min(len(stimuli), _MOST_IN_LEGEND)
    named = np.unique(np.linspace(0, len(stimuli) - 1, count).astype(int))
    ax.legend(
        [Line2D([], [], color=palette[k], lw=3) for k in named],
        [short(stimuli[k], 16) for k in named],
        title=short(title, 18),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        labelspacing=0.25,
    )
