import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ethocode as ec
from ethocode.analyses.commands.fit.groups import model_for_effects


@pytest.mark.parametrize(
    ("least_deficits", "chosen"),
    [
        ({"rescorla-wagner": 0, "delta": -1}, "delta"),
        ({"rescorla-wagner": 0, "delta": 1}, "rescorla-wagner"),
        ({"rescorla-wagner": 0, "delta": -1, "delta+non-learners": -1}, "delta+non-learners"),
        ({"delta": 0, "delta+non-learners": 1}, "delta"),
        ({"step": 0, "delta": -1}, "step"),
    ],
)
def test_effects_come_from_a_relative_only_if_it_is_not_beaten(least_deficits, chosen):
    models = list(least_deficits)
    low = xr.DataArray(np.array(list(least_deficits.values())), {"model": models})
    deficit = ec.stats.Estimate(value=low + 2, low=low, high=low + 4)
    assert model_for_effects(ec.learning.Comparison(pd.DataFrame(index=models), deficit)) == chosen
