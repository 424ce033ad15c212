"""How a drive becomes a response: its mean, the probability of what was seen, and draws of it.

A response runs from `naive` at strength 0 to `ceiling` at strength 1. A neural signal is a
`baseline` plus a `gain` times the prediction error. The kinds differ in their noise.

A drive is (trial, variant, sequence), for the `trials` of the data that a slice names.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, gammaln, log_ndtr, ndtr

from ethocode.learning.fitting.observations import Observations

# By name, each an array that broadcasts to (variant, sequence).
Parameters = dict[str, np.ndarray]

# Fitted probabilities stay this far from 0 and 1, so that one response cannot be impossible.
_LEAST_PROBABILITY = 1e-9


class Responding(ABC):
    """One kind of response, with these `values` of its parameters, on some `trials` of the data."""

    def __init__(self, values: Parameters, data: Observations, trials: slice) -> None:
        self._values = values
        self._data = data
        self._trials = trials
        self._response = data.response[trials, None]

    def mean(self, drive: np.ndarray) -> np.ndarray:
        """Return the expected response."""
        return self._line(drive)

    @abstractmethod
    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        """Return the log probability, or the log density, of the responses that were seen."""

    @abstractmethod
    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        """Draw a response for each drive."""

    def _line(self, drive: np.ndarray) -> np.ndarray:
        """Return the point on the line from `naive` to `ceiling`."""
        return self._values["naive"] + (self._values["ceiling"] - self._values["naive"]) * drive


class _Binary(Responding):
    """A response that is 1 with a probability on the line."""

    def mean(self, drive: np.ndarray) -> np.ndarray:
        return self._line(drive.clip(0, 1))

    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        if_naive, if_learned = binary_chances(self._values, self._response)
        return np.log(if_naive + (if_learned - if_naive) * drive.clip(0, 1))

    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        return generator.random(drive.shape) < self.mean(drive)


class _Continuous(Responding):
    """Gaussian noise of deviation `sd` about the line."""

    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        return self._log_density(self._standardised(drive))

    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        return generator.normal(self._line(drive), self._values["sd"])

    def _standardised(self, drive: np.ndarray) -> np.ndarray:
        """Return the responses' distances from the line, in deviations."""
        return (self._response - self._line(drive)) / self._values["sd"]

    def _log_density(self, standardised: np.ndarray) -> np.ndarray:
        """Return the Gaussian's log density."""
        return -0.5 * standardised**2 - np.log(self._values["sd"] * np.sqrt(2 * np.pi))


class _Share(_Continuous):
    """A continuous response that is censored at 0 and at the whole (Tobin 1958)."""

    def mean(self, drive: np.ndarray) -> np.ndarray:
        # clip(x, 0, whole) = max(x, 0) - max(x - whole, 0)
        line = self._line(drive)
        return self._positive_part(line) - self._positive_part(line - self._data.whole)

    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        standardised = self._standardised(drive)
        terms = self._log_density(standardised)
        is_none = np.broadcast_to(self._response <= 0, terms.shape)
        is_whole = np.broadcast_to(self._response >= self._data.whole, terms.shape)
        terms[is_none] = log_ndtr(standardised[is_none])
        terms[is_whole] = log_ndtr(-standardised[is_whole])
        return terms

    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        return super().draw(drive, generator).clip(0, self._data.whole)

    def _positive_part(self, centre: np.ndarray) -> np.ndarray:
        """Return the mean of max(x, 0) for a Gaussian x: centre * Phi(z) + sd * phi(z)."""
        sd = self._values["sd"]
        z = centre / sd
        return centre * ndtr(z) + sd * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)


class _Signal(_Continuous):
    """Gaussian noise about a line in the prediction error, with its own line at the cue."""

    def _line(self, drive: np.ndarray) -> np.ndarray:
        return self._at_each_moment("baseline") + self._at_each_moment("gain") * drive

    def _at_each_moment(self, name: str) -> np.ndarray:
        """Return a parameter's value at the cue or at the US, whichever each trial holds."""
        at_us = self._values.get(name, 0.0)
        at_cue = self._values.get(f"cue_{name}", 0.0)
        return np.where(self._data.is_at_cue[self._trials, None], at_cue, at_us)


class _Count(Responding):
    """A negative binomial count, whose variance is mean + `dispersion` * mean^2."""

    def mean(self, drive: np.ndarray) -> np.ndarray:
        return np.maximum(self._line(drive), _LEAST_PROBABILITY)

    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        count = self._response
        shape = 1 / self._values["dispersion"]
        odds = self.mean(drive) / shape
        ways = gammaln(count + shape) - gammaln(shape) - gammaln(count + 1)
        return ways + count * np.log(odds) - (count + shape) * np.log1p(odds)

    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        shape = 1 / self._values["dispersion"]
        return generator.poisson(generator.gamma(shape, self.mean(drive) / shape))


class _Successes(Responding):
    """A beta-binomial share of attempts, any two of which on one trial have a `correlation`."""

    def mean(self, drive: np.ndarray) -> np.ndarray:
        return inside_0_and_1(self._line(drive.clip(0, 1)))

    def log_probability(self, drive: np.ndarray) -> np.ndarray:
        attempts = self._data.attempts[self._trials, None]
        successes = np.round(self._response * attempts)
        failures = attempts - successes
        a, b = self._beta_shapes(drive)
        ways = gammaln(attempts + 1) - gammaln(successes + 1) - gammaln(failures + 1)
        return ways + betaln(successes + a, failures + b) - betaln(a, b)

    def draw(self, drive: np.ndarray, generator: Generator) -> np.ndarray:
        attempts = self._data.attempts[self._trials, None].astype(int)
        return generator.binomial(attempts, generator.beta(*self._beta_shapes(drive))) / attempts

    def _beta_shapes(self, drive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a and b, for the mean a / (a + b) and the correlation 1 / (a + b + 1)."""
        total = 1 / self._values["correlation"] - 1
        mean = self.mean(drive)
        return mean * total, (1 - mean) * total


RESPONDING: dict[str, type[Responding]] = {
    "binary": _Binary,
    "continuous": _Continuous,
    "share": _Share,
    "count": _Count,
    "successes": _Successes,
    "signal": _Signal,
}


def inside_0_and_1(probability: np.ndarray) -> np.ndarray:
    """Return a probability whose logarithm is finite, as is that of its complement."""
    return probability.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


def binary_chances(values: Parameters, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability of these responses at strength 0, and at strength 1."""
    # |1 - response - p| is p for a response of 1, and 1 - p for a response of 0.
    if_naive = np.abs(1 - response - inside_0_and_1(values["naive"]))
    if_learned = np.abs(1 - response - inside_0_and_1(values["ceiling"]))
    return if_naive, if_learned
