import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.decoding import (
    decoded_share,
    fisher_information,
    noise_correlation_effect,
    population_curve,
    pseudo_population,
    roc_area,
)
from ethocode.information.simulate import count_code, word_code


def test_a_pseudo_population_uses_no_trial_twice_and_keeps_recordings_together():
    labels = [np.array([*"ab"] * n) for n in (9, 6, 2)]
    numbers = [np.column_stack([np.arange(18)] * 2), np.r_[np.nan, 1:12], np.arange(4)]
    joined = pseudo_population(labels, numbers, trials=5)
    assert joined.shape == (10, 3)
    assert (joined[:, 0].values == joined[:, 1].values).all()
    assert all(len(set(unit)) == 10 for unit in joined.values.T)
    assert ((joined % 2 == 1) == (joined.stimulus == "b")).all()
    assert "Left out unit 3" in joined.notes[0]


def test_a_linear_decoder_gets_all_of_a_rate_code_and_none_of_xor():
    stimulus, counts = count_code([1, 3, 6]).sample(400)
    bracket = decoded_share(stimulus, counts, "poisson")
    assert bracket.share.value == pytest.approx(1, abs=0.05)
    assert "of the information is decoded" in repr(bracket)
    xor = word_code([[-3, -3], [3, 3]], [[[0, 6], [0, 0]], [[0, -6], [0, 0]]])
    assert abs(decoded_share(*xor.sample(400)).share.value) < 0.05


def test_the_share_is_withheld_where_it_cannot_be_known():
    stimulus, counts = count_code([3, 3]).sample(100, experiments=9)
    assert "no direct estimate" in decoded_share(stimulus, counts).notes[0]
    assert "undefined" in decoded_share(stimulus, np.ones(200)).notes[0]


def test_redundancy_grows_with_the_population():
    code = count_code([2, 5])
    curve = population_curve(*code.sample(300, experiments=8), "poisson", subsets=6)
    # The sum of identical Poisson units is all that matters.
    exact = [count_code([2 * n, 5 * n]).information() for n in (1, 2, 4, 8)]
    assert_allclose(curve.information.value, exact, atol=0.05)
    assert_allclose(curve.summed.value, code.information() * curve.summed.value["size"], rtol=0.1)
    assert curve.redundancy.low[-1] > 1


@pytest.mark.parametrize(("tuning", "sign"), [([1, 1], -1), ([1, -1], 1)])
def test_correlations_hurt_along_the_signal_and_help_across_it(tuning, sign):
    stimulus = np.arange(2000) % 2
    noise = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 2000)
    effect = noise_correlation_effect(stimulus, np.outer(stimulus, tuning) + noise, shuffles=4)
    assert np.sign(effect.low) == np.sign(effect.high) == sign


def test_fisher_information_is_unbiased_and_covers():
    generator, covariance, slope = (
        np.random.default_rng(0),
        0.7 * np.eye(15) + 0.3,
        np.linspace(0, 1, 15),
    )
    truth, draw = slope @ np.linalg.solve(covariance, slope), generator.multivariate_normal
    found = [
        fisher_information(draw(0.5 * slope, covariance, 30), draw(0 * slope, covariance, 45), 0.5)
        for _ in range(1500)
    ]
    assert np.mean([f.value for f in found]) == pytest.approx(truth, rel=0.05)
    assert np.mean([f.low <= truth <= f.high for f in found]) == pytest.approx(0.95, abs=0.02)
    with pytest.raises(InputError, match="Too few trials"):
        fisher_information(*generator.normal(size=(2, 5, 15)))


def test_the_roc_area_is_mann_whitneys_and_covers():
    first, second = np.random.default_rng(0).poisson([[[5]], [[3]]], (2, 30, 2000))
    area = roc_area(first, second)
    assert_allclose(area.value, scipy.stats.mannwhitneyu(first, second).statistic / 900)
    truth = scipy.stats.skellam.sf(0, 5, 3) + scipy.stats.skellam.pmf(0, 5, 3) / 2
    assert ((area.low < truth) & (truth < area.high)).mean() == pytest.approx(0.95, abs=0.02)
    apart = roc_area(np.arange(20) + 50, np.arange(20))
    assert 0.8 < apart.low < apart.value == apart.high == 1
