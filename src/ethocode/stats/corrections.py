"""Correct for many tests: for the chance of any false alarm, or for the share of false ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethocode.stats.p_values import TIE, monte_carlo_p

# Dividing by a small standard deviation magnifies rounding, so scores tie more loosely.
_SCORE_TIE = 1e-7
_HIGH_QUANTILE = 0.95


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values for each other by Holm's step-down method.

    Parameters
    ----------
    p_values
        A family of tests on the last axis. NaN marks a test that was not made.

    Returns
    -------
    np.ndarray
        The corrected p-values, in the same order.

    References
    ----------
    Holm (1979). A simple sequentially rejective multiple test procedure.

    Examples
    --------
    >>> holm([0.01, np.nan, 0.04, 0.03])
    array([0.03,  nan, 0.06, 0.06])
    """
    p = np.asarray(p_values, float)
    order = np.argsort(p, axis=-1)  # NaN goes last
    ascending = np.take_along_axis(p, order, axis=-1)
    tests = (~np.isnan(p)).sum(axis=-1, keepdims=True)
    remaining_tests = tests - np.arange(p.shape[-1])
    corrected = np.maximum.accumulate(remaining_tests * ascending, axis=-1)
    corrected = np.minimum(corrected, 1)
    return np.take_along_axis(corrected, np.argsort(order, axis=-1), axis=-1)


def benjamini_hochberg(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values so that, of the tests at or below a level, at most that share is false.

    Parameters
    ----------
    p_values
        One family of tests, in any shape. NaN marks a test that was not made.

    Returns
    -------
    np.ndarray
        The adjusted p-values, in the same shape.

    References
    ----------
    Benjamini & Hochberg (1995). Controlling the false discovery rate.

    Examples
    --------
    >>> benjamini_hochberg([0.01, np.nan, 0.04, 0.03])
    array([0.03,  nan, 0.04, 0.04])
    """
    # SciPy has this too, but importing scipy.stats takes longer than a small analysis.
    adjusted = np.array(p_values, float)
    is_made = ~np.isnan(adjusted)
    p = adjusted[is_made]
    largest_first = np.argsort(-p)
    ranks = np.arange(len(p), 0, -1)
    p[largest_first] = np.minimum.accumulate(p[largest_first] * len(p) / ranks)
    adjusted[is_made] = p
    return adjusted


@dataclass(frozen=True)
class MaxStatistic:
    """What a batch of tests keeps, so that it can be corrected together with other batches.

    Attributes
    ----------
    score
        Each test's statistic in standard deviations of its own null, in the batch's shape.
    maxima
        For each draw from the null, the largest score in the batch.
    """

    score: np.ndarray
    maxima: np.ndarray


@dataclass(frozen=True)
class NullSummary:
    """What a block of tests keeps of its null draws.

    Attributes
    ----------
    p_value, high
        For each test, the uncorrected p-value and the 95th percentile of the draws.
    score
        Each observed value in standard deviations of its own null, so that tests compare.
    maxima
        For each draw, the largest score in the block.
    """

    p_value: np.ndarray
    high: np.ndarray
    score: np.ndarray
    maxima: np.ndarray

    @classmethod
    def of(cls, observed: np.ndarray, null: np.ndarray) -> "NullSummary":
        """Summarise a block of tests.

        Parameters
        ----------
        observed
            Each test's statistic. It has no physical unit, as bits and correlations have none.
        null
            The draws, (test, draw). A draw is one permutation that all tests share.

        Returns
        -------
        NullSummary
            Arrays that do not hold on to the draws.
        """
        scores = _standard_scores(observed, null)
        draws = null.shape[1]
        rank = min(int(_HIGH_QUANTILE * (draws + 1)), draws) - 1
        return cls(
            p_value=monte_carlo_p(observed, null, scale=1),
            high=np.partition(null, rank, axis=1)[:, rank].copy(),
            score=scores[:, 0].copy(),
            maxima=scores[:, 1:].max(axis=0),
        )


def max_statistic_p(score: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Correct for all tests at once, by comparing each score with the null of the largest.

    Parameters
    ----------
    score
        Each test's score.
    maxima
        For each draw from the null, the largest score of any test.

    Returns
    -------
    np.ndarray
        Each test's corrected p-value.

    References
    ----------
    Nichols & Holmes (2002). Nonparametric permutation tests for functional neuroimaging.

    Examples
    --------
    >>> max_statistic_p(np.array([0.5, 4.0]), np.array([1.0, 2.0, 3.0]))
    array([1.  , 0.25])
    """
    smaller = np.searchsorted(np.sort(maxima), score - _SCORE_TIE)
    at_least = len(maxima) - smaller
    p_value = (1 + at_least) / (1 + len(maxima))
    return np.where(np.isnan(score), np.nan, p_value)


def _standard_scores(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return z-scores (test, 1 + draw), the observed first; -inf for a test that never varies."""
    # Scaling by data and draws together treats them alike, which keeps the test exact.
    scores = np.column_stack([observed, null])
    scores -= scores.mean(axis=1, keepdims=True)
    deviation = np.sqrt(np.einsum("ij,ij->i", scores, scores) / scores.shape[1])
    varies = deviation > TIE
    scores /= np.where(varies, deviation, 1)[:, None]
    scores[~varies] = -np.inf
    scores[np.isnan(observed), 0] = np.nan
    return scores
