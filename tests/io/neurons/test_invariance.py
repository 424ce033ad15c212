"""The order of rows, the case of labels and the unit of times never change a number unannounced."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ethocode as ec
from ethocode.io import Columns, read_neurons
from ethocode.report.summary import summary_table

LAYOUTS = ["one clock", "clock and numbers", "within trials", "onsets within trials", "one table"]
# What a header may say, and that unit's number in a second.
UNITS = {"_ms": 1e3, " (milliseconds)": 1e3, " [us]": 1e6, "/min": 1 / 60, "Sec": 1}


def experiment(generator, layout):
    """Return tables of spikes and trials, and the true counts and labels of each recording."""
    spike_tables, trial_tables, truth = [], [], []
    for session in ["day1", "day2"][: generator.integers(1, 3)]:
        labels = generator.permutation(["left", "right", "blank"] * 8)
        counts = 1 + generator.poisson(1 + 3 * (labels == "left")[:, None], (24, 4))
        trial, unit = np.divmod(np.repeat(np.arange(24 * 4), counts.ravel()), 4)
        onsets = 2 * np.arange(1, 25) + generator.uniform(0, 0.5, 24)
        if layout == "onsets within trials":
            onsets = generator.uniform(0.5, 2, 24)
        times = generator.uniform(0.001, 0.499, len(unit))
        if layout not in ("within trials", "one table"):
            times += onsets[trial]
        names = np.array(["cell_a", "cell_b"])[unit % 2]
        spikes = {"unit": names, "channel": unit // 2, "trial": trial, "time": times}
        trials = {"trial": np.arange(24), "onset": onsets, "side": labels}
        spike_tables.append(pd.DataFrame(spikes).assign(session=session))
        trial_tables.append(pd.DataFrame(trials).assign(session=session))
        truth.append((counts, labels))
    spikes = pd.concat(spike_tables, ignore_index=True)
    trials = pd.concat(trial_tables, ignore_index=True)
    if layout == "one clock":
        spikes = spikes.drop(columns="trial")
    if layout == "one table":
        return {"spikes": spikes.merge(trials.drop(columns="onset"))}, truth
    return {"spikes": spikes, "trials": trials}, truth


def retyped(table, generator):
    """Shuffle rows and columns, put a few labels in capitals, and convert the times."""
    table = table.sample(frac=1, random_state=generator).reset_index(drop=True)
    table = table.sample(frac=1, axis=1, random_state=generator)
    for name in table.columns.intersection(["side", "unit", "session"]):
        rows = generator.choice(len(table), 3, replace=False)
        table.loc[rows, name] = table.loc[rows, name].str.upper()
    for name in table.columns.intersection(["time", "onset"]):
        suffix = generator.choice(list(UNITS))
        table[name + suffix] = table.pop(name) * UNITS[suffix]
    return table


def read(tables):
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    trials = "trials.csv" if "trials" in tables else None
    return read_neurons(["spikes.csv"], "side", trials=trials, columns=Columns())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_retyped_experiment_gives_the_true_counts_in_recorded_order(layout, seed):
    generator = np.random.default_rng([seed, LAYOUTS.index(layout)])
    tables, truth = experiment(generator, layout)
    neurons = read({name: retyped(table, generator) for name, table in tables.items()})
    for recording, (counts, labels) in zip(neurons.recordings, truth, strict=True):
        assert_array_equal(recording.counts((0, 0.5), None, None).values[..., 0], counts)
        assert_array_equal(recording.stimulus, labels)
    assert any(note.kind == "altered" for note in neurons.notes)


@pytest.mark.parametrize("layout", ["one clock", "onsets within trials"])
def test_every_estimate_interval_and_p_value_stays(layout):
    generator = np.random.default_rng(0)
    tables, _ = experiment(generator, layout)
    others = {name: retyped(table, generator) for name, table in tables.items()}
    first, second = (
        summary_table(ec.analyses.information(read(one), window=(0, 0.5), permutations=19))
        for one in (tables, others)
    )
    pd.testing.assert_frame_equal(first, second)
