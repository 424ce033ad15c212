from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import inspect, read_neurons

# Spikes a millisecond, in three bins of 400 ms that overlap by half.
RATES = np.array([[3, 9, 2], [0, 9, 1], [7, 9, 0]]) / 400
BINNING = {
    "bin_width": 400,
    "sampling_interval": 200,
    "start_time": 101,
    "alignment_event_time": 501,
}


def cell_array(*values):
    cells = np.empty(len(values), object)
    cells[:] = values
    return cells


def write_binned_matlab(labels):
    content = {
        "binned_data": cell_array(RATES, 2 * RATES),
        "binned_labels": {
            "odour": cell_array(cell_array(*labels), cell_array(*labels)),
            "size": cell_array([1, 2, 3], cell_array(4, 5, 6)),
        },
        "binned_site_info": {
            "binning_parameters": BINNING,
            "animal": cell_array("m1", "m2"),
            "depth": [10, 20],
        },
    }
    scipy.io.savemat("a.mat", content)
    return "a.mat"


def write_binned_table(labels):
    bins = ["time.-400_0", "time.-200_200", "time.0_400"]
    table = pd.DataFrame(np.vstack([RATES, 2 * RATES]), columns=bins)
    table["siteID"] = [1, 1, 1, 2, 2, 2]
    table["labels.odour"] = labels * 2
    table["labels.size"] = range(1, 7)
    table["site_info.animal"] = "m" + table["siteID"].astype(str)
    table["site_info.depth"] = 10 * table["siteID"]
    table.to_csv("a.csv", index=False)
    return "a.csv"


@pytest.mark.parametrize("write", [write_binned_matlab, write_binned_table])
def test_binned_files_in_both_forms_give_counts(write, truth, counts):
    path = write(truth.labels)
    assert_array_equal(counts([path], window=(0, 0.4)), [[1, 2], [2, 4], [0, 0]])
    assert_array_equal(counts([path], window=(-0.2, 0.2)), [[9, 18]] * 3)
    kinds = [note.kind for note in read_neurons([path], "odour").notes]
    assert kinds == [NoteKind.LEFT_OUT, NoteKind.ALTERED]


def test_labels_that_do_not_fit_the_bins_get_a_message():
    with pytest.raises(InputError, match=r"a\.mat: A binned file needs one label for each trial"):
        read_neurons([write_binned_matlab(["a", "b"])], "odour")


def test_labels_that_are_not_a_struct_get_a_message():
    scipy.io.savemat("a.mat", {"raster_data": np.eye(2), "raster_labels": [0, 1]})
    assert inspect("a.mat").kind == "Arrays"
    with pytest.raises(InputError, match="needs the variable raster_labels"):
        read_neurons(["a.mat"], "odour")


def test_matlab_and_csv_rasters_put_the_onset_on_the_same_column(counts):
    """MATLAB counts columns from 1, so the onset in column 6 is at index 5."""
    raster = np.random.default_rng(0).poisson(0.3, (6, 20))
    labels = list("aaabbb")
    content = {
        "raster_data": raster,
        "raster_labels": {"odour": cell_array(*labels)},
        "raster_site_info": {"alignment_event_time": 6},
    }
    scipy.io.savemat("m_raster_data.mat", content)
    columns = [f"time.{start}_{start + 1}" for start in range(-5, 15)]
    pd.DataFrame(raster, pd.Index(labels, name="labels.odour"), columns).to_csv("c.csv")

    recordings = read_neurons(["."], "odour").recordings
    assert [list(recording.spikes) for recording in recordings] == [["c"], ["m"]]
    assert_array_equal(counts(["."], window=(0, 0.003)).T, [raster[:, 5:8].sum(axis=1)] * 2)
    with pytest.raises(InputError, match="outside the data"):
        counts(["."], window=(0, 0.016))
    Path("cut.mat").write_bytes(Path("m_raster_data.mat").read_bytes()[:300])
    assert "cut.mat is not a whole MATLAB file" in read_neurons(["."], "odour").notes[0]


@pytest.mark.parametrize(
    ("bins", "message"),
    [("time.0_1,time.1_3", "equally wide"), ("time.0_1,time.2_3", "follow one another")],
)
def test_bins_that_are_unequal_or_apart_are_refused(bins, message):
    Path("a.csv").write_text(f"labels.odour,{bins}\na,0,1\n")
    with pytest.raises(InputError, match=message):
        read_neurons(["a.csv"], "odour")


@pytest.mark.parametrize("write", [write_binned_matlab, write_binned_table])
def test_every_label_and_each_sites_information_become_columns(write):
    recordings = read_neurons([write(list("aba"))], "odour").recordings
    assert [one.trials["size"].tolist() for one in recordings] == [[1, 2, 3], [4, 5, 6]]
    assert recordings[1].trials["odour"].tolist() == list("aba")
    assert recordings[1].units.to_dict("index") == {"site 2": {"animal": "m2", "depth": 20}}


@pytest.mark.parametrize("field", ["the_bin_start_times", "sampling_interval"])
def test_bins_start_where_the_file_says(field, monkeypatch, truth, counts):
    monkeypatch.setitem(BINNING, field, [301, 501, 701])
    path = write_binned_matlab(truth.labels)
    assert_array_equal(counts([path], window=(0, 0.4)), [[9, 18]] * 3)
    assert_array_equal(counts([path], window=(0.2, 0.6)), [[1, 2], [2, 4], [0, 0]])
