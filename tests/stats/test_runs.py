import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ethocode.stats import NullSummary, max_statistic_p, monte_carlo_p, run_orders

from ..contract import shapes

TRIALS = 300


def p_values(labels, responses, generator):
    """Test the difference of two labels' means, for each unit."""
    labellings = np.vstack([labels, labels[run_orders(labels, 99, generator)]])
    contrast = np.abs(labellings @ (responses - responses.mean(axis=0)))
    return monte_carlo_p(contrast[0], contrast[1:].T)


@given(st.lists(st.integers(0, 3), min_size=2, max_size=60), st.integers(0, 99))
def test_each_order_is_a_permutation(codes, seed):
    orders = run_orders(np.array(codes), 3, np.random.default_rng(seed))
    assert_array_equal(np.sort(orders), [np.arange(len(codes))] * 3)


def test_a_strict_alternation_keeps_its_power():
    generator = np.random.default_rng(0)
    labels = np.arange(TRIALS) // 20 % 2
    responses = generator.normal(0.6 * labels[:, None], 1, (TRIALS, 200))
    assert np.mean(p_values(labels, responses, generator) <= 0.05) > 0.95


def test_the_corrected_test_is_exact_for_steady_responses_even_with_few_runs():
    generator = np.random.default_rng(0)
    labels = np.arange(80) // 20 % 2
    alarms = 0
    for _ in range(600):
        labellings = np.vstack([labels, labels[run_orders(labels, 99, generator)]]) - 0.5
        squares = (labellings @ generator.normal(size=(80, 200))) ** 2
        test = NullSummary.of(squares[0], squares[1:].T)
        alarms += (max_statistic_p(test.score, test.maxima) <= 0.05).any()
    assert 14 <= alarms <= 48  # 5% of 600, with a chance of 0.001 on each side


def biased_blocks(generator):
    return shapes.labels_in_runs(generator, TRIALS, 2, 20, 100) ^ (generator.random(TRIALS) < 0.2)


def improving(generator):
    return (generator.random(TRIALS) < np.linspace(0.3, 0.9, TRIALS)).astype(int)


@pytest.mark.parametrize("draw", [biased_blocks, improving])
def test_short_runs_with_slower_structure_give_no_false_alarms(draw):
    generator = np.random.default_rng(0)
    alarms = []
    for _ in range(150):
        trend = np.linspace(-1, 1, TRIALS)[:, None] * generator.normal(size=10)
        responses = trend + shapes.drift(generator, (TRIALS, 10), 40)
        responses += generator.normal(size=(TRIALS, 10))
        alarms.append(p_values(draw(generator), responses, generator) <= 0.05)
    assert 0.01 < np.mean(alarms) < 0.08
