"""What the order of the trials allows a decoder, in one recording and in a pool of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from ethocode.decoding.validation.trials import Trials
from ethocode.stats import (
    Design,
    Null,
    Order,
    design_of,
    marked_interleaved,
    pooled_designs,
    recorded_order,
)
from ethocode.stats.label_order import all_randomised, order_of

# One recording with runs and drift leaves a whole pool few trials. So both are judged for all its
# recordings together. At this level steady pools keep at least 90% of their power.
_LEVEL_OF_DRIFT = 0.1


def rows_in_time(population: xr.DataArray) -> np.ndarray:
    """Return the rows from the first trial to the last: by their onsets, or as they are."""
    rows = recorded_order(population)
    if rows is None:
        return np.arange(len(population))
    return rows


def find_design(trials: Trials, population: xr.DataArray, *, interleaved: bool) -> Design:
    """Find what the order allows. Onsets overrule `interleaved`, as argument or coordinate."""
    responses = population.values
    rows = recorded_order(population)
    if rows is not None:
        trials = trials.in_order(rows)
        responses = responses[rows]
    elif interleaved or marked_interleaved(population):
        return Design()
    used = trials.used
    codes = np.where(used, trials.labels.codes, -1)
    design = design_of(codes, responses, strata=trials.strata, joint=True)
    if design.null is Null.NONE:
        # One block of each label within every stratum may make many runs in the session.
        in_session = order_of(codes[used], np.zeros(used.sum(), int))
        if in_session is Order.RUNS:
            return replace(design, order=Order.RUNS)
    return design


def designs_in_a_pool(designs: Sequence[Design], codes: Sequence[np.ndarray]) -> list[Design]:
    """Judge recordings together, given their own designs and their labels in recorded order."""
    designs = pooled_designs(designs)
    in_runs = [k for k, design in enumerate(designs) if design.order is Order.RUNS]
    if len(designs) == 1 or not in_runs:
        return designs
    have_runs = not all_randomised(codes)
    log_p = np.log([max(designs[k].drift_p, np.finfo(float).tiny) for k in in_runs])
    drifts = chdtrc(2 * len(in_runs), -2 * log_p.sum()) <= _LEVEL_OF_DRIFT  # Fisher's combination
    for k in in_runs:
        designs[k] = replace(designs[k], drifts=bool(drifts)) if have_runs else Design()
    return designs
