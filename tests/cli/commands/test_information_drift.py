from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ethocode as ec
from ethocode.analyses.tree import described
from ethocode.core import InputError, NoteKind, notes_from_attrs
from ethocode.stats import Null, design_of
from ethocode.stats.label_order import clustering_p

from ...contract import shapes

TRIALS = 240
BLOCKS = shapes.sorted_labels(TRIALS, 4)
RUNS = shapes.labels_in_runs(np.random.default_rng(0), TRIALS, 2)
OPTIONS = "--stimulus side --window 0 1 --array-bin 1 --array-start 0 --permutations 39"

pytestmark = pytest.mark.usefixtures("in_own_folder")


def write(name, labels, counts, **columns):
    np.save(f"{name}.npy", counts[..., None])
    pd.DataFrame({"side": labels, **columns}).to_csv(f"{name}.csv", index=False)
    return f"{name}.npy --trials {name}.csv {OPTIONS}"


def write_sessions(*names, **columns):
    files = {"file": [f"{name}.npy" for name in names], "trials": [f"{n}.csv" for n in names]}
    pd.DataFrame(files | columns).to_csv("sessions.csv", index=False)
    return f"--sessions sessions.csv {OPTIONS}"


def drifting(units, seed=0, **options):
    return shapes.drifting_counts(np.random.default_rng(seed), (TRIALS, units), **options)


def nulls(tree):
    return {kind["null"]: kind["recordings"] for kind in described(tree, "settings")["designs"]}


def report():
    return " ".join(Path("out/report.html").read_text().split())


def test_runs_with_drift_get_their_null_and_the_report_says_so(command):
    counts = drifting(200, depth=0.5)
    tree = command(f"information {write('a', RUNS, counts)}")
    assert nulls(tree) == {"runs": 1}
    assert (tree["mutual_information"].p_value <= 0.05).mean() < 0.1
    assert tree["mean_information"].low <= 0 < tree["mean_information"].high
    assert "Trial by trial" in report()
    assert "exchanged neighbouring runs" in report()
    assert "permutations of the stimulus labels" not in report()
    shown = tree["trial_order/1"].to_dataset()
    np.testing.assert_array_equal(shown["stimulus"], RUNS)
    np.testing.assert_allclose(shown["mean"], counts.mean(axis=1), rtol=1e-6)


def test_one_block_each_with_drift_concludes_nothing(command, capsys):
    tree = command(f"information {write('a', BLOCKS, drifting(20))}")
    assert described(tree, "verdicts")[0]["text"].startswith("These data cannot show")
    assert pd.read_csv("out/summary.csv")[["value", "p_value"]].isna().all(axis=None)
    assert "--interleaved" in capsys.readouterr().out
    assert "so no result was given" in report()


def test_sorted_rows_are_tested_on_the_users_word_or_by_their_onsets(command):
    recorded = np.random.default_rng(1).permutation(BLOCKS)
    rows = np.argsort(recorded, kind="stable")
    counts = drifting(20) + recorded[:, None]
    plain = command(f"information {write('plain', recorded, counts)}")
    told = command(f"information {write('told', BLOCKS, counts[rows])} --interleaved")
    assert "had been interleaved" in report()
    timed = command(f"information {write('timed', BLOCKS, counts[rows], onset=2.0 * rows)}")
    for tree in (told, timed):
        np.testing.assert_allclose(
            tree["mutual_information"].value, plain["mutual_information"].value
        )


def test_onsets_overrule_the_users_word(command):
    files = write("a", BLOCKS, drifting(20), onset=2.0 * np.arange(TRIALS))
    tree = command(f"information {files} --interleaved")
    assert nulls(tree) == {"none": 1}
    assert any("was ignored" in note for note in described(tree, "notes"))


def test_times_within_each_trial_are_not_taken_for_its_place_in_the_session(command):
    files = write("a", BLOCKS, drifting(20), onset=np.random.default_rng(0).random(TRIALS))
    assert nulls(command(f"information {files}")) == {"none": 1}


def test_a_confounded_recording_is_left_out_of_the_others_mean(command):
    write("a", BLOCKS, drifting(20))
    write("b", RUNS, drifting(20, seed=1))
    write("c", np.arange(TRIALS) % 2, drifting(20, seed=2))
    tree = command(f"information {write_sessions('a', 'b', 'c', animal=[*'xyz'])}")
    assert nulls(tree) == {"none": 1, "runs": 1, "trials": 1}
    assert tree["animal_information"].source.values.tolist() == ["y", "z"]
    assert any("leaves out 20 units of a" in one["text"] for one in described(tree, "verdicts"))


@pytest.mark.parametrize(("labels", "null"), [(BLOCKS, "none"), (RUNS, "runs")])
def test_small_recordings_keep_their_order_and_pool_their_evidence(labels, null, command):
    counts = drifting(40, time_constant=200)
    for number in range(20):
        write(f"u{number}", labels, counts[:, 2 * number : 2 * number + 2])
    sessions = write_sessions(*(f"u{number}" for number in range(20)), animal="one")
    tree = command(f"information {sessions}")
    assert nulls(tree) == {null: 20}


def test_one_animals_areas_are_not_compared_where_their_units_may_drift_alike(command):
    pd.DataFrame({"unit": range(1, 21), "area": [*"ab"] * 10}).to_csv("units.csv", index=False)
    tree = command(f"information {write('a', RUNS, drifting(20))} --units units.csv --by area")
    assert "difference_in_information" not in tree
    assert NoteKind.TOO_FEW in [note.kind for note in notes_from_attrs(tree.attrs)]


def test_runs_that_one_of_many_recordings_has_by_chance_do_not_stop_a_comparison(command):
    generator = np.random.default_rng(0)
    labels = [shapes.random_labels(generator, TRIALS, 2) for _ in range(6)]
    while not 0.005 < clustering_p(labels[0], np.zeros(TRIALS, int)) < 0.01:
        labels[0] = shapes.random_labels(generator, TRIALS, 2)
    assert design_of(labels[0], drifting(2)).null is Null.RUNS
    for number, own in enumerate(labels):
        write(f"u{number}", own, drifting(2, seed=number))
    sessions = write_sessions(*(f"u{n}" for n in range(6)), animal="one", area=[*"ab"] * 3)
    tree = command(f"information {sessions} --by area")
    assert nulls(tree) == {"trials": 6}
    assert "difference_in_information" in tree


def test_separate_files_with_runs_and_drift_make_no_word():
    recordings = [
        ec.spikes.make_recording(
            counts=drifting(1, seed=seed, depth=0.6)[..., None],
            bin_width=1,
            stimulus=RUNS,
            units={"unit": [name]},
            name=name,
        )
        for seed, name in enumerate("ab")
    ]
    with pytest.raises(InputError, match="would lose the runs"):
        ec.analyses.information(ec.io.Neurons(tuple(recordings), "side"), (0, 1), word="units")
