"""Reordering rows, changing the case of labels or converting times changes no number unannounced.

Each random table is rewritten in all these ways at once. It must then give the same numbers; only
samples that are out of order may be refused instead.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.io import Layout, read_conditioning, read_events, read_stimulated, read_traces

SEEDS = range(12)
PER_SECOND = {
    "time_s": 1,
    "Time (ms)": 1e3,
    "time [min]": 1 / 60,
    "time_us": 1e6,
    "t (hours)": 1 / 3600,
}


def rewritten(table, generator, *, shuffle=True):
    """Return a table with shuffled rows, some labels in other cases, and times in any unit."""
    table = table.copy()
    for name in table.select_dtypes(exclude="number"):
        cases = generator.choice([str.lower, str.upper, str.title], len(table))
        table[name] = [case(label) for case, label in zip(cases, table[name], strict=True)]
    if "time" in table:
        header = generator.choice(list(PER_SECOND))
        table[header] = table.pop("time") * PER_SECOND[header]
    return table.iloc[generator.permutation(len(table))] if shuffle else table


def saved(table, name="a.csv"):
    table.to_csv(name, index=False)
    return [name]


def assert_same(found, expected):
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("role", ["response", "choice"])
def test_conditioning(seed, role):
    generator = np.random.default_rng(seed)
    shape = generator.integers([2, 1, 8], [12, 4, 15])
    animal, day, trial = np.indices(shape).reshape(3, -1)
    done = generator.integers(2, size=len(trial))
    table = pd.DataFrame(
        {"animal": [f"rat{number}" for number in animal], "day": day, "trial": trial}
    )
    table["cue"] = generator.choice(["tone", "light"], len(table))
    table["us"] = generator.integers(2, size=len(table))
    table["y"] = done if role == "response" else np.array(["left", "right"])[done]
    table["group"] = np.array(["sham", "lesion"])[animal % 2]
    layout = Layout(**{role: "y"}, reward="us", cue="cue", group="group")

    def numbers(table):
        found = read_conditioning(saved(table), layout)
        subjects = found.observations.subjects
        data = found.observations.of_subjects(np.argsort(subjects.str.lower()))
        names = np.array([str(compound).lower() for compound in data.compounds])
        shown = np.unique(names[data.compound], return_inverse=True)[1]
        groups, _ = pd.factorize(pd.Series([found.groups[name] for name in data.subjects]))
        return [data.response, data.reward, data.scored, data.owner, shown, groups]

    assert_same(numbers(rewritten(table, generator)), numbers(table))


@pytest.mark.parametrize("seed", SEEDS)
def test_events(seed):
    generator = np.random.default_rng(seed)
    times = generator.exponential(2, (generator.integers(1, 5), 40)).cumsum(axis=1)
    names = np.repeat([f"fly{number}" for number in range(len(times))], 40)
    table = rewritten(pd.DataFrame({"animal": names, "time": times.ravel()}), generator)
    records = read_events(saved(table), table.columns[-1]).records
    by_name = [records[name].times for name in sorted(records, key=str.lower)]
    assert_same(by_name, times)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_rate", [False, True])
def test_traces(seed, has_rate):
    generator = np.random.default_rng(seed)
    rate = generator.uniform(2, 500)
    values = generator.normal(size=(generator.integers(1, 4), 50))
    animal, sample = np.indices(values.shape).reshape(2, -1)
    names = [f"fly{number}" for number in animal]
    table = pd.DataFrame({"animal": names, "y": values.ravel(), "time": sample / rate})
    options = {"rate": rate if has_rate else None}

    records = read_traces(saved(rewritten(table, generator, shuffle=False)), "y", **options).records
    traces = [records[name] for name in sorted(records, key=str.lower)]
    assert_same([trace.values for trace in traces], values)
    assert_allclose([trace.rate for trace in traces], rate)
    with pytest.raises(InputError, match=r"Sort|`subject`"):
        read_traces(saved(rewritten(table, generator)), "y", **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_stimuli_and_repeats(seed):
    generator = np.random.default_rng(seed)
    levels = generator.normal(size=100)
    stimulus = pd.DataFrame({"time": np.arange(100) / 50, "level": levels})
    trial, unit, time = generator.random((3, 300)) * [[3], [2], [2]]
    units = np.array(["axon", "soma"])[unit.astype(int)]
    spikes = pd.DataFrame({"trial": trial.astype(int), "unit": units, "time": time})
    counts, _ = np.histogramdd([trial, time, unit], (3, 100, 2), [(0, 3), (0, 2), (0, 2)])

    responses = saved(rewritten(spikes, generator), "spikes.csv")
    data = read_stimulated(responses, saved(rewritten(stimulus, generator, shuffle=False)), 0.02)
    response = data.responses[0].sortby(data.responses[0].unit.str.lower())
    assert_same([data.stimuli[0].values.ravel(), response.values], [levels, counts])
    with pytest.raises(InputError, match="rising times"):
        read_stimulated(responses, saved(rewritten(stimulus, generator)), 0.02)
