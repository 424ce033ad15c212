"""How responses scatter about a model's drive."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Curve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Noise:
    """A distribution with its natural link: the log likelihood is y drive - partition(drive).

    Attributes
    ----------
    mean, drive
        The link's inverse, and the link.
    variance
        As a function of the mean.
    most
        The largest response that it allows.
    """

    mean: Curve
    drive: Curve
    variance: Curve
    partition: Curve
    most: float

    def log_likelihood(self, response: np.ndarray, drive: np.ndarray) -> np.ndarray:
        """Return it for each sample, apart from terms in the response alone."""
        return response * drive - self.partition(drive)


def _exp(drive: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(drive, 50))


GAUSSIAN = Noise(np.asarray, np.asarray, np.ones_like, lambda drive: drive * drive / 2, np.inf)
NOISES = {
    "gaussian": GAUSSIAN,
    "poisson": Noise(_exp, np.log, np.asarray, _exp, np.inf),
    "bernoulli": Noise(
        lambda drive: 1 / (1 + _exp(-drive)),
        lambda mean: np.log(mean / (1 - mean)),
        lambda mean: mean * (1 - mean),
        lambda drive: np.logaddexp(0, drive),
        1,
    ),
}
