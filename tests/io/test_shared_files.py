import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ethocode as ec
from ethocode.io import Columns, read_neurons, read_units
from ethocode.spikes import pooled_counts


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/coding.json").read_text())


def counts(path, stimulus, window, width=None, **columns):
    neurons = read_neurons([path], stimulus, columns=Columns(**columns), edge=window[0])
    return pooled_counts(neurons.recordings, neurons.stimuli, window, width)


def test_every_file_can_be_inspected(shared):
    files = [p for p in (shared / "data").rglob("*") if p.is_file() and p.suffix != ".md"]
    kinds = {
        p.parent if p.parent.name in ("raster_mat", "torque") or "phy" in p.parts else p
        for p in files
    }
    assert all(ec.io.inspect(path).facts for path in kinds)


def test_nwb(shared, reference):
    folder, theirs = shared / "data/spikes/nwb", reference["nwb"]["values"]
    found = counts(
        next(folder.glob("sub*")), "", (-0.25, 0.45), 0.05, onset_column="move_onset_time"
    )
    assert_array_equal(found.sum(["trial", "unit"], skipna=False), theirs["jenkins"]["per_bin"])
    units = read_units(folder / "A8604-211122.nwb").spikes
    assert [[*map(int, units)], [*map(len, units.values())]] == [
        theirs["A8604"]["ids"],
        theirs["A8604"]["counts"],
    ]


@pytest.mark.parametrize("name", ["phy_template_sim", "neuropixels_minimal"])
def test_phy(shared, reference, name):
    units, theirs = (
        read_units(shared / "data/spikes/phy" / name, sample_rate=1),
        reference["phy"]["values"][name],
    )
    good = sum(len(units.spikes[unit]) for unit, label in units.quality.items() if label == "good")
    assert [len(units.spikes), good, max(map(max, units.spikes.values()))] == [
        theirs[key] for key in ("clusters", "spikes_in_good", "last_sample")
    ]


def test_matlab_and_binned_files(shared, reference):
    folder = shared / "data/spikes"
    mouse = counts(folder / "mouse_gratings/ExampleDataZetaTest.mat", "Orientation", (0, 1))
    assert_array_equal(
        mouse.sum("trial").squeeze(),
        [reference["mouse_gratings"]["values"][f"unit{k}"]["spikes"] for k in (0, 1)],
    )
    human = counts(
        folder / "kramer_eden/10_spikes-1.mat",
        "direction",
        (-1, 1),
        time_column="train",
        array_bin=0.001,
        array_start=-1,
    )
    assert human.sum() == reference["stn"]["values"]["spikes"]
    wide, sliding = (
        next((folder / "zhang_desimone/binned").glob(f"*{width}bins*")) for width in (400, 150)
    )
    assert (
        counts(wide, "stimulus_ID", (0.1, 0.5)).sum()
        == reference["zd_inventory"]["values"]["spikes_100_500ms"]
    )
    raster = counts(
        next((folder / "zhang_desimone/raster_csv").iterdir()), "stimulus_ID", (0.15, 0.3)
    )
    assert_array_equal(counts(sliding, "stimulus_ID", (0.15, 0.3))[:, 0], raster[:, 0])


def test_the_five_kinds_of_dts_and_the_tracker(shared):
    files = sorted((shared / "data/behaviour/dts_excerpts").iterdir())
    traces = [
        ec.io.read_traces(
            [path], "j_pos" if path.name[0] == "E" else "torque", periods=["1"]
        ).records.popitem()[1]
        for path in files
    ]
    assert [trace.values[0] for trace in traces] == [439, -51, -2015, 0.566406, -1.762695]
    assert [trace.rate for trace in traces] == pytest.approx([20, 95, 62, 20, 100], rel=0.1)
    wings = ec.io.read_traces(
        sorted((shared / "data/behaviour/wingbeat").iterdir()), "4", minus="5", time="1"
    ).records.values()
    assert [len(trace.values) / trace.rate for trace in wings] == pytest.approx([98, 58], abs=1)


def test_the_fear_exports_and_the_raw_bumblebee_sheets(shared):
    folder = shared / "data/learning"
    layout = ec.io.Layout(
        subject="Animal",
        response="Pct Component Time Freezing",
        only=["Component Name=tone*"],
        rewarded=["Experiment=*FC*"],
    )
    mice = ec.io.read_conditioning(sorted((folder / "mouse_fear").iterdir()), layout).observations
    assert (
        len(mice.subjects),
        mice.response[:3, 0].tolist(),
        mice.reward[0, 0],
        mice.reward[-1, 0],
    ) == (8, [0, 43, 75.67], 1, 0)
    codes = ec.io.parse_codes(["A=1+", "T=0+", "N=0-"])
    tidy, raw = (
        ec.io.read_conditioning(
            [path], ec.io.Layout(wide="E1:E6"), codes=codes, drop_unknown=True
        ).observations
        for path in sorted((folder / "bumblebee_per").glob("*.csv"))
    )
    assert len(tidy.subjects) > 100
    assert np.array_equal(tidy.response, raw.response)
