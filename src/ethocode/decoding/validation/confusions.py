"""Which stimulus was taken for which, and the information in that table."""

from dataclasses import replace

import numpy as np
import xarray as xr

from ethocode.core import Batch, Estimate
from ethocode.decoding.validation.means import means_of
from ethocode.decoding.validation.plans import Plan
from ethocode.decoding.validation.runs import RunPlan
from ethocode.decoding.validation.scores import VARIANCE_INFLATION
from ethocode.information import Information, mutual_information
from ethocode.stats import Design


def confusion_table(decisions: np.ndarray, plan: Plan, batch: Batch) -> xr.DataArray:
    """Sum each class's share of the decisions (bin, tested trial, class) by the true stimulus."""
    names = plan.labels.names
    table = batch.label(means_of(plan).confusions(decisions), stimulus=names, decoded=names)
    return table.transpose("stimulus", "decoded", ...)


def confusion_information(
    decisions: np.ndarray,
    plan: Plan,
    design: Design,
    batch: Batch,
    seed: np.random.SeedSequence,
    level: float,
) -> Estimate | None:
    """Estimate I(stimulus; decision) by the Panzeri-Treves method, if any stimulus repeats."""
    shown = plan.tested_codes
    if np.bincount(shown).max() == 1:
        return None
    # The estimator needs whole counts, so here a tie is broken at random.
    lots = np.random.default_rng(seed).uniform(1, 2, decisions.shape)
    decided = batch.label((decisions * lots).argmax(axis=2), trial=np.arange(len(shown)))
    classes = len(plan.labels.names)
    if not isinstance(plan, RunPlan):
        design = Design()  # the trials come fold by fold, and are exchangeable
    information = mutual_information(
        shown, decided, method="pt", design=design, alphabet=classes, level=level
    )
    return _widened(information, most_bits=np.log2(classes))


def _widened(information: Information, most_bits: float) -> Information:
    """Allow for the dependence between folds, as if there were fewer trials.

    Errors grow with the root of the inflation. The bias grows with the inflation itself, but only
    without a signal, so that part lowers the interval and not the value.
    """
    value = information.value
    widening = np.sqrt(VARIANCE_INFLATION)
    raw = value if information.raw is None else information.raw
    bias = np.maximum(raw - value, 0)
    low = value - widening * (value - information.low) - (VARIANCE_INFLATION - 1) * bias
    high = value + widening * (information.high - value)
    return replace(information, low=low, high=np.minimum(high, np.maximum(most_bits, value)))
