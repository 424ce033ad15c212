"""Find spikes that are listed twice, as when a table was pasted below itself."""

from collections.abc import Mapping

import numpy as np

from ethocode.core import InputError, Note, NoteKind, listed

# Fewer spikes than this may all be doubled by chance, or in an example.
_FEWEST_COPIES = 10
# Sorters leave a few doubles, which change nothing that matters.
_HARMLESS_SHARE = 0.01


def notes_on_copies(trains: Mapping[str, np.ndarray]) -> list[Note]:
    """Refuse a table whose spikes are all listed twice, and warn of units with many such."""
    if _are_all_copied(trains):
        raise InputError(
            "Every spike is listed more than once. Remove the copies, or add the column that tells "
            "them apart, such as session."
        )
    suspects = [unit for unit, train in trains.items() if _has_many_doubles(train)]
    if not suspects:
        return []
    text = f"Many spikes of unit {listed(suspects)} are listed twice, and were counted twice."
    return [Note(text, NoteKind.SUSPECT_INPUT, concerns=suspects)]


def _are_all_copied(trains: Mapping[str, np.ndarray]) -> bool:
    """Tell whether every time comes k > 1 times, or by chance a multiple of that."""
    repeats = []
    for train in trains.values():
        _, own = np.unique(train, return_counts=True)
        if (own == 1).any():
            return False
        repeats.append(own)
    every = np.concatenate(repeats)
    return len(every) >= _FEWEST_COPIES and bool(np.median(every) == np.gcd.reduce(every))


def _has_many_doubles(train: np.ndarray) -> bool:
    """Tell more pairs of equal times than rounding explains.

    Rounding makes about half as many pairs as there are intervals of one tick of the clock.
    """
    times, repeats = np.unique(train, return_counts=True)
    doubles = np.count_nonzero(repeats == 2)
    if doubles < max(_FEWEST_COPIES, _HARMLESS_SHARE * len(train)):
        return False
    intervals = np.diff(times)
    return bool(doubles > 2 * np.count_nonzero(intervals < 1.5 * intervals.min()))
