"""The report of `ethocode spontaneous`."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from ethocode.analyses.tree import described, in_words, node_at
from ethocode.checks import counted
from ethocode.report.page import Page, Section
from ethocode.report.style import ACCENT, MAIN, NULL, SHADE, band, short, zero_line
from ethocode.report.summary import readable, summary_table

_EXCERPT = 30.0
_MOST_COLUMNS = 1500


def page(tree: xr.DataTree) -> Page:
    """Lay out the report."""
    settings, gains = described(tree, "settings"), tree["smap_gain"].to_dataset()
    animals = list(tree["animals"].children.values())
    sections = [Section("Measures", "Also in summary.csv.", table=readable(summary_table(tree)))]
    for animal in animals:
        gain = gains.sel(source=animal.attrs["source"])
        caption = (
            f"S-map gain over surrogates: {in_words(gain)}, p = {gain.p_value.item():.2g}. "
            f"{counted(animal['spikes'].sizes['spike'], 'spike')}."
        )
        caption += _CAPTION * (animal is animals[0])
        draw = partial(_animal, animal, gain, settings)
        sections.append(Section(animal.attrs["source"], caption, draw, height=6.4))
    minutes = sum(a["trace"].sizes["sample"] / a["trace"].attrs["rate"] for a in animals) / 60
    return Page(
        f"Is the {settings['signal']} noise?",
        f"{counted(len(animals), 'trace')}, {minutes:.3g} minutes in all",
        sections,
        [_methods(settings)],
        ["maye", "schreiber", "sugihara"],
    )


_CAPTION = (
    " Top: the whole trace, and the shaded part enlarged, with the baseline and the spikes. "
    "Below, from the left: the share of intervals longer than a given time, beside a Poisson "
    "process with the same mean and dead time; how the spike count moves with the threshold; "
    "forecast skill on the trace as recorded, with its 95% interval; and the test, on normal "
    "scores, in which each grey line is a surrogate."
)


def _methods(settings: dict[str, Any]) -> str:
    return (
        f"The analysis follows the questions of Maye et al. (2007). The {settings['signal']} was "
        "low-pass filtered without delay (6 Hz, where the sampling rate allows), and a 2 s running "
        f"median served as baseline. Spikes were peaks more than {settings['threshold']:g} robust "
        "standard deviations from the baseline and at least 0.3 s apart; no interval spans a gap, "
        "a pause or saturation. The second half of the unfiltered trace was forecast one sample "
        "ahead from the first with the S-map (Sugihara 1994), using an embedding dimension of "
        f"{settings['dimension']} and a delay of {counted(settings['delay'], 'sample')}. For the "
        "test, values were replaced by normal scores, and the gain (the best correlation over "
        f"theta, minus that at theta = 0) was ranked among those of {settings['surrogates']:,} "
        "IAAFT surrogates (Schreiber & Schmitz 1996). The reported gain has the surrogates' mean "
        "subtracted. The 95% intervals are block jackknives over 20 stretches of time."
    )


def _animal(
    animal: xr.DataTree, gain: xr.Dataset, settings: dict[str, Any], figure: Figure
) -> None:
    grid = figure.add_gridspec(2, 1, height_ratios=[1.35, 1])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    whole, excerpt = top.subplots(2, 1)
    _trace(whole, excerpt, animal, short(settings["signal"], 20))
    intervals, thresholds, sweep, test = bottom.subplots(1, 4, width_ratios=[1.15, 0.8, 1, 1.15])
    _intervals(intervals, node_at(animal, "spikes").intervals.values)

    counts = animal["thresholds"]
    thresholds.plot(counts.threshold, counts.spikes, "o-", color=MAIN, ms=3.5)
    thresholds.axvline(settings["threshold"], color=NULL, ls=":", lw=1)
    thresholds.set(title="Threshold", xlabel="Threshold (SD)", ylabel="Spikes", ylim=(0, None))

    band(sweep, animal["smap"].theta, animal["smap"])
    sweep.set(
        title="S-map skill", xlabel="Locality θ", ylabel="Correlation \N{GREEK SMALL LETTER RHO}"
    )

    null = (gain.surrogate_rho - gain.surrogate_rho.isel(theta=0)).isel(surrogate=slice(200))
    lines = test.plot(gain.theta, null.T, color=NULL, alpha=0.3, lw=0.6)
    lines = test.plot(gain.theta, gain.rho - gain.rho[0], color=MAIN, lw=2) + lines
    test.legend(lines[:2], ["data", "surrogates"], loc="lower left")
    zero_line(test)
    test.set(title="Against linear noise", xlabel="Locality θ", ylabel="Skill gained over θ = 0")


def _trace(whole: Axes, excerpt: Axes, animal: xr.DataTree, label: str) -> None:
    trace, peaks = node_at(animal, "trace"), node_at(animal, "spikes").time.values
    rate, start, signal = trace.attrs["rate"], trace.attrs["start"], trace["signal"].values
    time = start + np.arange(len(signal)) / rate
    at_peak = signal[np.rint((peaks - start) * rate).astype(int)]
    # A long trace is drawn as the range of each column of pixels.
    columns = np.arange(0, len(signal), -(-len(signal) // _MOST_COLUMNS))
    low, high = (extreme.reduceat(signal, columns) for extreme in (np.fmin, np.fmax))
    whole.fill_between(time[columns], low, high, color=MAIN, lw=0.5, rasterized=True)
    whole.plot(peaks, at_peak, ".", color=ACCENT, ms=2, rasterized=True)
    whole.set(xlim=time[[0, -1]], ylabel=label)

    centre = peaks[len(peaks) // 2] if len(peaks) else time.mean()
    first = max(min(centre - _EXCERPT / 2, time[-1] - _EXCERPT), start)
    shown = slice(*np.searchsorted(time, [first, first + _EXCERPT]))
    whole.axvspan(first, first + _EXCERPT, color="#C9D1DC", zorder=-1)
    baseline, height = trace["baseline"].values[shown], trace.attrs["height"]
    excerpt.fill_between(
        time[shown], baseline - height, baseline + height, color=SHADE, label="threshold"
    )
    excerpt.plot(time[shown], signal[shown], color=MAIN, lw=0.9)
    excerpt.plot(time[shown], baseline, color="black", lw=0.9, label="baseline")
    near = (peaks >= first) & (peaks <= first + _EXCERPT)
    excerpt.plot(peaks[near], at_peak[near], "o", color=ACCENT, ms=4, label="spike")
    excerpt.set(xlim=time[shown][[0, -1]], xlabel="Time (s)", ylabel=label)
    excerpt.legend(loc="lower right", bbox_to_anchor=(1, 0.92), ncols=3)


def _intervals(ax: Axes, intervals: np.ndarray) -> None:
    ax.set(title="Intervals", xlabel="Interval (s)", ylabel="Share at least this long")
    lengths, counts = np.unique(intervals.round(9), return_counts=True)
    if len(lengths) < 3:
        ax.text(0.5, 0.5, "Too few to plot", ha="center", color=NULL, transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return
    ax.loglog(
        lengths, np.cumsum(counts[::-1])[::-1] / len(intervals), ".", color=MAIN, ms=3, label="data"
    )
    grid = np.geomspace(lengths[0], lengths[-1], 100)
    poisson = np.exp(-(grid - lengths[0]) / (intervals.mean() - lengths[0]))
    ax.plot(grid, poisson, "--", color=NULL, lw=1, label="Poisson")
    ax.set_ylim(0.5 / len(intervals), 1.3)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_formatter(NullFormatter())
    ax.legend(loc="lower left")
