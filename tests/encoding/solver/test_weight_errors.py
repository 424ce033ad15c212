import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose

from ethocode.encoding import PRIORS, fit_receptive_field
from ethocode.encoding.data.lagged import LaggedData
from ethocode.encoding.solver.design_matrix import DesignMatrix
from ethocode.encoding.solver.folded_fit import fit_folds
from ethocode.encoding.solver.least_squares import Solver
from ethocode.encoding.solver.noise import GAUSSIAN
from ethocode.encoding.solver.priors import flat
from ethocode.encoding.solver.weight_errors import WeakRidge

SAMPLES = 1000
FIELD = np.exp(-((np.arange(30) - 8) ** 2) / 4)
PEAK = slice(7, 10)


@pytest.mark.parametrize("memory", [0, 0.8])
@pytest.mark.parametrize("prior", PRIORS)
def test_the_peak_of_a_weak_field_is_covered(prior, memory, covers, assert_rate):
    generator = np.random.default_rng(0)
    x = scipy.signal.lfilter([1], [1, -memory], generator.normal(size=SAMPLES))
    y = scipy.signal.lfilter(FIELD, 1, x)[:, None] + generator.normal(0, 10, (SAMPLES, 40))
    field = fit_receptive_field(x, y, range(30), prior, 2).field
    assert_rate(covers(field, FIELD[:, None, None])[PEAK], 0.95, up_to=1)
    assert (field.low <= field.value).all()
    assert (field.value <= field.high).all()


@pytest.mark.parametrize("prior", ["ridge", "sparse"])
def test_the_intervals_are_about_as_narrow_as_those_of_least_squares(prior):
    generator = np.random.default_rng(0)
    x = generator.normal(size=SAMPLES)
    y = scipy.signal.lfilter(FIELD, 1, x)[:, None] + generator.normal(0, 3, (SAMPLES, 20))
    field = fit_receptive_field(x, y, range(30), prior).field
    least_squares = 2 * 1.96 * 3 / SAMPLES**0.5
    assert least_squares < (field.high - field.low).median() < 1.2 * least_squares


def test_a_weight_that_the_stimulus_cannot_tell_from_another_is_covered(covers):
    x, noise = np.random.default_rng(0).normal(size=(2, SAMPLES))
    field = fit_receptive_field(np.c_[x, x], x + noise, [0], "flat").field
    assert covers(field, np.array([[1], [0]])).all()


def test_a_slow_feature_among_quick_ones_gets_its_own_width(slow_noise, covers, assert_rate):
    generator = np.random.default_rng(0)
    x = np.c_[slow_noise(generator, 3000), generator.normal(size=(3000, 9))]
    field = fit_receptive_field(x, slow_noise(generator, (3000, 400)), [0]).field
    assert_rate(covers(field, 0)[0, 0], 0.95)


def test_the_step_without_a_fold_is_exact_for_one_weight():
    x, y = np.random.default_rng(0).normal(size=(2, 90)).cumsum(axis=1)
    data = LaggedData.of(x, y, [0])
    solver = Solver.of(DesignMatrix(data.lags, data.centre), GAUSSIAN, flat, data.field_shape)
    fit = fit_folds(solver, data.folds(3))
    ours = WeakRidge.of(fit.solution).without_each(fit.solution, fit.fold_sums).ravel()
    folds = np.split(np.arange(90), 3)
    assert_allclose(ours, [np.polyfit(np.delete(x, k), np.delete(y, k), 1)[0] for k in folds])
