"""Intervals and tests for a population's medians and their differences, by profile likelihood.

An interval holds all values that a quantity takes while the log likelihood stays within some drop
of its peak. So it is as wide and as lopsided as a ridge between two parameters requires.

The drop is set so that the animal is the unit. With n precisely measured animals and k predictors,
twice the drop is exactly (n - 1) log(1 + t^2 / (n - k)), where t is Student's. That formula turns
quantiles of t into drops, and back. If the animals scatter more than the model expects, as when one
group is more variable, t shrinks by the ratio of the sandwich estimate of its error to the model's.
"""

from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting.population.marginal import WEIGHT_DEVIATION, Slope
from ethocode.learning.fitting.population.searches import (
    Link,
    Peak,
    Quantity,
    best_without,
    largest_within,
)
from ethocode.stats import student_quantile

# A null this close to the peak has a p-value over 0.15, so a better one would change no verdict.
_HARMLESS_DROP = 1.0


class Limit(NamedTuple):
    """An end of an interval, and whether the data set it, and not the penalty on large logits."""

    logit: float
    is_from_data: bool


class Difference(NamedTuple):
    """A difference's `value`, the `low` and `high` ends of its interval, and its `p_value`."""

    value: float
    low: float
    high: float
    p_value: float


class Profile:
    """The likelihood of a population around its peak."""

    def __init__(self, peak: Peak) -> None:
        self._peak = peak
        animals, predictors = peak.marginal.design.between.shape
        self._degrees_of_deviation = animals - 1
        self._residual_degrees = animals - predictors

    def limits(self, logit: np.ndarray, degrees: float, level: float) -> list[Limit]:
        """Return the lower and the upper limit of `logit` @ coefficients."""
        drop = self._drop_for(logit, degrees, level)
        best = logit @ self._peak.top.coefficients
        variance_of_penalty = WEIGHT_DEVIATION**2 * (logit @ logit)
        limits = []
        for side in (-1, 1):
            quantity = Quantity(logit[None], np.array([side]), link=np.asarray)
            end = logit @ self._largest(quantity, drop)
            from_penalty = 0.5 * (end**2 - best**2) / variance_of_penalty
            limits.append(Limit(end, is_from_data=from_penalty < drop / 2))
        return limits

    def difference(
        self, logits: np.ndarray, link: Link, degrees: float, level: float
    ) -> Difference:
        """Estimate and test the value at the first of two `logits` less that at the second."""
        peak = self._peak
        contrast = logits[0] - logits[1]
        drop = self._drop_for(contrast, degrees, level)
        # `away` is the size of the difference, and `towards` is its negative.
        side = 1 if contrast @ peak.top.coefficients >= 0 else -1
        away = Quantity(logits, side * np.array([1, -1]), link)
        towards = Quantity(logits, -away.signs, link)
        far_end = self._largest(away, drop)
        near_end = self._largest(towards, drop)
        null = self._best_null(contrast[None])
        # A bent ridge can lead either search astray. If they disagree on whether 0 is within the
        # drop, the one that missed it starts again from the other's result.
        null_is_within = peak.top.value - null.value < drop
        if null_is_within and away.at(near_end) > 0:
            near_end = largest_within(peak, towards, drop, null)
        elif not null_is_within and away.at(near_end) < 0:
            again = best_without(peak, contrast[None], near_end)
            null = max(null, again, key=lambda found: found.value)
        low, high = sorted([side * away.at(near_end), side * away.at(far_end)])
        value = side * away.at(peak.top.coefficients)
        return Difference(value, low, high, self._p_value(null, contrast[None], degrees))

    def joint_p_value(self, contrasts: np.ndarray, degrees: float) -> float:
        """Test that all `contrasts` (contrast, coefficient) are 0."""
        return self._p_value(self._best_null(contrasts), contrasts, degrees)

    def _largest(self, quantity: Quantity, drop: float) -> np.ndarray:
        """Return where a quantity is largest within the drop, which may be beyond a second peak."""
        peak = self._peak
        end = largest_within(peak, quantity, drop, peak.top)
        if peak.rival is None or peak.top.value - peak.rival.value > drop:
            return end
        if quantity.at(peak.rival.coefficients) < quantity.at(end):
            return end
        return largest_within(peak, quantity, drop, peak.rival)

    def _best_null(self, contrasts: np.ndarray) -> Slope:
        """Return the best point at which `contrasts` are 0.

        What they explained can pass to other parameters, or to the spread over animals, and each
        way can have a peak of its own. To miss the highest would make the p-value too small.
        """
        peak = self._peak
        nearest = best_without(peak, contrasts, peak.top.coefficients)
        if peak.top.value - nearest.value < _HARMLESS_DROP:
            return nearest
        as_spread = peak.marginal.design.without(contrasts, peak.top.coefficients)
        nulls = [nearest, best_without(peak, contrasts, as_spread)]
        if peak.rival is not None:
            nulls.append(best_without(peak, contrasts, peak.rival.coefficients))
        return max(nulls, key=lambda null: null.value)

    def _p_value(self, null: Slope, contrasts: np.ndarray, degrees: float) -> float:
        """Turn the drop to the best point under a null hypothesis into F, and that into p."""
        from scipy.special import fdtrc

        drop = max(self._peak.top.value - null.value, 0)
        with np.errstate(over="ignore"):
            squared_t = self._residual_degrees * np.expm1(2 * drop / self._degrees_of_deviation)
        squared_t /= max(self._excess_variance(contrast) for contrast in contrasts)
        return float(fdtrc(len(contrasts), degrees, squared_t / len(contrasts)))

    def _drop_for(self, contrast: np.ndarray, degrees: float, level: float) -> float:
        """Return how far the log likelihood falls at the ends of a contrast's interval."""
        squared_t = student_quantile(level, degrees) ** 2 * self._excess_variance(contrast)
        return float(self._degrees_of_deviation * np.log1p(squared_t / self._residual_degrees) / 2)

    def _excess_variance(self, contrast: np.ndarray) -> float:
        """Return the sandwich (HC2) variance of a contrast over the model's, if that is over 1."""
        direction = self._peak.covariance @ contrast
        influences = self._peak.top.scores @ direction
        sandwich = np.sum(influences**2 / self._peak.marginal.design.residual_share)
        of_model = contrast @ direction * self._degrees_of_deviation / self._residual_degrees
        return max(sandwich / of_model, 1)
