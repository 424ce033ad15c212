import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.io import Columns, read_neurons
from ethocode.spikes import pooled_counts

# Four trials of two units; the last trial is silent.
SPIKES = pd.DataFrame(
    {"unit": [2, 2, 2, 10, 10], "trial": [1, 1, 2, 3, 3], "time": [0.0, 0.25, 0.5, 0.125, -0.25]}
)
TRIALS = pd.DataFrame({"trial": [1, 2, 3, 4], "odour": [*"baba"], "onset": [5.5, 9.0, 14.0, 17.0]})
ON_CLOCK = SPIKES.assign(time=SPIKES.time + TRIALS.onset.to_numpy()[SPIKES.trial - 1])
# Trials a, a, b, b in the window [0, 0.5).
EXPECTED = [[0, 0], [0, 0], [2, 0], [0, 1]]


def counted(neurons, window=(0, 0.5)):
    return pooled_counts(neurons.recordings, neurons.stimuli, window).squeeze("time")


def from_tables(folder, spikes, trials, **columns):
    spikes.to_csv(folder / "spikes.csv", index=False)
    trials.to_csv(folder / "trials.csv", index=False)
    return read_neurons(
        [folder / "spikes.csv"], "odour", trials=folder / "trials.csv", columns=Columns(**columns)
    )


@pytest.mark.parametrize(
    ("spikes", "trials"),
    [
        (ON_CLOCK.drop(columns="trial"), TRIALS),
        (ON_CLOCK, TRIALS),
        (SPIKES, TRIALS),
        (SPIKES, TRIALS.drop(columns="onset")),
        (SPIKES.assign(time=SPIKES.time + 6), TRIALS.assign(onset=6)),
        (SPIKES.assign(time_ms=SPIKES.time * 1000).drop(columns="time"), TRIALS),
    ],
    ids=["one clock", "clock and numbers", "numbers", "no onsets", "onset in trial", "ms"],
)
def test_every_way_to_join_spikes_and_trials_gives_the_same_counts(tmp_path, spikes, trials):
    counts = counted(from_tables(tmp_path, spikes, trials))
    assert_array_equal(counts, EXPECTED)
    assert list(counts.unit.values) == ["2", "10"]


def test_milliseconds_without_a_unit_need_the_option(tmp_path):
    spikes = ON_CLOCK.assign(time=ON_CLOCK.time * 1000)
    trials = TRIALS.assign(onset=TRIALS.onset * 1000)
    with pytest.raises(InputError, match="`time_unit`"):
        from_tables(tmp_path, spikes, trials)
    assert_array_equal(counted(from_tables(tmp_path, spikes, trials, time_unit="ms")), EXPECTED)


@pytest.mark.parametrize(
    ("spikes", "trials", "message"),
    [
        (SPIKES.rename(columns={"unit": "electrode"}), TRIALS, "`unit_column`"),
        (SPIKES, pd.concat([TRIALS, TRIALS[:1]]), "row 6: this trial is listed twice"),
        (SPIKES, TRIALS.assign(onset=[1, None, 3, 4]), "row 3: the onset is missing"),
        (SPIKES.assign(trial=9), TRIALS, "No trial number"),
    ],
)
def test_tables_that_do_not_fit_are_refused(tmp_path, spikes, trials, message):
    with pytest.raises(InputError, match=message):
        from_tables(tmp_path, spikes, trials)


def test_numbers_that_restart_for_each_stimulus_are_joined_with_it(tmp_path):
    trials = pd.DataFrame({"trial": [1, 1, 2, 2], "odour": list("baba")})
    spikes = SPIKES.assign(trial=[1, 1, 1, 2, 2], odour=list("bbabb"))
    assert_array_equal(counted(from_tables(tmp_path, spikes, trials)), EXPECTED)
    with pytest.raises(InputError, match="needs the stimulus column too"):
        from_tables(tmp_path, spikes.drop(columns="odour"), trials)


def test_what_was_left_out_or_not_used_is_noted(tmp_path):
    further = pd.DataFrame({"unit": ["Total", 2], "trial": [1, 9], "time": [None, 0.1]})
    neurons = from_tables(tmp_path, pd.concat([SPIKES, further]), TRIALS)
    assert_array_equal(counted(neurons), EXPECTED)
    assert [(note.kind, note.concerns) for note in neurons.notes] == [
        (NoteKind.LEFT_OUT, ("Total",)),
        (NoteKind.ASSUMED, ()),  # the onsets are on another clock
        (NoteKind.LEFT_OUT, ()),  # a spike of trial 9
    ]


def test_without_a_trial_table_the_loss_of_silent_trials_is_a_warning():
    SPIKES.assign(odour=list("bbabb")).to_csv("spikes.csv", index=False)
    neurons = read_neurons(["spikes.csv"], "odour")
    (note,) = neurons.notes
    assert neurons.recordings[0].stimulus.tolist() == ["b", "a", "b"]
    assert note.kind is NoteKind.UNRELIABLE
    assert note.is_warning


@pytest.mark.parametrize(
    ("spikes", "trials", "column"),
    [
        (ON_CLOCK, TRIALS.assign(onset=TRIALS.onset * 1000), "onset"),
        (SPIKES.assign(time=SPIKES.time * 1000 + 0.5), TRIALS, "time"),
    ],
)
def test_trials_that_last_minutes_need_a_time_unit(tmp_path, spikes, trials, column):
    with pytest.raises(InputError, match=f"column '{column}': the time unit is not stated"):
        from_tables(tmp_path, spikes, trials)
