import datetime

import h5py
import numpy as np
import pynwb
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import Columns, inspect, read_neurons, read_units


def test_nwb_as_pynwb_writes_it(write_nwb, truth, counts):
    write_nwb()
    assert list(read_units("a.nwb").spikes) == ["0", "7", "14"]
    assert_array_equal(counts(["a.nwb"]), truth.counts)
    assert "--stimulus" in inspect("a.nwb").command


def test_its_own_trials_are_in_seconds_whatever_unit_is_given(write_nwb, truth, counts):
    write_nwb()
    assert_array_equal(counts(["a.nwb"], time_unit="ms"), truth.counts)


def test_what_was_not_observed_is_missing_and_not_zero(write_nwb, counts):
    observed = [[[0.0, 1.2], [1.2, 9.0]], [[0.0, 3.4], [4.0, 9.0]], [[0.0, 9.0]]]
    write_nwb(obs_intervals=observed, invalid=(5.1, 5.2))
    assert_array_equal(counts(["a.nwb"]), [[1, np.nan, 0], [2, 0, 0], [np.nan] * 3])


@pytest.mark.parametrize(("quality", "left_out"), [((), ("7",)), (("GOOD",), ("7", "14"))])
def test_units_are_chosen_by_quality_and_the_rest_are_named(write_nwb, quality, left_out):
    write_nwb(quality=["good", "Noise", "mua"])
    neurons = read_neurons(["a.nwb"], "odour", columns=Columns(quality=quality))
    (note,) = neurons.notes
    assert set(neurons.recordings[0].spikes) == {"0", "7", "14"} - set(left_out)
    assert note.kind is NoteKind.LEFT_OUT
    assert note.concerns == left_out


def test_units_that_share_an_id_stay_apart(write_nwb):
    write_nwb()
    with h5py.File("a.nwb", "a") as file:
        file["units/id"][1] = 0
    assert list(read_units("a.nwb").spikes) == ["0 (row 1)", "0 (row 2)", "14"]


def test_an_index_that_does_not_fit_is_refused(write_nwb):
    write_nwb()
    with h5py.File("a.nwb", "a") as file:
        file["units/spike_times_index"][2] = 9
    with pytest.raises(InputError, match="index of spike_times does not fit"):
        read_units("a.nwb")


@pytest.fixture
def nwb(truth):
    """A file with the three units, and no table of trials."""
    file = pynwb.NWBFile("test", "test", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    for train in truth.trains:
        file.add_unit(spike_times=train)
    return file


def save(file):
    with pynwb.NWBHDF5IO("a.nwb", "w") as writer:
        writer.write(file)


@pytest.mark.filterwarnings("ignore:EnumData is experimental")
def test_columns_hold_what_pynwb_shows(nwb, truth):
    nwb.add_trial_column("odour", "", enum=["car", "face"])
    nwb.add_trial(1.0, 2.0, odour="face", tags=["b", "a"])
    nwb.add_trial(3.0, 4.0, odour="car", tags=[])
    nwb.add_trial(5.0, 6.0, odour="face", tags=["a", "b"])
    nwb.trials.add_column("size", "", np.array([[3], [4], [5]]))
    nwb.trials.add_column("image", "", ["x", "y", "z"])
    nwb.trials.add_column("image_index", "", [7, 8, 9])
    nwb.trials.add_column("lick", "", [[1.5], [], [5.5]], index=True)
    nwb.trials.add_column("licks", "", [[1.5, 1.6], [], [5.5]], index=True)
    save(nwb)
    trials = read_neurons(["a.nwb"], "odour").recordings[0].trials
    with pynwb.NWBHDF5IO("a.nwb") as reader:
        shown = reader.read().trials
        for name in ("odour", "size", "image", "image_index"):
            assert trials[name].tolist() == np.ravel(shown[name][:]).tolist()
    assert trials["odour"].tolist() == ["face", "car", "face"]
    assert trials["tags"].fillna("none").tolist() == ["a, b", "none", "a, b"]
    assert_array_equal(trials["lick"], [1.5, np.nan, 5.5])
    assert not {"licks", "odour_elements", "tags_index"} & set(trials)


@pytest.mark.filterwarnings("ignore:EnumData is experimental")
@pytest.mark.parametrize("column", ["quality", "KSLabel"])
def test_units_have_their_names_and_labels(nwb, truth, column):
    nwb.units.add_column("unit_name", "", ["17", "0", "42"])
    nwb.units.add_column("group", "", ["shank1", "shank1", "shank2"])
    nwb.units.add_column(column, "", np.uint8([1, 2, 0]), enum=["mua", "good", "noise"])
    save(nwb)
    units = read_units("a.nwb")
    assert units.quality == {"17": "good", "0": "noise", "42": "mua"}
    assert_array_equal(units.spikes["0"], truth.trains[1])
    assert units.table["id"].tolist() == [0, 1, 2]


def test_a_silent_unit_without_intervals_was_never_observed(write_nwb, counts):
    write_nwb(obs_intervals=[[[0.0, 9.0]], np.empty((0, 2)), np.empty((0, 2))])
    assert_array_equal(counts(["a.nwb"]), [[1, 0], [2, 0], [0, 1]])
    assert [note.concerns for note in read_neurons(["a.nwb"], "odour").notes] == [("14",)]


def test_a_table_of_events_serves_as_trials(nwb, truth, counts):
    events = pynwb.event.EventsTable(name="stimuli", description="stimuli")
    events.add_column("odour", "odour")
    for onset, label in zip(truth.onsets, truth.labels, strict=True):
        events.add_row(timestamp=onset, odour=label)
    nwb.add_events_table(events)
    save(nwb)
    assert_array_equal(counts(["a.nwb"]), truth.counts)
    assert_array_equal(counts(["a.nwb"], intervals="stimuli"), truth.counts)
    with pytest.raises(InputError, match="no table 'other'"):
        counts(["a.nwb"], intervals="other")


def test_intervals_in_a_module_serve_as_trials(nwb, truth, counts):
    table = pynwb.epoch.TimeIntervals(name="puffs")
    table.add_column("odour", "odour")
    for onset, label in zip(truth.onsets, truth.labels, strict=True):
        table.add_row(start_time=onset, stop_time=onset + 1, odour=label)
    nwb.create_processing_module("behavior", "").add(table)
    save(nwb)
    assert_array_equal(counts(["a.nwb"], intervals="puffs"), truth.counts)
