import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ethocode.core import NoteKind
from ethocode.encoding import fit_receptive_field
from ethocode.encoding.solver import newton


def described(notes):
    return [(note.kind, note.is_warning, note.concerns) for note in notes]


def test_notes_name_the_silent_and_the_sparse_outputs():
    generator = np.random.default_rng(0)
    counts = pd.DataFrame(generator.poisson([1, 0, 0.05], (500, 3)), columns=["a", "b", "c"])
    fit = fit_receptive_field(generator.normal(size=500), counts, [0], noise="poisson")
    assert described(fit.score.notes) == [
        (NoteKind.LEFT_OUT, False, ("b",)),
        (NoteKind.TOO_FEW, True, ("c",)),
    ]
    assert np.isnan(fit.weights.values.ravel()).tolist() == [False, True, False]


def test_a_fit_that_runs_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    generator = np.random.default_rng(0)
    x = generator.normal(size=500)
    fit = fit_receptive_field(x, generator.poisson(np.exp(x)), [0], noise="poisson")
    assert described(fit.score.notes) == [(NoteKind.NOT_CONVERGED, True, ("0",))]


@pytest.mark.parametrize("noise", ["poisson", "bernoulli", "gaussian"])
def test_a_unit_whose_spikes_lie_in_one_fold_has_no_score(noise):
    generator = np.random.default_rng(0)
    counts = generator.random((2000, 2)) < 0.1
    counts[400:, 0] = 0
    x = generator.normal(size=2000)
    fit = fit_receptive_field(x, counts, [0], noise=noise, permutations=19)
    for values in (fit.information.value, fit.score.value, fit.score.p_value):
        assert np.isnan(values).values.tolist() == [True, False]
    assert (NoteKind.UNDEFINED, True, ("0",)) in described(fit.score.notes)


def test_a_unit_that_is_nearly_silent_outside_one_fold_carries_nothing(covers):
    generator = np.random.default_rng(0)
    counts = generator.poisson(0.5, (2000, 20))
    counts[400:] = 0
    counts[500::150] = 1
    counts[500, 0] = 0  # which leaves 9
    fit = fit_receptive_field(generator.normal(size=2000), counts, range(3), noise="poisson")
    assert fit.information.value.max() < 0.05
    assert covers(fit.information, 0).tolist() == [False] + [True] * 19
    assert np.isnan(fit.information.value[0])
    assert described(fit.information.notes) == [(NoteKind.TOO_FEW, True, ("0",))]


def test_trials_with_one_stimulus_are_repeats_and_do_not_leak_between_folds():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(100, 50))
    responses = generator.normal(size=(100, 10)) + generator.normal(0, 0.1, (5, 100, 10))
    score = fit_receptive_field([x] * 5, responses, [0]).score
    assert score.value.mean() < 0.1  # with the stimulus in every fold, it would be 0.7
    assert_allclose(score.value, fit_receptive_field([x], [responses], [0]).score.value)
    assert described(score.notes) == [(NoteKind.ASSUMED, False, ())]
