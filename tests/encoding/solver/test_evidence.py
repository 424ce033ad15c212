import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from ethocode.encoding.solver.evidence import Problem, posteriors

SAMPLES = 30
GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(SAMPLES, 4))
Y = X[:, 0] + GENERATOR.normal(size=SAMPLES)
FACTOR = GENERATOR.normal(size=(4, 4))


def posterior(strength, known_noise=True):
    cross = X.T @ Y[:, None]
    problem = Problem(X.T @ X, cross, np.array([Y @ Y]), SAMPLES, np.ones(1), known_noise)
    return posteriors(problem, FACTOR, strength)[0]


def marginal_likelihood(strength, known_noise):
    covariance = np.eye(SAMPLES) + X @ FACTOR @ FACTOR.T @ X.T / strength
    if not known_noise:
        covariance *= Y @ np.linalg.solve(covariance, Y) / SAMPLES
    return multivariate_normal(cov=covariance).logpdf(Y)


@pytest.mark.parametrize("known_noise", [True, False])
def test_the_evidence_is_the_marginal_likelihood_up_to_a_constant(known_noise):
    ours = posterior(2, known_noise).log_evidence - posterior(50, known_noise).log_evidence
    direct = marginal_likelihood(2, known_noise) - marginal_likelihood(50, known_noise)
    assert ours == pytest.approx(direct)


def test_the_posterior_follows_the_textbook_formulas():
    found = posterior(5)
    covariance = np.linalg.inv(X.T @ X + 5 * np.linalg.inv(FACTOR @ FACTOR.T))
    smoother = covariance @ X.T @ X
    assert_allclose(found.weights, covariance @ X.T @ Y)
    assert_allclose(found.variance, np.diag(covariance))
    assert_allclose(found.degrees, np.trace(smoother))
