from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import read_events, read_traces

TRACE = "time,torque\n0,1\n0.1,2\n0.2,3\n"


def test_tracker_output_without_a_header():
    angles = [0, 1, "nan", 3, 4]
    rows = [f"{1.5e9 + k / 100:.2f}\tnan\t{angle}\t1\n" for k, angle in enumerate(angles)]
    Path("a.txt").write_text("".join(rows))
    trace = read_traces(["a.txt"], "3", minus="4", time="1").records["a"]
    assert_array_equal(trace.values, [-1, 0, np.nan, 2, 3])


def test_without_a_clock_an_empty_row_is_a_lost_sample():
    rows = [str(value) for value in range(5)]
    rows[2] = ""
    Path("a.csv").write_text("\n".join(["torque", *rows]))
    trace = read_traces(["a.csv"], "torque", rate=20).records["a"]
    assert trace.rate == pytest.approx(20)
    assert_array_equal(trace.values[:5], [0, 1, np.nan, 3, 4])


def test_the_unit_in_a_header_overrides_the_one_given():
    Path("a.csv").write_text("Time (ms),torque\n0,1\n50,2\n100,3\n")
    assert read_traces(["a.csv"], "torque", time_unit="s").records["a"].rate == pytest.approx(20)


def test_steps_that_are_too_long_for_seconds_need_a_unit():
    Path("a.csv").write_text("time,torque\n0,1\n50,2\n100,3\n")
    with pytest.raises(InputError, match="`time_unit`"):
        read_traces(["a.csv"], "torque")
    with pytest.raises(InputError, match="`time_unit`"):
        read_events(["a.csv"], "time")
    events = read_events(["a.csv"], "time", time_unit="ms").records["a"]
    assert events.times.tolist() == [0, 0.05, 0.1]


def test_a_bad_file_among_several_is_a_warning_that_names_it():
    Path("a.csv").write_text(TRACE)
    behaviour = read_traces(["lost.csv", "a.csv"], "torque")
    (note,) = behaviour.notes
    assert list(behaviour.records) == ["a"]
    assert note.kind is NoteKind.NOT_ANALYSED
    assert note.is_warning
    assert note.concerns == ("lost.csv",)


def test_groups_come_from_the_paths_below_the_shared_folder():
    paths = [Path("wt-study/wt/a.csv"), Path("wt-study/rut/b.csv")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text(TRACE)
    behaviour = read_traces(paths, "torque")
    assert behaviour.grouped(["wild type=wt", "rut"]).groups == {"a": "wild type", "b": "rut"}
    with pytest.raises(InputError, match="fits csv, wt"):
        behaviour.grouped(["wt", "csv"])
    with pytest.raises(InputError, match="fits none"):
        behaviour.grouped(["wt"])
    with pytest.raises(InputError, match="No file fits the group dnc"):
        behaviour.grouped(["wt", "rut", "dnc"])


def traces_of(text, **options):
    Path("a.csv").write_text(text)
    behaviour = read_traces(["a.csv"], "y", **options)
    return {name: trace.values.tolist() for name, trace in behaviour.records.items()}


def test_a_code_is_a_gap_unless_the_user_says_otherwise():
    text = "time,y\n0,1\n0.1,-999\n0.2,3\n"
    assert_array_equal(traces_of(text)["a"], [1, np.nan, 3])
    assert traces_of(text, missing=["none"])["a"] == [1, -999, 3]
    assert_array_equal(
        traces_of(text.replace("-999", "lost"), missing=["lost"])["a"], [1, np.nan, 3]
    )


@pytest.mark.parametrize(
    ("header", "step", "rate"), [("Time (minutes)", 1 / 60, 1), ("time (milliseconds)", 0.5, 2000)]
)
def test_units_that_are_written_out(header, step, rate):
    pd.DataFrame({header: step * np.arange(9), "y": range(9)}).to_csv("a.csv", index=False)
    assert read_traces(["a.csv"], "y").records["a"].rate == pytest.approx(rate)


def test_with_a_rate_frame_numbers_place_the_samples():
    assert_array_equal(traces_of("frame,y\n7,1\n8,2\n10,3\n", rate=20)["a"], [1, 2, np.nan, 3])
    with pytest.raises(InputError, match="not in the order of the column 'frame'"):
        traces_of("frame,y\n7,1\n9,2\n8,3\n", rate=20)


def test_line_spacing_and_a_closing_mean_are_no_samples():
    assert traces_of("frame,y\n\n1,1\n\n2,5\n\nMean,3\n", rate=20) == {"a": [1, 5]}
    assert traces_of("y\n\n1\n\n5\n\n3\n", rate=20) == {"a": [1, 5, 3]}


def test_animals_in_one_table_are_kept_apart():
    text = "Fly,time,y\nwt1,0,1\nrut1,0,5\nwt1,0.1,2\nRut1,0.1,6\nrut1,0.2,7\nwt1,0.2,3\n"
    assert traces_of(text) == {"rut1": [5, 6, 7], "wt1": [1, 2, 3]}
    events = read_events(["a.csv"], "time")
    assert events.records["wt1"].times.tolist() == [0, 0.1, 0.2]
    assert events.grouped(["wt", "rut"]).groups == {"rut1": "rut", "wt1": "wt"}
    assert events.sources[0].account.totals["Read"] == "2 animals, 6 events"


def test_a_state_that_is_called_like_an_animal_is_asked_about():
    text = "fly,time,y\n0,0,1\n1,0.1,2\n0,0.2,3\n1,0.3,4\n"
    with pytest.raises(InputError, match="`subject`"):
        traces_of(text)
    assert traces_of(text, subject="none") == {"a": [1, 2, 3, 4]}


def test_sessions_with_clocks_of_their_own_are_not_merged():
    Path("a.csv").write_text("session,time\n1,0.5\n1,2.5\n2,1.5\n2,3.5\n")
    with pytest.raises(InputError, match="`only`, as in session=1"):
        read_events(["a.csv"], "time")
    events = read_events(["a.csv"], "time", only=["session=2"]).records["a"]
    assert events.times.tolist() == [1.5, 3.5]


@pytest.mark.parametrize("name", ["block", "trial", "run", "day"])
def test_labels_that_take_turns_on_one_clock_are_one_recording(name):
    sample = np.arange(40)
    table = pd.DataFrame({"time": sample / 10, "torque": sample, name: sample // 10 % 2})
    table.to_csv("a.csv", index=False)
    assert_array_equal(read_traces(["a.csv"], "torque").records["a"].values, sample)


def test_sessions_that_were_sorted_into_each_other_are_not_merged():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"session": np.repeat([1, 2], 50), "time": generator.uniform(0, 60, 100)})
    table.sort_values("time").to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="`only`"):
        read_events(["a.csv"], "time")


def test_a_time_too_large_to_be_data_is_refused():
    Path("a.csv").write_text("t\n1\n2\n1e300\n")
    with pytest.raises(InputError, match="too large"):
        read_events(["a.csv"], "t")


def test_a_folder_of_traces():
    Path("flies").mkdir()
    for name in ("f10.csv", "f2.txt", "plot.png"):
        Path("flies", name).write_text(TRACE)
    behaviour = read_traces(["flies"], "torque")
    assert list(behaviour.records) == ["f2", "f10"]
    assert "plot.png" in behaviour.notes[0]


def test_an_animal_with_too_few_events_does_not_stop_the_others():
    Path("a.csv").write_text("fly,time\na,1.5\na,2\na,3\nb,4\n")
    behaviour = read_events(["a.csv"], "time")
    assert list(behaviour.records) == ["a"]
    assert (behaviour.notes[0].kind, behaviour.notes[0].concerns) == (NoteKind.NOT_ANALYSED, ("b",))


def test_full_width_digits_and_a_spreadsheets_errors():
    Path("a.csv").write_text("y\n\uff11\uff0e\uff15\n#DIV/0!\n3\n4\n", "utf-8")
    assert_array_equal(read_traces(["a.csv"], "y", rate=1).records["a"].values, [1.5, np.nan, 3, 4])
