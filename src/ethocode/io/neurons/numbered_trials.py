"""Join spikes and trials that are both numbered, and find out how the spikes are timed."""

import numpy as np
import pandas as pd

from ethocode.core import InputError, Note, NoteKind, counted
from ethocode.io.neurons.keys import RECORDING_KEYS, TRIAL_KEYS, varies_within
from ethocode.io.neurons.onsets import NO_COLUMN
from ethocode.io.options import Columns
from ethocode.io.tables.frames import as_labels, as_numbers

# If subtracting the onsets shrinks the range of the spike times below this share, the spikes are
# not yet timed from those onsets.
_SHRINKAGE = 0.5

_ONSETS_UNUSED = Note(
    "Spike times restart on each trial, so the onset column was not used.", NoteKind.ASSUMED
)


def identity_of_trials(spikes: pd.DataFrame, trials: pd.DataFrame) -> list[str]:
    """Return the columns of both tables that tell one trial from another."""
    keys = ["trial"]
    for key in (*TRIAL_KEYS, "stimulus"):
        if key in trials and varies_within(trials, key, keys) and key in spikes:
            keys.append(key)
    if trials.duplicated(keys).any():
        lacking = next(
            key
            for key in (*TRIAL_KEYS, "stimulus")
            if key in trials and varies_within(trials, key, keys)
        )
        raise InputError(
            f"Trial numbers repeat, so the spike table needs the {lacking} column too."
        )
    if "block" in spikes and "block" not in keys and varies_within(spikes, "block", keys):
        raise InputError(
            "Its trial numbers start again in each block, so the trial table needs a row for each "
            "trial of each block, and the block column too."
        )
    return keys


def in_order_of_numbers(trials: pd.DataFrame) -> pd.DataFrame | None:
    """Put trials in recorded order; None if their numbers, with their blocks, do not give it."""
    keys = ["trial"]
    recordings = [key for key in RECORDING_KEYS if key in trials]
    if "block" in trials and trials.duplicated([*recordings, "trial"]).any():
        keys = ["block", "trial"]
    numbers = pd.DataFrame({key: as_numbers(trials[key]) for key in keys})
    if numbers.isna().any(axis=None) or numbers.join(trials[recordings]).duplicated().any():
        return None
    return trials.loc[numbers.sort_values(keys, kind="stable").index]


def trial_of_each_spike(
    spikes: pd.DataFrame, trials: pd.DataFrame, offset: int | None
) -> np.ndarray:
    """Return the position of each spike's trial in `trials`, or -1 if it is not there.

    `offset` is what the user says to add to the spikes' trial numbers.
    """
    if offset is None:
        _require_same_first_number(spikes["trial"], trials["trial"])
    elif offset != 0:
        spikes = spikes.assign(trial=as_labels(_numbers(spikes["trial"]) + offset))
    keys = identity_of_trials(spikes, trials)
    of_trials, of_spikes = trials[keys], spikes[keys]
    if not _in_lower_case(of_trials).duplicated().any():  # each table may have its own spelling
        of_trials = _in_lower_case(of_trials)
        of_spikes = _in_lower_case(of_spikes)
    position = pd.MultiIndex.from_frame(of_trials).get_indexer(pd.MultiIndex.from_frame(of_spikes))
    if spikes["time"][position >= 0].isna().all():
        raise InputError("No trial number of the spike table is in the trial table.")
    return position


def _in_lower_case(labels: pd.DataFrame) -> pd.DataFrame:
    """Return labels in lower case, converting each distinct one only once."""
    lowered = {}
    for name, cells in labels.items():
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        lowered[name] = pd.Categorical(pd.Series(distinct).astype("str").str.lower()).take(codes)
    return pd.DataFrame(lowered)


def _numbers(labels: pd.Series) -> pd.Series:
    """Return labels as numbers, converting each distinct one only once."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    return as_numbers(pd.Series(distinct)).take(codes).set_axis(labels.index)


def _require_same_first_number(of_spikes: pd.Series, of_trials: pd.Series) -> None:
    """Refuse numbers that are shifted at both ends, as when one table counts from 0.

    A silent trial, or one that was taken out of the trial table, moves only one end.
    """
    spike_numbers = as_numbers(of_spikes.drop_duplicates())
    trial_numbers = as_numbers(of_trials.drop_duplicates())
    at_start = trial_numbers.min() - spike_numbers.min()
    at_end = trial_numbers.max() - spike_numbers.max()
    one_is_from_0 = 0 in (trial_numbers.min(), spike_numbers.min())
    is_shifted = at_start * at_end > 0 and (at_start == at_end or one_is_from_0)
    if is_shifted:
        shift = min(at_start, at_end, key=abs)
        raise InputError(
            f"Its trials are numbered from {spike_numbers.min():g} to {spike_numbers.max():g}, but "
            f"those of the trial table from {trial_numbers.min():g} to {trial_numbers.max():g}. "
            f"Give `trial_offset` as {shift:g} to add that to the spikes' numbers, or as 0 if the "
            "numbers are right."
        )


def disagreeing_stimuli_notes(spikes: pd.DataFrame, trials: pd.DataFrame) -> list[Note]:
    """Warn if the spikes, whose `position` is their trial's, name other stimuli than the trials."""
    if "stimulus" not in spikes:
        return []
    pairs = spikes[["position", "stimulus"]].drop_duplicates().dropna()
    pairs = pairs[pairs["position"] >= 0]
    own = pairs["stimulus"].astype("str").str.casefold().to_numpy()
    listed = trials["stimulus"].astype("str").str.casefold().to_numpy()[pairs["position"]]
    differing = pairs["position"][pd.notna(listed) & (own != listed)].nunique()
    if differing == 0:
        return []
    text = (
        f"The spike table and the trial table give different stimuli for "
        f"{counted(differing, 'trial')}. Those of the trial table were used."
    )
    return [Note(text, NoteKind.SUSPECT_INPUT)]


def are_on_one_clock(spikes: pd.DataFrame, trials: pd.DataFrame, parts: list[str]) -> bool:
    """Tell spikes on the clock of the onsets, which runs through all trials of each recording.

    On such a clock the trials follow one another. Times within trials overlap.
    """
    listed = spikes[spikes["position"] >= 0]
    from_onset = listed["time"] - trials["onset"].to_numpy()[listed["position"]]
    if not _range(from_onset) < _SHRINKAGE * _range(listed["time"]):
        return False
    spans = listed.groupby([*parts, "position"])["time"].agg(["min", "max"]).sort_values("min")
    ends = spans.groupby(level=parts)["max"] if parts else spans["max"]
    return bool((spans["min"] < ends.shift()).mean() < 0.5)


def times_from_onsets(
    spikes: pd.DataFrame, trials: pd.DataFrame, columns: Columns
) -> tuple[pd.Series, list[Note]]:
    """Return the time of each spike of a listed trial, counted from that trial's onset."""
    times = spikes["time"].where(spikes["position"] >= 0)
    if "onset" not in trials or (trials["onset"] == 0).all():
        return times, []
    onsets = trials["onset"]
    from_onset = times - onsets.to_numpy()[spikes["position"]]
    # A silent stretch may lie between the onset and the spikes, so there is a margin.
    margin = _range(times) / 2
    lie_among_spikes = onsets.between(times.min() - margin, times.max() + margin).all()
    ranges = (
        f"Spike times run from {times.min():g} to {times.max():g} s within trials, and the onsets "
        f"from {onsets.min():g} to {onsets.max():g} s"
    )
    if_aligned = f"If spikes are already timed from the onset, give `onset_column` as {NO_COLUMN}."
    if not lie_among_spikes:
        if _are_on_a_session_clock(trials) and not columns.onset_column:
            return times, [_ONSETS_UNUSED]
        raise InputError(f"{ranges}, so they are in different units or clocks. {if_aligned}")
    has_baseline = times.min() < 0  # a time 0 within the trial may well be the onset
    if has_baseline and not columns.onset_column:
        raise InputError(
            f"{ranges}. To subtract the onsets, name their column with `onset_column`. {if_aligned}"
        )
    return from_onset, []


def _are_on_a_session_clock(trials: pd.DataFrame) -> bool:
    """Tell onsets that differ, and rise with the trials' numbers if those give the order."""
    keys = [key for key in TRIAL_KEYS if key in trials]
    ordered = in_order_of_numbers(trials)
    if ordered is None:
        return not trials.duplicated([*keys, "onset"]).any()
    onsets = ordered.groupby(keys, dropna=False)["onset"] if keys else ordered["onset"]
    return not (onsets.diff() <= 0).any()


def _range(times: pd.Series) -> float:
    """Return the largest time minus the smallest, leaving NaN aside."""
    return times.max() - times.min()
