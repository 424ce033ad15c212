"""Decode each recording by itself, and draw conclusions over animals.

The score is the balanced accuracy, whose chance level does not depend on the sizes of the classes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
import xarray as xr

from ethocode.analyses.commands.decode.failures import decode_each, few_trials_notes
from ethocode.analyses.commands.decode.resampling import (
    Pool,
    Streams,
    affordable_streams,
    averaged,
    decode_draws,
)
from ethocode.analyses.commands.decode.settings import DecodeSettings
from ethocode.analyses.experiments.groups import Groups, summarise, with_origins
from ethocode.analyses.experiments.verdicts import untested_notes
from ethocode.analyses.tree import measure
from ethocode.core import Estimate, Note

SCORE = "balanced_accuracy"


@dataclass(frozen=True)
class ByRecording:
    """What the recordings give one by one.

    Attributes
    ----------
    in_window, over_time
        Their means and differences; None with fewer than two sources.
    """

    nodes: dict[str, xr.Dataset] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    in_window: Groups | None = None
    over_time: Groups | None = None


def decode_recordings(
    pools: Sequence[Pool], streams: Streams, settings: DecodeSettings
) -> ByRecording:
    """Decode each pool, which has one part, in the window and over time."""
    if not pools:
        return ByRecording()
    by_name = {pool.parts[0].name: pool for pool in pools}
    scores, notes = decode_each(
        by_name, lambda pool: _score(pool, streams, settings, test=True), "Recordings"
    )
    if not scores:
        return ByRecording(notes=notes)
    notes += few_trials_notes(scores)
    by_name = {name: by_name[name] for name in scores}
    sources = _sources(by_name)
    drawn = [pool.draw(streams[0]).sizes for pool in by_name.values()]
    node = _node(scores, sources, settings).assign(
        trials=("source", [sizes["trial"] for sizes in drawn]),
        units=("source", [sizes["unit"] for sizes in drawn]),
    )
    nodes = {f"recording_{SCORE}": node}
    in_window = _summary(node, sources, settings, chance=1 / len(pools[0].parts[0].stimuli))
    if in_window is not None:
        nodes |= in_window.nodes(SCORE, settings.by)
        notes += untested_notes(in_window)
    courses = _over_time(by_name, sources, affordable_streams(streams, pools), settings)
    return ByRecording(nodes | courses.nodes, notes + courses.notes, in_window, courses.over_time)


def _over_time(
    pools: Mapping[str, Pool], sources: pd.DataFrame, streams: Streams, settings: DecodeSettings
) -> ByRecording:
    """Decode each pool's time course. The tests are over animals, so it needs no permutations."""

    def course(pool: Pool) -> Estimate:
        return _score(pool.over_time(settings.folds), streams, settings, test=False)

    scores, notes = decode_each(pools, course, "Recordings over time")
    if not scores:
        return ByRecording(notes=notes)
    name = f"recording_{SCORE}"
    node = _node(scores, sources, settings)
    nodes = {
        f"time_courses/{name}": node.assign_attrs(summary=0, time_course=name, draws=len(streams))
    }
    groups = _summary(node, sources, settings, chance=None)
    if groups is not None:
        nodes |= groups.time_courses(SCORE, settings.by)
    return ByRecording(nodes, notes, over_time=groups)


def _score(pool: Pool, streams: Streams, settings: DecodeSettings, *, test: bool) -> Estimate:
    """Return the balanced accuracy, averaged over the draws."""
    runs = decode_draws(pool, streams, settings, test=test, equal_classes=True, calibrate=False)
    return averaged([run.balanced_accuracy for run in runs])


def _sources(pools: Mapping[str, Pool]) -> pd.DataFrame:
    """Return a row for each pool, as in `Experiment.sources`."""
    parts = [pool.parts[0] for pool in pools.values()]
    rows = [(part.animal, part.recording, part.level, part.recording) for part in parts]
    return pd.DataFrame(rows, list(pools), ["animal", "recording", "by", "member"])


def _node(
    scores: Mapping[str, Estimate], sources: pd.DataFrame, settings: DecodeSettings
) -> xr.Dataset:
    """Make a node with each source's origin, and without the notes on its unused posterior."""
    node = measure({name: replace(score, notes=()) for name, score in scores.items()})
    # One test's corrected p is its own p, which would pass for a correction over the recordings.
    return with_origins(node.drop_vars("p_corrected", errors="ignore"), sources, settings.by)


def _summary(
    node: xr.Dataset, sources: pd.DataFrame, settings: DecodeSettings, chance: float | None
) -> Groups | None:
    """Average and compare the sources, if there are several."""
    if node.sizes["source"] < 2:
        return None
    return summarise(
        node,
        sources,
        seed=settings.seed,
        compare=settings.compare,
        above=chance,
        member="recording",
    )
