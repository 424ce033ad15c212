"""What the order of each recording's trials allows, alone and in a pseudo-population."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from ethocode.analyses.commands.decode.responses import Part
from ethocode.analyses.commands.decode.settings import DecodeSettings
from ethocode.analyses.experiments.parts import GIVEN
from ethocode.analyses.tree import POPULATION, measure
from ethocode.core import Estimate, Note, NoteKind, Severity, listed
from ethocode.decoding.notes import withheld_note
from ethocode.decoding.order import designs_in_a_pool
from ethocode.decoding.validation.runs import plan_runs
from ethocode.decoding.validation.trials import Trials
from ethocode.stats import Labels, Null, pooled_designs

_NEIGHBOURS_POOLED = Note(
    "Where labels come in runs and responses drift, pooling takes only sets of neighbouring "
    "trials, one of each stimulus, so that drift cannot pass for the stimulus.",
    NoteKind.LEFT_OUT,
)


def with_shared_drift(parts: Sequence[Part]) -> list[Part]:
    """Let recordings with one block a stimulus drift, if together they plainly do."""
    first_parts = _one_of_each_recording(parts)
    designs = pooled_designs([part.design for part in first_parts])
    by_source = dict(zip([part.source for part in first_parts], designs, strict=True))
    return [replace(part, design=by_source[part.source]) for part in parts]


def without_confounded(
    parts: Sequence[Part], settings: DecodeSettings, notes: list[Note]
) -> list[Part]:
    """Leave out the parts in which drift cannot be told from the stimulus, and note each design."""
    kept = []
    names_by_note: dict[Note, list[str]] = {}
    for part in parts:
        if _is_confounded(part, settings):
            own_notes: Sequence[Note] = [withheld_note(part.design)]
        else:
            kept.append(part)
            own_notes = part.design.notes()
        for note in own_notes:
            names_by_note.setdefault(note, []).append(part.name)
    for note, names in names_by_note.items():
        text = str(note) if len(names) == len(parts) else f"{note} This concerns {listed(names)}."
        notes.append(note.revised(text, concerns=names))
    return kept


def ready_for_pooling(parts: Sequence[Part], needed: int, notes: list[Note]) -> list[Part]:
    """Mark the parts as pooled, if a level has several; keep those with `needed` sets of trials."""
    if len({part.level for part in parts}) == len(parts):
        return list(parts)
    first_parts = _one_of_each_recording(parts)
    codes = [Labels.of(part.responses["stimulus"]).codes for part in first_parts]
    designs = designs_in_a_pool([part.design for part in first_parts], codes)
    by_source = dict(zip([part.source for part in first_parts], designs, strict=True))
    pooled = [replace(part, design=by_source[part.source], is_pooled=True) for part in parts]
    if any(design.null is Null.RUNS for design in designs):
        notes.append(_NEIGHBOURS_POOLED)
    names = list(dict.fromkeys(part.recording for part in pooled if part.repeats < needed))
    if names:
        text = f"Left out of the pooling, with under {needed} such sets: {listed(names)}."
        notes.append(Note(text, NoteKind.LEFT_OUT, concerns=names, severity=Severity.WARNING))
    return [part for part in pooled if part.repeats >= needed]


def withheld_nodes() -> dict[str, xr.Dataset]:
    """Return the population's main scores, with no numbers."""
    nothing = Estimate(value=np.nan, low=np.nan, high=np.nan, p_value=np.nan)
    return {
        "accuracy": measure({POPULATION: nothing}),
        "balanced_accuracy": measure({POPULATION: nothing}),
        "decoded_information": measure({POPULATION: replace(nothing, unit="bits")}),
    }


def _one_of_each_recording(parts: Sequence[Part]) -> list[Part]:
    """Return one part for each set of trials, since its parts share one design."""
    return list({part.source: part for part in parts}.values())


def _is_confounded(part: Part, settings: DecodeSettings) -> bool:
    """Tell whether the responses drift, and the labels change too seldom for the folds."""
    if part.design.null is not Null.RUNS:
        return part.design.null is Null.NONE
    if min(part.class_sizes.values()) < settings.folds:
        return False  # it is refused for its few trials
    if GIVEN in part.responses.coords:
        return part.repeats < settings.folds
    labels = Labels.of(part.responses["stimulus"].values[part.is_complete])
    return plan_runs(Trials.of(labels), settings.folds, calibrate=False) is None
