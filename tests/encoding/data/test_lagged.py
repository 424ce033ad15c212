import numpy as np
from numpy.testing import assert_array_equal

from ethocode.core import NoteKind
from ethocode.encoding.data.lagged import LaggedData


def test_folds_hold_each_usable_sample_once_and_in_order():
    trials = [np.arange(20.0), np.arange(100.0, 102), np.arange(200.0, 217)]
    data = LaggedData.of(trials, trials, range(3))
    folds = [np.vstack([segment.mean for segment in fold]).ravel() for fold in data.folds(3)]
    assert [len(fold) for fold in folds] == [11, 11, 11]
    assert_array_equal(np.concatenate(folds), np.r_[2:20, 202:217])


def test_a_note_counts_the_samples_that_are_left_out():
    stimulus = np.arange(100.0)
    stimulus[50] = np.nan
    (note,) = LaggedData.of(stimulus, np.arange(100), range(3)).notes
    assert note.startswith("Left out 5 of 100 samples")
    assert note.kind is NoteKind.LEFT_OUT
    assert not note.is_warning


def test_other_responses_are_cut_as_the_first_were():
    trials = [np.arange(20.0), np.arange(100.0, 115)]
    data = LaggedData.of(trials, trials, range(3))
    moved = data.with_responses(-data.mean_response())
    assert [len(segment) for segment in moved.segments] == [18, 13]
    assert_array_equal(moved.mean_response()[:, 0], -np.r_[2:20, 102:115])
