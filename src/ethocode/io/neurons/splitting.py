"""Keep apart the animals and sessions that share one table of spikes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted, listed
from ethocode.io.neurons.keys import RECORDING_KEYS, varies_within
from ethocode.io.tables.cells import natural_order
from ethocode.io.tables.frames import as_numbers
from ethocode.io.tables.names import matching_columns
from ethocode.spikes import Recording


def recording_keys(spikes: pd.DataFrame, trials: pd.DataFrame | None) -> list[str]:
    """Return the keys, animal or session, by which the spikes are of separate recordings."""
    keys: list[str] = []
    for key in RECORDING_KEYS:
        if key in spikes and _parts_recordings(spikes, trials, key, keys):
            keys.append(key)
    return keys


def _parts_recordings(
    spikes: pd.DataFrame, trials: pd.DataFrame | None, key: str, known: list[str]
) -> bool:
    """Tell whether a key parts recordings, beyond what the `known` keys do."""
    in_trials = trials is not None and key in trials
    if spikes[key].nunique() < 2:
        # One recording can take its own rows from a table of the trials of many.
        return trials is not None and in_trials and _is_among_others(spikes[key], trials[key])
    if known and not varies_within(spikes, key, known):
        return False
    if not varies_within(spikes, key, [*known, "unit"]):
        # Each has units of its own. If they also share the trials, it is a column of the units.
        return trials is None or in_trials
    return not _labels_trials(spikes, key, known)


def _is_among_others(of_spikes: pd.Series, of_trials: pd.Series) -> bool:
    """Tell whether the trials have the spikes' one value, and others too."""
    return of_trials.nunique() > 1 and bool(of_trials.isin(of_spikes.dropna().unique()).any())


def _labels_trials(spikes: pd.DataFrame, key: str, known: list[str]) -> bool:
    """Tell a key that only labels the trials or the stretches of one recording.

    Such are the sessions of a recording that was sorted as a whole, whose clock or trial numbers
    run on; and the animals on the pictures that were shown, which come in turns.
    """
    if "trial" in spikes and not varies_within(spikes, key, [*known, "trial"]):
        trials = spikes[[*known, key, "trial"]].drop_duplicates()
        return key == "session" or _overlap(trials, as_numbers(trials["trial"]), key, known)
    return key == "session" and not _overlap(spikes, spikes["time"], key, known)


def _overlap(rows: pd.DataFrame, values: pd.Series, key: str, known: list[str]) -> bool:
    """Tell whether the ranges of the values of any two levels of a key overlap."""
    groups = [rows[name] for name in (*known, key)]
    spans = values.groupby(groups).agg(["min", "max"]).sort_values("min")
    ends = spans.groupby(level=known)["max"] if known else spans["max"]
    return bool((spans["min"] < ends.shift()).any())


def split(
    recording: Recording, spikes: pd.DataFrame, trials: pd.DataFrame, keys: Sequence[str]
) -> tuple[list[Recording], list[Note]]:
    """Make a recording of each combination of the keys, with its own units and trials."""
    if not keys:
        return [recording], []
    parts = []
    is_used = np.zeros(len(trials), bool)
    units = spikes[[*keys, "unit"]].drop_duplicates().astype(str)
    for values, own_units in units.groupby(list(keys)):
        levels = dict(zip(keys, values, strict=True))
        is_own = _own_trials(trials, levels)
        is_used |= is_own
        names = sorted(own_units["unit"], key=natural_order)
        parts.append(_described(recording.with_units(names).with_trials(is_own), levels))
    parts.sort(key=lambda part: natural_order(part.name))

    notes = _shared_trials_notes(spikes, trials, keys)
    if not is_used.all():
        text = f"Left out {counted((~is_used).sum(), 'trial')} of another {' or '.join(keys)}."
        notes.append(Note(text, NoteKind.LEFT_OUT))
    return parts, notes


def _name(levels: dict[str, str]) -> str:
    """Name a recording, as in "animal m1, session 2"."""
    return ", ".join(f"{key} {value}" for key, value in levels.items())


def _own_trials(trials: pd.DataFrame, levels: dict[str, str]) -> np.ndarray:
    """Flag the trials of one recording. A key that the trials lack fits them all."""
    is_own = np.ones(len(trials), bool)
    for key, value in levels.items():
        if key in trials:
            is_own &= (trials[key] == value).to_numpy()
    if not is_own.any():
        raise InputError(
            f"The trial table has no trial of {_name(levels)}. Spell it alike in both."
        )
    return is_own


def _described(recording: Recording, levels: dict[str, str]) -> Recording:
    """Move the keys from the columns of a recording's tables to the recording itself."""
    columns = [*recording.trials, *recording.units]
    properties: dict[str, object] = {}
    moved = []
    for key, value in levels.items():
        spellings = matching_columns(columns, RECORDING_KEYS[key])
        moved += spellings
        properties[spellings[0] if spellings else key] = value
    return replace(
        recording,
        name=_name(levels),
        animal=levels.get("animal"),
        properties={
            name: value
            for name, value in properties.items()
            if not matching_columns(["animal", "recording"], name)  # those are the fields above
        },
        trials=recording.trials.drop(columns=moved, errors="ignore"),
        units=recording.units.drop(columns=moved, errors="ignore"),
    )


def _shared_trials_notes(
    spikes: pd.DataFrame, trials: pd.DataFrame, keys: Sequence[str]
) -> list[Note]:
    """Warn if recordings all take the same trials; refuse if each plainly had only some."""
    lacking = [key for key in keys if key not in trials]
    for key in lacking:
        if "trial" in spikes:
            have_same_trials = varies_within(spikes, key, ["trial"])
        else:
            have_same_trials = _overlap(spikes, spikes["time"], key, [])
        if not have_same_trials:
            raise InputError(
                f"Each {key} has trials of its own, so the trial table needs the {key} column too."
            )
    if not lacking:
        return []
    text = (
        f"The trial table has no column {listed(lacking)}, so each {lacking[-1]} takes the same "
        "trials. That is right only if each had the same stimuli in the same order, at the same "
        "times."
    )
    return [Note(text, NoteKind.SUSPECT_INPUT)]


def require_one_clock(recording: Recording) -> None:
    """Refuse the trials of several animals or sessions on the clock of one recording."""
    if recording.extent is not None:
        return
    onsets = pd.Series(recording.onsets)
    for key, usual in RECORDING_KEYS.items():
        for name in matching_columns([str(name) for name in recording.trials], usual):
            levels = recording.trials[[name]].set_axis(onsets.index)
            if not _overlap(levels, onsets, name, []):
                continue
            # The animals on pictures come in turns too, but no two trials of those collide.
            closest_own = onsets.sort_values().groupby(levels[name]).diff().min()
            gaps = onsets.sort_values().diff()
            if key == "session" or gaps.min() < min(closest_own, gaps.mean()) / 2:
                raise InputError(
                    f"The trials are of more than one {name}, each on its own clock, but the "
                    f"responses do not say whose they are. Keep their own with `only`, as in "
                    f"{name}={levels[name].iloc[0]}, or give the spikes that column too."
                )
