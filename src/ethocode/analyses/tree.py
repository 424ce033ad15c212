"""The shape of a result tree, which every analysis builds and every report reads.

The root's attributes hold the command and the product version and, as JSON, the settings, inputs,
verdicts and notes. A node made by `measure` holds an Estimate and goes into the summary table.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xarray as xr

from ethocode import __version__
from ethocode.io.files import SKIPPED, Source
from ethocode.stats import Estimate, rounded_together

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Verdict:
    """A conclusion in plain words, or a warning about the conclusions."""

    text: str
    warning: bool = False


def result_tree(
    command: str,
    nodes: Mapping[str, xr.Dataset | xr.DataTree],
    *,
    settings: Mapping[str, Any],
    verdicts: Iterable[Verdict],
    notes: Iterable[str] = (),
    sources: Sequence[Source] = (),
    headline: Mapping[str, Sequence[str]] | None = None,
) -> xr.DataTree:
    """Assemble a tree. Notes on too few data or on a skipped recording become warnings.

    `headline` picks the rows to print from a long summary: the values that each column may have.
    """
    remarks = list(dict.fromkeys(notes))
    warnings = [note for note in remarks if note.startswith(("Too few", "Few", SKIPPED))]
    described = {
        "settings": settings,
        "headline": headline or {},
        "inputs": [{"path": source.path, "sha256": source.sha256} for source in sources],
        "verdicts": [asdict(v) for v in (*verdicts, *(Verdict(text, True) for text in warnings))],
        "notes": [note for note in remarks if note not in warnings],
    }
    attrs = {key: json.dumps(value, default=_plain) for key, value in described.items()}
    root = xr.Dataset(attrs={"command": command, "ethocode_version": __version__} | attrs)
    return xr.DataTree.from_dict({"/": root, **nodes})


def described(tree: xr.DataTree | xr.Dataset, key: str) -> Any:
    """Return a tree's "settings", "inputs", "verdicts" or "notes"."""
    return json.loads(tree.attrs[key])


def node_at(tree: xr.DataTree, path: str) -> xr.Dataset:
    """Return the data of one node."""
    return tree[path].to_dataset()


def measure(estimates: Estimate | Mapping[str, Estimate | xr.Dataset]) -> xr.Dataset:
    """Make a node for the summary table: from a batch over `source`, or an Estimate for each."""
    if isinstance(estimates, Estimate):
        return estimates.to_dataset().assign_attrs(summary=1)
    parts = [one if isinstance(one, xr.Dataset) else one.to_dataset() for one in estimates.values()]
    node = xr.concat(parts, "source", combine_attrs="override").assign_coords(source=[*estimates])
    notes = [note for part in parts for note in described(part, "notes")]
    return node.assign_attrs(summary=1, notes=json.dumps(list(dict.fromkeys(notes))))


def in_words(estimate: Estimate | xr.Dataset) -> str:
    """Write one value with its interval, as in "0.31 bits (95% interval 0.25 to 0.37)"."""
    numbers = estimate.value, estimate.low, estimate.high
    value, low, high = rounded_together(*(np.asarray(number).item() for number in numbers))
    return f"{value} {estimate.unit}".strip() + f" ({estimate.level:.0%} interval {low} to {high})"


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
