import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.learning import fit


def test_each_tenth_of_the_animals_is_scored_by_a_fit_to_the_rest(responses):
    # Without learning, the fit is the mean and the deviation of the training animals' responses.
    generator = np.random.default_rng(0)
    values = generator.normal(size=(13, 1)) + generator.normal(size=(13, 8))
    fold = np.arange(13) % 10
    expected = []
    for animal, own in enumerate(values):
        training = values[fold != fold[animal]]
        expected.append(scipy.stats.norm.logpdf(own, training.mean(), training.std()).sum())
    found = fit(responses(values), "constant", pooling="pooled")
    assert_allclose(found.held_out, expected, rtol=1e-3)


def test_one_animal_cannot_be_held_out(responses):
    with pytest.raises(InputError, match="Too few animals"):
        _ = fit(responses([[0, 1, 1]]), "constant", pooling="pooled").held_out


def test_equal_animals_get_the_likelihoods_interval(responses):
    found = fit(responses([[0, 0, 0, 1]] * 25), "constant", pooling="pooled").estimates
    ends = [found.low.item(), found.high.item()]
    drop = scipy.stats.binom.logpmf(25, 100, 0.25) - scipy.stats.binom.logpmf(25, 100, ends)
    assert_allclose(drop, 1.92, atol=0.03)


def test_the_interval_covers_when_animals_differ(responses, assert_rate):
    # The likelihood alone would give an interval half as wide.
    generator = np.random.default_rng(0)
    covers = []
    for _ in range(250):
        own_chance = generator.beta(2, 2, (20, 1))
        data = responses(generator.random((20, 20)) < own_chance)
        found = fit(data, "constant", pooling="pooled", starts=1).estimates
        covers.append(found.low.item() <= 0.5 <= found.high.item())
    assert_rate(covers, 0.95)


def test_the_interval_covers_the_chance_of_learning(bees, assert_rate):
    fixed = {"naive": 0.05, "ceiling": 0.85}
    covers = []
    for seed in range(200):
        data = bees(step=True, count=60, seed=seed)
        found = fit(data, "step", pooling="pooled", starts=1, fixed=fixed).estimates
        covers.append(found.low.item() <= 0.3 <= found.high.item())
    assert_rate(covers, 0.95)


@pytest.mark.parametrize("pooling", ["pooled", "hierarchical"])
def test_only_a_fit_at_chance_gets_a_warning(pooling, bandit, choices):
    learners = choices(bandit([0.3] * 5, [4] * 5, trials=60))
    guessers = choices(bandit([0] * 5, [0] * 5, trials=60))
    assert fit(learners, "delta", pooling=pooling).notes == ()
    at_chance, unidentified, *_ = fit(guessers, "delta", pooling=pooling).notes
    assert at_chance.kind is NoteKind.UNRELIABLE
    assert unidentified.startswith("These data hardly identify alpha")
    assert at_chance.is_warning
    assert unidentified.is_warning
