"""The settings of `decode`."""

from dataclasses import dataclass

from ethocode.analyses.experiments.settings import Selection
from ethocode.core import MOST_DRAWS, require_whole

_MOST_RESAMPLES = 10_000


@dataclass(frozen=True, kw_only=True)
class DecodeSettings(Selection):
    """The options of `ethocode decode` and of `analyses.decode`.

    It also has those of `Selection`.

    Parameters
    ----------
    window
        The start and end of the count, in seconds from the onset.
    given
        Columns of the trials to hold fixed: the stimuli are balanced over these confounds.
    interleaved
        The stimuli were randomised, and the rows were sorted afterwards. Onsets overrule this.
    decoder
        lda, gaussian, poisson or correlation.
    folds
        The number of cross-validation folds.
    repeats
        The trials of each stimulus in each fold. By default, as many as there are.
    population_size
        Decode from this many units, drawn at random. By default from all, but the levels of a split
        get equal numbers.
    resamples
        How often to draw the folds, the units and the pairing of separate recordings anew.
    select
        Keep this many units, the best in each training fold.
    permutations
        How often to shuffle the labels for the test.
    span
        The start and end of the time course. By default it surrounds the window.
    bin_width
        The time course's bins, in seconds.
    step
        The time from one bin to the next; half a bin by default.
    seed
        The same seed gives the same numbers.
    """

    window: tuple[float, float]
    given: tuple[str, ...] = ()
    interleaved: bool = False
    decoder: str = "lda"
    folds: int = 5
    repeats: int | None = None
    population_size: int | None = None
    resamples: int = 10
    select: int | None = None
    permutations: int = 199
    span: tuple[float, float] | None = None
    bin_width: float | None = None
    step: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("folds", self.folds, 2)
        require_whole("resamples", self.resamples, 1, _MOST_RESAMPLES)
        require_whole("permutations", self.permutations, 1, MOST_DRAWS)
        if self.repeats is not None:
            require_whole("repeats", self.repeats, 1)
        if self.population_size is not None:
            require_whole("population_size", self.population_size, 1)
        if self.select is not None:
            require_whole("select", self.select, 1)
