import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.encoding import fit_receptive_field, noise_ceiling


def test_the_fitted_nonlinearity_and_the_ceiling(neuron):
    x, drive, generator = neuron(4000, noise=0)
    rate = drive.clip(0) ** 2
    repeats = generator.poisson(rate, (1, 6, 4000))[..., None]
    linear = fit_receptive_field(x, repeats, range(16), "asd", 2, model="linear")
    fit = fit_receptive_field(x, repeats, range(16), "asd", 2, model="ln")
    assert linear.normalised_score.high < 0.8
    assert fit.normalised_score.value > 0.95
    assert (np.diff(fit.nonlinearity.response[8:, 0]) > 0).all()
    best = np.corrcoef(rate, repeats[0, ..., 0].mean(axis=0))[0, 1]
    assert noise_ceiling(repeats[0]).value.item() == pytest.approx(best, abs=0.002)


@pytest.mark.parametrize("history", [0, 2])
def test_predict_takes_one_output_as_trials_by_time(history):
    x = np.random.default_rng(0).normal(size=(3, 50, 2))
    y = x[..., 0] ** 3
    fit = fit_receptive_field(x, y, range(2), history=history)
    assert_array_equal(fit.predict(x, y), fit.predict(x, y[..., None]))


def test_predict_refuses_data_unlike_those_of_the_fit():
    x, y = np.random.default_rng(0).normal(size=(2, 100, 2))
    fit = fit_receptive_field(x, y, range(2), history=1)
    with pytest.raises(InputError, match="2 features"):
        fit.predict(x[:, 0], y)
    with pytest.raises(InputError, match="needs the `response`"):
        fit.predict(x)
    with pytest.raises(InputError, match="100 samples and the response 50"):
        fit.predict(x, y[:50])
    with pytest.raises(InputError, match="2 outputs"):
        fit.predict(x, y[:, 0])


def test_outside_a_trial_the_stimulus_is_the_padding():
    x = np.random.default_rng(0).normal(size=100)
    y = np.r_[9, x[:-1]]
    fit = fit_receptive_field(x, y, [1], "flat", padding=9)
    assert_allclose(fit.predict(x)[0][:, 0], y)


def test_a_stimulus_with_two_values_gives_two_points_of_the_nonlinearity():
    x = np.arange(400) // 7 % 2
    y = x + np.linspace(0, 1, 400)
    curve = fit_receptive_field(x, y, [0], model="ln").nonlinearity.dropna("point")
    assert_allclose(curve.response[:, 0], [y[x == 0].mean(), y[x == 1].mean()])


def test_the_posterior_deviation_follows_the_ridges_formula():
    generator = np.random.default_rng(0)
    x = np.tile([1.0, -1.0], 100)
    counts = generator.poisson(2, 50).repeat(4)  # the same for both values, so the weight is 0
    fit = fit_receptive_field(x, np.c_[counts, 0 * x], [0], noise="poisson", strength=50)
    assert_allclose(fit.posterior_deviation.values.ravel(), [(counts.sum() + 50) ** -0.5, np.nan])
