"""What each unit's spike count tells about the stimulus, in a window and over time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from ethocode.analyses.time_bins import TimeBins, resolution, round_width
from ethocode.analyses.tree import SIGNIFICANT, Verdict, in_words, measure, result_tree
from ethocode.checks import InputError, counted, listed, require_whole
from ethocode.information import mutual_information
from ethocode.io import Neurons
from ethocode.spikes import pooled_counts
from ethocode.spikes.recordings import Window
from ethocode.stats import MOST_DRAWS, mean_estimate

_EXAMPLES = 3
_MOST_EXAMPLES = 12


def information(
    neurons: Neurons,
    window: Window,
    *,
    method: str = "auto",
    permutations: int = 999,
    span: Window | None = None,
    bin_width: float | None = None,
    step: float | None = None,
    show: Sequence[str] = (),
    seed: int = 0,
) -> xr.DataTree:
    """Estimate and test each unit's information about the stimulus.

    Parameters
    ----------
    window
        Where spikes are counted, in seconds from the onset.
    method, permutations
        As for `mutual_information`.
    span, bin_width, step
        The bins of the time course; by default about 20 that surround the window.
    show
        The units whose rasters to keep; by default the three most informative.
    """
    require_whole("permutations", permutations, 1, MOST_DRAWS)
    recordings, stimuli = neurons.recordings, neurons.stimuli
    if len(stimuli) < 2:
        raise InputError(
            f"Information needs 2 or more stimuli; {neurons.label} has {len(stimuli)}."
        )
    counts = pooled_counts(recordings, stimuli, window).isel(time=0, drop=True)
    if not (counts > 0).any():
        raise InputError(
            f"The window {window[0]:g} to {window[1]:g} s is empty: no spike falls in any trial. "
            "Check the window and the time unit."
        )
    if (unknown := set(show) - set(counts.unit.values)) or len(show) > _MOST_EXAMPLES:
        raise InputError(
            f"Cannot show {listed(unknown or show)}; choose up to {_MOST_EXAMPLES} of the units "
            f"{listed(counts.unit.values)}."
        )
    bins = TimeBins.around(window, recordings, span, bin_width, step)
    sliding = pooled_counts(recordings, stimuli, bins.span, bins.width, bins.step)
    in_window, over_time = (
        mutual_information(counts.stimulus, c, method=method, permutations=permutations, rng=seed)
        for c in (counts, sliding)
    )

    units = (
        measure(in_window)
        .assign(trials=counts.count("trial", keep_attrs=False))
        .rename(unit="source")
    )
    ranked = units.source.values[np.argsort(-units.value.values, kind="stable")]
    nodes = {
        "mutual_information": units,
        "over_time": over_time.to_dataset().rename(unit="source"),
        "examples": _examples(neurons, list(show or ranked[:_EXAMPLES]), bins),
    }
    if int(units.value.count()) > 1:
        nodes["mean_information"] = measure({"all units": mean_estimate(in_window)})
        nodes["mean_over_time"] = mean_estimate(over_time).to_dataset()
    settings = {
        "stimulus": neurons.label,
        "stimuli": stimuli,
        "window": window,
        "method": in_window.method,
        "permutations": permutations,
        "span": bins.span,
        "bin_width": bins.width,
        "step": bins.step,
        "seed": seed,
    }
    return result_tree(
        "information",
        nodes,
        settings=settings,
        verdicts=_verdicts(nodes, neurons.label, window, permutations),
        notes=[
            *neurons.notes,
            *counts.attrs["notes"],
            *in_window.notes,
        ],
        sources=neurons.sources,
    )


def _examples(neurons: Neurons, units: list[str], bins: TimeBins) -> xr.Dataset:
    """Return the rasters and the peri-stimulus time histograms of a few units."""
    recordings = [
        replace(recording, spikes={unit: recording.spikes[unit]})
        for unit in units
        for recording in neurons.recordings
        if unit in recording.spikes
    ]
    length, grain = bins.span[1] - bins.span[0], resolution(recordings)
    fine, coarse = (
        pooled_counts(recordings, neurons.stimuli, bins.span, round_width(length / number, grain))
        for number in (600, 20)
    )
    row, unit, column = np.nonzero(fine.values > 0)
    shown = list(dict.fromkeys(coarse.stimulus.values))
    rate = coarse.groupby("stimulus").mean().sel(stimulus=shown) / coarse.attrs["bin_width"]
    return xr.Dataset(
        {
            "rate": rate.drop_attrs(),
            "spike_unit": ("spike", unit.astype(np.int8)),
            "spike_row": ("spike", row.astype(np.int32)),
            "spike_time": ("spike", fine.time.values[column].astype(np.float32)),
            "row_stimulus": ("row", fine.stimulus.values),
        },
        attrs={"bin_width": coarse.attrs["bin_width"]},
    )


def _verdicts(
    nodes: dict[str, xr.Dataset], label: str, window: Window, permutations: int
) -> list[Verdict]:
    units = nodes["mutual_information"].dropna("source", subset=["value"])
    total, when = units.sizes["source"], f"from {window[0]:g} to {window[1]:g} s"
    best = units.isel(source=int(units.value.argmax("source")))
    certain, alone = (int((units[p] <= SIGNIFICANT).sum()) for p in ("p_corrected", "p_value"))
    if total == 1:
        finding = "carries" if certain else "shows no evidence of"
        texts = [
            f"Unit {best.source.item()} {finding} information about {label} {when}: "
            f"{in_words(best)}, p = {best.p_value.item():.2g}."
        ]
    else:
        found = (
            f"{certain:,} of {total:,} units carry"
            if certain
            else "No single unit is shown to carry"
        )
        texts = [
            f"{found} information about {label} {when}, with the test corrected for all units.",
            f"Without that correction {alone:,} reach p ≤ 0.05, where chance would give about "
            f"{SIGNIFICANT * total:.2g}. "
            f"The mean over units is {in_words(nodes['mean_information'])}. The raw (plug-in) "
            f"values, with their bias left in, average {float(units.raw.mean()):.3f} bits.",
        ]
        if certain:
            texts.append(
                f"The highest estimate is {in_words(best)}, for unit {best.source.item()}. "
                "The best of many tends to be flattered by chance."
            )
    texts.append(_timing(nodes["over_time"]))
    verdicts = [Verdict(text) for text in texts]
    if permutations < 19:
        text = f"With {counted(permutations, 'permutation')} p cannot reach 0.05; use 19 or more."
        verdicts.append(Verdict(text, warning=True))
    return verdicts


def _timing(course: xr.Dataset) -> str:
    times = course.time.values[(course.p_corrected <= SIGNIFICANT).any("source").values]
    if not len(times):
        return "No time bin of any unit passes the test corrected for all units and bins."
    peak = float(course.value.mean("source").idxmax("time"))
    return (
        f"Over time, information first shows in the bin centred on {times[0]:g} s (corrected for "
        f"all units and bins), and is highest at {peak:g} s."
    )
