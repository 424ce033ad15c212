import numpy as np
from numpy.testing import assert_allclose

from ethocode.encoding import fit_receptive_field, reconstruct_stimulus
from ethocode.encoding.data.lagged import LaggedData
from ethocode.encoding.fields.shift_test import _ridge_correlation
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.least_squares import Solver
from ethocode.encoding.solver.noise import GAUSSIAN
from ethocode.encoding.solver.priors import ridge
from ethocode.stats import Move


def test_intervals_and_tests_allow_for_slow_noise(slow_noise):
    generator = np.random.default_rng(0)
    x = slow_noise(generator, (3000, 4))
    y = slow_noise(generator, (3000, 300))
    fit = fit_receptive_field(x, y, [0], "flat", 10, permutations=19)
    assert ((fit.field.low < 0) & (fit.field.high > 0)).mean() > 0.9
    assert 0.015 < (fit.score.p_value <= 0.05).mean() < 0.09
    y[:, 0] += x[:, 0]
    corrected = fit_receptive_field(x, y, [0], permutations=199).score.p_corrected
    assert np.flatnonzero(corrected <= 0.05).tolist() == [0]


def test_the_correction_holds_false_alarms_over_all_outputs(assert_rate):
    generator = np.random.default_rng(0)
    any_alarm = []
    for seed in range(100):
        x = generator.normal(size=300)
        y = generator.normal(size=(300, 5))
        fit = fit_receptive_field(x, y, [0], folds=2, permutations=19, rng=seed)
        any_alarm.append((fit.score.p_corrected <= 0.2).any())
    assert_rate(any_alarm, 0.2)


def test_each_output_has_its_own_null_and_a_silent_one_is_named(neuron):
    x, y, generator = neuron(2000)
    responses = np.c_[y * 1e-9, generator.normal(0, 50, 2000), 0 * y]
    score = fit_receptive_field(x, responses, range(16), permutations=20).score
    assert score.p_value[0] == 1 / 21 < score.p_value[1]
    assert np.isnan(score.value[2])
    assert "output 2" in score.notes[-1]


def test_the_statistic_is_the_held_out_correlation_within_folds():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(200, 10))
    y = x[:, 0] + generator.normal(size=200)
    data = LaggedData.of(x, y, [0])
    solver = Solver(DesignMatrix(data.lags, data.centre), GAUSSIAN, ridge, data.field_shape, 3)
    held_out = fit_receptive_field(x, y, [0], folds=2, strength=3).prediction.values

    def centred_within_folds(values):
        folds = values.reshape(2, -1)
        return (folds - folds.mean(axis=1, keepdims=True)).ravel()

    direct = np.corrcoef(centred_within_folds(held_out), centred_within_folds(y))[0, 1]
    assert_allclose(_ridge_correlation(solver, data.folds(2)), direct)


def test_short_trials_give_small_p_values_as_often_as_they_should(assert_rate):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(50, 24, 1))
    fit = fit_receptive_field(x, generator.poisson(0.3, (50, 24, 400)), range(8), permutations=99)
    assert fit.null is Move.EXCHANGE_TRIALS
    assert "exchanges of whole trials" in fit.score.method
    assert_rate(fit.score.p_value <= 0.01, 0.01)
    assert_rate(fit.score.p_value <= 0.3, 0.3)


def test_a_short_series_can_give_the_least_p_value():
    generator = np.random.default_rng(0)
    x = generator.normal(size=300)
    fit = fit_receptive_field(x, np.roll(x, 2), range(25), permutations=199)
    assert fit.null is Move.EXCHANGE_SEGMENTS
    assert fit.score.p_value == 1 / 200


def test_a_trend_in_both_series_is_no_field(assert_rate):
    generator = np.random.default_rng(0)
    trend = np.linspace(-1, 1, 400)
    y = 4 * trend[:, None] + generator.normal(size=(400, 300))
    y[:, 0] += 10 * np.sin(60 * trend**2)
    fit = fit_receptive_field(trend + 0.1 * np.sin(60 * trend**2), y, [0], permutations=99)
    assert fit.null is Move.ROTATE_SAMPLES
    assert fit.score.p_value[0] <= 0.05
    assert_rate(fit.score.p_value[1:] <= 0.05, 0, up_to=0.07)


def test_rotations_without_room_say_so():
    x = np.linspace(0, 1, 100)
    notes = fit_receptive_field(x, x**2, range(10), permutations=19).score.notes
    assert "no evidence against" in notes[-1]
    assert notes[-1].is_warning


def test_a_reconstruction_takes_its_null_from_the_stimulus():
    generator = np.random.default_rng(0)
    slow = generator.normal(size=1000).cumsum()
    white = generator.normal(size=1000)
    assert (
        reconstruct_stimulus(slow, white, 0.01, [0], permutations=19).fit.null
        is Move.ROTATE_SAMPLES
    )
    assert (
        reconstruct_stimulus(white, slow, 0.01, [0], permutations=19).fit.null
        is Move.EXCHANGE_SEGMENTS
    )
