import numpy as np
import pytest

from ethocode.dynamics.events.misfit import largest_misfit


@pytest.mark.parametrize("fitted", [0, 1])
def test_looking_at_many_features_adds_no_false_alarms(fitted, assert_rate):
    generator = np.random.default_rng(0)
    p_values = []
    for _ in range(400):
        observed = generator.normal(size=13)
        observed[:fitted] = 0
        null = generator.normal(size=(199, 13))
        p_values.append(largest_misfit(observed, null, fitted).p_value)
    assert_rate(np.array(p_values) <= 0.2, 0.2)


def test_a_feature_is_judged_given_the_fitted_ones():
    fitted, own = np.random.default_rng(0).normal(size=(2, 499))
    null = np.column_stack([fitted, fitted + 0.1 * own])
    # The second feature is only half a standard deviation off, but five given the first.
    assert largest_misfit(np.array([0, 0.5]), null, fitted=0).p_value > 0.5
    misfit = largest_misfit(np.array([0, 0.5]), null, fitted=1)
    assert misfit.p_value <= 0.01  # a simulation beyond the clipped range can be as far off
    assert misfit.scores[1] == pytest.approx(5, rel=0.15)


def test_data_that_the_fit_cannot_reach_are_rejected():
    null = np.random.default_rng(0).normal(size=(499, 2))
    assert largest_misfit(np.array([6, 0]), null, fitted=1).p_value == 1 / 500


def test_few_simulations_for_many_terms_add_no_false_alarms(assert_rate):
    features = np.random.default_rng(0).normal(size=(600, 100, 13))
    p_values = [largest_misfit(rows[0], rows[1:], fitted=4).p_value for rows in features]
    assert_rate(np.array(p_values) <= 0.05, 0.05)
