import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from ethocode.core import NoteKind
from ethocode.encoding import fit_glm
from ethocode.encoding.solver import newton


def test_two_groups_of_counts_follow_the_closed_form():
    group = np.tile([0, 1], 50)
    counts = np.random.default_rng(0).poisson(2 + 3 * group)
    spikes = np.bincount(group, counts)
    rates = spikes / 50
    fit = fit_glm(group, counts)
    log_likelihood = scipy.stats.poisson.logpmf(counts, rates[group]).sum()
    assert_allclose(fit.coefficients.value, np.log([rates[0], rates[1] / rates[0]]))
    assert_allclose(fit.standard_error**2, [1 / spikes[0], (1 / spikes).sum()], rtol=1e-5)
    assert fit.log_likelihood == pytest.approx(log_likelihood)
    assert fit.aic == pytest.approx(2 * 2 - 2 * log_likelihood)


def test_gaussian_noise_equals_scipys_regression():
    generator = np.random.default_rng(0)
    x = generator.normal(500, 100, 80)
    y = 0.01 * x + generator.normal(size=80)
    fit = fit_glm(x, y, "gaussian")
    line = scipy.stats.linregress(x, y)
    residuals = y - line.intercept - line.slope * x
    log_likelihood = scipy.stats.norm.logpdf(residuals, scale=residuals.std()).sum()
    assert_allclose(fit.coefficients.value, [line.intercept, line.slope])
    assert_allclose(fit.standard_error, [line.intercept_stderr, line.stderr])
    assert fit.aic == pytest.approx(2 * 3 - 2 * log_likelihood)


@pytest.mark.parametrize("noise", ["poisson", "bernoulli"])
def test_the_coefficients_are_covered(noise, covers, assert_rate):
    generator = np.random.default_rng(0)
    truth = np.array([-0.5, 0.4, -0.3, 0, 0, 0.2])
    covered = []
    for _ in range(100):
        x = generator.normal(size=(400, 5))
        drive = truth[0] + x @ truth[1:]
        if noise == "poisson":
            y = generator.poisson(np.exp(drive))
        else:
            y = generator.logistic(size=400) < drive
        covered.append(covers(fit_glm(x, y, noise).coefficients, truth))
    assert_rate(covered, 0.95)


@pytest.mark.parametrize("prior", ["flat", "ridge"])
def test_the_intercept_and_slopes_are_covered_under_slow_noise(
    slow_noise, covers, assert_rate, prior
):
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        x = slow_noise(generator, (3000, 4))
        covered.append(
            covers(fit_glm(x, slow_noise(generator, 3000), "gaussian", prior).coefficients, 0)
        )
    assert_rate(np.array(covered)[:, 0], 0.95)
    assert_rate(np.array(covered)[:, 1:], 0.95)


def test_random_walks_do_not_explain_each_other(covers, assert_rate):
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        walks = generator.normal(size=(400, 4)).cumsum(axis=0)
        coefficients = fit_glm(walks[:, 1:], walks[:, 0], "gaussian").coefficients
        covered.append(covers(coefficients, 0)[1:])
    assert_rate(covered, 0.95)
    assert [note.kind for note in coefficients.notes] == [NoteKind.ASSUMED]


@pytest.mark.parametrize("drifts", [False, True])
def test_one_step_of_a_covariate_counts_only_if_the_response_is_steady(drifts, covers):
    generator = np.random.default_rng(0)
    step = np.arange(400) >= 200
    level = 1.0 * step
    if drifts:
        level = np.linspace(0, 4, 400)
    fit = fit_glm(step, level + generator.normal(size=400), "gaussian")
    assert covers(fit.coefficients, 0)[1] == drifts


def test_a_redundant_covariate_warns():
    generator = np.random.default_rng(0)
    speed = generator.normal(size=100)
    table = pd.DataFrame({"speed": speed, "twice": 2 * speed})
    coefficients = fit_glm(table, generator.poisson(2, 100)).coefficients
    (note,) = coefficients.notes
    assert note.kind is NoteKind.UNRELIABLE
    assert note.is_warning
    assert coefficients.value.coefficient.values.tolist() == ["intercept", "speed", "twice"]


def test_a_fit_that_runs_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    (note,) = fit_glm([0, 1] * 20, [2, 9] * 20).coefficients.notes
    assert note.kind is NoteKind.NOT_CONVERGED
    assert note.is_warning
