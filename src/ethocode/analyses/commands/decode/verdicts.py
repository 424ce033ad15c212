"""What a decoding says, in plain words."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from ethocode.analyses.tree import Verdict, in_words
from ethocode.core import SIGNIFICANT
from ethocode.spikes.recordings import Window


def verdicts(
    nodes: Mapping[str, xr.Dataset],
    stimulus: str,
    across: str | None,
    window: Window,
    bin_width: float,
) -> list[Verdict]:
    """Say whether, how well and when the label `stimulus` is decoded, and what changes that."""
    texts = [
        _in_window(nodes["accuracy"], nodes["confusion"].attrs["chance"], stimulus, window),
        _information(nodes),
        _over_time(nodes["over_time/accuracy"], bin_width),
    ]
    if across is not None:
        texts.append(_across_conditions(nodes["cross_accuracy"], across))
    if "correlation_effect" in nodes:
        effect = in_words(nodes["correlation_effect"])
        texts.append(f"Noise correlations change the decoded information by {effect}.")
    return [Verdict(text) for text in texts]


def _in_window(accuracy: xr.Dataset, chance: float, stimulus: str, window: Window) -> str:
    """State the outcome of the test, and the accuracy."""
    p_value = accuracy.p_value.item()
    finding = "can be" if p_value <= SIGNIFICANT else "is not shown to be"
    return (
        f"{stimulus} {finding} decoded from {window[0]:g} to {window[1]:g} s (p = {p_value:.2g}): "
        f"accuracy is {in_words(accuracy)}, where chance is {chance:.3f}."
    )


def _information(nodes: Mapping[str, xr.Dataset]) -> str:
    """State the decoded information and, where it is known, its share of the direct estimate."""
    decoded = in_words(nodes["decoded_information"])
    bound = f"The decoder recovers {decoded}, a lower bound on the information."
    if "decoded_share" not in nodes:
        return bound
    share = nodes["decoded_share"]
    return (
        f"{bound} The direct estimate is {in_words(nodes['mutual_information'])}, so "
        f"{share.value.item():.0%} of the information is decoded ({share.level:.0%} interval "
        f"{share.low.item():.0%} to {share.high.item():.0%})."
    )


def _over_time(accuracy: xr.Dataset, bin_width: float) -> str:
    """State the peak and the first significant bin, if any bin is significant."""
    significant = accuracy.time.values[accuracy.p_corrected.values <= SIGNIFICANT]
    if len(significant) == 0:
        return "No time bin passes the test corrected for all bins."
    peak = accuracy.isel(time=int(np.argmax(accuracy.value.values)))
    start = float(peak.time) - bin_width / 2
    end = float(peak.time) + bin_width / 2
    return (
        f"Over time, accuracy peaks at {in_words(peak)} from {start:g} to {end:g} s. The first bin "
        f"to pass the test corrected for all bins is centred on {significant[0]:g} s."
    )


def _across_conditions(accuracy: xr.Dataset, across: str) -> str:
    """Compare the accuracy between conditions with that within one."""
    matrix = accuracy.value.values
    if np.isnan(matrix).any():
        return f"For some {across}, the labels change too seldom to tell them from drift."
    within = np.diag(matrix)
    between = matrix[~np.eye(len(matrix), dtype=bool)]
    return (
        f"Trained on one {across} and tested on another, accuracy averages {between.mean():.2f} "
        f"(from {between.min():.2f} to {between.max():.2f}); within one it averages "
        f"{within.mean():.2f}."
    )
