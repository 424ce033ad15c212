import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from ethocode.core import Note, NoteKind
from ethocode.information import mutual_information
from ethocode.information.samples.responses import Responses
from ethocode.information.simulate import count_code
from ethocode.stats import Design


def test_missing_trials_are_left_out_and_counted():
    stimulus, counts = count_code([1, 2, 4, 7]).sample(10, experiments=3)
    holed = counts.astype(float)
    holed[[3, 17], 1] = holed[:, 2] = np.nan
    estimate = mutual_information(stimulus, holed, permutations=19)
    kept = ~np.isnan(holed[:, 1])
    assert estimate.value[1] == pytest.approx(
        mutual_information(stimulus[kept], counts[kept, 1]).value
    )
    assert np.isnan(estimate.value[2])
    assert "2 trials with a missing response" in estimate.notes[0]
    left_out, no_estimate = estimate.notes[:2]
    assert (left_out.kind, left_out.concerns) == (NoteKind.LEFT_OUT, ("1",))
    assert (no_estimate.kind, no_estimate.concerns) == (NoteKind.TOO_FEW, ("2",))


def test_a_note_finds_its_unit_after_one_without_an_estimate():
    values = np.array([[np.nan, 0, 0], [np.nan, 1, 9]] * 2)
    response = xr.DataArray(values, dims=("trial", "unit"), coords={"unit": ["a", "b", "c"]})
    large = Note("Large counts.", NoteKind.REMARK)
    totals, notes = Responses.of([0, 1, 0, 1], response, None).map_cells(
        lambda sample, drift: sample.letters.sum(),
        np.random.SeedSequence(0),
        {large: lambda sample: sample.letters.max() > 5},
        Design(),
    )
    assert_array_equal(totals, [np.nan, 2, 18])
    assert [note.concerns for note in notes] == [("a",), ("c",)]


def test_text_responses_equal_their_codes():
    stimulus, counts = count_code([1, 4]).sample(30)
    text = np.array(["left", "right", "none"])[counts % 3]
    expected = mutual_information(stimulus, counts % 3, method="pt").value
    assert mutual_information(stimulus, text, method="pt").value == pytest.approx(expected)
