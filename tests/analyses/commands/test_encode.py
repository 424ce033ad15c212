import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.stats import binom

import ethocode as ec
from ethocode.analyses.commands.encode import analysis
from ethocode.analyses.tree import described
from ethocode.core import NoteKind, notes_from_attrs


def stimulated(stimuli, responses):
    """Label stimuli (stimulus, time, feature) and responses (stimulus, repeat, time, unit)."""
    features = {"feature": np.arange(stimuli.shape[-1])}
    units = {"unit": [f"u{k}" for k in range(responses.shape[-1])]}
    return ec.io.Stimulated(
        [xr.DataArray(one, features, ("time", "feature")) for one in stimuli],
        [xr.DataArray(one, units, ("repeat", "time", "unit")) for one in responses],
        bin_width=0.01,
    )


def linear_units(gains, stimuli=1, repeats=1, bins=400, features=1):
    """Return arrays in which each unit follows the first feature, with noise of deviation 1."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=(stimuli, bins, features))
    noise = generator.normal(size=(stimuli, repeats, bins, len(gains)))
    return x, x[:, None, :, :1] * np.asarray(gains) + noise


def encode(stimuli, responses, **options):
    usual = {"max_lag": 0, "model": "linear", "priors": ["ridge"], "permutations": 0}
    return ec.analyses.encode(stimulated(stimuli, responses), **usual | options)


def said(tree):
    return " ".join(verdict["text"] for verdict in described(tree, "verdicts"))


def note_with(tree, words):
    (note,) = [note for note in notes_from_attrs(tree.attrs) if words in note]
    return note


def test_the_driven_units_are_counted_after_correction_and_the_best_is_named():
    tree = encode(*linear_units([0.6, 2, 0.6] + [0] * 97), permutations=99)
    scores = tree["held_out_correlation"]
    assert (scores.p_value <= 0.05).sum() > 3  # chance adds about 5 of the 97
    assert "The stimulus predicts 3 of 100 units" in said(tree)
    assert "the best unit, u1," in said(tree)
    assert scores.low[1] < 2 / np.sqrt(5) < scores.high[1]


@pytest.mark.parametrize("priors", [["flat", "sparse"], ["sparse", "flat"]])
def test_a_sparse_field_is_shown_under_the_sparse_prior(priors):
    tree = encode(*linear_units([1], bins=200, features=60), priors=priors, permutations=19)
    by_prior = tree["correlation_by_prior"].value.squeeze()
    assert by_prior.prior.values.tolist() == ["sparse", "flat"]
    assert by_prior[0] > by_prior[1]
    assert described(tree, "settings")["best_prior"] == "sparse"
    assert "best first: sparse" in said(tree)
    assert tree["held_out_correlation"].value.item() == by_prior[0]
    assert tree["held_out_correlation"].p_value.item() == 0.05
    assert np.count_nonzero(tree["field"].value) < 10


def test_the_test_stimuli_take_no_part_in_the_fit():
    x, y = linear_units([2], stimuli=3)
    reversed_last = y * np.array([1, 1, -1]).reshape(3, 1, 1, 1)
    tree = encode(x, y, test=1)
    other = encode(x, reversed_last, test=1)
    xr.testing.assert_identical(tree["field"], other["field"])
    xr.testing.assert_identical(tree["held_out_correlation"], other["held_out_correlation"])
    assert tree["test_correlation"].value.item() == pytest.approx(2 / np.sqrt(5), abs=0.04)
    assert other["test_correlation"].value.item() == pytest.approx(-2 / np.sqrt(5), abs=0.04)
    assert "kept out of every choice, the correlation is -0." in said(other)


def test_the_interval_of_the_test_correlation_covers():
    units = 300
    tree = encode(*linear_units([0.3] * units, stimuli=2), test=1)
    truth = 0.3 / np.sqrt(1 + 0.3**2)
    covered = (tree["test_correlation"].low <= truth) & (truth <= tree["test_correlation"].high)
    least, most = binom.interval(0.998, units, 0.95)
    assert least <= covered.sum() <= most


def test_the_stimulus_gets_no_credit_for_what_history_predicts():
    x, _ = linear_units([0], stimuli=2)
    y = ec.dynamics.simulate.linear_noise(800, [0.8], rng=1).reshape(2, 1, 400, 1)
    tree = encode(x, y, history=1, test=1, permutations=99)
    for name in ("held_out_correlation", "predicted_information", "test_correlation"):
        assert tree[name].low <= 0 <= tree[name].high
    assert "no evidence that the stimulus predicts the response better than history" in said(tree)
    driven = encode(x, y + x[:, None], history=1, test=1, permutations=99)
    assert driven["test_correlation"].low > 0.4
    assert said(driven).startswith("The stimulus predicts the response better than history")


def test_the_best_of_many_unrelated_units_gets_its_corrected_p_value():
    tree = encode(*linear_units([0] * 100), permutations=99)
    best = tree["held_out_correlation"].to_dataset().sortby("value").isel(source=-1)
    assert best.p_value <= 0.05 < best.p_corrected
    assert f"Against exchanges of segments, p = {best.p_corrected.item():.2g}," in said(tree)


def test_the_folds_and_the_seed_are_those_of_the_fit():
    x, y = linear_units([0] * 5)
    options = {"folds": 3, "permutations": 19}
    scores = encode(x, y, seed=4, **options)["held_out_correlation"]
    expected = ec.encoding.fit_receptive_field(x, y, range(1), rng=4, **options).score
    assert_allclose(scores.value, expected.value)
    assert_allclose(scores.p_value, expected.p_value)


def test_the_true_model_reaches_the_ceiling_of_its_repeats():
    tree = encode(*linear_units([1], repeats=4))
    # The mean of 4 repeats has a signal of variance 1, and noise of variance 1 / 4.
    assert tree["noise_ceiling"].low < 1 / np.sqrt(1.25) < tree["noise_ceiling"].high
    assert tree["share_of_ceiling"].value.item() == pytest.approx(1, abs=0.03)
    assert "what the noise between repeats allows" in said(tree)


def test_the_bound_from_reconstruction_is_the_capacity_of_a_gaussian_channel():
    tree = encode(*linear_units([1], bins=4000))
    # Half a bit in each of 100 samples a second.
    assert tree["reconstruction_bound"].low < 50 < tree["reconstruction_bound"].high
    assert tree["reconstruction_correlation"].value.item() == pytest.approx(0.5**0.5, abs=0.03)
    assert tree["reconstruction_bound"].source.item() == "u0"
    assert "information_rate" not in tree


def test_repeated_counts_of_one_unit_add_the_direct_rate_with_its_warnings():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(1, 300, 1))
    tree = encode(x, generator.poisson(np.exp(x - 1), (1, 10, 300, 1)))
    assert "The direct estimate of all that the spikes carry is" in said(tree)
    assert note_with(tree, "Too few repeats").endswith("(Direct method.)")
    assert note_with(tree, "Too few repeats").is_warning


def test_a_reconstruction_that_is_left_out_is_a_warning():
    tree = encode(*linear_units([1]), max_frequency=-1)
    note = note_with(tree, "That leaves out the reconstruction.")
    assert (note.kind, note.is_warning) == (NoteKind.LEFT_OUT, True)
    assert "reconstruction" not in tree


def test_a_large_problem_ranks_only_the_quick_priors_and_says_so(monkeypatch):
    monkeypatch.setattr(analysis, "_MOST_WORK", 10)
    tree = encode(*linear_units([1], features=4), priors=[])
    assert described(tree, "settings")["priors"] == ["ridge", "smooth"]
    assert note_with(tree, "ask for others with `priors`").kind is NoteKind.ASSUMED
    asked = encode(*linear_units([1], features=4), priors=["ridge", "smooth"])
    assert "ask for others" not in asked.attrs["notes"]
