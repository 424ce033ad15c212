import numpy as np
import pandas as pd
import pytest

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
    counts[[500, 900, 1300, 1700]] = 1
    fit = fit_receptive_field(generator.normal(size=2000), counts, range(3), noise="poisson")
    assert fit.information.value.max() < 0.05
    assert covers(fit.information, 0).all()


def test_one_stimulus_on_every_trial_is_noted():
    x, *responses = np.random.default_rng(0).normal(size=(4, 100))
    (note,) = fit_receptive_field([x] * 3, responses, [0]).score.notes
    assert note.kind is NoteKind.INTERPRETATION
