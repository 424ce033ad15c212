"""Take what drift adds out of an estimate, and widen its interval, where labels come in runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ethocode.information.samples.sample import Sample
from ethocode.stats import Design, Null, drift_probes, normal_quantile, student_quantile


@dataclass(frozen=True)
class DriftBias:
    """What drift adds to a statistic on average, and the variance of that estimate."""

    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(
        cls, statistic: Callable[[np.ndarray], np.ndarray], stimulus: np.ndarray, times: np.ndarray
    ) -> "DriftBias":
        """Measure it with probes. `statistic` maps orders (order, trial) to (..., order).

        `stimulus` and `times` describe trials that are sorted by stimulus.
        """
        recorded = np.argsort(times)
        probes = drift_probes(stimulus[recorded])
        orders = recorded[np.argsort(probes.codes, axis=1, kind="stable")]
        values = statistic(orders)
        # The faster half of the probes sees little drift, and so shows the statistic's own noise.
        noise = values[..., len(orders) // 2 :].var(axis=-1, ddof=1)
        return cls(values @ probes.weights, noise * np.sum(probes.weights**2))


def allow_for_drift(
    ends: np.ndarray, bias: DriftBias, *, stimuli: int, runs: int, level: float
) -> np.ndarray:
    """Return the value, low and high, (3, ...), from those that take trials for independent.

    The margins for the trials' noise, for the drift, and for the probes' noise add in quadrature.
    """
    value, low, high = ends
    corrected = value - bias.mean
    # The bias is known from few runs, so Student's quantile applies.
    quantile = student_quantile(level, runs)
    # Parts of a breakdown can be negative; their size behaves as information does.
    drift_below, drift_above = _drift_margins(abs(corrected), abs(bias.mean), stimuli - 1, quantile)
    of_probes = normal_quantile(level) ** 2 * bias.variance
    below = np.sqrt((value - low) ** 2 + drift_below**2 + of_probes)
    above = np.sqrt((high - value) ** 2 + drift_above**2 + of_probes)
    return np.stack([corrected, corrected - below, corrected + above])


def shared_margin(bias: np.ndarray, *, stimuli: int, runs: int, level: float) -> np.ndarray:
    """Return the margin that drift gives a response without information.

    Drift then adds a chi-square with K - 1 degrees, whose mean is the bias. The margin keeps the
    sign of that estimate, so that its noise cancels in a mean over units.
    """
    return student_quantile(level, runs) * bias * np.sqrt(2 / (stimuli - 1))


def _drift_margins(
    information: np.ndarray, bias: np.ndarray, contrasts: int, quantile: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far below and above a corrected estimate the truth may lie, for drift alone.

    Information is about the squared length of a vector d of contrasts between stimuli. Drift adds a
    Gaussian error to each, with the variance v = bias / contrasts. The error along d moves the
    length by its own size. Each of the others adds a square, with the variance 2 v^2.
    """
    variance = bias / contrasts
    length = np.sqrt(information + variance)
    along = quantile * np.sqrt(variance)
    across = quantile * variance * np.sqrt(2 * (contrasts - 1))
    below = information - np.maximum(length - along, 0) ** 2
    above = (length + along) ** 2 - information
    return np.hypot(below, across), np.hypot(above, across)


@dataclass(frozen=True)
class DriftCorrection:
    """What the design asks of the estimates from one cell's trials, recorded at `times`."""

    design: Design
    sample: Sample
    times: np.ndarray

    def bias(self, plugin: Callable[[Sample], np.ndarray]) -> DriftBias:
        """Measure what drift adds to a statistic of the sample."""

        def of_orders(orders: np.ndarray) -> np.ndarray:
            letters = self.sample.letters
            probes = [replace(self.sample, letters=letters[..., order]) for order in orders]
            return np.stack([plugin(probe) for probe in probes], axis=-1)

        return DriftBias.of(of_orders, self.sample.stimulus, self.times)

    def apply(
        self, ends: np.ndarray, plugin: Callable[[Sample], np.ndarray], level: float
    ) -> np.ndarray:
        """Return the value, low and high, (3, ...): as they are, freed of drift, or withheld.

        `plugin` is the same measure without a correction for few trials, which is quicker.
        """
        if self.design.null is Null.TRIALS:
            return ends
        if self.design.null is Null.NONE:
            return np.full(ends.shape, np.nan)
        stimuli = len(self.sample.sizes)
        bias = self.bias(plugin)
        return allow_for_drift(ends, bias, stimuli=stimuli, runs=self.design.runs, level=level)
