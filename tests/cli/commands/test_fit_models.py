from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ethocode.analyses.tree import described

QUICK = "--pooling pooled --starts 1"


def report():
    return Path("out/report.html").read_text()


def ranking(tree):
    return tree["comparison"].model.values.tolist()


@pytest.fixture
def days(in_own_folder):
    """Write 4 rats on 2 days of 2 blocks, with new odours in each block and a bias to the right."""
    generator = np.random.default_rng(0)
    rows = []
    for rat, day, block in np.ndindex(4, 2, 2):
        values = {f"mint {day}{block}": 50.0, f"lime {day}{block}": 50.0}
        for trial in range(20):
            left, right = generator.permutation(list(values))
            log_odds = 0.05 * (values[right] - values[left]) + 1
            took = right if generator.logistic() < log_odds else left
            food = 100 * int(generator.random() < (0.8 if "mint" in took else 0.2))
            rows.append((f"r{rat}", day, block, 10 + trial, left, right, took, food, values[took]))
            values[took] += 0.4 * (food - values[took])
    columns = ["rat", "day", "block", "trial", "left", "right", "took", "food", "true_value"]
    table = pd.DataFrame(rows, columns=columns)
    table.to_csv("days.csv", index=False)
    return table


DAYS = f"fit days.csv --subject rat --choice took --reward food {QUICK}"


def test_the_fitted_trials_join_the_users_rows(days, command):
    held = "--set alpha=0.4 --exclude rat=r1"
    command(f"{DAYS} --block block --offered left,right --model delta+bias {held}")
    trials = pd.read_csv("out/fitted_trials.csv")
    joined = days.assign(row=days.index + 2).merge(trials, on="row", validate="one_to_one")
    assert len(joined) == 240
    assert (joined["rat"] == joined["subject"]).all()
    assert (joined["trial_x"] == joined["trial_y"]).all()
    assert_allclose(joined["value"], joined["true_value"])
    assert_allclose(joined["prediction_error"], joined["food"] - joined["true_value"], atol=1e-9)
    assert set(trials["model"]) == {"delta+bias"}


def test_a_side_bias_is_found_and_explained(days, command):
    tree = command(f"{DAYS} --block day,block --offered left,right --model delta+bias")
    for name, truth in {"alpha": 0.4, "inverse_temperature": 0.05, "bias": 1}.items():
        assert tree[name].low.item() < truth < tree[name].high.item()
    assert tree["bias"].low.item() > 0
    for words in ("in favour of the last option", "midway between the two rewards", "With bias"):
        assert words in report()


def test_resumed_blocks_keep_their_values(days, command):
    days.assign(took=days["took"].str[:4]).to_csv("days.csv", index=False)
    for option, fresh_starts in [("", 16), ("--resume", 8)]:
        command(f"{DAYS} --block block --model delta {option}")
        trials = pd.read_csv("out/fitted_trials.csv")
        assert ((trials["value_mint"] == 50) & (trials["value_lime"] == 50)).sum() == fresh_starts


def test_bounds_limit_a_parameter(days, command, refusal):
    line = f"{DAYS} --block block --model delta --model constant"
    tree = command(f"{line} --bounds alpha=0.8:0.9")
    assert tree["alpha"].value.item() == pytest.approx(0.8)
    assert "Bounds: alpha 0.8 to 0.9." in report()
    assert "ceiling=0.5:1" in refusal(f"{line} --bounds alpha=0.8")
    assert "No model has the parameter magic" in refusal(f"{line} --bounds magic=0:1")
    assert "from 0 to 1" in refusal(f"{line} --bounds alpha=0:2")


def test_a_signal_at_the_cue_and_the_us_follows_the_error(in_own_folder, command):
    generator = np.random.default_rng(0)
    rows = []
    for mouse in range(4):
        value = {"tone": 0.0, "light": 0.0}
        for cue in generator.choice(list(value), 30):
            water = int(generator.random() < (0.8 if cue == "tone" else 0.2))
            error = water - value[cue]
            trace = np.repeat([2 * value[cue], 3 * error], 2) + generator.normal(0, 0.3, 4)
            rows.append((mouse, cue, water, *trace))
            value[cue] += 0.25 * error
    columns = ["mouse", "cue", "water", "t1", "t2", "t3", "t4"]
    table = pd.DataFrame(rows, columns=columns)
    table.to_csv("da.csv", index=False)
    line = "fit da.csv --subject mouse --cue cue --reward water --at-cue t1:t2 --at-us t3,t4"
    tree = command(f"{line} --delay 0.5 {QUICK}")
    assert set(ranking(tree)[:2]) == {"delta", "td"}
    assert ranking(tree)[2:] == ["trained", "constant"]
    for name, truth in {"alpha": 0.25, "cue_gain": 2, "gain": 3}.items():
        assert tree[name].value.sel(model="delta").item() == pytest.approx(truth, rel=0.1)
    assert described(tree, "settings")["trials"] == 120
    assert tree["curves"].trial.max() == 30
    assert "tone, at the cue" in tree["curves"].cue
    trials = pd.read_csv("out/fitted_trials.csv")
    assert_allclose(trials["cue_response"], table[["t1", "t2"]].mean(axis=1))
    assert_allclose(trials["response"], table[["t3", "t4"]].mean(axis=1))


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--kind count", "negative binomial"),
        ("--out-of 20", "beta-binomial"),
        ("--out-of n", "beta-"),
    ],
)
def test_counts_and_successes(in_own_folder, command, option, words):
    licks = np.random.default_rng(0).binomial(20, 0.8 - 0.7 ** np.arange(1, 9), (6, 8))
    pd.DataFrame(licks).add_prefix("T").assign(n=20).to_csv("licks.csv", index=False)
    tree = command(f"fit licks.csv --wide T0:T7 {option} --model delta --model constant {QUICK}")
    assert tree["alpha"].value.item() == pytest.approx(0.3, abs=0.12)
    assert words in report()
    assert pd.read_csv("out/fitted_trials.csv")["trial"].tolist() == 6 * list(range(1, 9))


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("prl", "--choice choice --reward outcome"),
        ("gng", "--cue cue --choice keyPressed --reward outcome"),
        ("bandit4arm", "--choice choice --reward gain --loss loss"),
    ],
)
def test_the_choice_tasks_of_hbayesdm(command, shared, file, options):
    path = shared / f"data/learning/choice_tasks/{file}_exampleData.txt"
    models = "--model delta+forgetting --model constant"
    tree = command(f"fit {path} --subject subjID {options} {models} {QUICK}")
    assert ranking(tree) == ["delta+forgetting", "constant"]
    rows = len(pd.read_csv(path))
    offered = 4 if file == "bandit4arm" else 2
    assert tree["comparison"].log_likelihood[-1] == pytest.approx(-rows * np.log(offered))


@pytest.mark.parametrize("habit", ["side", "repeating"])
def test_a_habit_is_not_taken_for_learning(in_own_folder, command, habit):
    generator = np.random.default_rng(0)
    rows = []
    for rat in range(6):
        arm = 0
        for _ in range(60):
            log_odds = 1.5 if habit == "side" else 1.5 * (2 * arm - 1)
            arm = int(generator.logistic() < log_odds)
            rows.append((rat, arm, int(generator.random() < 0.7)))
    pd.DataFrame(rows, columns=["rat", "arm", "food"]).to_csv("habit.csv", index=False)
    tree = command(f"fit habit.csv --subject rat --choice arm --reward food {QUICK}")
    deficit = tree["held_out_deficit"].to_dataset().squeeze()
    assert deficit.low.sel(model="constant+bias+perseveration") <= 0
    assert ranking(tree)[0].endswith("+bias+perseveration")
