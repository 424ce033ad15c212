"""Agreement with other programs. Those named "own" are a separate full-range quadrature."""

import json
from pathlib import Path

import numpy as np
import pytest

from ethocode.information import entropy, mutual_information
from ethocode.stats import normal_quantile

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def of_counts(method):
    def compute(case):
        given = REFERENCE["counts"][case]
        return entropy(given["counts"], method=method, alphabet=given["K"]).value

    return compute


def nsb_sd(case):
    given = REFERENCE["counts"][case]
    narrow = entropy(given["counts"], method="nsb", alphabet=given["K"], level=0.01)
    return (narrow.high - narrow.low) / 2 / normal_quantile(0.01)


def of_table(method):
    def compute(case):
        table = np.array(REFERENCE["tables"][case])
        trials = (np.repeat(index.ravel(), table.ravel()) for index in np.indices(table.shape))
        return mutual_information(*trials, method=method).value

    return compute


OURS = {
    "plugin": of_counts("plugin"),
    "miller_madow": of_counts("miller-madow"),
    "panzeri_treves": of_counts("pt"),
    "nsb_mean": of_counts("nsb"),
    "nsb_sd": nsb_sd,
    "mi_plugin": of_table("plugin"),
    "mi_miller_madow": of_table("miller-madow"),
    "mi_panzeri_treves": of_table("pt"),
    "mi_nsb_conditional": of_table("nsb"),
}


@pytest.mark.parametrize(
    ("estimator", "case", "value", "unit", "tolerance", "program"),
    [entry for entry in REFERENCE["values"] if entry[0] in OURS],
)
def test_matches(estimator, case, value, unit, tolerance, program):
    scale = np.log(2) if unit == "nats" else 1
    assert OURS[estimator](case) * scale == pytest.approx(value, abs=tolerance), program
