import math

import pandas as pd
import pytest
import xarray as xr

from ethocode import Estimate
from ethocode.analyses.tree import measure
from ethocode.report.summary import readable, summary_csv, summary_table


def test_a_readable_row_keeps_each_number_under_its_own_heading():
    row = {
        "source": "unit 1",
        "measure": "mutual_information",
        "value": 0.3,
        "low": 0.1,
        "high": 0.6,
        "unit": "bits",
        "raw": 0.45,
        "p_value": 0.002,
        "p_corrected": 0.2,
    }
    assert readable(pd.DataFrame([row])).iloc[0].to_dict() == {
        "source": "unit 1",
        "measure": "mutual information",
        "value": "0.30 bits",
        "95% interval": "0.10 to 0.60",
        "raw": "0.450",
        "p": "0.002",
        "corrected p": "0.2",
    }


@pytest.mark.parametrize(
    ("low", "high", "method", "shown"),
    [
        (math.nan, math.nan, "mean", "undefined"),
        (math.nan, math.nan, "simulation", "undefined"),
        (2.0, 2.0, "mean", "2 to 2"),
        (2.0, 2.0, "simulation", "exact"),
    ],
)
def test_only_a_models_prediction_is_exact(low, high, method, shown):
    estimate = Estimate(value=2.0, low=low, high=high, method=method)
    tree = xr.DataTree.from_dict({"size": measure({"fly": estimate})})
    assert readable(summary_table(tree))["95% interval"].tolist() == [shown]
    assert ("undefined" in summary_csv(tree)) == (shown == "undefined")
