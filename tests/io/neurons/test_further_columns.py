from pathlib import Path

import numpy as np
import pandas as pd

from ethocode.core import NoteKind
from ethocode.io import read_neurons

SPIKES = """unit,trial,time,odour,area,choice,amplitude
b,10,0.1,x,DG,left,1.5
b,2,0.2,y,DG,right,2.5
a,1,0.3,x,CA1,left,3.5
a,2,0.4,y,CA1,right,4.5
"""


def test_columns_go_to_the_units_or_the_trials_in_recorded_order():
    Path("a.csv").write_text(SPIKES)
    (recording,) = read_neurons(["a.csv"], "odour").recordings
    assert recording.units.to_dict() == {"area": {"a": "CA1", "b": "DG"}}
    assert recording.trials.to_dict("list") == {
        "odour": ["x", "y", "x"],
        "trial": [1, 2, 10],
        "choice": ["left", "right", "left"],
    }
    assert recording.counts((0, 0.5), None, None)[:, 0, 0].values.tolist() == [1, 1, 0]


def test_they_join_a_trial_table_in_which_a_trial_is_silent():
    Path("a.csv").write_text(SPIKES)
    Path("t.csv").write_text("trial,odour,block\n10,x,2\n5,y,2\n1,x,1\n2,y,1\n")
    (recording,) = read_neurons(["a.csv"], "odour", trials="t.csv").recordings
    assert recording.trials["block"].tolist() == [1, 1, 2, 2]
    assert recording.trials["choice"].fillna("").tolist() == ["left", "right", "", "left"]


def test_a_column_that_varies_only_far_down_is_not_taken(truth):
    table = pd.DataFrame({"unit": 1, "time": np.arange(9000) / 1e3, "area": "DG", "late": 0})
    table.assign(late=table.index // 8990, amplitude=table.index).to_csv("a.csv", index=False)
    (recording,) = read_neurons(["a.csv"], "odour", trials="trials.csv").recordings
    assert list(recording.units) == ["area"]


def test_a_long_table_of_traces_gets_a_warning(truth):
    rows = "".join(f"{k % 2},{k // 2 / 9},{k}\n" for k in range(60))
    Path("a.csv").write_text("unit,time,dff\n" + rows)
    notes = read_neurons(["a.csv"], "odour", trials="trials.csv").notes
    assert [note.kind for note in notes] == [NoteKind.SUSPECT_INPUT]
