from pathlib import Path

import numpy as np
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
    rows = [str(value) for value in range(100)]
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
