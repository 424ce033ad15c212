import numpy as np
import pytest
import xarray as xr

from ethocode.core import NoteKind
from ethocode.information import entropy, mutual_information
from ethocode.information.simulate import count_code


def kinds(estimate):
    return [note.kind for note in estimate.notes]


@pytest.mark.parametrize(
    ("trials", "starts"), [(7, ["Too few"]), (8, ["Few"]), (12, ["Few"]), (15, ["Few"]), (16, [])]
)
def test_the_warning_follows_trials_per_possible_response(trials, starts):
    notes = mutual_information(np.repeat([0, 1], trials), np.arange(2 * trials) % 4).notes
    assert [note.split(" trials")[0] for note in notes] == starts
    assert all(note.kind is NoteKind.TOO_FEW and note.is_warning for note in notes)


def test_a_warning_names_the_units_that_it_concerns():
    counts = np.arange(40)[:, None] % [2, 30, 3]
    response = xr.DataArray(counts, dims=("trial", "unit"), coords={"unit": ["a", "b", "c"]})
    (note,) = mutual_information(np.repeat([0, 1], 20), response, interleaved=True).notes
    assert note.concerns == ("b",)


def test_a_method_that_keeps_its_bias_gets_a_warning_and_a_corrected_one_does_not():
    stimulus, counts = count_code([3] * 4).sample(400)
    (note,) = mutual_information(stimulus, counts, method="plugin").notes
    assert note.kind is NoteKind.UNRELIABLE
    assert note.is_warning
    assert not mutual_information(stimulus, counts, method="pt").notes


def test_a_bias_too_small_to_print_gets_no_warning():
    stimulus, counts = count_code([3, 3.2] * 2).sample(10_000)
    assert not mutual_information(stimulus, counts, method="plugin").notes


def test_a_correction_that_overshoots_gets_a_warning():
    stimulus = np.repeat(np.arange(8), 100)
    counts = 4 * stimulus + np.arange(800) % 4
    estimate = mutual_information(stimulus, counts, method="subtraction")
    assert estimate.high < 3  # the code is perfect, so the interval misses
    assert NoteKind.UNRELIABLE in kinds(estimate)


def test_a_lower_bound_is_no_warning():
    (note,) = mutual_information(*count_code([1, 3]).sample(50), method="copula").notes
    assert note.kind is NoteKind.INTERPRETATION
    assert not note.is_warning


@pytest.mark.parametrize(("trials", "expected"), [(31, [NoteKind.TOO_FEW]), (32, [])])
def test_nearest_neighbours_need_more_trials_for_more_letters(trials, expected):
    letters = np.random.default_rng(0).normal(size=(2 * trials, 2))
    assert kinds(mutual_information(np.repeat([0, 1], trials), letters, 1, "ksg")) == expected


@pytest.mark.parametrize(("letters", "beyond"), [(40, False), (41, True)])
def test_words_beyond_the_prior_get_a_warning(letters, beyond):
    words = np.random.default_rng(0).integers(2, size=(20, letters))
    estimate = mutual_information(np.arange(20) % 2, words, 1)
    assert NoteKind.TOO_FEW in kinds(estimate)
    assert (NoteKind.UNRELIABLE in kinds(estimate)) == beyond


def test_a_condition_without_repeats_gets_a_warning():
    stimulus = np.arange(42) % 2
    condition = np.arange(42) >= 40
    (note,) = mutual_information(stimulus, stimulus, given=condition).notes
    assert note.kind is NoteKind.TOO_FEW
    assert "no repeat" in note


@pytest.mark.parametrize(
    ("counts", "method", "expected"),
    [
        ([1, 1, 1], "nsb", [NoteKind.TOO_FEW]),
        ([20, 9], "pt", [NoteKind.TOO_FEW]),
        ([20, 10], "pt", []),
        ([90, 6, 1, 1, 1, 1], "pt", [NoteKind.TOO_FEW]),
        ([5] * 20, "plugin", []),
        ([15, 3] * 20, "plugin", [NoteKind.UNRELIABLE]),
        ([345, 320, 330, 338, 326, 341], "nsb", []),
        ([3450, 3200, 3300, 3380, 3260, 3910], "dirichlet", []),
        ([5] * 20, "miller-madow", []),
    ],
)
def test_an_entropy_warns_of_few_samples_and_of_bias(counts, method, expected):
    estimate = entropy(counts, method=method)
    assert kinds(estimate) == expected
    assert all(note.is_warning for note in estimate.notes)
