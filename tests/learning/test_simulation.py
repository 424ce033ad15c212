import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.learning import MODELS as ALL_MODELS
from ethocode.learning import (
    PHENOMENA,
    TD,
    Kalman,
    LePelley,
    Mackintosh,
    PearceConfigural,
    PearceKayeHall,
    RescorlaWagner,
    VanHammeWasserman,
    actor_critic,
    phenomenon_table,
    simulate,
)

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
DESIGNS = {
    "acquisition": "10A+",
    "extinction": "10A+|10A-",
    "blocking": "10A+|10AB+",
    "overshadowing": "10AB+",
    "overexpectation": "mix/10A+/10B+|10AB+",
    "conditioned_inhibition": "mix/10A+/10AB-",
    "backward_blocking": "10AB+|10A+",
    "latent_inhibition": "10A-|10A+",
    "negative_patterning": "mix/10A+/10B+/10AB-",
}
ALPHA = {"A": 0.4, "B": 0.2}
MODELS = {
    "rw_calmr": RescorlaWagner(ALPHA, beta=0.4, beta_off=0.25),
    "rw_catlearn": RescorlaWagner(alpha=1, beta=0.16),
    "rw_configural_palms": RescorlaWagner(ALPHA, beta=0.4, beta_off=0.25, configural=True),
    "mackintosh_catlearn": Mackintosh(ALPHA),
    "mackintosh_calmr": Mackintosh(ALPHA, beta_off=0.25),
    "pearce_kaye_hall_palms": PearceKayeHall(lambda_=0.8),
    "pearce_kaye_hall_calmr": PearceKayeHall(ALPHA, 0.4, 0.3, 0.5, salience=1, clipped=True),
    "mackintosh_extended_palms": LePelley(sigma=1, gamma=0, lambda_=0.8),
    "le_pelley_palms": LePelley(lambda_=0.8),
    "kalman_ktd": Kalman(),
}


@pytest.mark.parametrize("program", MODELS)
def test_matches_other_programs(program):
    for design, states in REFERENCE[program]["after_the_last_trial"].items():
        run = simulate(DESIGNS[design], MODELS[program]).isel(group=0, trial=-1)
        for name, values in states.items():
            assert_allclose(
                run[name].sel(cue=list(values)), list(values.values()), rtol=0, atol=1e-9
            )


def test_every_trial_and_td_match_the_shared_reference(shared):
    found = json.loads((shared / "reference/learning.json").read_text())
    for program, model in MODELS.items():
        for design in REFERENCE[program]["after_the_last_trial"]:
            theirs = found["cases"][program]["results"][design]["V"]
            ours = (
                simulate("/".join(found["designs"][design]), model)
                .strength[0]
                .sel(cue=list(theirs))
            )
            assert_allclose(ours.T, list(theirs.values()), rtol=0, atol=1e-9)
    value = simulate("20A+", TD()).value[0, :, :5]
    assert_allclose(value, found["td_serial_compound"]["value_by_trial_and_step"], atol=1e-12)
    basis = TD(features="microstimulus", fading=0.985).basis(30)
    assert_allclose(basis, found["microstimulus_basis"]["x_by_step_and_unit"], atol=1e-12)


@pytest.mark.parametrize("model", ALL_MODELS.values(), ids=ALL_MODELS)
def test_every_model_learns_ignores_probes_and_keeps_orders_apart(model):
    plain, probed = (
        simulate(text, model).squeeze() for text in ("#B/5A+/3AB-/#A", "#B/5A+/#AB/3AB-/#A")
    )
    assert plain.prediction[0] == 0 < plain.prediction[5]
    assert plain.prediction[-1] == pytest.approx(probed.prediction[-1])
    ends = [simulate(text, model).strength.values[0, -1, 0] for text in ("A+|AB-/A+", "A+|A+/AB-")]
    mixed = simulate("A+|rand/AB-/A+", model, orders=400).isel(group=0, trial=-1, cue=0)
    assert mixed.sd == pytest.approx(np.ptp(ends) / 2, rel=0.03)
    assert abs(mixed.strength - np.mean(ends)) <= 2 * (mixed.high - mixed.strength) + 1e-12


def test_pearce_solves_negative_patterning_and_generalises_by_half():
    run = simulate("mix/900A+/900B+/900AB-|#A/#AB/#AC", PearceConfigural())
    assert_allclose(run.prediction[0, -3:], [1, 0, 0.5], atol=1e-9)


def test_an_absent_cue_is_revalued_only_if_it_was_paired():
    strength = simulate("AB+|C+|A+", VanHammeWasserman(1, 0.25)).strength[0, -1]
    assert_allclose(strength, [0.4375, 0.25 - 0.1875 / 2, 0.25])


def test_the_td_error_moves_to_the_cue_dips_on_omission_and_is_blocked():
    errors = simulate("#A+|mix/300A+/300B-|#A+/#A|mix/300AX+/300BY+|#X/#Y", TD()).td_error[
        0, :, [0, 4]
    ]
    onset = 0.95**4
    assert_allclose(
        errors[[0, 601, 602, -2, -1]],
        [[0, 1], [onset, 0], [onset, -1], [0, 0], [onset / 2, -0.5]],
        atol=1e-6,
    )


def test_a_gap_defeats_presence_but_not_the_serial_compound():
    serial, presence = (
        simulate("gap=1/200A+", TD(features=f, decay=0)).strength[0, -1, 0]
        for f in ("serial", "presence")
    )
    assert (serial.item(), presence.item()) == pytest.approx((0.95**4, 0))


def test_sizes_contexts_and_doubled_beta():
    strength = simulate("context=X/A+2|B++|beta=0.1/C+", RescorlaWagner(1, 0.25)).strength[0, -1]
    assert_allclose(strength, [0.5, 0.5, 0.1, 0.5])


def test_the_phenomena_sort_the_models_as_the_literature_does():
    shown = phenomenon_table().shown.to_pandas()
    assert len(PHENOMENA) == 28
    assert shown.loc[["acquisition", "extinction", "discrimination", "blocking"]].all(axis=None)
    assert not shown.loc["spontaneous-recovery"].any()
    for finding, model in {
        "backward-blocking": "kalman",
        "latent-inhibition": "pearce-hall",
        "negative-patterning": "pearce-configural",
        "learned-predictiveness": "mackintosh",
        "second-order": "td",
    }.items():
        assert shown.loc[finding, model] > shown.loc[finding, "rescorla-wagner"]


def test_actors_find_the_far_reward_and_avoid_risk():
    maze = actor_critic("maze", 1500).isel(episode=-1)
    assert_allclose(maze.value, [0.95**2, 0.95, 1], atol=0.1)
    assert actor_critic("flowers").policy[-1, 0, 0] > 0.9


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
