"""Find spikes that are listed twice, as when a table was pasted below itself."""

from collections.abc import Mapping

import numpy as np

from ethocode.core import InputError, Note, NoteKind, listed

# Fewer spikes than this may all be doubled by chance, or in an example.
_FEWEST_COPIES = 10
# Sorters leave a few doubles, which change nothing that matters.
_HARMLESS_SHARE = 0.01


def notes_on_copies(trains: Mapping[str, np.ndarray]) -> list[Note]:
    """Refuse a unit whose spikes are all listed twice, and warn of one with many such."""
    suspects = []
    for unit, train in trains.items():
        intervals = np.diff(np.sort(train))
        copies = np.count_nonzero(intervals == 0)
        if copies < max(_FEWEST_COPIES, _HARMLESS_SHARE * len(train)):
            continue
        times, repeats = np.unique(train, return_counts=True)
        if len(times) >= _FEWEST_COPIES and np.gcd.reduce(repeats) > 1:
            raise InputError(
                f"Every spike of unit {unit} is listed more than once. Remove the copies, or add "
                "the column that tells them apart, such as session."
            )
        if copies > 2 * _shortest_intervals(intervals):
            suspects.append(unit)
    if not suspects:
        return []
    text = f"Many spikes of unit {listed(suspects)} are listed twice, and were counted twice."
    return [Note(text, NoteKind.SUSPECT_INPUT, concerns=suspects)]


def _shortest_intervals(intervals: np.ndarray) -> int:
    """Count the intervals of one tick of the clock. Rounding makes about half as many ties."""
    positive = intervals[intervals > 0]
    return int(np.count_nonzero(positive < 1.5 * positive.min(initial=np.inf)))
