import numpy as np
import pytest

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.information import TrialPlan, mutual_information, trials_needed
from ethocode.information.simulate import count_code

CODE = count_code([1, 2, 4])


def margin_with(trials):
    found = mutual_information(*CODE.sample(trials, experiments=30, rng=1))
    return float((found.high - found.low).mean() / 2)


def test_plans_scatter_about_the_trials_that_give_the_margin():
    margin = margin_with(400)
    plans = [trials_needed(*CODE.sample(50, rng=seed), margin=margin) for seed in range(20)]
    values = sorted(plan.value for plan in plans)
    assert 300 < values[10] < 533
    # A 95% range misses 5 of 20 less than 3 times in 1,000.
    assert sum(plan.low <= 400 <= plan.high for plan in plans) > 15


def test_the_range_allows_for_the_errors_of_the_pilot():
    pilot = CODE.sample(50)
    own_margin = float(trials_needed(*pilot, margin=1).margins[-1])
    plan = trials_needed(*pilot, margin=own_margin)
    assert isinstance(plan, TrialPlan)
    assert plan.value == 50
    # exp(0.35 / (exponent - 0.15)), for an exponent from 0.4 to 0.6.
    assert 2.1 < plan.high / 50 < 4.1
    assert 2.1 < 50 / plan.low < 4.1


def test_a_plan_far_beyond_the_pilot_is_a_warning():
    assert trials_needed(*CODE.sample(50), margin=0.1).notes == ()
    (note,) = trials_needed(*CODE.sample(50), margin=0.005).notes
    assert note.kind is NoteKind.UNRELIABLE


def test_missing_trials_of_the_pilot_are_counted():
    stimulus, counts = CODE.sample(50)
    gappy = np.where(np.arange(len(counts)) < 3, np.nan, counts)
    (note,) = trials_needed(stimulus, gappy, margin=0.1).notes
    assert note.kind is NoteKind.LEFT_OUT
    assert "3 trials" in note


def test_a_batch_of_pilots_is_refused():
    with pytest.raises(InputError, match="one unit or one word"):
        trials_needed(*CODE.sample(50, experiments=2), margin=0.1)


def test_a_pilot_in_blocks_that_drifts_gets_a_plan_for_a_random_order():
    stimulus = np.repeat([0, 1], 60)
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 30, 120))
    plan = trials_needed(stimulus, counts, margin=0.1)
    sorted_later = trials_needed(stimulus, counts, margin=0.1, interleaved=True)
    assert plan.value == sorted_later.value
    assert len(plan.notes) == len(sorted_later.notes) + 1
