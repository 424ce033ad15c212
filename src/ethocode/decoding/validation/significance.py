"""The permutation test of a decoding, and its corrections over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from ethocode.core import Batch, Values
from ethocode.decoding.results import Decoding, Score
from ethocode.stats import NullSummary, cluster_p, max_statistic_p


@dataclass(frozen=True)
class PValues:
    """Each bin's p-value: on its own, by the maximum statistic, and by cluster mass."""

    alone: Values | None = None
    corrected: Values | None = None
    cluster: Values | None = None


def p_values(statistic: np.ndarray, batch: Batch) -> PValues:
    """Test (bin, null, labelling), where the true labelling comes first.

    A bin must stand out against every null, so it gets the largest of its p-values.
    """
    _, nulls, labellings = statistic.shape
    if labellings == 1:
        return PValues()
    shape = tuple(batch.sizes.values())
    alone = []
    corrected = []
    cluster = []
    for null in range(nulls):
        observed = statistic[:, null, 0]
        shuffled = statistic[:, null, 1:]
        test = NullSummary.of(observed, shuffled)
        alone.append(test.p_value)
        corrected.append(max_statistic_p(test.score, test.maxima))
        if shape:
            cluster.append(cluster_p(observed.reshape(shape), shuffled.reshape(*shape, -1)).ravel())
    return PValues(_largest(alone, batch), _largest(corrected, batch), _largest(cluster, batch))


def with_test_of_mean(draws: Sequence[Decoding]) -> Decoding:
    """Return the first draw, with the test of the mean over all draws in place of its own.

    Under the null each draw's statistic is distributed like the first one's shuffles, and a mean
    scatters no more than its terms. So those shuffles give a cautious test of the mean. Averaging
    the shuffles of all draws would not: they are independent, while the draws share their trials.
    """
    first = draws[0]
    statistic = xr.DataArray(first.statistic).copy()
    observed = [np.asarray(draw.statistic)[..., 0] for draw in draws]
    statistic.values[..., 0] = np.mean(observed, axis=0)
    batch = Batch.of(statistic, ["null", "labelling"])
    p = p_values(statistic.values.reshape(-1, *statistic.shape[-2:]), batch)

    def retested(score: Score) -> Score:
        return replace(score, p_value=p.alone, p_corrected=p.corrected, p_cluster=p.cluster)

    return replace(
        first,
        accuracy=retested(first.accuracy),
        balanced_accuracy=retested(first.balanced_accuracy),
        information=retested(first.information),
        rank=retested(first.rank),
        statistic=statistic,
    )


def _largest(p_by_null: list[np.ndarray], batch: Batch) -> Values | None:
    """Return each bin's largest p-value, with its label; None if that test was not made."""
    if not p_by_null:
        return None
    return batch.label(np.max(p_by_null, axis=0))
