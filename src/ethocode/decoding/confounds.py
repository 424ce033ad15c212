"""Balance the stimuli over a confound, so that the confound tells a decoder nothing."""

import numpy as np
from numpy.typing import ArrayLike

from ethocode.core import InputError
from ethocode.stats import Labels, Seed, shuffled_by_stratum


def matched_sets(stimulus: ArrayLike, given: ArrayLike, rng: Seed = 0) -> np.ndarray:
    """Draw sets of trials that share their confound, and have one trial of each stimulus.

    A level of the confound gives as many sets as it has trials of its rarest stimulus. In any
    choice of whole sets, the stimulus is independent of the confound. So with the sets as the
    `groups` of `decode`, every training set, test set and shuffle is balanced.

    Parameters
    ----------
    stimulus, given
        One label and one level of the confound for each trial. A trial that lacks either is in no
        set.
    rng
        The seed of the choice of trials. The number of sets does not depend on it.

    Returns
    -------
    np.ndarray
        The positions of the trials, (set, stimulus), with the stimuli sorted and the sets in a
        random order. There may be no sets.

    Examples
    --------
    >>> matched_sets(["a", "a", "b", "b"], given=[1, 2, 2, 3])
    array([[1, 2]])
    """
    labels = Labels.of(stimulus)
    levels = confound_codes(given, len(labels.codes))
    return draw_sets(labels.codes, levels, len(labels.names), np.random.default_rng(rng))


def confound_codes(given: ArrayLike, trials: int) -> np.ndarray:
    """Return each trial's level as a whole number, or -1 if it has none."""
    levels = Labels.of(given, "confound").codes
    if len(levels) != trials:
        raise InputError(
            f"`given` must have one value for each of the {trials:,} trials; got {len(levels):,}."
        )
    return levels


def draw_sets(
    codes: np.ndarray, levels: np.ndarray, stimuli: int, generator: np.random.Generator
) -> np.ndarray:
    """Return matched sets (set, stimulus), from codes in which -1 marks a trial to pass over."""
    usable = np.flatnonzero((codes >= 0) & (levels >= 0))
    if len(usable) == 0:
        return np.empty((0, stimuli), int)
    cells = levels[usable] * stimuli + codes[usable]
    sizes = np.bincount(cells, minlength=(levels.max() + 1) * stimuli)
    by_cell = usable[shuffled_by_stratum(cells, generator)]
    cell_starts = (np.cumsum(sizes) - sizes).reshape(-1, stimuli)
    rarest = sizes.reshape(-1, stimuli).min(axis=1)
    sets = [
        by_cell[starts + np.arange(count)[:, None]]
        for starts, count in zip(cell_starts, rarest, strict=True)
    ]
    return generator.permutation(np.vstack(sets))


def neighbouring_sets(codes: np.ndarray, levels: np.ndarray, stimuli: int) -> np.ndarray:
    """Return matched sets (set, stimulus) that also share their place in the session.

    Trials are read in recorded order until some level has shown every stimulus. Its latest trial of
    each makes a set, and the next set starts afresh. So sets do not overlap in time, and a drift
    moves all trials of a set alike. Labels in long runs give about one set for each change.
    """
    sets = []
    latest_by_level: dict[int, dict[int, int]] = {}
    for trial in np.flatnonzero((codes >= 0) & (levels >= 0)).tolist():
        latest = latest_by_level.setdefault(levels[trial], {})
        latest[codes[trial]] = trial
        if len(latest) == stimuli:
            sets.append([latest[code] for code in range(stimuli)])
            latest_by_level.clear()
    return np.array(sets, int).reshape(-1, stimuli)
