"""Train in one condition, such as a position, and test in another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ethocode import decoding
from ethocode.analyses.commands.decode.failures import decode_each
from ethocode.analyses.commands.decode.resampling import Pool, Streams, averaged, fit_options
from ethocode.analyses.commands.decode.responses import CONDITION, Part
from ethocode.analyses.commands.decode.settings import DecodeSettings
from ethocode.analyses.experiments.groups import with_split
from ethocode.analyses.tree import POPULATION, measure
from ethocode.core import Estimate, InputError, Note, NoteKind, listed
from ethocode.io import Neurons
from ethocode.io.neurons.columns import Column, trial_column
from ethocode.io.tables.cells import natural_order
from ethocode.stats import Null

# Every pair of conditions is decoded, so the time grows with the square of their number.
_MOST_CONDITIONS = 12
# Joins a stimulus and a condition into one label: ASCII's unit separator, which no label holds.
_SEPARATOR = "\x1f"


def with_conditions(neurons: Neurons, across: Neurons) -> Neurons:
    """Put the labels of `across` into the trials' tables, as a column with its name."""
    if _trial_counts(neurons) != _trial_counts(across):
        raise InputError(
            f"{across.label} does not label the same trials; put both in a trial table."
        )
    recordings = tuple(
        replace(recording, trials=recording.trials.assign(**{across.label: other.stimulus}))
        for recording, other in zip(neurons.recordings, across.recordings, strict=True)
    )
    return replace(neurons, recordings=recordings)


def _trial_counts(neurons: Neurons) -> list[int]:
    """Return the number of trials in each recording."""
    return [len(recording.onsets) for recording in neurons.recordings]


def condition_column(neurons: Neurons, name: str, settings: DecodeSettings) -> Column:
    """Find the column, and refuse one that is held fixed or has too few or too many values."""
    column = trial_column(neurons.recordings, name, "across")
    if name in (settings.by, *settings.given):
        raise InputError(f"`across` needs {name} to vary, so it cannot also be `given` or `by`.")
    count = column.all_cells(neurons.recordings).nunique()
    if not 2 <= count <= _MOST_CONDITIONS:
        raise InputError(f"{name} must have 2 to {_MOST_CONDITIONS} values; it has {count}.")
    return column


def cross_accuracy(
    pools: Mapping[str, Pool], streams: Streams, settings: DecodeSettings
) -> tuple[xr.Dataset, list[Note]]:
    """Return the accuracy for each condition trained on (`source`) and each `tested_on`.

    With a split, each level has its own sources.
    """
    if settings.by is None:
        return _matrix(pools[POPULATION], streams, settings)
    found, notes = decode_each(
        pools, lambda pool: _matrix(pool, streams, settings), "Levels across conditions"
    )
    if not found:
        raise InputError(notes[0])
    matrices = []
    for level, (matrix, own_notes) in found.items():
        trained = matrix.source.values
        matrices.append(
            matrix.assign_coords(
                source=[f"{level}, {condition}" for condition in trained],
                trained_on=("source", trained),
                by=("source", [level] * len(trained)),
            )
        )
        notes += own_notes
    return with_split(xr.concat(matrices, "source", join="outer"), settings.by), notes


def _matrix(
    pool: Pool, streams: Streams, settings: DecodeSettings
) -> tuple[xr.Dataset, list[Note]]:
    """Return one population's matrix, and a note on the recordings that have no part in it."""
    found = {label for part in pool.parts for label in part.responses[CONDITION].values}
    conditions = sorted(found - {None}, key=natural_order)
    if len(conditions) < 2:
        raise InputError("The trials that are decoded have under 2 values of `across`.")
    parts = [_with_both_labels(part, conditions) for part in pool.parts]
    kept, notes = _with_every_pair(parts, settings.folds)
    units = None if pool.units is None else min(pool.units, sum(part.units for part in kept))
    draws = _Draws.of(Pool(kept, None, units), streams, settings)
    columns = []
    for tested in conditions:
        by_training = {trained: draws.accuracy(trained, tested) for trained in conditions}
        columns.append(measure(by_training))
    matrix = xr.concat(columns, "tested_on").assign_coords(tested_on=conditions)
    return matrix.transpose("source", ...), notes


def _with_both_labels(part: Part, conditions: list[str]) -> Part:
    """Label each trial by its stimulus and its condition, so that paired trials share both."""
    pairs = [stimulus + _SEPARATOR + name for stimulus in part.stimuli for name in conditions]
    pairs.sort(key=natural_order)
    responses = part.responses
    trials = zip(responses["stimulus"].values, responses[CONDITION].values, strict=True)
    labels = [f"{stimulus}{_SEPARATOR}{condition or ''}" for stimulus, condition in trials]
    codes = pd.Index(pairs).get_indexer(labels)
    has_runs = part.design.null is Null.RUNS
    order = np.arange(len(codes)) if has_runs else np.argsort(codes, kind="stable")
    labelled = responses.assign_coords(stimulus=("trial", labels))
    return replace(part, stimuli=pairs, responses=labelled[order[codes[order] >= 0]])


def _with_every_pair(parts: list[Part], folds: int) -> tuple[list[Part], list[Note]]:
    """Keep the parts that have every stimulus in every condition and fold, and name the rest."""
    kept = [part for part in parts if part.repeats >= folds]
    if not kept:
        best = max(parts, key=lambda part: part.repeats)
        limit = best.limit_in_words().replace(_SEPARATOR, " in the condition ")
        raise InputError(
            f"Too few trials for `across`: {folds} folds need as many of each stimulus in each "
            f"condition, and {best.name} comes closest, with {limit}."
        )
    names = [part.name for part in parts if part.repeats < folds]
    if not names:
        return kept, []
    text = (
        f"Not analysed across conditions, with under {folds} trials of some stimulus in one: "
        f"{listed(names)}."
    )
    return kept, [Note(text, NoteKind.NOT_ANALYSED, concerns=names)]


@dataclass(frozen=True)
class _Draws:
    """One population for each stream, with the stimulus and the condition of their rows."""

    populations: list[xr.DataArray]
    streams: Streams
    stimulus: np.ndarray
    condition: np.ndarray
    options: dict[str, Any]

    @classmethod
    def of(cls, pool: Pool, streams: Streams, settings: DecodeSettings) -> "_Draws":
        """Draw from a pool whose labels join the stimulus and the condition."""
        populations = [pool.draw(stream) for stream in streams]
        pairs = [label.split(_SEPARATOR) for label in populations[0].stimulus.values]
        stimulus, condition = np.transpose(pairs)
        return cls(populations, streams, stimulus, condition, fit_options(pool, settings))

    def accuracy(self, trained: str, tested: str) -> Estimate:
        """Average the accuracy over the draws. Within one condition it is cross-validated."""
        runs = [
            decoding.decode(
                self.stimulus,
                population,
                rng=stream,
                train=self.condition == trained,
                test=self.condition == tested,
                **self.options,
            )
            for population, stream in zip(self.populations, self.streams, strict=True)
        ]
        return averaged([run.accuracy for run in runs])
