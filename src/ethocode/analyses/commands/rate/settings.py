"""The settings of `rate`."""

from dataclasses import dataclass

from ethocode.analyses.experiments.settings import Selection


@dataclass(frozen=True, kw_only=True)
class RateSettings(Selection):
    """The options of `ethocode rate` and of `analyses.rate`.

    It also has those of `Selection`.

    Parameters
    ----------
    window
        The start and end of a repeat, in seconds from its onset. For an array, by default all.
    given
        Columns of the repeats to hold fixed, such as running: rates are found within each value.
    max_length
        The longest word and the longest context, in bins.
    max_frequency
        Where the bounds stop, in Hz: the stimulus's bandwidth.
    seed
        The same seed gives the same rotations of the repeats, and tests of differences.
    """

    window: tuple[float, float] | None = None
    given: tuple[str, ...] = ()
    max_length: int = 10
    max_frequency: float | None = None
    seed: int = 0
