import pickle

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from ethocode.core import NoteKind
from ethocode.learning import fit
from ethocode.learning.fitting.population import searches

# Without learning, an animal has one parameter: its chance of responding. The tests integrate
# over the logit of that chance on this grid.
GRID = np.linspace(-12, 12, 2401)
TRIALS = 30
SUCCESSES = np.array([3, 8, 10, 12, 15, 27])


def joint_density(successes, mean, variance):
    """Return likelihood times prior (animal, grid), scaled so that a sum is an integral."""
    chance = expit(GRID)
    likelihood = chance ** successes[:, None] * (1 - chance) ** (TRIALS - successes[:, None])
    prior = scipy.stats.norm.pdf(GRID, mean, np.sqrt(variance))
    return likelihood * prior * (GRID[1] - GRID[0])


def posteriors(successes, mean, variance):
    joint = joint_density(successes, mean, variance)
    return joint / joint.sum(axis=1, keepdims=True)


def population(successes):
    """Return the mean and the variance that maximise the penalised marginal likelihood."""

    def loss(coefficients):
        mean, log_deviation = coefficients
        marginal = joint_density(successes, mean, np.exp(2 * log_deviation)).sum(axis=1)
        penalty = log_deviation - np.exp(log_deviation) - mean**2 / 18
        return -np.log(marginal).sum() - penalty

    mean, log_deviation = scipy.optimize.minimize(loss, [0, 0], method="Nelder-Mead").x
    return mean, np.exp(2 * log_deviation)


@pytest.fixture(scope="module")
def six_animals(responses):
    data = responses(np.arange(TRIALS) < SUCCESSES[:, None])
    return fit(data, "constant", pooling="hierarchical")


def test_the_sampler_agrees_with_integration(six_animals):
    mean, variance = population(SUCCESSES)
    marginal = joint_density(SUCCESSES, mean, variance).sum(axis=1)
    posterior_means = posteriors(SUCCESSES, mean, variance) @ GRID
    assert_allclose(six_animals.log_likelihood, np.log(marginal), atol=0.05)
    assert_allclose(logit(six_animals.estimates.value[:, 0]), [mean, *posterior_means], atol=0.05)


def test_each_animal_is_scored_in_a_population_fitted_without_it(six_animals):
    expected = []
    for animal in range(len(SUCCESSES)):
        mean, variance = population(np.delete(SUCCESSES, animal))
        expected.append(np.log(joint_density(SUCCESSES, mean, variance)[animal].sum()))
    # The last animal is far from the others, and loses over 3 nats by being held out.
    assert_allclose(six_animals.held_out, expected, atol=0.3)


def test_intervals_cover_each_animals_truth(bandit, choices, assert_rate):
    generator = np.random.default_rng(1)
    alpha = expit(generator.normal(-0.8, 0.6, 300))
    gain = generator.lognormal(1.4, 0.3, 300)
    found = fit(choices(bandit(alpha, gain, trials=120)), "delta", pooling="hierarchical").estimates
    truth = np.column_stack([alpha, gain])
    covers = (found.low[1:] <= truth) & (truth <= found.high[1:])
    assert covers.mean() > 0.88
    assert_rate(covers.sel(parameter="alpha"), 0.95)
    assert_rate(covers.sel(parameter="inverse_temperature"), 0.95)


def test_the_interval_covers_the_populations_median(responses, assert_rate):
    generator = np.random.default_rng(0)
    covers = []
    for seed in range(150):
        own_chance = expit(generator.normal(-0.5, 1, (20, 1)))
        data = responses(generator.random((20, 20)) < own_chance)
        found = fit(data, "constant", pooling="hierarchical", rng=seed).estimates
        covers.append(found.low[0].item() <= expit(-0.5) <= found.high[0].item())
    assert_rate(covers, 0.95)


def test_an_animal_without_evidence_is_as_uncertain_as_the_populations_mean(responses):
    values = np.array(np.arange(TRIALS) < np.array([[12], [15], [18], [1]]), float)
    values[-1, 1:] = np.nan
    found = fit(responses(values), "constant", pooling="hierarchical").estimates
    width = logit(found.high[:, 0]) - logit(found.low[:, 0])
    assert width[-1] > 0.8 * width[0]


def test_a_response_that_never_occurs_has_no_lower_limit(bees):
    data = bees(step=True, count=80)
    data.response[0] = 0
    found = fit(data, "step", fixed={"chance": 0.9}, pooling="hierarchical")
    naive = found.overall.to_dataset().sel(parameter="naive")
    assert naive.low == 0
    assert naive.high < 0.5
    assert any("no lower limit on naive" in note for note in found.notes)


def test_the_share_of_non_learners_is_found(responses):
    # Trials enough to tell each animal's kind, so the share is a binomial one: 30 of 100.
    learns = np.arange(100)[:, None] >= 30
    chance = 0.05 + 0.85 * learns * (1 - 0.5 ** np.arange(12))
    data = responses(np.random.default_rng(0).random(chance.shape) < chance)
    found = fit(data, "delta+non-learners", fixed={"naive": 0.05, "ceiling": 0.9, "alpha": 0.5})
    share = found.overall
    exact = scipy.stats.binomtest(30, 100).proportion_ci(method="wilson")
    assert share.value.item() == pytest.approx(0.3, abs=0.01)
    assert_allclose([share.low.item(), share.high.item()], exact, atol=0.015)
    assert_allclose(found.parameters.non_learners, share.value.item())


def test_simulated_animals_differ_as_much_as_the_real_ones(responses):
    generator = np.random.default_rng(0)
    data = responses(generator.random((2000, 4)) < expit(generator.normal(0, 1.5, (2000, 1))))
    found = fit(data, "constant")
    assert logit(found.points).std() < 1.25
    assert logit(found.drawn_points(generator)).std() == pytest.approx(1.5, abs=0.15)


def test_the_same_seed_gives_the_same_fit(six_animals):
    again = fit(six_animals.data, "constant", pooling="hierarchical")
    other = fit(six_animals.data, "constant", pooling="hierarchical", rng=1)
    assert_array_equal(again.points, six_animals.points)
    assert (other.points != six_animals.points).all()


def test_a_fit_can_be_pickled(six_animals):
    assert pickle.loads(pickle.dumps(six_animals)).held_out.equals(six_animals.held_out)


def test_a_search_that_is_cut_short_says_so(bees, monkeypatch):
    data = bees(step=False)
    assert NoteKind.NOT_CONVERGED not in [note.kind for note in fit(data, "delta").notes]
    monkeypatch.setattr(searches, "_MOST_STEPS", 0)
    assert NoteKind.NOT_CONVERGED in [note.kind for note in fit(data, "delta").notes]
