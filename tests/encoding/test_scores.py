import numpy as np
import pytest
import scipy.stats

from ethocode.encoding import correlation, fit_receptive_field

SAMPLES = 2000
# Student's quantile for the 20 blocks of the jackknife.
QUANTILE = scipy.stats.t.ppf(0.975, 19)
# A mean width is good to a few percent, and the formulas for it are asymptotic.
WIDTH_TOLERANCE = 0.15


def standard_stimulus(generator):
    return scipy.stats.zscore(generator.normal(size=(SAMPLES, 1)))


def mean_margin(estimate):
    return float((estimate.high - estimate.low).mean() / 2)


def test_the_correlation_of_fixed_predictions_is_covered(slow_noise, covers, assert_rate):
    generator = np.random.default_rng(0)
    predicted = slow_noise(generator, (SAMPLES, 400))
    observed = predicted + slow_noise(generator, (SAMPLES, 400))
    score = correlation(predicted, observed, np.arange(400), 0.95)
    assert_rate(covers(score, 0.5**0.5), 0.95)


@pytest.fixture(scope="module")
def gaussian_fit():
    """400 outputs whose true correlation with the stimulus is 0.3."""
    generator = np.random.default_rng(0)
    x = standard_stimulus(generator)
    y = 0.3 * x + (1 - 0.3**2) ** 0.5 * generator.normal(size=(SAMPLES, 400))
    return fit_receptive_field(x, y, [0])


def test_a_cross_validated_score_covers_with_twice_the_variance(gaussian_fit, covers, assert_rate):
    assert_rate(covers(gaussian_fit.score, 0.3), 0.95, up_to=1)
    variance = (1 - 0.3**2) ** 2 / SAMPLES
    expected = QUANTILE * np.sqrt(2 * variance)
    assert mean_margin(gaussian_fit.score) == pytest.approx(expected, rel=WIDTH_TOLERANCE)


def test_bits_a_sample_cover_with_twice_the_variance(gaussian_fit, covers, assert_rate):
    assert_rate(covers(gaussian_fit.information, -np.log2(1 - 0.3**2) / 2), 0.95, up_to=1)
    variance = (0.3 / np.log(2)) ** 2 / SAMPLES  # by the delta method from the correlation's
    expected = QUANTILE * np.sqrt(2 * variance)
    assert mean_margin(gaussian_fit.information) == pytest.approx(expected, rel=WIDTH_TOLERANCE)


def test_bits_a_spike_cover_with_twice_the_variance(covers, assert_rate):
    generator = np.random.default_rng(0)
    # Half of the samples have three times the rate of the others.
    x = generator.permutation(np.arange(SAMPLES) % 2)
    rate = 0.2 + 0.4 * x
    counts = generator.poisson(rate[:, None], (SAMPLES, 100))
    information = fit_receptive_field(x, counts, [0], noise="poisson").information
    bits = np.log2(rate / rate.mean())
    truth = np.average(bits, weights=rate)
    assert_rate(covers(information, truth), 0.95, up_to=1)
    # The mean of a sample's gain differs with its rate, and its count adds Poisson variance.
    mean_gain = rate * (bits - truth) - (rate - rate.mean()) / np.log(2)
    gain_variance = np.mean(rate * (bits - truth) ** 2) + mean_gain.var()
    expected = QUANTILE * np.sqrt(2 * gain_variance / SAMPLES) / rate.mean()
    assert mean_margin(information) == pytest.approx(expected, rel=WIDTH_TOLERANCE)


def test_the_scores_hold_0_without_a_signal(covers, assert_rate):
    generator = np.random.default_rng(0)
    x = standard_stimulus(generator)
    fit = fit_receptive_field(x, generator.normal(size=(SAMPLES, 400)), range(20), "flat")
    assert_rate(covers(fit.score, 0), 0.95, up_to=1)
    assert fit.information.value.mean() < 0  # the fit to noise is not hidden
    assert_rate(covers(fit.information, 0), 0.95, up_to=1)
