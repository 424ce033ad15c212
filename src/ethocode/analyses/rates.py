"""How many bits a second each unit carries about a repeated stimulus."""

import numpy as np
import xarray as xr

from ethocode import information
from ethocode.analyses.tree import Verdict, in_words, measure, result_tree
from ethocode.io import Repeats
from ethocode.stats import mean_estimate

_EXAMPLES = 3
_SHOWN_REPEATS, _SHOWN_BINS = 100, 1000


def rate(
    repeats: Repeats, *, max_length: int = 10, max_frequency: float | None = None
) -> xr.DataTree:
    """Estimate each unit's rate by the direct method and by context trees, with its bounds.

    `max_length` is the longest word and context, in bins, and `max_frequency` is where the bounds
    stop, in Hz.
    """
    counts, width = repeats.counts, repeats.bin_width
    direct = information.direct_rate(counts, width, max_length=max_length)
    estimates = {
        "information_rate": direct.information,
        "information_per_spike": direct.per_spike,
        "entropy_rate": direct.total_entropy,
        "context_tree_rate": information.context_tree_rate(counts, width, depth=max_length),
        "upper_bound": information.coherence_upper_bound(
            counts, width, max_frequency=max_frequency
        ),
    }
    if repeats.stimulus is not None:
        estimates["lower_bound"] = information.coherence_lower_bound(
            repeats.stimulus, counts, width, max_frequency=max_frequency
        )
    nodes = {name: measure(found).rename(unit="source") for name, found in estimates.items()}
    if counts.sizes["unit"] > 1:
        nodes["mean_information_rate"] = measure({"all units": mean_estimate(direct.information)})
    by_length = direct.by_length.to_dataset().assign(
        firing_rate=counts.mean(["trial", "time"]) / width
    )
    nodes["by_length"] = by_length.rename(unit="source")
    best = np.argsort(-direct.information.value.values, kind="stable")[:_EXAMPLES]
    shown = counts.isel(unit=best, trial=slice(_SHOWN_REPEATS), time=slice(_SHOWN_BINS))
    nodes["examples"] = xr.Dataset({"spiked": (shown > 0).reset_coords(drop=True)})
    named = {"Direct method": "information_rate", "Context trees": "context_tree_rate"}
    notes = [f"{note} ({name}.)" for name, key in named.items() for note in estimates[key].notes]
    notes += [note for key, found in estimates.items() if "bound" in key for note in found.notes]
    settings = {"bin_width": width, "repeats": counts.sizes["trial"], "bins": counts.sizes["time"]}
    return result_tree(
        "rate",
        nodes,
        settings=settings | {"max_length": max_length, "max_frequency": max_frequency},
        verdicts=_verdicts(nodes),
        notes=[*repeats.notes, *notes],
        sources=repeats.sources,
    )


def _verdicts(nodes: dict[str, xr.Dataset]) -> list[Verdict]:
    direct, tree = nodes["information_rate"], nodes["context_tree_rate"]
    total, best = direct.sizes["source"], {"source": int(np.argmax(direct.value.values))}
    texts = [
        f"Unit {direct.source[best].item()} carries {'the most, ' * (total > 1)}"
        f"{in_words(direct[best])}, which is {in_words(nodes['information_per_spike'][best])}."
    ]
    if total > 1:
        mean = in_words(nodes["mean_information_rate"])
        texts.insert(
            0,
            f"The units carry {mean} on average. For {int((direct.low > 0).sum()):,} of {total:,}, "
            "the interval lies above 0.",
        )
    agree = int(((direct.low <= tree.high) & (tree.low <= direct.high)).sum())
    texts.append(
        f"The intervals of the direct method and of context trees overlap for {agree:,} of "
        f"{total:,} units."
    )
    if "lower_bound" in nodes and float(direct.low.sum()) > 0:
        share = float(nodes["lower_bound"].value.sum() / direct.value.sum())
        texts.append(
            f"A linear reconstruction of the stimulus recovers about {share:.0%} of that rate."
        )
    return [Verdict(text) for text in texts]
