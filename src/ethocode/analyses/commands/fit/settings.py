"""The settings of `fit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ethocode.core import require_whole

_MOST_COPIES = 10_000


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """The options of `ethocode fit` and of `analyses.fit`.

    Parameters
    ----------
    models
        Such as delta, step, kalman, td or delta+lapse+perseveration. By default a usual few.
    pooling
        Fit each animal, all at once, or a population. auto is a population from 3 animals on.
    fixed
        The values at which to hold parameters, in the models that have them.
    free
        Also fit these parameters, in the models that have them.
    bounds
        The range of each of these parameters, in the models that have them. They are then fitted.
    shifted
        The only parameters that groups, conditions and covariates may shift. By default all.
    starts
        How many searches each fit runs.
    recovery
        Simulate this many copies of the experiment from each model, and fit them again.
    seed
        The same seed gives the same numbers.
    """

    models: tuple[str, ...] = ()
    pooling: Literal["auto", "animal", "pooled", "hierarchical"] = "auto"
    fixed: Mapping[str, float] | None = None
    free: tuple[str, ...] = ()
    bounds: Mapping[str, tuple[float, float]] | None = None
    shifted: tuple[str, ...] = ()
    starts: int = 4
    recovery: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole("recovery", self.recovery, 0, _MOST_COPIES)
