"""Test any measure of a series against shuffles of that series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import parallel_map
from ethocode.core import LEAST_DRAWS, MOST_DRAWS, Estimate, require_whole
from ethocode.dynamics.nulls.surrogates import draw_surrogate
from ethocode.dynamics.series import as_series
from ethocode.stats import Seed, seeds, two_sided_p
from ethocode.stats.p_values import largest_size


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Shuffled(Estimate):
    """An estimate whose `p_value` is against shuffles.

    Attributes
    ----------
    shuffled
        The mean value of the shuffles.
    """

    shuffled: float


def against_shuffles(
    measure: Callable[[np.ndarray], Estimate], x: ArrayLike, shuffles: int = 199, rng: Seed = 0
) -> Shuffled:
    """Test whether a measure of a series depends on the order of its values.

    Rejection shows dependence of some kind, not chaos.

    Parameters
    ----------
    measure
        Makes one estimate from a series.
    x
        The series; NaN marks a gap, which stays in its place.
    shuffles
        How many to draw. The test is two-sided, so p cannot fall below 2 / (shuffles + 1).
    rng
        The seed.

    Returns
    -------
    Shuffled
        The measure of the series, with its own interval and the p-value of this test.

    References
    ----------
    Theiler, Eubank, Longtin, Galdrikian & Farmer (1992). Testing for nonlinearity in time series:
    the method of surrogate data.

    Examples
    --------
    >>> from ethocode.dynamics import dfa, simulate
    >>> against_shuffles(lambda x: dfa(x).exponent, simulate.linear_noise(2000), 99).p_value
    0.02
    """
    require_whole("shuffles", shuffles, LEAST_DRAWS, MOST_DRAWS)
    series = as_series(x)
    observed = measure(series)

    def measure_shuffle(seed: np.random.SeedSequence) -> float:
        """Return the measure's value for one shuffle."""
        return measure(draw_surrogate(series, "shuffle", seed)).value

    null = parallel_map(measure_shuffle, seeds(rng, shuffles), label="Shuffles")
    # A measure that ignores order may be 0 but for rounding. Its interval then shows its size.
    scale = float(largest_size(np.array([observed.low, observed.high, *null])))
    return Shuffled(
        value=observed.value,
        low=observed.low,
        high=observed.high,
        p_value=two_sided_p(observed.value, null, scale=scale),
        p_corrected=observed.p_corrected,
        unit=observed.unit,
        method=observed.method,
        notes=observed.notes,
        level=observed.level,
        bounds=observed.bounds,
        shuffled=float(np.mean(null)),
    )
