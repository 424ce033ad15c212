import json

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ethocode as ec
from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.decoding import (
    LDA,
    decode,
)
from ethocode.decoding.decoders.table import DECODERS


def test_a_code_generalises_only_where_it_is_the_same():
    stimulus = np.arange(240) % 2
    place = np.arange(240) // 80
    counts = 4 * np.where(place == 2, 1 - stimulus, stimulus) + np.random.default_rng(0).normal(
        size=240
    )
    across = [
        decode(stimulus, counts, train=place == 0, test=place == k).accuracy.value for k in range(3)
    ]
    assert_allclose(across, [1, 1, 0], atol=0.08)


def test_time_courses_matrices_and_their_tests(tuned):
    stimulus, noise, _ = tuned(6, 30, 2, (8,), depth=0)
    pattern = np.zeros((6, 8))
    pattern[0, 2:5] = pattern[1, 5:7] = 6
    counts = xr.DataArray(noise + stimulus[:, None, None] * pattern, dims=("trial", "unit", "time"))
    course = decode(stimulus, counts.transpose("time", "unit", "trial"), permutations=99)
    assert_array_equal(course.accuracy.p_corrected <= 0.01, pattern.any(axis=0))
    assert (course.accuracy.p_cluster[2:7] == 0.01).all()
    matrix = decode(stimulus, counts, permutations=99, across_time=True)
    assert_allclose(np.diag(matrix.information.value), course.information.value)
    assert_array_equal(matrix.accuracy.value > 0.8, pattern.T @ pattern > 0)
    assert_allclose(course.confusion.sum("decoded"), 30)


def test_units_and_workers_do_not_matter(tuned):
    stimulus, counts, _ = tuned(bins=(3,))
    with ec.stats.workers(1):
        plain = decode(stimulus, counts, permutations=9).information
    scaled = decode(
        stimulus, counts * np.logspace(-9, 9, 12)[:, None] + 0.0, permutations=9
    ).information
    assert_allclose([scaled.value, scaled.p_value], [plain.value, plain.p_value], atol=1e-6)


@pytest.mark.parametrize(
    ("stimulus", "response", "options", "message"),
    [
        ([*"aaaaabbb"], np.ones(8), {}, r"fewer of b \(3\)"),
        ([*"ab"] * 5, [[1, np.nan]] * 10, {}, "Unit 1 has missing"),
        ([*"ab"] * 5, np.full(10, 0.5), {"decoder": "poisson"}, "Poisson decoder"),
        ([*"ab"] * 5, np.ones(9), {}, "lengths differ"),
        ([*"ab"] * 5, np.ones(10), {"groups": [0, 1] * 5, "folds": 2}, "has none to train on"),
    ],
)
def test_bad_input_is_named(stimulus, response, options, message):
    with pytest.raises(InputError, match=message):
        decode(stimulus, response, **options)


@pytest.fixture(scope="module")
def temporal_cortex(shared):
    neurons = ec.io.read_neurons([shared / "data/spikes/zhang_desimone/raster_mat"], "stimulus_ID")
    counts = ec.spikes.pooled_counts(neurons.recordings, neurons.stimuli, (-0.5, 0.5), 0.1)
    reference = json.loads((shared / "reference/coding.json").read_text())
    return counts[np.arange(420) % 60 < 55], reference["zd_fixed_pseudopopulation"]["values"]


@pytest.mark.parametrize(
    ("entry", "decoder"),
    [
        ("lda_lsqr_shrink_0p5", LDA(0.5)),
        ("lda_lsqr_shrink_0p1", LDA(0.1)),
        ("lda_lsqr_auto", LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
        ("poisson_nb_scipy_logpmf_rate_sum_plus_half_over_n", "poisson"),
        (
            "logistic_zscore_C1",
            make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=5000)),
        ),
        ("nearest_centroid_zscore", make_pipeline(StandardScaler(), NearestCentroid())),
    ],
)
def test_real_neurons_match_scikit_learn(temporal_cortex, entry, decoder):
    counts, reference = temporal_cortex
    expected = reference[entry]
    loose = "logistic" in entry  # an iterative fit
    window = counts[..., 6:].sum("time").astype(float)
    found = decode(counts.stimulus, window, decoder, np.arange(385) % 5, calibrate=False)
    assert found.accuracy.value * 385 == pytest.approx(expected["n_correct"], abs=loose + 1e-6)
    if "posterior_bound_bits" in expected:
        tolerance = 1e-3 if loose else 1e-6
        assert found.information.value == pytest.approx(
            expected["posterior_bound_bits"], abs=tolerance
        )
        assert found.confusion_information.raw == pytest.approx(
            expected["confusion_mi_bits"], abs=tolerance
        )


def test_real_neurons_over_time_and_with_no_wild_bound(temporal_cortex):
    counts, reference = temporal_cortex
    correct = decode(counts.stimulus, counts, LDA(0.5), np.arange(385) % 5).accuracy.value * 385
    assert_allclose(correct, reference["lda_0p5_n_correct_100ms_bins_from_m500"])
    for decoder in [*DECODERS, GaussianNB()]:
        bits = decode(counts.stimulus, counts, decoder).information.value
        assert bits.min() > -0.05
        assert bits.max() > 0.5


@pytest.mark.parametrize(
    ("trials", "options", "kinds"),
    [
        ([10, 10], {}, []),
        ([9, 9], {}, [NoteKind.TOO_FEW]),
        ([10, 13], {}, [NoteKind.INTERPRETATION]),
        ([10, 11], {"prior": "uniform"}, [NoteKind.INTERPRETATION]),
        ([10, 10], {"calibrate": False}, [NoteKind.UNRELIABLE]),
        ([10, 10], {"groups": np.arange(20) // 2}, [NoteKind.UNRELIABLE]),
    ],
)
def test_the_design_gets_notes_of_the_right_kind(trials, options, kinds, tuned):
    stimulus, counts, _ = tuned(4, trials, 2)
    notes = decode(stimulus, counts, **options).information.notes
    assert [note.kind for note in notes] == kinds
    assert all(note.is_warning == (note.kind != NoteKind.INTERPRETATION) for note in notes)


def test_unlabelled_trials_and_constant_units_are_named(tuned):
    stimulus, counts, _ = tuned(3)
    counts = xr.DataArray(counts * [1, 0, 1.0], dims=("trial", "unit"), coords={"unit": [*"abc"]})
    counts[0] = np.nan
    found = decode([None, *stimulus[1:]], counts)
    unlabelled, constant = found.accuracy.notes
    assert unlabelled.kind == NoteKind.LEFT_OUT
    assert constant.concerns == ("b",)
    assert_array_equal(found.posterior.trial, np.arange(1, 60))


def test_the_confusion_matrix_has_a_row_for_each_stimulus_shown():
    stimulus = np.repeat(["a", "b"], 20)
    response = np.repeat([0, 9], [15, 25])  # five trials of a look like b
    assert decode(stimulus, response).confusion.values.tolist() == [[15, 5], [0, 20]]


def test_the_interval_of_the_confusion_information_holds_zero_without_a_signal():
    generator = np.random.default_rng(0)
    stimulus = generator.permutation(100) % 2
    experiments = generator.poisson(5, (100, 10, 400))
    found = decode(stimulus, experiments, "poisson", calibrate=False).confusion_information
    assert (found.low > 0).sum() <= scipy.stats.binom.isf(0.001, 400, 0.05)
