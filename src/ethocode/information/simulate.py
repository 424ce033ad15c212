"""Neural codes whose information is known exactly, to test an estimator or plan an experiment."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, gammaln, xlogy

from ethocode.checks import InputError
from ethocode.information.entropies import BITS_PER_NAT
from ethocode.stats import Seed


@dataclass(frozen=True)
class Code:
    """The probability of each response under each stimulus.

    Attributes
    ----------
    probability
        (stimulus, response); each row sums to 1.
    responses
        What each column stands for: a count, or a row of letters.
    """

    probability: np.ndarray
    responses: np.ndarray

    def __post_init__(self) -> None:
        if (self.probability < 0).any() or not np.allclose(self.probability.sum(axis=1), 1):
            raise InputError("Each stimulus needs probabilities that are positive and sum to 1.")

    def information(self, trials: ArrayLike = 1) -> float:
        """Return the exact information in bits, with stimuli as frequent as their `trials`."""
        weights = np.broadcast_to(trials, len(self.probability)).astype(float)
        weights /= weights.sum()
        noise = weights @ entr(self.probability).sum(axis=1)
        return float((entr(weights @ self.probability).sum() - noise) * BITS_PER_NAT)

    def sample(
        self, trials: ArrayLike, *, experiments: int | None = None, rng: Seed = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw `trials` trials of each stimulus: labels, and responses (trial[, experiment])."""
        generator = np.random.default_rng(rng)
        sizes = np.broadcast_to(trials, len(self.probability))
        batch = () if experiments is None else (experiments,)
        drawn = [
            generator.choice(len(row), size=(size, *batch), p=row)
            for row, size in zip(self.probability, sizes, strict=True)
        ]
        return np.repeat(np.arange(len(sizes)), sizes), self.responses[np.concatenate(drawn)]


def count_code(means: ArrayLike, *, fano: float = 1.0) -> Code:
    """Make a neuron with one mean count for each stimulus: Poisson, or negative binomial.

    >>> round(count_code([0.0, 50.0]).information(), 6)
    1.0
    """
    mean = np.asarray(means, float)[:, None]
    if fano < 1 or (mean < 0).any():
        raise InputError(f"Means must be 0 or more, and fano 1 or more; got fano={fano}.")
    counts = np.arange(int(mean.max() + 12 * np.sqrt(fano * mean.max()) + 30 * fano))
    if fano == 1:
        log_weight = xlogy(counts, mean)
    else:
        shape = np.maximum(mean / (fano - 1), 1e-300)
        log_weight = gammaln(counts + shape) + counts * np.log(1 - 1 / fano)
    log_weight -= gammaln(counts + 1)
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    return Code(weight / weight.sum(axis=1, keepdims=True), counts)
