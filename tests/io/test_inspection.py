from pathlib import Path

import numpy as np
import pytest
import scipy.io

from ethocode import InputError
from ethocode.io import inspect


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (
            "unit,time\n1,0.5\n",
            "information a.csv --trials TRIALS.csv --stimulus COLUMN --window 0 0.5",
        ),
        (
            "unit,trial,time,odour\n1,1,0.5,a\n1,2,0.5,b\n",
            "information a.csv --stimulus odour --window 0 0.5",
        ),
        ("labels.odour,time.0_1\na,1\n", "information a.csv --stimulus odour --window 0 0.001"),
        ("time,still,torque\n0,1,5\n0.1,1,6\n", "spontaneous a.csv --signal torque --time time"),
        ("t,yaw\n0,5\n50,6\n", "spontaneous a.csv --signal yaw --time t --time-unit UNIT"),
        ("0 5\n0.1 6\n", "spontaneous a.csv --signal 2 --time 1"),
        ("1\n2\n3\n5\n", "spontaneous a.csv --events 1 --time-unit UNIT"),
        ("1 2\n\n3\n", "encode a.csv --stimulus STIMULUS --bin-width 0.005 --time-unit UNIT"),
        ("E1,E2,E3\n0,1,1\n", "fit a.csv --wide E1:E3"),
        (
            "bee,E1,E2,E3\na,N,A,A\n",
            "fit a.csv --wide E1:E3 --code CELL=1+ --code CELL=0+ --drop-unknown",
        ),
        (
            "unit,time\n1,5\n",
            "information a.csv --trials TRIALS.csv --stimulus COLUMN "
            "--window 0 0.5 --time-unit TIME_UNIT",
        ),
        (
            "onset,odour\n1,a\n3,b\n",
            "information DATA --trials a.csv --stimulus odour --window 0 0.5",
        ),
        ("bee_id,choice\na,1\n", "fit a.csv --subject bee_id --response choice"),
        ("ppt,rating,cue\na,1,A\n", "fit a.csv --subject ppt --cue cue --response rating"),
        ("choice,reward\nl,1\n", "fit a.csv --subject COLUMN --choice choice --reward reward"),
    ],
)
def test_the_suggested_command_fits_the_table(text, command):
    Path("a.csv").write_text(text)
    assert " ".join(inspect("a.csv").command) == command


def test_each_column_is_summarised_and_cannot_steer_the_terminal():
    Path("a.csv").write_text("time_ms,odour,yaw\n0,a\x1b,1\n50,,5\n100,a\x1b,2\n")
    inspection = inspect("a.csv")
    assert inspection.kind == "A table of 3 rows and 3 columns, from row 2"
    assert inspection.facts["time_ms"] == "numbers from 0 to 100, 3 different"
    assert inspection.facts["rate"] == "20 Hz, for 0.15 s"
    assert "1 label: a\ufffd; 1 empty" in repr(inspection)


def test_a_table_whose_names_all_repeat_gets_a_message():
    Path("a.csv").write_text("a,a\n1,2\n")
    with pytest.raises(InputError, match="no column has a name of its own"):
        inspect("a.csv")


def test_a_folder_is_described_by_its_first_recording():
    Path("day").mkdir()
    np.save("day/ignored.npy", np.zeros(3))
    for name in ("10", "2"):
        raster = {"raster_data": np.eye(2), "raster_labels": {f"label{name}": [0, 1]}}
        scipy.io.savemat(f"day/{name}.mat", raster)
    inspection = inspect("day")
    assert inspection.kind.startswith("A folder of 2 files")
    assert inspection.command[:4] == ["information", "day", "--stimulus", "label2"]


def test_arrays_with_three_axes_are_taken_for_repeats():
    np.savez("a.npz", counts=np.zeros((2, 3, 4)), raster_labels=np.arange(2))
    assert inspect("a.npz").command[:4] == ["rate", "a.npz", "--variable", "counts"]


def test_tables_of_sessions_and_of_units_are_recognised():
    Path("u.csv").write_text("unit,area\n1,CA1\n2,DG\n")
    Path("s.csv").write_text("file,animal,units\na.nwb,m1,u.csv\n")
    assert inspect("u.csv").command[:4] == ["information", "DATA", "--units", "u.csv"]
    assert inspect("s.csv").command[:3] == ["information", "--sessions", "s.csv"]
    assert inspect("s.csv").facts["not found"] == "a.nwb"


def test_a_no_break_space_makes_no_second_label():
    Path("a.csv").write_text("unit,genotype\n1,wild type\n2,wild\u00a0type\n", encoding="utf-8")
    assert inspect("a.csv").facts["genotype"] == "1 label: wild type"
