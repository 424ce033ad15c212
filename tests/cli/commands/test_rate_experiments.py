from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ethocode as ec
from ethocode.analyses.tree import described
from ethocode.core import NoteKind, notes_from_attrs

BINS = 300
QUICK = "--bin-width 0.01 --max-length 2"
PATTERN = np.random.default_rng(0).random(BINS) < 0.5


def spikes(generator, repeats, depths):
    """Return (repeat, unit, time), with the probability 0.3 plus or minus each unit's depth."""
    probability = 0.3 + np.outer(depths, 2 * PATTERN - 1)
    return 1 * (generator.random((repeats, len(depths), BINS)) < probability)


def write_experiment(depths, animals=6):
    """Give each animal its own number of repeats, and a unit in the areas A, A, B and B."""
    generator = np.random.default_rng(1)
    pd.DataFrame({"unit": [*"pqrs"], "area": [*"AABB"]}).to_csv("units.csv", index=False)
    rows = []
    for animal in range(animals):
        np.save(f"m{animal}.npy", spikes(generator, 30 + animal, depths))
        rows.append([f"m{animal}.npy", f"mouse{animal}", "units.csv", "xy"[animal % 2]])
    table = pd.DataFrame(rows, columns=["file", "animal", "units", "genotype"])
    table.to_csv("sessions.csv", index=False)


def direct(counts):
    return ec.information.direct_rate(counts, 0.01, max_length=2)


def said(tree):
    return " ".join(verdict["text"] for verdict in described(tree, "verdicts"))


def test_areas_are_compared_within_animals_with_the_numbers_of_a_plain_loop(command):
    write_experiment([0.25, 0.25, 0, 0])
    tree = command(f"rate --sessions sessions.csv {QUICK} --by area --compare A B")
    rates = np.array([direct(np.load(f"m{k}.npy")).information.value for k in range(6)])
    rows = pd.read_csv("out/summary.csv").set_index("measure")
    units = rows.loc["information_rate"]
    assert_allclose(units.value, rates.ravel())
    assert units.iloc[6][["source", "animal", "recording", "area", "trials"]].tolist() == [
        "m1: r",
        "mouse1",
        "m1",
        "B",
        31,
    ]
    difference = rows.loc["difference_in_information_rate"]
    assert difference.value == pytest.approx(rates[:, :2].mean() - rates[:, 2:].mean())
    assert difference.p_value == 2 / 2**6
    assert "The information rate differs: A minus B" in said(tree)
    assert "within 6 animals" in said(tree)
    assert "corrected for 2 levels, in: A, " in said(tree)
    assert "Bias could" not in said(tree)
    page = Path("out/report.html").read_text()
    assert "Each coloured point is one animal" in page
    assert "30 to 35 repeats" in page


def test_nothing_is_found_in_noise(command):
    write_experiment([0, 0, 0, 0])
    text = said(command(f"rate --sessions sessions.csv {QUICK} --by area"))
    assert "is not shown to be above 0 in any area" in text
    assert "is not shown to differ" in text


def test_noise_at_different_firing_rates_does_not_differ(command):
    write_experiment([0, 0, 0, 0])
    for animal in range(6):
        counts = np.load(f"m{animal}.npy")
        counts[:, 2:] *= np.random.default_rng(animal).random(counts[:, 2:].shape) < 0.15
        np.save(f"m{animal}.npy", counts)
    text = said(command(f"rate --sessions sessions.csv {QUICK} --by area"))
    assert "is not shown to differ" in text


def test_rules_pick_units_and_recordings_and_few_animals_show_nothing(command):
    write_experiment([0.25, 0.2, 0, 0], animals=5)
    rules = "--only area=A --exclude animal=mouse4"
    tree = command(f"rate --sessions sessions.csv {QUICK} {rules} --by genotype")
    assert tree["information_rate"].sizes["source"] == 8
    assert "cannot be shown with so few animals" in said(tree)


@pytest.fixture
def two_states(in_own_folder):
    """A unit that follows the pattern for 20 repeats, its opposite for 40, and noise for 3."""
    generator = np.random.default_rng(2)
    parts = [spikes(generator, *state) for state in ((20, [0.28]), (40, [-0.14]), (3, [0]))]
    np.save("counts.npy", np.vstack(parts))
    states = np.repeat(["run", "rest", "groom"], [20, 40, 3])
    pd.DataFrame({"state": states, "number": range(63)}).to_csv("repeats.csv", index=False)
    return parts


def test_a_confound_is_held_fixed(command, two_states):
    line = f"rate counts.npy --trials repeats.csv {QUICK}"
    pooled = command(line)["information_rate"]
    tree = command(f"{line} --given state")
    assert pooled.high.item() < tree["information_rate"].low.item()  # the states largely cancel
    run, rest = (direct(counts) for counts in two_states[:2])
    for end in ("value", "low", "high"):
        expected = (getattr(run.information, end) + 2 * getattr(rest.information, end)) / 3
        assert_allclose(tree["information_rate"][end], expected)
    firing_rate = np.vstack(two_states[:2]).mean() / 0.01
    per_spike = tree["information_rate"].value.item() / firing_rate
    assert tree["information_per_spike"].value.item() == pytest.approx(per_spike, rel=0.01)
    assert tree["information_rate"].trials.item() == 60
    assert "Left out 3 repeats of counts, whose state (groom)" in tree.attrs["notes"]


def test_repeats_are_picked_and_split(command, two_states):
    line = f"rate counts.npy --trials repeats.csv {QUICK}"
    expected = [direct(counts).information.value.item() for counts in two_states[:2]]
    assert_allclose(command(f"{line} --only number<20")["information_rate"].value, expected[0])
    halves = command(f"{line} --cut number=0,20,59 --by number")
    assert_allclose(halves["information_rate"].value, expected)
    tree = command(f"{line} --by state")
    assert tree["information_rate"].source.values.tolist() == ["1 (rest)", "1 (run)"]
    kinds = [note.kind for note in notes_from_attrs(tree.attrs)]
    assert NoteKind.NOT_ANALYSED in kinds  # 3 repeats of grooming


def test_spike_times_and_an_array_make_one_experiment_in_bins_of_any_width(command):
    width = 1 / 60
    counts = spikes(np.random.default_rng(4), 20, [0.2])
    np.save("a.npy", counts)
    repeat, _, column = np.nonzero(counts[:12])
    pd.DataFrame({"time_s": 7 * repeat + (column + 0.5) * width}).to_csv("b.csv", index=False)
    pd.DataFrame({"onset_s": 7 * np.arange(12)}).to_csv("onsets.csv", index=False)
    Path("sessions.csv").write_text("file,animal,trials\na.npy,ann,\nb.csv,bob,onsets.csv\n")
    options = f"--bin-width {width} --max-length 2"
    tree = command(f"rate --sessions sessions.csv --window 0 5 {options}")
    expected = [
        ec.information.direct_rate(own[:, 0], width, max_length=2).information.value
        for own in (counts, counts[:12])
    ]
    assert_allclose(tree["information_rate"].value, expected)
    assert "Across 2 animals" in said(tree)
    assert_allclose(command(f"rate a.npy {options}")["information_rate"].value, expected[0])


def test_a_unit_keeps_the_repeats_in_which_it_was_observed(in_own_folder):
    counts = spikes(np.random.default_rng(3), 30, [0.2, 0.2])
    np.save("counts.npy", counts)
    neurons = ec.io.read_repeated("counts.npy", 0.01)
    (recording,) = neurons.recordings
    lost = replace(recording, observed={"1": np.array([[-1, recording.onsets[20] - 1]])})
    tree = ec.analyses.rate(replace(neurons, recordings=(lost,)), max_length=2)
    expected = [direct(one).information.value for one in (counts[:20, 0], counts[:, 1])]
    assert_allclose(tree["information_rate"].value, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give the files of the responses, or a table of --sessions"),
        ("m0.npy --sessions sessions.csv", "Leave out other files"),
        ("m0.npy --trials units.csv", "has 4 rows, but the array has 30 repeats"),
        ("m0.npy --units lengths.csv", "no column that names the units"),
        ("--sessions sessions.csv --given area", "--given needs a column of the trials"),
        ("--sessions lengths.csv", "The repeats differ in length"),
        ("m0.npy --stimulus short.npy", "--stimulus has 3 values, but a repeat has 300 bins"),
    ],
)
def test_bad_input_is_refused(options, message, refusal):
    write_experiment([0, 0, 0, 0], animals=2)
    np.save("half.npy", np.load("m0.npy")[..., :150])
    np.save("short.npy", [1, 2, 3])
    Path("lengths.csv").write_text("file,animal\nm0.npy,a\nhalf.npy,b\n")
    assert message in refusal(f"rate {options} {QUICK}")
