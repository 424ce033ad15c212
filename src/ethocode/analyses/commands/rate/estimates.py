"""Estimate the rates of every unit, one recording at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from ethocode import information
from ethocode.analyses.commands.rate.settings import RateSettings
from ethocode.analyses.experiments.parts import GIVEN
from ethocode.analyses.tree import measure
from ethocode.core import InputError, Note, NoteKind, counted, listed, recounted_notes
from ethocode.information.rates.repeats import LEAST_REPEATS
from ethocode.io.files import not_analysed
from ethocode.io.repeats import require_a_value_a_bin
from ethocode.spikes import Recording
from ethocode.spikes.recordings import Window

_ENDS = ["value", "low", "high"]
# The measures whose notes are shown, and what follows each note to name its method.
_NOTED = {
    "information_rate": " (Direct method.)",
    "context_tree_rate": " (Context trees.)",
    "upper_bound": "",
    "lower_bound": "",
}

# Datasets over `unit`, by their names in the result tree.
Nodes = dict[str, xr.Dataset]


@dataclass
class Estimator:
    """Estimates the recordings in turn, and gathers their notes.

    Attributes
    ----------
    stimulus
        Its value in each bin, if that is known.
    method_notes, estimated
        The notes of each measure, and the number of estimates that they count among.
    """

    window: Window
    bin_width: float
    stimulus: np.ndarray | None
    settings: RateSettings
    data_notes: list[Note] = field(default_factory=list)
    method_notes: dict[str, list[Note]] = field(default_factory=dict)
    estimated: int = 0

    def counts(self, recording: Recording) -> xr.DataArray:
        """Return a recording's counts (trial, unit, time); NaN where a unit was not observed."""
        return recording.counts(self.window, self.bin_width, None)

    def estimate_all(self, recordings: Sequence[Recording]) -> Nodes:
        """Return the measures of all units. Go on past a refused recording, unless all are."""
        found = []
        errors = []
        for recording in recordings:
            try:
                found += self._of_recording(recording)
            except InputError as error:
                errors.append(error)
                self._skip(recording.unit_names, error)
        if not found:
            raise errors[0]
        return {
            name: xr.concat([nodes[name] for nodes in found], "unit", join="exact")
            for name in found[0]
        }

    def notes(self) -> list[Note]:
        """Return the notes on the data, and each method's, counted over all recordings."""
        noun = "results" if self.settings.given else "units"
        notes = list(self.data_notes)
        for name, own in self.method_notes.items():
            merged = recounted_notes(own, self.estimated, noun)
            notes += [note.revised(f"{note}{_NOTED[name]}") for note in merged]
        return notes

    def _skip(self, units: Sequence[str], error: InputError) -> None:
        """Note that some units were not analysed."""
        note = not_analysed(units[0], f"Unit {listed(units, 3)}: {error}")
        self.data_notes.append(note.revised(concerns=units))

    def _of_recording(self, recording: Recording) -> list[Nodes]:
        """Return the measures of each set of units that were observed in the same repeats."""
        counts = self.counts(recording)
        self.data_notes += counts.attrs["notes"]
        if self.stimulus is not None:
            require_a_value_a_bin("`stimulus`", self.stimulus, counts.sizes["time"])
        counts = counts.drop_attrs()
        if self.settings.given:
            counts = counts.assign_coords({GIVEN: ("trial", recording.trials[GIVEN].to_numpy(str))})
        found = []
        errors = []
        for block in _observed_together(counts):
            try:
                found.append(self._of_block(block, recording.name))
            except InputError as error:
                errors.append((block.unit.values.tolist(), error))
        if not found:
            raise errors[0][1]
        for units, refusal in errors:
            self._skip(units, refusal)
        return found

    def _of_block(self, counts: xr.DataArray, recording: str) -> Nodes:
        """Return the measures of counts with no gaps, within each value of any confound."""
        if not self.settings.given:
            return self._of_repeats(counts)
        strata = self._strata(counts, recording)
        return _averaged([self._of_repeats(stratum) for stratum in strata])

    def _strata(self, counts: xr.DataArray, recording: str) -> list[xr.DataArray]:
        """Split the repeats by the confound, and leave out its values that have too few."""
        labels = counts[GIVEN].values
        values, repeats = np.unique(labels, return_counts=True)
        is_enough = repeats >= LEAST_REPEATS
        confound = " and ".join(self.settings.given)
        if not is_enough.any():
            raise InputError(
                f"No value of {confound} has the {LEAST_REPEATS} repeats that a rate needs. If it "
                "is a number, make a few levels of it with `cut`."
            )
        if not is_enough.all():
            text = (
                f"Left out {counted(repeats[~is_enough].sum(), 'repeat')} of "
                f"{recording or 'the recording'}, whose {confound} ({listed(values[~is_enough])}) "
                f"has fewer than {LEAST_REPEATS}."
            )
            self.data_notes.append(Note(text, NoteKind.LEFT_OUT, concerns=counts.unit.values))
        return [counts.isel(trial=labels == value) for value in values[is_enough]]

    def _of_repeats(self, counts: xr.DataArray) -> Nodes:
        """Return each method's estimates from one set of repeats."""
        width = self.bin_width
        longest = self.settings.max_length
        highest = self.settings.max_frequency
        seed = self.settings.seed
        direct = information.direct_rate(counts, width, max_length=longest, rng=seed)
        by_trees = information.context_tree_rate(counts, width, depth=longest, rng=seed)
        estimates = {
            "information_rate": direct.information,
            "information_per_spike": direct.per_spike,
            "entropy_rate": direct.total_entropy,
            "context_tree_rate": by_trees,
            "upper_bound": information.coherence_upper_bound(counts, width, max_frequency=highest),
        }
        if self.stimulus is not None:
            estimates["lower_bound"] = information.coherence_lower_bound(
                self.stimulus, counts, width, max_frequency=highest
            )
        self.estimated += counts.sizes["unit"]
        for name in _NOTED:
            if name in estimates:
                self.method_notes.setdefault(name, []).extend(estimates[name].notes)

        nodes = {name: measure(estimate) for name, estimate in estimates.items()}
        repeats = np.full(counts.sizes["unit"], counts.sizes["trial"])
        nodes["information_rate"]["trials"] = "unit", repeats
        firing_rate = counts.mean(["trial", "time"]) / width
        nodes["by_length"] = direct.by_length.to_dataset().assign(firing_rate=firing_rate)
        nodes["errors"] = xr.Dataset({"bias": direct.remaining_bias, "left_out": direct.left_out})
        return nodes


def _observed_together(counts: xr.DataArray) -> Iterator[xr.DataArray]:
    """Yield the counts of each set of units that have the same repeats, without the others."""
    is_observed = counts.isel(time=0).notnull().values  # a repeat is missing whole, or not at all
    if is_observed.all():
        yield counts
        return
    patterns, pattern_of_unit = np.unique(is_observed.T, axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        yield counts.isel(trial=pattern, unit=pattern_of_unit.ravel() == index)


def _averaged(strata: Sequence[Nodes]) -> Nodes:
    """Average the measures over a confound's values: I(R; S | C) = sum of p(c) I(R; S | C = c).

    The strata share the stimulus, whose blocks the intervals count, so their errors go together.
    Averaging the ends is exact if they do so fully, and otherwise errs on the wide side.
    """
    joined = {name: xr.concat([nodes[name] for nodes in strata], GIVEN) for name in strata[0]}
    repeats = joined["information_rate"].trials
    share_of_repeats = repeats / repeats.sum(GIVEN)
    means = {}
    for name, node in joined.items():
        weighted = node.drop_vars("trials", errors="ignore") * share_of_repeats
        means[name] = weighted.sum(GIVEN, skipna=False)
    # Bits a second over spikes a second: each value counts by its spikes, and a silent one not.
    spikes = repeats * joined["by_length"].firing_rate
    bits = (joined["information_per_spike"][_ENDS] * spikes).sum(GIVEN, min_count=1)
    means["information_per_spike"] = bits / spikes.sum(GIVEN)
    means["information_rate"]["trials"] = repeats.sum(GIVEN)
    return {name: mean.assign_attrs(joined[name].attrs) for name, mean in means.items()}
