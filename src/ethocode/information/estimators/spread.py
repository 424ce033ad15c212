"""How much an estimate of information varies between experiments, and the interval from that."""

from dataclasses import dataclass

import numpy as np

from ethocode.information.samples.sample import Sample

# For a weak code, the variance of the pointwise information is twice its mean: with
# p(r|s) / p(r) = 1 + e, it is about E[e^2], and the mean is about E[e^2] / 2.
WEAK_CODE_SLOPE = 2.0
# Below this many nats, the ratio of that variance to the mean is rounding error.
_NO_INFORMATION = 1e-9


@dataclass(frozen=True)
class Spread:
    """An estimate's variance as a function of the true information I: `floor + slope * I`.

    The usual first-order variance vanishes at I = 0, and is itself biased upwards. Letting the
    variance follow the truth, as Wilson's interval does for a proportion, mends both.
    """

    floor: np.ndarray
    slope: np.ndarray

    def interval(self, estimate: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of the range of truths within `z` deviations of the estimate.

        They are the roots in I of (estimate - I)^2 = z^2 (floor + slope I). Below I = 0 the
        variance stays at the floor.
        """
        null_margin = z * np.sqrt(self.floor)
        shift = z * z * self.slope / 2
        # An estimate far below 0 is bad luck, and must not leave an interval without any truth.
        lifted = np.maximum(estimate, -null_margin / 2)
        half_width = np.sqrt(null_margin**2 + 2 * shift * lifted + shift**2)
        excludes_zero = estimate > null_margin
        low = np.where(excludes_zero, estimate + shift - half_width, estimate - null_margin)
        high = lifted + shift + half_width
        return low, high


@dataclass(frozen=True)
class ChiSquareSpread(Spread):
    """The variance of an estimate that is a likelihood ratio, less its mean under independence.

    It is then scale * (X - degrees), where X is a noncentral chi-square of noncentrality
    I / scale. That is skewed near I = 0, where a normal law would reach about twice too high.
    """

    def interval(self, estimate: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of the range of truths within `z` deviations, on the scale of roots.

        With c = (degrees - 1) / 2, sqrt(X - c) is nearly normal, with the variance 1 and the mean
        sqrt(noncentrality + c). For one degree of freedom that is exact.
        """
        # X has the variance 2 degrees + 4 noncentrality.
        scale = self.slope / 4
        degrees = np.maximum(self.floor / (2 * scale**2), 1)
        offset = (degrees - 1) / 2
        root = np.sqrt(np.maximum(estimate / scale + degrees - offset, 0))
        # An estimate far below 0 is bad luck, and must not leave an interval without any truth.
        lifted = np.maximum(root, np.sqrt(offset) - z / 2)
        low = np.maximum(root - z, 0) ** 2 - offset
        high = (lifted + z) ** 2 - offset
        return scale * low, scale * high


def delta_spread(sample: Sample) -> Spread:
    """Return the delta method's variance, with the term that remains at I = 0.

    There 2 N I is chi-square, with (stimuli - 1) (responses - 1) degrees of freedom.
    """
    degrees = (len(sample.sizes) - 1) * (sample.marginal.occupied - 1)
    return Spread(floor=degrees / (2 * sample.trials**2), slope=variance_slope(sample))


def variance_slope(sample: Sample) -> np.ndarray:
    """Return the variance that each nat of information adds, for each cell."""
    information, variance = _pointwise_moments(sample)
    per_nat = np.full(len(sample), WEAK_CODE_SLOPE)
    np.divide(variance, information, out=per_nat, where=information > _NO_INFORMATION)
    # A code that looks perfect may still err on one trial in N, which would cost ln(N) / N.
    unseen_error = (np.log(sample.trials) / sample.trials) ** 2 / sample.stimulus_entropy
    return np.maximum(per_nat, 0) / sample.trials + unseen_error


def _pointwise_moments(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's mean of ln p(r|s) / p(r), and its variance within stimuli."""
    conditional, words = sample.conditional_with_words(sample.as_recorded)
    start_of_cell = np.repeat(sample.marginal.starts, len(sample.sizes))
    overall = sample.marginal.frequency[conditional.repeat(start_of_cell) + words]
    pointwise = np.log(conditional.frequency / overall)
    mean = conditional.sum(conditional.frequency * pointwise)
    variance = conditional.sum(conditional.frequency * pointwise**2) - mean**2
    return sample.average(mean)[:, 0], sample.average(variance)[:, 0]
