from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import digamma

import ethocode as ec
from ethocode.information import mutual_information

STIMULUS = np.repeat(np.arange(8), 10)
NAMES = np.array([f"call {number}" for number in range(40)])


def by_every_order(stimulus, response):
    """Average the nearest-neighbour formula over every way to break the ties."""
    trials = len(stimulus)
    terms = []
    for trial in range(trials):
        others = [other for other in range(trials) if other != trial]
        for order in permutations(others):
            ranked = sorted(order, key=lambda other: response[other] != response[trial])
            rank = 1 + [stimulus[other] for other in ranked].index(stimulus[trial])
            terms.append(digamma(1) - digamma(rank))
    sizes = np.bincount(stimulus)
    ceiling = digamma(trials) - sizes @ digamma(sizes) / trials
    entropy = -sizes @ np.log2(sizes / trials) / trials
    return (1 + np.mean(terms) / ceiling) * entropy


@pytest.mark.parametrize("response", ["aabbcc", "abcabd", "aaabbb", "abcdef", "aaaaab"])
@pytest.mark.parametrize("stimulus", [[0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1], [0, 1, 2, 0, 1, 2]])
def test_it_is_the_neighbour_estimator_with_every_tie_broken(stimulus, response):
    found = mutual_information(stimulus, list(response))
    assert found.method == "categorical"
    assert found.value == pytest.approx(by_every_order(stimulus, response), abs=1e-9)


def test_forty_categories_of_noise_tell_nothing():
    noise = np.random.default_rng(0).choice(NAMES, (80, 600))
    found = mutual_information(STIMULUS, noise, permutations=39)
    assert abs(found.value.mean()) < 0.025  # 3.5 standard errors
    assert 0.02 < (found.p_value <= 0.05).mean() < 0.08
    assert ((found.low <= 0) & (found.high >= 0)).mean() > 0.94


@pytest.mark.parametrize("concentration", [0.2, 1.0])
def test_the_interval_covers_a_code_that_few_trials_cannot_show(concentration):
    generator = np.random.default_rng(0)
    likelihood = generator.dirichlet(np.full(40, concentration), 8)
    truth = np.mean([row @ np.log2(row / likelihood.mean(axis=0)) for row in likelihood])
    responses = np.vstack([generator.choice(NAMES, (10, 300), p=row) for row in likelihood])
    found = mutual_information(STIMULUS, responses)
    assert ((found.low <= truth) & (truth <= found.high)).mean() > 0.92
    assert (found.high - found.low).median() < 1.5


def test_names_and_the_order_of_rows_do_not_matter():
    generator = np.random.default_rng(0)
    category = generator.integers(20, size=80) + STIMULUS
    rows = generator.permutation(80)
    plain = mutual_information(STIMULUS, NAMES[category])
    for other in (
        mutual_information(STIMULUS, generator.permutation(NAMES)[category]),
        mutual_information(STIMULUS[rows], NAMES[category][rows]),
        mutual_information(STIMULUS, pd.Series(category, dtype="category")),
    ):
        assert (other.value, other.low, other.high) == pytest.approx(
            (plain.value, plain.low, plain.high)
        )


def test_a_method_that_orders_the_responses_refuses_text():
    with pytest.raises(ec.InputError, match="takes numbers"):
        mutual_information(STIMULUS, np.tile(NAMES, 2), method="amortised")
