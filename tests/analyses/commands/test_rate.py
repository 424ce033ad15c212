import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ethocode as ec
from ethocode.analyses.commands.rate.settings import RateSettings
from ethocode.analyses.commands.rate.summaries import bias_notes, summarised
from ethocode.analyses.commands.rate.verdicts import verdicts
from ethocode.analyses.tree import described


def test_the_verdicts_tell_a_driven_unit_from_silent_and_random_ones():
    _, driven = ec.information.simulate.DrivenNeuron().sample(60, 3000)
    random = np.random.default_rng(0).random(driven.shape) < driven.mean()
    counts = xr.DataArray(
        np.stack([random, driven, np.zeros_like(driven)], axis=1).astype(int),
        {"unit": ["random", "driven", "silent"]},
        ["trial", "unit", "time"],
    )
    tree = ec.analyses.rate(ec.io.Repeats(counts, 0.01), max_length=4)
    average, best, *_ = (verdict["text"] for verdict in described(tree, "verdicts"))
    assert "For 1 of 3, the interval lies above 0" in average
    assert best.startswith("Unit driven carries the most")


def rates(*values, margin=1):
    value = xr.DataArray(list(values), {"source": [*"abcdefghijklmnop"[: len(values)]]})
    return ec.Estimate(value=value, low=value - margin, high=value + margin).to_dataset()


@pytest.mark.parametrize(
    ("values", "start"),
    [
        ([1.1], "Unit a carries"),
        ([0.9], "Unit a is not shown"),
        ([0] * 9 + [1.4], "No single rate is shown"),
        ([0] * 9 + [1.6], "Unit j carries the most"),  # t(1 - 0.0025) / t(1 - 0.025) is 1.52
    ],
)
def test_the_best_unit_is_named_only_if_chance_cannot_explain_it(values, start):
    names = ("information_rate", "information_per_spike", "context_tree_rate")
    assert verdicts(dict.fromkeys(names, rates(*values)))[0].text.startswith(start)


def test_a_mean_over_units_keeps_the_error_of_the_stimulus_that_they_share():
    neuron = ec.information.simulate.DrivenNeuron()
    _, spikes = neuron.sample(12 * 40, 300)
    counts = xr.DataArray(
        spikes.reshape(40, 12, 300), {"unit": range(12)}, ["trial", "unit", "time"]
    )
    tree = ec.analyses.rate(ec.io.Repeats(counts, 1), max_length=1)
    mean = tree["mean_information_rate"]
    # Its error is about that of all the repeats together, which have the same stimulus.
    pooled = ec.information.direct_rate(spikes, 1, max_length=1).information
    assert (mean.high - mean.low).item() == pytest.approx(2 * (pooled.value - pooled.low), rel=0.15)


@pytest.mark.parametrize(("bias", "is_doubtful"), [(0.1, False), (3, True)])
def test_a_bias_that_units_share_widens_their_mean_and_its_tests(bias, is_doubtful):
    direct = rates(*np.repeat([2, 1], 8) + np.linspace(0, 0.01, 16), margin=0.1)
    names = direct.source.values
    sources = pd.DataFrame({"animal": "", "by": np.repeat([*"AB"], 8), "member": names}, names)
    errors = xr.Dataset({"bias": 0 * direct.value + bias})
    errors["left_out"] = direct.value.expand_dims(block=20)
    groups = summarised(direct, errors, sources, RateSettings(by="area"))
    assert (groups.means.high - groups.means.value).values == pytest.approx(bias + 0.035, abs=0.01)
    assert (groups.means.p_corrected > 0.05).values.tolist() == [is_doubtful] * 2
    assert len(bias_notes(groups)) == is_doubtful


def test_methods_agree_only_where_their_intervals_overlap():
    nodes = {
        "information_rate": rates(5, 5, 5),
        "information_per_spike": rates(1, 1, 1),
        "context_tree_rate": rates(2, 6, 8),
    }
    assert "overlap for 1 of 3 units" in verdicts(nodes)[-1].text
