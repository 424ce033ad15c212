"""Experiments of several recordings: their tables, and picking from them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.io import Columns, read_neurons, read_sessions
from ethocode.io.neurons import memory
from ethocode.spikes.deferred import Deferred

TRIALS = "onset,odour,correct,rt,code\n5,B,1,0.5,007\n1,A,1.0,0.2,7\n3,A,0,NA,8\n7,B,0,0.9,8\n"


@pytest.fixture(autouse=True)
def files(in_own_folder):
    Path("data").mkdir()
    for name, shift in (("a", 0), ("b", 10)):
        times = [1.1 + shift, 5.1 + shift, 5.2 + shift]
        pd.DataFrame({"unit": [1, 2, 2], "time": times}).to_csv(f"data/{name}.csv", index=False)
    Path("data/a_trials.csv").write_text(TRIALS)
    Path("data/b_trials.csv").write_text("onset,odour,correct\n11,A,1\n15,B,1\n")
    Path("data/a_units.csv").write_text("unit,area,depth\n2,VISp,300\n1,CA1,1200\n")
    Path("data/b_units.csv").write_text("area\nVISam\nCA1\n")
    Path("data/sessions.csv").write_text(
        "File,Animal,trials,units,genotype\n"
        "a.csv,007,a_trials.csv,a_units.csv,wt\n"
        "b.csv,m2,b_trials.csv,b_units.csv,ko\n"
    )


def experiment(stimulus="odour"):
    return read_sessions("data/sessions.csv", stimulus)


def contents(neurons):
    return [(one.onsets.tolist(), one.unit_names) for one in neurons.recordings]


def test_each_recording_has_its_animal_and_its_own_tables_in_recorded_order():
    neurons = experiment()
    first, second = neurons.recordings
    assert neurons.animals == ["007", "m2"]
    assert (first.name, second.properties) == ("a", {"genotype": "ko"})
    assert first.stimulus.tolist() == first.trials.odour.tolist() == [*"AABB"]
    assert first.trials.code.tolist() == ["7", "8", "007", "8"]
    assert first.trials.rt.sum() == pytest.approx(1.6)
    assert first.units.area.to_dict() == {"a: 1": "CA1", "a: 2": "VISp"}
    assert second.units.area.tolist() == ["VISam", "CA1"]
    assert second.counts((0, 1), None, None).values[..., 0].tolist() == [[1, 0], [0, 2]]
    assert len(neurons.sources) == 7


def test_one_table_of_trials_is_not_given_to_two_recordings():
    with pytest.raises(InputError, match="separate recordings"):
        read_neurons(["data/a.csv", "data/b.csv"], "odour", trials="data/a_trials.csv")


def test_two_probes_are_one_recording_only_if_their_trials_agree():
    rows = "file,animal,trials,recording\na.csv,m,a_trials.csv,day\nb.csv,m,{}_trials.csv,day\n"
    Path("data/sessions.csv").write_text(rows.format("a"))
    assert contents(experiment()) == [([1, 3, 5, 7], ["a: 1", "a: 2", "b: 1", "b: 2"])]
    Path("data/sessions.csv").write_text(rows.format("b"))
    with pytest.raises(InputError, match="cannot be one recording"):
        experiment()


def test_responses_beyond_the_budget_are_read_again_and_give_the_same_counts(monkeypatch):
    held = experiment().select(["area=CA1"])
    monkeypatch.setattr(memory, "_MOST_BYTES_HELD", 1)
    deferred = experiment().select(["area=CA1"])
    assert isinstance(deferred.recordings[1].spikes, Deferred)
    for ours, theirs in zip(deferred.recordings, held.recordings, strict=True):
        assert ours.counts((0, 1), 0.1, None).equals(theirs.counts((0, 1), 0.1, None))


@pytest.mark.parametrize(
    ("only", "exclude", "expected"),
    [
        (["correct=1"], [], [([1, 5], ["a: 1", "a: 2"]), ([11, 15], ["b: 1", "b: 2"])]),
        (["correct=1.0", "area=VIS*"], [], [([1, 5], ["a: 2"]), ([11, 15], ["b: 1"])]),
        (["rt>0.2", "rt <= 0.5"], [], [([5], ["a: 1", "a: 2"])]),
        (["Area=VISp", "area=VISam"], ["odour=A"], [([5, 7], ["a: 2"]), ([15], ["b: 1"])]),
        (["genotype=wt"], ["rt=", "depth>1000"], [([1, 5, 7], ["a: 2"])]),
        ([], ["animal=007"], [([11, 15], ["b: 1", "b: 2"])]),
        (["code=007"], [], [([5], ["a: 1", "a: 2"])]),
    ],
)
def test_rules_pick_from_whichever_table_has_the_column(only, exclude, expected):
    exact = Columns(spelling="exact")  # 007 is not 7
    chosen = read_sessions("data/sessions.csv", "odour", columns=exact).select(only, exclude)
    assert contents(chosen) == expected
    assert "left_out" in [note.kind for note in chosen.notes]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["area=V1"], "No unit has area=V1; area has CA1, VISam, VISp."),
        (["rt>5"], "rt has values from 0.2 to 0.9"),
        (["region=V1"], "no column 'region'. The trials have onset, odour"),
        (["area>3"], "needs a number"),
        (["area"], "written like"),
        (["area!=CA1"], "written like"),
        (["area=VISp", "genotype=ko"], "leave nothing"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        experiment().select(rules)


def test_a_column_of_two_tables_needs_its_tables_name():
    Path("data/b_units.csv").write_text("correct\n1\n0\n")
    with pytest.raises(InputError, match=r"write trials\.correct or units\.correct"):
        experiment().select(["correct=1"])
    assert contents(experiment().select(["units.correct=1"])) == [([11, 15], ["b: 1"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("unit,area\n1,x\n", "no row for unit 2"),
        ("unit,area\n0,x\n1,y\n", "no row for unit 2, and the recording has no unit 0"),
        ("unit,area\n1,x\n2,y\n3,z\n", "has no unit 3"),
        ("unit,area\n1,x\n2,y\n2,z\n", "unit 2 twice"),
        ("area\nx\ny\nz\n", "3 rows and no column that names the units, for 2 units"),
    ],
)
def test_a_table_of_other_units_is_refused(text, message):
    Path("data/a_units.csv").write_text(text)
    with pytest.raises(InputError, match=f"recording a: data/a_units.csv.*{message}"):
        experiment()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([2, 1], {"1": "y", "2": "x"}),
        ([40, 7], {"40": "x", "7": "y"}),
        ([0, 1], {"0": "x", "1": "y"}),
        ([1, 0], {"0": "y", "1": "x"}),
    ],
)
def test_the_units_of_an_array_go_by_their_numbers_or_else_by_the_order_of_the_rows(
    names, expected
):
    np.save("counts.npy", np.tile([[[1], [3]]], (4, 1, 2)))
    pd.DataFrame({"unit": names, "area": ["x", "y"]}).to_csv("units.csv", index=False)
    (recording,) = read_neurons(
        ["counts.npy"],
        "odour",
        trials="data/a_trials.csv",
        units="units.csv",
        columns=Columns(array_bin=0.1),
    ).recordings
    assert list(recording.units.area.items()) == list(expected.items())
    assert_array_equal(recording.counts((0, 0.1), None, None)[0, :, 0], [1, 3])


def test_a_stimulus_of_several_columns_and_of_a_cut_number():
    assert experiment(["odour", "correct"]).stimuli == ["A, 0", "A, 1", "B, 0", "B, 1"]
    by_edges = experiment(["odour", "rt"]).cut("rt", [0, 0.5, 0.8])
    assert by_edges.recordings[0].stimulus.tolist() == [
        "A, 1: 0 to 0.5",
        None,
        "B, 2: 0.5 to 0.8",
        None,
    ]
    by_count = experiment().labelled_by("onset").cut("onset", 3)
    labels = np.concatenate([one.stimulus for one in by_count.recordings])
    assert [label[0] for label in labels] == [*"112233"]
    with pytest.raises(InputError, match="column of finite numbers"):
        experiment().cut("area", 2)


def test_a_number_is_the_same_number_in_a_column_that_also_holds_text():
    Path("data/a_trials.csv").write_text(
        "onset,odour,dose\n1,A,0.0\n3,B,1.0\n5,A,catch\n7,B,2.50\n"
    )
    Path("data/b_trials.csv").write_text("onset,odour,dose\n11,A,0.0\n15,B,1.0\n")
    neurons = experiment()
    assert neurons.labelled_by("dose").stimuli == ["0", "1", "2.5", "catch"]
    assert [onsets for onsets, _ in contents(neurons.select(["dose=1"]))] == [[3], [15]]
    assert [onsets for onsets, _ in contents(neurons.select(["dose>0"]))] == [[3, 7], [15]]
    without_catch = neurons.select(exclude=["dose=catch"]).cut("dose", [0, 1, 3])
    assert without_catch.labelled_by("dose").stimuli == ["1: 0 to 1", "2: 1 to 3"]
    with pytest.raises(InputError, match="column of finite numbers"):
        neurons.cut("dose", 2)


def test_a_table_needs_its_animals_and_shared_trials_are_a_warning():
    rows = "file,{},trials\na.csv,m1,a_trials.csv\nb.csv,m2,a_trials.csv\n"
    Path("data/sessions.csv").write_text(rows.format("who"))
    with pytest.raises(InputError, match="no column 'animal'"):
        experiment()
    Path("data/sessions.csv").write_text(rows.format("animal"))
    (note,) = experiment().notes
    assert (note.kind, note.concerns) == ("suspect_input", ("a", "b"))


def test_one_animal_in_two_spellings_is_refused():
    Path("data/sessions.csv").write_text("file,animal\na.csv,Cori\nb.csv,cori\n")
    with pytest.raises(InputError, match="Cori, cori differ only in letter case"):
        experiment()
