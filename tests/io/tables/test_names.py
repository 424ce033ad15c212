import pytest

from ethocode.io.tables.names import matching_columns, stated_unit


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        ("time_s", "s"),
        ("Time (seconds)", "s"),
        ("t [msec]", "ms"),
        ("Time (\N{MICRO SIGN}s)", "us"),
        ("time in min", "min"),
        ("stimulus", None),
        ("times", None),
    ],
)
def test_the_unit_that_a_name_states(column, unit):
    assert stated_unit(column) == unit


def test_an_earlier_name_wins_and_then_a_closer_spelling():
    assert matching_columns(["t", "time_ms"], ["time", "t"]) == ["time_ms"]
    assert matching_columns(["time_ms", "Time"], "time") == ["Time"]
    assert matching_columns(["Time", "time"], "time") == ["time"]


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        ("Time (minutes)", "min"),
        ("Time [Milliseconds]", "ms"),
        ("time in ms", "ms"),
        ("time/ms", "ms"),
        ("Time, sec.", "s"),
        ("timeMs", "ms"),
        ("TIME_MS", "ms"),
        ("time-hours", "h"),
        ("time (\N{MICRO SIGN}s)", "us"),
        ("time_us", "us"),
    ],
)
def test_a_unit_is_read_however_it_is_spelled(column, unit):
    assert stated_unit(column) == unit
    assert matching_columns([column], "time") == [column]


@pytest.mark.parametrize("column", ["onset_US", "onsetCS", "times", "stimulus", "CS-"])
def test_other_endings_are_no_units(column):
    assert stated_unit(column) is None
    assert matching_columns([column], ["onset", "CS"]) == []
