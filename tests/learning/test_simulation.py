import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.learning import RescorlaWagner, simulate

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
DESIGNS = {
    "extinction": "10A+|10A-",
    "blocking": "10A+|10AB+",
    "overshadowing": "10AB+",
    "overexpectation": "/".join(["A+/B+"] * 10) + "|10AB+",
    "conditioned_inhibition": "/".join(["A+/AB-"] * 10),
}
MODELS = {
    "rw_calmr": RescorlaWagner({"A": 0.4, "B": 0.2}, beta=0.4, beta_off=0.25),
    "rw_catlearn": RescorlaWagner(alpha=1, beta=0.16),
}


@pytest.mark.parametrize("program", MODELS)
@pytest.mark.parametrize("design", DESIGNS)
def test_matches_other_programs(program, design):
    strength = simulate(DESIGNS[design], MODELS[program]).strength[0]
    for cue, values in REFERENCE[program][design].items():
        assert_allclose(strength.sel(cue=cue), values, rtol=0, atol=1e-9)


def test_acquisition_and_extinction_halve_the_error():
    run = simulate("8A+|2A-", RescorlaWagner(alpha=1, beta=0.5, lambda_=100))
    expected = [*(100 - 100 / 2 ** np.arange(1, 9)), 49.8046875, 24.90234375]
    assert_array_equal(run.strength.squeeze(), expected)
    assert_array_equal(run.error.squeeze()[:3], [100, 50, 25])


def test_the_mean_over_orders_approaches_its_exact_value():
    # With 5 of 10 trials reinforced in random order, each trial's expected outcome is 1/2.
    run = simulate("rand/5A+/5A-", RescorlaWagner(1, 0.3), orders=4000).squeeze()
    exact = 0.5 * (1 - 0.7 ** np.arange(1, 11))
    assert (abs(run.strength - exact) < 2 * (run.high - run.strength)).all()
    assert run.sd[0] == pytest.approx(0.15, abs=0.002)


def test_a_phase_can_set_lambda_to_zero_and_a_probe_teaches_nothing():
    assert not simulate("lambda=0/3A+").strength.any()
    run = simulate("A+|3#A", RescorlaWagner(1, 0.5)).squeeze()
    assert_array_equal(run.strength, 0.5)
    assert_array_equal(run.prediction, [0, 0.5, 0.5, 0.5])


def test_a_shorter_group_ends_in_nan_and_an_unmet_cue_stays_at_zero():
    strength = simulate(["Long|3A+", "Short|2B+"]).strength
    assert_array_equal(strength.sel(group="Short", cue="A"), [0, 0, np.nan])


def test_runaway_learning_is_noted():
    assert "never settle" in simulate("2000ABC+", RescorlaWagner(1, 1)).notes[0]


def test_bad_parameters_are_named():
    with pytest.raises(InputError, match="alpha must be"):
        RescorlaWagner(alpha=np.nan)
    with pytest.raises(InputError, match="no value for the cue B"):
        simulate("AB+", RescorlaWagner({"A": 0.1}))
    with pytest.raises(InputError, match="too large"):
        simulate("rand/9999A+/B-", orders=10**9)
