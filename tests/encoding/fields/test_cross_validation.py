import numpy as np
import pytest
from numpy.testing import assert_allclose

from ethocode.encoding import PRIORS, fit_receptive_field

SAMPLES = 300
FIRST_FOLD = slice(100)


@pytest.mark.parametrize(
    ("model", "noise", "tolerance"),
    [
        ("linear", "gaussian", 1e-9),
        ("ln", "gaussian", 1e-9),
        ("volterra", "gaussian", 1e-9),
        ("kernel", "gaussian", 1e-9),
        ("svr", "gaussian", 1e-9),
        # Newton's method starts from the fit to all the data, and stops short of the optimum.
        ("linear", "poisson", 1e-2),
        ("linear", "bernoulli", 1e-2),
    ],
)
def test_a_folds_own_responses_do_not_move_its_prediction(model, noise, tolerance):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(SAMPLES, 2))
    y = x[:, 0] + generator.normal(size=SAMPLES) > 0
    altered = y.copy()
    altered[FIRST_FOLD] = ~y[FIRST_FOLD]

    def prediction(response):
        fit = fit_receptive_field(x, response, [0], folds=3, model=model, noise=noise, strength=1)
        return fit.prediction.values

    change = np.abs(prediction(y) - prediction(altered))
    assert change[FIRST_FOLD].max() < tolerance
    assert change[FIRST_FOLD.stop :].max() > 0.1


@pytest.mark.parametrize("prior", PRIORS)
def test_many_weights_do_not_predict_noise(prior):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(SAMPLES, 30))
    fit = fit_receptive_field(x, generator.normal(size=(SAMPLES, 10)), [0], prior, 3)
    standard_error = (SAMPLES * 10) ** -0.5
    assert fit.score.value.mean() < 3 * standard_error


def test_the_scores_are_taken_within_folds():
    generator = np.random.default_rng(0)
    x = generator.normal(size=SAMPLES)
    y = x + np.linspace(0, 3, SAMPLES) ** 2
    fit = fit_receptive_field(x, y, [0], folds=2)
    observed = y.reshape(2, -1)
    predicted = fit.prediction.values.reshape(2, -1)
    variances = observed.var(axis=1)
    errors = (observed - predicted).var(axis=1)
    each_r = [np.corrcoef(*pair)[0, 1] for pair in zip(observed, predicted, strict=True)]
    assert_allclose(fit.information.value, np.log2(variances.sum() / errors.sum()) / 2)
    assert_allclose(fit.score.value, np.average(each_r, weights=variances))


def test_bits_a_spike_are_those_of_the_times_given_each_folds_count():
    generator = np.random.default_rng(0)
    x = generator.normal(size=SAMPLES)
    counts = generator.poisson(np.exp(x + np.linspace(-1, 1, SAMPLES)))
    fit = fit_receptive_field(x, counts, [0], folds=3, noise="poisson")
    rates = fit.prediction.values.reshape(3, -1)
    bits = np.log2(rates / rates.mean(axis=1, keepdims=True)).ravel()
    assert_allclose(fit.information.value, np.average(bits, weights=counts))


def test_the_correlation_is_unbiased_for_units_that_drift(slow_noise):
    generator = np.random.default_rng(0)
    units = 2000
    y = slow_noise(generator, (SAMPLES, units))
    r = fit_receptive_field(generator.normal(size=SAMPLES), y, range(3)).score.value
    assert abs(r.mean()) < 3.3 * r.std() / units**0.5
