import hdf5storage
import matio
import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.io import Columns, inspect, read_neurons
from ethocode.io.formats import matlab


@pytest.mark.filterwarnings("ignore:The chararray class")  # within hdf5storage
@pytest.mark.parametrize("save", [scipy.io.savemat, hdf5storage.savemat], ids=["5", "7.3"])
def test_cells_and_structs(save, truth, counts):
    cells = np.empty(3, object)
    cells[:] = truth.trains
    trials = {"onset": np.array(truth.onsets), "odour": np.array(truth.labels, object)}
    save("a.mat", {"spike_times": cells, "stim": trials})
    assert_array_equal(counts(["a.mat"]), truth.counts)


def test_a_trial_whose_onset_is_nan_has_no_label():
    scipy.io.savemat("a.mat", {"spikes": [1.1, 3.1], "onset": [1, np.nan, 3], "odour": [1, 2, 3]})
    (recording,) = read_neurons(["a.mat"], "odour").recordings
    assert recording.stimulus.tolist() == ["1", "3", None]  # a trial without an onset comes last


def test_fields_that_share_a_name_keep_that_of_their_struct():
    scipy.io.savemat("a.mat", {"cue": {"onset": [1, 2], "side": [0, 1]}, "go": {"onset": [3, 4]}})
    assert list(inspect("a.mat").facts) == ["cue.onset", "side", "go.onset"]


ONSETS = 1 + 2.0 * np.arange(8)
ODOURS = ["a", "b"] * 4
# For each unit and trial, how many spikes fall within 0.5 s of the onset.
COUNTS = np.array([[1, 3, 0, 2, 1, 4, 0, 2], [0, 0, 1, 0, 2, 0, 1, 0]])
SPIKES = [onset + 0.1 * np.arange(1, n + 1) for onset, n in zip(ONSETS, COUNTS[0], strict=True)]
TRAIN = np.concatenate(SPIKES)


def cells(*values):
    array = np.empty(len(values), object)
    for position, value in enumerate(values):
        array[position] = value
    return array


def struct_array(**fields):
    array = np.empty(len(next(iter(fields.values()))), [(name, object) for name in fields])
    for name, values in fields.items():
        array[name] = cells(*values)
    return array


def grid(origins):
    """Return cells (unit, trial) of times from these origins, with a late spike in each."""
    array = np.empty(COUNTS.shape, object)
    for (unit, trial), count in np.ndenumerate(COUNTS):
        array[unit, trial] = origins[trial] + np.append(0.1 * np.arange(1, count + 1), 0.75)
    return array


def read(**columns):
    """Return the labels and the counts (unit, trial) of a.mat."""
    (recording,) = read_neurons(["a.mat"], "odour", columns=Columns(**columns)).recordings
    counts = recording.counts((0, 0.5), None, None).values[..., 0].T
    return recording.stimulus.tolist(), counts.tolist()


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize(
    "trials",
    [
        {"onset": ONSETS, "odour": np.array(ODOURS, np.dtypes.StringDType())},
        {"onset": ONSETS, "odour": pd.Categorical(ODOURS)},
        {"onset": ONSETS, "odour": "".join(ODOURS)},
        {"trials": pd.DataFrame({"onset": ONSETS, "odour": pd.Categorical(ODOURS)})},
        {"trials": pd.DataFrame({"onset": ONSETS.astype("m8[s]"), "odour": ODOURS})},
        {"trials": pd.DataFrame({"odour": ODOURS}, pd.Index(ONSETS.astype("m8[s]"), name="Time"))},
    ],
    ids=["string", "categorical", "char", "table", "duration", "timetable"],
)
def test_matlabs_own_types(trials, version):
    remark = np.array(["unused"], np.dtypes.StringDType())
    matio.save_to_mat("a.mat", {"spikes": TRAIN, "remark": remark, **trials}, version=version)
    assert read() == (ODOURS, COUNTS[:1].tolist())


def test_durations_keep_their_unit_whatever_is_given():
    stored = {"spikes": TRAIN * 1000, "onset": ONSETS.astype("m8[s]"), "odour": "".join(ODOURS)}
    matio.save_to_mat("a.mat", stored)
    assert read(time_unit="ms") == (ODOURS, COUNTS[:1].tolist())


@pytest.mark.parametrize("origins", [ONSETS, 0 * ONSETS], ids=["on one clock", "from the onset"])
@pytest.mark.parametrize("layout", ["unit x trial", "trial x unit", "nested", "struct", "one unit"])
def test_a_cell_for_each_trial(layout, origins):
    spikes = grid(origins)
    trials = {"onset": ONSETS, "odour": cells(*ODOURS)}
    stored = {
        "unit x trial": {"spikes": spikes, **trials},
        "trial x unit": {"spikes": spikes.T, **trials},
        "nested": {"units": struct_array(spikes=spikes, depth=[5, 9]), **trials},
        "struct": {"trials": struct_array(spikes=spikes.T, **trials)},
        "one unit": {"trials": struct_array(spikes=spikes[0], **trials)},
    }
    scipy.io.savemat("a.mat", stored[layout])
    assert read() == (ODOURS, COUNTS[: 1 if layout == "one unit" else 2].tolist())


def test_cells_of_trials_need_no_onsets():
    scipy.io.savemat("a.mat", {"spikes": grid(0 * ONSETS)[0], "odour": cells(*ODOURS)})
    assert read() == (ODOURS, COUNTS[:1].tolist())


@pytest.mark.parametrize("onsets", [0.2 + ONSETS / 100, np.full(8, 0.5)])
def test_an_onset_within_each_trial_is_subtracted(onsets):
    trials = struct_array(spikes=grid(onsets)[0], onset=onsets, odour=ODOURS)
    scipy.io.savemat("a.mat", {"trials": trials})
    assert read()[1] == COUNTS[:1].tolist()


def test_as_many_units_as_trials_stay_units():
    scipy.io.savemat("a.mat", {"spikes": cells(*[TRAIN] * 8), "onset": ONSETS, "odour": "ab" * 4})
    assert read()[1] == COUNTS[:1].tolist() * 8


@pytest.mark.parametrize(("trials", "message"), [(2, "as many units as"), (7, "for 8 trials")])
def test_cells_that_do_not_tell_their_trials_are_refused(trials, message):
    listed = 2 if trials == 2 else 8
    stored = {"onset": ONSETS[:listed], "odour": cells(*ODOURS[:listed])}
    scipy.io.savemat("a.mat", {"spikes": grid(ONSETS)[:, :trials], **stored})
    with pytest.raises(InputError, match=message):
        read()


@pytest.mark.parametrize("by_trial", [False, True])
def test_a_trial_whose_onset_is_empty_is_missing(by_trial):
    fields = {"onset": [*ONSETS[:7], np.empty(0)], "odour": ODOURS}
    if by_trial:
        scipy.io.savemat("a.mat", {"trials": struct_array(spikes=grid(ONSETS)[0], **fields)})
    else:
        scipy.io.savemat("a.mat", {"spikes": TRAIN, "trials": struct_array(**fields)})
    labels, (counts,) = read()
    assert labels == [*ODOURS[:7], None]
    assert counts[:7] == COUNTS[0, :7].tolist()


def test_one_bin_is_still_an_axis():
    scipy.io.savemat("a.mat", {"counts": COUNTS.T[..., None], "odour": cells(*ODOURS)})
    assert read(array_bin=0.5) == (ODOURS, COUNTS.tolist())


def test_logicals_are_0_and_1():
    scipy.io.savemat("a.mat", {"spikes": TRAIN, "onset": ONSETS, "odour": np.arange(8) % 2 == 1})
    assert read()[0] == ["0", "1"] * 4


@pytest.mark.parametrize("version", ["v7", "v73"])
def test_objects_that_matlab_wrote(shared, version):
    folder = shared / "data/spikes/matlab_objects"
    tables = matlab.read(folder / f"test_tables_{version}.mat")
    assert tables.stored["table_strings"] == {"Var1": ["apple", "banana", "cherry"]}
    variables = tables.variables()
    missing = variables.read(labels=["cat_missing"])["cat_missing"]
    assert missing.to_numpy(object, na_value=None).tolist() == ["cat", None, "dog", "mouse"]
    assert variables.values["Duration (s)"].tolist() == [30, 60, 90]
    assert matlab.read(folder / f"test_string_{version}.mat").stored["string_scalar"] == "Hello"
    times = matlab.read(folder / f"test_time_{version}.mat").variables()
    assert times.values["dur_hms (s)"] == 3723


def test_a_struct_can_hold_each_trials_bins():
    bins = [np.column_stack([counts, [5, 6]]) for counts in COUNTS.T]
    scipy.io.savemat("a.mat", {"trials": struct_array(counts=bins, odour=ODOURS)})
    assert read(array_bin=0.5) == (ODOURS, COUNTS.tolist())


def test_cells_of_trials_that_do_not_match_the_table_are_not_taken_for_units():
    onsets = 2.0 * np.arange(20)
    spikes = cells(*(onset + np.array([0.1, 0.2]) for onset in onsets[1:]))
    scipy.io.savemat("a.mat", {"spikes": spikes, "onset": onsets, "odour": "ab" * 10})
    with pytest.raises(InputError, match="for 20 trials"):
        read()


def test_the_first_axis_settles_as_many_units_as_trials():
    scipy.io.savemat("a.mat", {"spikes": grid(0 * ONSETS)[:, :2], "odour": cells("a", "b")})
    assert read(first_axis="units")[1] == COUNTS[:, :2].tolist()
    assert read(first_axis="trials")[1] == COUNTS[:, :2].T.tolist()


def test_a_first_axis_that_does_not_fit_is_not_overruled():
    scipy.io.savemat("a.mat", {"spikes": grid(0 * ONSETS), "odour": cells(*ODOURS)})
    with pytest.raises(InputError, match="for 8 trials"):
        read(first_axis="trials")
