"""Compare two groups, with the animal as the unit."""

import numpy as np
from numpy.typing import ArrayLike

from ethocode.checks import InputError
from ethocode.stats.estimate import Estimate
from ethocode.stats.intervals import student_quantile
from ethocode.stats.permutation import Seed, monte_carlo_p, seeds, trial_orders


def group_difference(
    first: ArrayLike,
    second: ArrayLike,
    permutations: int = 9999,
    rng: Seed = 0,
    *,
    level: float = 0.95,
) -> Estimate:
    """Return the first mean less the second, with Welch's interval. NaN is skipped.

    The test permutes animals between the groups and ranks Welch's t, so that unequal spreads do
    not pass for unequal means.

    >>> group_difference([4, 5, 6], [1, 2, 3]).value
    3.0
    """
    a, b = (
        values[~np.isnan(values)]
        for values in (np.asarray(first, float), np.asarray(second, float))
    )
    if min(len(a), len(b)) < 2:
        raise InputError(f"Too few animals: each group needs 2; got {len(a)} and {len(b)}.")
    pooled, sizes = np.r_[a, b], np.array([len(a), len(b)])

    def welch(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = np.split(rows, [len(a)], axis=1)
        variances = np.column_stack([part.var(axis=1, ddof=1) for part in parts]) / sizes
        return parts[0].mean(axis=1) - parts[1].mean(axis=1), variances + 1e-100

    def score(rows: np.ndarray) -> np.ndarray:
        gaps, variances = welch(rows)
        return np.abs(gaps) / np.sqrt(variances.sum(axis=1))

    orders = trial_orders(seeds(rng, 1)[0], len(pooled), permutations, most=1000)
    null = np.concatenate([score(pooled[block]) for block in orders])
    (gap,), (variances,) = welch(pooled[None])
    degrees = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    margin = student_quantile(level, degrees) * np.sqrt(variances.sum())
    return Estimate(
        value=float(gap),
        low=float(gap - margin),
        high=float(gap + margin),
        p_value=float(monte_carlo_p(score(pooled[None])[0], null)),
        method="Welch, permuted",
        level=level,
    )
