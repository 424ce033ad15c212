from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io.wavfile
from numpy.testing import assert_allclose, assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import read_stimulated


@pytest.fixture(autouse=True)
def files(in_own_folder):
    """A stimulus of 0.4 s that counts from 1 to 4, and one spike."""
    write_stimulus("x.csv", [0, 0.1, 0.2, 0.3], [1, 2, 3, 4])
    Path("spikes.csv").write_text("time\n0.25\n")


def write_stimulus(path, times, values, name="level"):
    pd.DataFrame({"time": times, name: values}).to_csv(path, index=False)


def binned(width, path="x.csv", **options):
    return read_stimulated(["spikes.csv"], [path], width, **options).stimuli[0].values.ravel()


def test_samples_are_averaged_within_a_bin_and_held_across_several():
    assert_allclose(binned(0.2), [1.5, 3.5])
    assert_allclose(binned(0.05), [1, 1, 2, 2, 3, 3, 4, 4])
    assert_allclose(binned(0.2, log=True), np.log([1 * 2, 3 * 4]) / 2)


def test_a_sample_is_not_held_across_a_gap():
    write_stimulus("x.csv", [0, 0.1, 0.2, 0.6, 0.7], [1, 2, 3, 4, 5])
    assert_allclose(binned(0.1), [1, 2, 3, 3, np.nan, np.nan, 4, 5])


def test_an_array_needs_its_rate():
    np.save("x.npy", [1, 2, 3, 4])
    assert_allclose(binned(0.2, "x.npy", rate=10), [1.5, 3.5])
    with pytest.raises(InputError, match="`rate`"):
        binned(0.2, "x.npy")


def test_spikes_are_counted_from_the_stimuluss_start_and_those_outside_are_noted():
    write_stimulus("x.csv", [5, 5.1, 5.2, 5.3], [1, 2, 3, 4])
    Path("spikes.csv").write_text("trial,time\n1,5.05\n2,5.25\n2,5.35\n2,5.5\n")
    data = read_stimulated(["spikes.csv"], ["x.csv"], 0.2, repeats=2)
    (note,) = data.notes
    assert_array_equal(data.responses[0].sel(unit="neuron"), [[1, 0], [0, 2]])
    assert note.kind is NoteKind.LEFT_OUT
    assert "1 spike " in note


def test_files_pair_in_natural_order_and_an_unlisted_unit_was_silent():
    for number, unit in ((2, "a"), (10, "b")):
        write_stimulus(f"x{number}.csv", [0, 0.1], number)
        Path(f"r{number}.csv").write_text(f"unit,time\n{unit},0.05\n")
    data = read_stimulated(["r10.csv", "r2.csv"], ["x2.csv", "x10.csv"], 0.2)
    assert [stimulus.item() for stimulus in data.stimuli] == [2, 10]
    assert [response.values.ravel().tolist() for response in data.responses] == [[1, 0], [0, 1]]
    assert data.silence is None


def test_files_that_do_not_pair_up_are_refused():
    write_stimulus("y.csv", [0, 0.1], [1, 2], name="other")
    with pytest.raises(InputError, match="numbered alike"):
        read_stimulated(["r1.csv", "r2.csv"], ["x1.csv", "x3.csv"], 0.2)
    with pytest.raises(InputError, match="other features"):
        read_stimulated(["spikes.csv", "spikes.csv"], ["x.csv", "y.csv"], 0.2)


@pytest.mark.parametrize("unit", ["s", "us"])
def test_spikes_in_the_wrong_unit_are_refused(unit):
    Path("lines").write_text(" ".join(str(ms) for ms in range(10, 400, 30)))
    np.save("x.npy", [1, 2, 3, 4])
    data = read_stimulated(["lines"], ["x.npy"], 0.2, rate=10, time_unit="ms")
    assert data.responses[0].sum() == 13
    with pytest.raises(InputError, match="Check the time unit"):
        read_stimulated(["lines"], ["x.npy"], 0.2, rate=10, time_unit=unit)


def test_an_array_of_responses_must_be_in_the_same_bins():
    np.save("r.npy", np.ones((2, 3)))
    assert read_stimulated(["r.npy"], ["x.csv"], 0.2).responses[0].shape == (1, 2, 3)
    with pytest.raises(InputError, match="2 samples, but its stimulus has 4 bins"):
        read_stimulated(["r.npy"], ["x.csv"], 0.1)


def test_a_sound_becomes_a_spectrogram_with_silence_around_it():
    scipy.io.wavfile.write("a.wav", 8000, np.random.default_rng(0).uniform(-1, 1, 4000))
    data = read_stimulated(["spikes.csv"], ["a.wav"], 0.05, bands=4)
    assert data.stimuli[0].shape == (10, 4)
    assert data.silence == 0


def test_a_name_without_a_spike_time_is_left_out_with_a_note():
    Path("spikes.csv").write_text("unit,time\na,0.25\nb,\n")
    data = read_stimulated(["spikes.csv"], ["x.csv"], 0.2)
    assert [note.concerns for note in data.notes if note.kind is NoteKind.LEFT_OUT] == [("b",)]


def test_a_unit_labelled_noise_is_left_out_with_a_note():
    Path("phy").mkdir()
    np.save("phy/spike_times.npy", [100, 200])
    np.save("phy/spike_clusters.npy", [1, 2])
    Path("phy/cluster_group.tsv").write_text("cluster_id\tgroup\n1\tgood\n2\tnoise\n")
    data = read_stimulated(["phy"], ["x.csv"], 0.2, sample_rate=1000)
    (note,) = data.notes
    assert data.responses[0].unit.values.tolist() == ["1"]
    assert (note.kind, note.concerns) == (NoteKind.LEFT_OUT, ("2",))


def spikes_a_repeat(table, **options):
    Path("spikes.csv").write_text(f"trial,time\n{table}")
    data = read_stimulated(["spikes.csv"], ["x.csv"], 0.2, **options)
    return data.responses[0].sum(["time", "unit"]).values.tolist(), data.notes


def test_repeats_without_a_spike_are_asked_for_and_then_count():
    odd_trials = "".join(f"{trial},0.25\n" for trial in (1, 3, 5, 7, 9))
    with pytest.raises(InputError, match=r"numbers have gaps.*`repeats`"):
        spikes_a_repeat(odd_trials)
    assert spikes_a_repeat(odd_trials, repeats=10) == ([1, 0] * 5, ())
    assert spikes_a_repeat(odd_trials, repeats=5) == ([1] * 5, ())
    with pytest.raises(InputError, match="holds 5 repeats, but `repeats` is 4"):
        spikes_a_repeat(odd_trials, repeats=4)


def test_a_row_without_a_time_is_a_silent_repeat():
    counts, _ = spikes_a_repeat("1,0.25\n2,\n3,0.25\n4,\n")
    assert counts == [1, 0, 1, 0]


@pytest.mark.parametrize(("first", "is_warning"), [(0, False), (1, False), (3, True)])
def test_repeats_that_may_be_missing_at_either_end_are_noted(first, is_warning):
    _, (note,) = spikes_a_repeat(f"{first},0.25\n{first + 1},0.25\n")
    assert note.is_warning is is_warning
    assert "`repeats`" in note


def test_trials_that_are_counted_within_blocks_are_separate_repeats():
    rows = [f"u,{block},{trial},0.25" for block in (1, 2) for trial in (1, 2)]
    Path("spikes.csv").write_text("\n".join(["unit,block,trial,time", *rows]))
    (response,) = read_stimulated(["spikes.csv"], ["x.csv"], 0.2).responses
    assert response.sum(["time", "unit"]).values.tolist() == [1] * 4


def test_an_animal_is_not_taken_for_silent_in_another_ones_trials():
    Path("spikes.csv").write_text("animal,unit,trial,time\na,u,1,0.25\nb,v,1,0.25\nb,v,2,0.25\n")
    with pytest.raises(InputError, match="animal a has spikes in fewer trials"):
        read_stimulated(["spikes.csv"], ["x.csv"], 0.2)


def test_spikes_that_are_all_listed_twice_are_refused():
    with pytest.raises(InputError, match="more than once"):
        spikes_a_repeat(2 * "".join(f"1,{k / 40}\n" for k in range(1, 15)))


def test_a_code_and_an_empty_row_are_gaps_in_a_stimulus():
    Path("x.csv").write_text("level\n1\n\n3\n-999\n5\n")
    data = read_stimulated(["spikes.csv"], ["x.csv"], 0.1, rate=10)
    assert_array_equal(data.stimuli[0].values.ravel(), [1, np.nan, 3, np.nan, 5])
    assert "-999" in data.notes[0]


def test_counters_and_totals_are_no_features():
    Path("x.csv").write_text("frame,a,b,Total\n0,1,2,3\n1,2,2,4\n2,0,2,2\n")
    data = read_stimulated(["spikes.csv"], ["x.csv"], 0.1, rate=10)
    assert list(data.stimuli[0].feature.values) == ["a", "b"]
    assert data.sources[0].account.taken["features"] == "'a', 'b'"


def test_absurd_times_widths_and_values_are_refused():
    with pytest.raises(InputError, match="`bin_width`"):
        binned(1e-7)
    np.save("r.npy", np.full(2, 1e200))
    with pytest.raises(InputError, match="too large"):
        read_stimulated(["r.npy"], ["x.csv"], 0.2)
    write_stimulus("x.csv", [0, 0.1, 0.2, 1e6], 1)
    with pytest.raises(InputError, match=r"from 0\.2 to 1000000"):
        binned(0.1)


def test_a_unit_that_an_array_lacks_is_not_taken_for_silent():
    write_stimulus("y.csv", [0, 0.1, 0.2, 0.3], [1, 2, 3, 4])
    np.save("a.npy", np.ones((2, 3)))
    np.save("b.npy", np.ones((2, 2)))
    with pytest.raises(InputError, match="has 2 units, but"):
        read_stimulated(["a.npy", "b.npy"], ["x.csv", "y.csv"], 0.2)
