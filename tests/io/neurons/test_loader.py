from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ethocode as ec
from ethocode.core import NoteKind
from ethocode.io import read_neurons


def test_files_on_one_trial_tables_clock_were_recorded_together(truth):
    Path("a.csv").write_text("time\n1.1\n")
    Path("b.csv").write_text("time\n3.1\n")
    neurons = read_neurons(["a.csv", "b.csv"], "odour", trials="trials.csv")
    (recording,) = neurons.recordings
    assert list(recording.spikes) == ["a", "b"]
    assert {source.path for source in neurons.sources} == {"a.csv", "b.csv", "trials.csv"}


def test_units_that_share_a_name_get_that_of_their_file_also_in_notes(truth):
    Path("a.csv").write_text("unit,trial,odour,time\n1,1,x,0.1\n2,1,x,\n")
    Path("b.csv").write_text("unit,trial,odour,time\n1,1,x,0.3\n")
    neurons = read_neurons(["a.csv", "b.csv"], "odour")
    assert [recording.unit_names for recording in neurons.recordings] == [["a: 1"], ["b: 1"]]
    assert ("a: 2",) in [note.concerns for note in neurons.notes]


def test_in_a_folder_a_bad_recording_is_a_warning_and_another_file_is_not(truth):
    Path("day").mkdir()
    Path("day/a.csv").write_text("time\n1.1\n")
    for name in ("b.mat", "README", ".hidden.csv"):
        Path("day", name).touch()
    bad, other = read_neurons(["day"], "odour", trials="trials.csv").notes
    assert bad.kind is NoteKind.NOT_ANALYSED
    assert bad.concerns == (str(Path("day/b.mat")),)
    assert not other.is_warning
    assert other.concerns == (str(Path("day/README")),)


@pytest.mark.filterwarnings("ignore")
def test_pynapple_and_neo_objects_need_no_reader(truth):
    """They align like plain arrays, whatever their unit of time."""
    import neo
    import pynapple as nap
    import quantities

    trains = truth.trains[:2]
    expected = ec.spikes.align(trains, truth.onsets, (0, 0.5), 0.1)

    units = {unit: nap.Ts(train) for unit, train in enumerate(trains)}
    group = nap.TsGroup(units, time_support=nap.IntervalSet(0, 9))
    epochs = nap.IntervalSet(truth.onsets, np.add(truth.onsets, 1))
    assert_array_equal(ec.spikes.align(group, epochs, (0, 0.5), 0.1), expected)

    in_ms = [neo.SpikeTrain(1000 * train, 9000, "ms") for train in trains]
    events = neo.Event(truth.onsets * quantities.s)
    assert_array_equal(ec.spikes.align(in_ms, events, (0, 0.5), 0.1), expected)
