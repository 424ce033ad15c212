"""Turn a user's labels and responses into blocks of cells that share their trials."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ethocode.compute import blocks, parallel_map
from ethocode.core import Batch, InputError, Note, NoteKind, counted, require_at_most
from ethocode.information.samples.coding import (
    are_categories,
    as_numbers,
    category_codes,
    indicators,
)
from ethocode.information.samples.counts import as_counts
from ethocode.information.samples.drift import DriftCorrection
from ethocode.information.samples.histograms import checked_alphabet
from ethocode.information.samples.sample import Sample, default_alphabet
from ethocode.stats import (
    Design,
    Labels,
    design_of,
    marked_interleaved,
    recorded_order,
    trials_first,
)

# A block should fit in the cache. But each block draws its permutations anew, which a few cells
# would not repay, so it may grow to hold `_WORTHWHILE_CELLS`.
_VALUES_AT_ONCE = 2**18
_WORTHWHILE_CELLS = 250
_MOST_VALUES_AT_ONCE = 2**22
_MOST_STIMULI = 30_000
_MOST_LETTERS = 10_000

_NO_ESTIMATE = Note(
    "Too few trials were recorded for an estimate, so the value is NaN.", NoteKind.TOO_FEW
)


@dataclass(frozen=True)
class Block:
    """Some cells that were recorded on the same trials.

    Attributes
    ----------
    cells
        Their positions in the flattened batch.
    values
        Their responses, (trial, cell, letter).
    trials, stimulus
        Every labelled trial, sorted by stimulus, and that stimulus.
    present
        Which of those trials to use for these cells.
    """

    cells: np.ndarray
    values: np.ndarray
    trials: np.ndarray
    stimulus: np.ndarray
    present: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The number of trials of each stimulus that has any."""
        sizes = np.bincount(self.stimulus[self.present])
        return sizes[sizes > 0]

    @property
    def times(self) -> np.ndarray:
        """When each trial that is present was recorded, counted in trials."""
        return self.trials[self.present]

    @property
    def letters(self) -> np.ndarray:
        """The responses as (cell, letter, trial)."""
        return self.values[self.trials[self.present]].transpose(1, 2, 0)

    def sample(
        self, seed: np.random.SeedSequence, alphabet: float | None = None, pseudocount: float = 0.5
    ) -> Sample:
        """Check that the responses are counts, and lay them out for the estimators."""
        counts = as_counts(self.letters, "responses")
        sample = Sample(self.sizes, counts, default_alphabet(counts), seed, pseudocount)
        if alphabet is not None:
            distinct_words = sample.words.max() + 1
            sample.alphabet[:] = checked_alphabet(alphabet, distinct_words)
        return sample

    def split(self, condition: Labels | None) -> list["Block"]:
        """Split the trials by a condition."""
        if condition is None:
            return [self]
        codes = condition.codes[self.trials]
        return [replace(self, present=self.present & (codes == code)) for code in np.unique(codes)]

    def strata(self, condition: Labels | None) -> list["Block"]:
        """Split the trials by a condition, and keep the parts that can show information."""
        return [part for part in self.split(condition) if _design_problem(part.sizes) is None]

    def restrict(self, orders: np.ndarray) -> np.ndarray:
        """Turn orders (order, trial) of all the trials into orders of those present."""
        if self.present.all():
            return orders
        rank_among_present = np.cumsum(self.present) - 1
        kept = orders[self.present[orders]]
        return rank_among_present[kept].reshape(len(orders), -1)


@dataclass(frozen=True)
class Responses:
    """A user's labels and responses, checked against each other.

    Attributes
    ----------
    labels
        The stimulus of each trial.
    values
        The responses, (trial, cell, letter), with NaN where a trial was not recorded.
    batch
        The axes that were flattened into cells.
    categorical
        Whether the values were text, so that their order means nothing.
    interleaved
        Whether they came marked as sorted after a randomised experiment.
    rows
        If the responses came with onsets, the user's row of each trial, in recorded order.
    """

    labels: Labels
    values: np.ndarray
    batch: Batch
    categorical: bool
    interleaved: bool = False
    rows: np.ndarray | None = None

    @classmethod
    def of(
        cls, stimulus: ArrayLike, response: ArrayLike, word: int | Hashable | None
    ) -> "Responses":
        """Check that labels and responses pair up, and flatten the batch."""
        labels = Labels.of(stimulus)
        require_at_most(len(labels.names), _MOST_STIMULI, "stimuli", "Group them into classes.")
        array = trials_first(stimulus, response)
        problem = _design_problem(np.bincount(labels.codes[labels.codes >= 0]))
        if problem is not None:
            raise InputError(problem)

        word_dims = _word_dims(array, response, word)
        batch = Batch.of(
            array.drop_vars("interleaved", errors="ignore"), [array.dims[0], *word_dims]
        )
        values = array.transpose(..., *word_dims).values.reshape(len(array), batch.size, -1)
        require_at_most(values.shape[2], _MOST_LETTERS, "letters a word", "Use shorter words.")
        categorical = are_categories(response, values)
        numbers = category_codes(values) if categorical else as_numbers(values)
        responses = cls(labels, numbers, batch, categorical, marked_interleaved(array))
        return responses.sorted_by(recorded_order(array))

    @property
    def word_length(self) -> int:
        """The number of letters in a response."""
        return self.values.shape[2]

    def sorted_by(self, rows: np.ndarray | None) -> "Responses":
        """Put the trials in the order of their onsets; None says that there are no onsets."""
        if rows is None:
            return self
        labels = replace(self.labels, codes=self.labels.codes[rows])
        return replace(self, labels=labels, values=self.values[rows], rows=rows)

    def in_same_order(self, labels: Labels) -> Labels:
        """Put further labels, given for the user's rows, in the order of these trials."""
        if self.rows is None:
            return labels
        return replace(labels, codes=labels.codes[self.rows])

    def design(self, condition: Labels | None = None, *, interleaved: bool = False) -> Design:
        """Find out what the order of the trials allows."""
        evidence = indicators(self.values) if self.categorical else self.values
        strata = None if condition is None else condition.codes
        has_onsets = self.rows is not None  # they overrule the user's word
        interleaved = (interleaved or self.interleaved) and not has_onsets
        return design_of(self.labels.codes, evidence, strata=strata, interleaved=interleaved)

    def split(self, most_cells: int) -> tuple[list[Block], tuple[Note, ...]]:
        """Return the blocks that can be estimated, and notes on whatever was left out."""
        trials = trials_by_stimulus(self.labels)
        stimulus = self.labels.codes[trials]
        block_size = min(most_cells, _cells_at_once(len(trials) * self.word_length))

        found = []
        missing_trials = np.zeros(self.batch.size, int)
        unusable = np.zeros(self.batch.size, bool)
        for present, cells in self._group_by_recorded_trials(trials):
            problem = _design_problem(np.bincount(stimulus[present]))
            if problem is not None:
                unusable[cells] = True
                continue
            missing_trials[cells] = (~present).sum()
            for part in blocks(len(cells), block_size):
                values = self.values[:, _as_slice(cells[part])]
                found.append(Block(cells[part], values, trials, stimulus, present))
        if not found:
            raise InputError(f"Too many responses are missing (NaN). {problem}")
        return found, self._notes(missing_trials, unusable)

    def map_cells(
        self,
        function: Callable[[Sample, DriftCorrection], np.ndarray],
        seed: np.random.SeedSequence,
        note_conditions: Mapping[Note, Callable[[Sample], bool]],
        design: Design,
    ) -> tuple[np.ndarray, tuple[Note, ...]]:
        """Apply a function to every cell on its own; return (cell, ...) and the notes.

        `note_conditions` tells, for each possible note, whether it applies to a cell.
        """

        def apply(block: Block) -> tuple[np.ndarray, list[Note]]:
            """Return one cell's result, and the notes that apply to it."""
            if len(block.sizes) < len(self.labels.names):
                raise InputError("A stimulus has no recorded trial for some unit; leave one out.")
            sample = block.sample(seed)
            result = function(sample, DriftCorrection(design, sample, block.times))
            cell_notes = [note for note, applies in note_conditions.items() if applies(sample)]
            return result, cell_notes

        found, notes = self.split(most_cells=1)
        outputs = parallel_map(apply, found, label="Units")
        first_result, _ = outputs[0]
        values = np.full((self.batch.size, *first_result.shape), np.nan)
        flags = {note: np.zeros(self.batch.size, bool) for note in note_conditions}
        for block, (result, cell_notes) in zip(found, outputs, strict=True):
            values[block.cells] = result
            for note in cell_notes:
                flags[note][block.cells] = True
        return values, notes + design.notes(tested=False) + self.batch.notes(flags)

    def _group_by_recorded_trials(self, trials: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each pattern of recorded trials, as a mask, with the cells that have it."""
        has_gaps = self.values.dtype.kind == "f" and np.isnan(self.values.min())
        if not has_gaps:
            return [(np.ones(len(trials), bool), np.arange(self.batch.size))]
        present = ~np.isnan(self.values).any(axis=2)[trials].T
        groups: dict[bytes, list[int]] = {}
        for cell, pattern in enumerate(np.packbits(present, axis=1)):
            groups.setdefault(pattern.tobytes(), []).append(cell)
        return [(present[cells[0]], np.array(cells)) for cells in groups.values()]

    def _notes(self, missing_trials: np.ndarray, unusable: np.ndarray) -> tuple[Note, ...]:
        """Count the trials without a label or a response, and the cells without an estimate."""
        left_out = Note(
            f"Left out up to {counted(missing_trials.max(), 'trial')} with a missing response.",
            NoteKind.LEFT_OUT,
        )
        flags = {left_out: missing_trials > 0, _NO_ESTIMATE: unusable}
        return self.labels.notes() + self.batch.notes(flags)


def trials_by_stimulus(labels: Labels) -> np.ndarray:
    """Return the labelled trials, one stimulus after another, each in its recorded order."""
    by_stimulus = np.argsort(labels.codes, kind="stable")
    return by_stimulus[labels.codes[by_stimulus] >= 0]


def _cells_at_once(values_per_cell: int) -> int:
    """Return how many cells make a block."""
    worthwhile = min(_WORTHWHILE_CELLS, _MOST_VALUES_AT_ONCE // values_per_cell)
    return max(_VALUES_AT_ONCE // values_per_cell, worthwhile)


def _design_problem(sizes: np.ndarray) -> str | None:
    """Say why these numbers of trials a stimulus cannot show information; None if they can."""
    stimuli = np.count_nonzero(sizes)
    if stimuli < 2:
        return f"Information needs at least 2 different stimuli; got {stimuli}."
    if sizes.max() < 2:
        return (
            f"Too few trials: each of the {stimuli:,} stimuli occurs once, so signal cannot be "
            "told from noise. Repeat the stimuli, group them into classes, or use "
            "continuous_information."
        )
    return None


def _word_dims(
    array: xr.DataArray, response: ArrayLike, word: int | Hashable | None
) -> list[Hashable]:
    """Return the name of the dimension that holds the letters, in a list; empty without one."""
    if word is None:
        return []
    # A number counts the axes as the user gave them, before the trials were put first.
    dims = response.dims if isinstance(response, xr.DataArray) else array.dims
    name = word
    if isinstance(word, Integral) and -len(dims) <= int(word) < len(dims):
        name = dims[int(word)]
    if name not in array.dims[1:]:
        raise InputError(
            f"`word` must be an axis of the responses other than the trials; got {word!r}, and "
            f"they have the dimensions {dict(array.sizes)}."
        )
    return [name]


def _as_slice(cells: np.ndarray) -> slice | np.ndarray:
    """Return neighbouring cells as a slice, which selects them without a copy."""
    if cells[-1] - cells[0] == len(cells) - 1:
        return slice(cells[0], cells[-1] + 1)
    return cells
