import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from ethocode import InputError
from ethocode.io import Columns, Layout, inspect, read_conditioning, read_neurons
from ethocode.io.account import account_lines

SPIKES = [["unit", "time"], [1, 1.25], [1, 3.5]]
OLD = [["onset", "odour"], [1, "old"], [3, "older"]]
NEW = [["onset", "odour"], [1, "a"], [3, "b"]]


def write(hidden=(), merged=(), **sheets):
    """Write a.xlsx, and the spikes that go with its trials."""
    Path("spikes.csv").write_text("unit;time\n1;1,25\n1;3,5\n")
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        if name in hidden:
            sheet.sheet_state = "hidden"
    book.save("a.xlsx")


def read(spikes="spikes.csv", **columns):
    return read_neurons([spikes], "odour", trials="a.xlsx", columns=Columns(**columns))


def account(neurons):
    return " ".join(line["text"] for line in account_lines(neurons.sources))


def test_whole_numbers_are_labels_without_a_decimal_point():
    pd.DataFrame({"unit": [1.0, 2.0], "trial": 1, "time": 0.5, "odour": 45.0}).to_excel("a.xlsx")
    neurons = read_neurons(["a.xlsx"], "odour")
    assert list(neurons.recordings[0].spikes) == ["1", "2"]
    assert neurons.stimuli == ["45"]


def test_the_visible_sheet_that_fits_is_taken_and_named():
    write(hidden=["old"], old=OLD, notes=[["Recorded on Monday"]], new=NEW)
    assert read().stimuli == ["a", "b"]
    assert "sheet: 'new'" in account(read())
    assert read(sheet="old").stimuli == ["old", "older"]


def test_of_several_sheets_that_fit_the_user_must_name_one():
    write(old=OLD, new=NEW)
    with pytest.raises(InputError, match="'old', 'new' with `sheet`"):
        read()
    with pytest.raises(InputError, match="no sheet 'nwe'"):
        read(sheet=["nwe"])
    assert read(sheet=["NEW"]).stimuli == ["a", "b"]


def test_a_sheet_that_is_named_is_not_overruled():
    write(notes=[["Recorded on Monday"]], new=NEW)
    with pytest.raises(InputError, match=r"no column 'odour'.*sheet 'notes'"):
        read(sheet=["notes"])


def test_one_workbook_can_hold_spikes_and_trials():
    write(old=OLD, spikes=SPIKES, new=NEW)
    neurons = read("a.xlsx", sheet=["spikes", "new"])
    assert neurons.stimuli == ["a", "b"]
    assert "sheet: 'spikes'" in account(neurons)
    assert "sheet: 'new'" in account(neurons)


def test_merged_cells_all_have_the_value():
    rows = [["Odour"], ["onset", "odour"], [], [1, "a"], [3], [5, "b"]]
    write(merged=["A1:B1", "A2:A3", "B2:B3", "B4:B5"], trials=rows)
    assert read().recordings[0].stimulus.tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_numbers_stay_numbers_whatever_the_decimal_mark(decimal):
    write(spikes=SPIKES, trials=[["onset_s", "odour"], [1.125, "a"], [3.125, "b"]])
    assert read("a.xlsx", decimal=decimal).recordings[0].onsets.tolist() == [1.125, 3.125]


def test_numbers_typed_as_text_take_the_decimal_mark():
    write(trials=[["onset_s", "odour"], [1.125, "a"], ["3,125", "b"]])
    assert read(decimal=",").recordings[0].onsets.tolist() == [1.125, 3.125]


@pytest.mark.parametrize("header", ["onset", "onset (min)", "onset_ms"])
def test_a_duration_has_its_own_unit(header):
    rows = [[datetime.time(0, 0, 1, 125_000), "a"], [datetime.timedelta(seconds=63.5), "b"]]
    write(trials=[[header, "odour"], *rows])
    assert read().recordings[0].onsets == pytest.approx([1.125, 63.5])


def test_true_and_false_are_1_and_0_as_numbers_and_stay_as_labels():
    rows = [["b", False, True], ["b", True, True], ["b", True, False]]
    write(trials=[["bee", "per", "us"], *rows])
    layout = Layout(subject="bee", response="per", reward="us")
    data = read_conditioning(["a.xlsx"], layout).observations
    assert data.response.ravel().tolist() == [0, 1, 1]
    assert data.reward.ravel().tolist() == [1, 1, 0]

    write(trials=[["onset", "odour"], [1, True], [3, False]])
    assert read().recordings[0].trials["odour"].tolist() == ["True", "False"]


@pytest.mark.parametrize("far", ["XFD1048576", "BZ100"])
def test_a_sheet_that_would_fill_the_memory_is_refused(far, monkeypatch):
    monkeypatch.setattr("ethocode.io.formats.workbook._MOST_CELLS", 1000)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far] = 1
    book.save("a.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        inspect("a.xlsx")
