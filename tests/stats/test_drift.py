import numpy as np
import pytest

from ethocode.stats.drift import DriftEvidence, drift_evidence

from ..contract import shapes

GROUPS = shapes.sorted_labels(120, 3)


def shared_noise(generator, shape):
    return generator.poisson(5 * generator.lognormal(0, 0.3, (shape[0], 1)), shape)


@pytest.mark.parametrize("units", [1, 30])
@pytest.mark.parametrize(
    "draw", [shapes.steady_counts, shapes.bursting_counts, shapes.uneven_counts, shared_noise]
)
def test_steady_responses_seldom_seem_to_drift(draw, units):
    generator = np.random.default_rng(0)
    gains = np.array([1, 3, 9])[GROUPS, None]
    found = [drift_evidence(gains * draw(generator, (120, units)), GROUPS) for _ in range(200)]
    # 10% of 200 exceeds 34 once in a thousand.
    assert sum(one.pooled_p <= 0.1 for one in found) <= 34
    assert sum(one.single_p <= 0.1 for one in found) <= 34


def test_the_excess_is_the_power_of_the_slowest_cosine():
    time = (np.arange(9) + 0.5) / 9
    series = 3 * np.cos(np.pi * time) + sum(np.cos(k * np.pi * time) for k in range(2, 9))
    assert drift_evidence(series[:, None], np.zeros(9, int)).excess == pytest.approx(8)


def test_the_unit_and_the_origin_of_the_responses_do_not_matter():
    counts = shapes.drifting_counts(np.random.default_rng(0), (120, 3), depth=0.1)
    plain = drift_evidence(counts, GROUPS)
    for other in (1e-9 * counts, counts + 10**9, counts.astype(np.uint8)):
        found = drift_evidence(other, GROUPS)
        assert (found.pooled_p, found.excess) == pytest.approx((plain.pooled_p, plain.excess), 1e-4)


@pytest.mark.parametrize("responses", [np.full((120, 2), 0.1), np.full((120, 2), np.nan)])
def test_responses_that_never_vary_give_no_evidence(responses):
    assert drift_evidence(responses, GROUPS) == DriftEvidence()
