from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

import ethocode as ec
from ethocode.analyses.tree import described

BINS = 300
QUICK = "--bin-width 0.01 --stimulus-rate 100 --max-lag 0 --model linear --permutations 99"
STIMULI = np.random.default_rng(0).normal(size=(2, BINS, 1))
ENCODE = f"encode --stimulus x1.npy x2.npy {QUICK} --prior ridge"


@pytest.fixture(autouse=True)
def stimuli(in_own_folder):
    for number, stimulus in enumerate(STIMULI, 1):
        np.save(f"x{number}.npy", stimulus)


def write_experiment(gains, animals=6, repeats=(1,)):
    """Write a folder for each animal, whose first half of the units is in A, and the rest in B."""
    generator = np.random.default_rng(1)
    areas = pd.DataFrame({"area": np.repeat([*"AB"], len(gains) // 2), "depth": range(len(gains))})
    rows = []
    responses = []
    for animal in range(animals):
        noise = generator.normal(size=(2, repeats[animal % len(repeats)], BINS, len(gains)))
        responses.append(STIMULI[:, np.newaxis] * np.asarray(gains) + noise)
        Path(f"m{animal}").mkdir()
        areas.to_csv(f"m{animal}/units.csv", index=False)
        for number, response in enumerate(responses[-1], 1):
            np.save(f"m{animal}/r{number}.npy", response)
        rows.append([f"m{animal}", f"mouse{animal}", f"m{animal}/units.csv", "xy"[animal % 2]])
    table = pd.DataFrame(rows, columns=["file", "animal", "units", "genotype"])
    table.to_csv("sessions.csv", index=False)
    return responses


def said(tree):
    return " ".join(verdict["text"] for verdict in described(tree, "verdicts"))


def test_areas_are_compared_within_animals_with_the_numbers_of_a_plain_loop(command):
    responses = write_experiment([1, 0.5, 0, 0])
    tree = command(f"{ENCODE} --sessions sessions.csv --by area")
    fits = [ec.encoding.fit_receptive_field(STIMULI, y, [0], permutations=99) for y in responses]
    scores = np.array([fit.score.value for fit in fits])
    rows = pd.read_csv("out/summary.csv").set_index("measure")
    units = rows.loc["held_out_correlation"]
    assert_allclose(units.value, scores.ravel())
    assert_allclose(units.p_value, np.ravel([fit.score.p_value for fit in fits]))
    assert_allclose(units.p_fdr, false_discovery_control(units.p_value))
    assert units.iloc[6][["animal", "recording", "area"]].tolist() == ["mouse1", "m1", "B"]
    difference = rows.loc["difference_in_held_out_correlation"]
    assert difference.value == pytest.approx(scores[:, :2].mean() - scores[:, 2:].mean())
    assert "12 of 12 in A" in said(tree)
    assert "The held-out correlation differs: A minus B" in said(tree)
    assert "Each coloured point is one animal" in Path("out/report.html").read_text()

    read_back = rows.loc["reconstruction_correlation"].set_index("source")
    assert len(read_back) == 12
    own = ec.encoding.reconstruct_stimulus(STIMULI, responses[3][..., :2], 0.01, [0])
    assert read_back.value["m3, A"] == pytest.approx(own.score.value.item())


def test_noise_gets_one_correction_for_all_recordings(command):
    responses = np.concatenate(write_experiment([0, 0]), axis=-1)
    tree = command(f"{ENCODE} --sessions sessions.csv --by area")
    together = ec.encoding.fit_receptive_field(STIMULI, responses, [0], permutations=99)
    assert_allclose(tree["held_out_correlation"].p_corrected, together.score.p_corrected)
    # One experiment in 20 has a false alarm, so the counts are compared with the library's.
    passes = int((together.score.p_corrected <= 0.05).sum())
    discoveries = (false_discovery_control(together.score.p_value) <= 0.05).sum()
    assert passes <= 1
    assert f"predicts {passes} of 12 units" in said(tree)
    assert f"may be false, there are {discoveries}." in said(tree)
    assert "is not shown to be above 0 in any area" in said(tree)


def test_areas_with_the_same_units_between_them_do_not_differ(command):
    responses = write_experiment([1, 1])
    for animal, own in enumerate(responses):
        own[..., 1] = responses[animal - 1][..., 0]
        for number, response in enumerate(own, 1):
            np.save(f"m{animal}/r{number}.npy", response)
    assert "is not shown to differ" in said(command(f"{ENCODE} --sessions sessions.csv --by area"))


def test_rules_pick_units_and_recordings_and_unequal_repeats_are_a_warning(command):
    write_experiment([1, 1, 0, 0], animals=5, repeats=(1, 4))
    rules = "--only depth<2 --exclude animal=mouse4 --prior flat --test 1"
    tree = command(f"{ENCODE} --sessions sessions.csv {rules} --by genotype --compare y x")
    assert tree["held_out_correlation"].sizes["source"] == 8
    assert tree["noise_ceiling"].value.count() == 4
    assert tree["difference_in_held_out_correlation"].source.item() == "y minus x"
    assert "cannot be shown with so few animals" in said(tree)
    assert "differ in their repeats, from 1 (x) to 4 (y)" in said(tree)
    assert "mistyped" not in said(tree)
    best = tree["correlation_by_prior"].value.isel(prior=0)
    assert_allclose(tree["held_out_correlation"].value, best)


def test_one_files_units_of_two_animals_are_read_back_apart(command):
    write_experiment([1, 1, 0, 0], animals=1)
    Path("animals.csv").write_text("animal\nann\nann\nbob\nbob\n")
    tree = command(f"encode m0/r1.npy --stimulus x1.npy {QUICK} --prior ridge --units animals.csv")
    read_back = tree["reconstruction_correlation"].value.to_series()
    assert read_back["ann"] > 0.7 > 0.2 > read_back["bob"]
    mean = tree["mean_held_out_correlation"]
    assert (mean.low.item(), mean.high.item()) == (-1, 1)


def test_a_silent_recording_is_named_and_the_rest_are_analysed(command):
    write_experiment([1, 1], animals=3)
    for number in (1, 2):
        np.save(f"m1/r{number}.npy", np.zeros((BINS, 2)))
    text = said(command(f"{ENCODE} --sessions sessions.csv".replace("99", "9")))
    assert "With 9 permutations p cannot reach 0.05" in text
    assert "Not analysed: Recording m1" in text
    assert "Across 2 animals" in text


def test_each_recording_may_state_its_repeats(command):
    times = (np.flatnonzero(STIMULI[0] > 0) + 0.5) / 100
    for name in "ab":
        trials = pd.concat([pd.DataFrame({"trial": k, "time_s": times}) for k in (1, 3)])
        trials.to_csv(f"{name}.csv", index=False)
    Path("sessions.csv").write_text("file,animal,repeats\na.csv,ann,4\nb.csv,bob,\n")
    tree = command(
        f"encode --sessions sessions.csv --stimulus x1.npy {QUICK} --prior ridge --repeats 8"
    )
    assert tree["excerpt"].observed.max("sample").values.tolist() == [2 / 4, 2 / 8]


@pytest.mark.parametrize("options", ["", "--history 2 --model ln"])
def test_a_missing_sample_of_a_test_stimulus_is_left_out(options, command):
    (responses,) = write_experiment([2, 1], animals=1)
    line = "encode m0/r1.npy m0/r2.npy --stimulus x1.npy x2.npy --bin-width 0.01 --test 1"
    line += f" --stimulus-rate 100 --max-lag 0 --prior ridge {options}"
    whole = command(line)["test_correlation"].value
    responses[1, 0, STIMULI[1].argmax(), 0] = np.nan  # where a zero would matter most
    np.save("m0/r2.npy", responses[1])
    tree = command(line)
    assert_allclose(tree["test_correlation"].value, whole, atol=0.005)
    assert "of a unit's response to the test stimuli" in tree.attrs["notes"]
    assert "nan" not in said(tree)

    np.save("m0/r2.npy", np.zeros((BINS, 2)))
    assert "there is no correlation to compute" in said(command(line))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give the files of the responses, or a table of --sessions"),
        ("--sessions sessions.csv --units m0/units.csv", "Leave out other responses and --units"),
        ("--sessions one_file.csv", "one response file for each stimulus"),
        ("--sessions trials.csv", "no table of trials"),
        ("--sessions sessions.csv --only state=run", "There is no column 'state'"),
        ("--sessions sessions.csv --repeats 3", "holds 1 repeat, but --repeats is 3"),
    ],
)
def test_bad_input_is_refused(options, message, refusal):
    write_experiment([1, 1], animals=2)
    Path("one_file.csv").write_text("file,animal\nm0/r1.npy,ann\n")
    Path("trials.csv").write_text("file,animal,trials\nm0,ann,sessions.csv\n")
    assert message in refusal(f"{ENCODE} {options}")
