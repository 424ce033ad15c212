"""Run a contract, and list how its function breaks it.

ETHOCODE_CONTRACT_REPEATS=50 multiplies the calls by 50, which tightens the bounds. With
`pytest -rP`, each contract prints what it measured.
"""

import dataclasses
import os
import zlib
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.stats import binom

from ethocode.core import SIGNIFICANT, Estimate, InputError

from .contracts import Quantity, is_p_value

REPEATS = float(os.environ.get("ETHOCODE_CONTRACT_REPEATS", 1))

MOST_FALSE_ALARMS = 0.07
MOST_MISSES = 0.08
# The chance that a method with just those rates fails one comparison.
BAD_LUCK = 0.001
# These p-values answer for a whole batch, so one call can give one false alarm.
FAMILY_WISE = ("p_corrected", "p_cluster")
UNIT_FACTORS = (1e-6, 1e6)
ROUNDING = 1e-9


def check(contract):
    """Fail with a list of all that is wrong."""
    faults = list(null_faults(contract))
    arguments = _example(contract)
    if arguments is not None:
        result = contract.call(arguments, 0)
        faults += unit_faults(contract, arguments, result)
        faults += table_faults(result)
    assert not faults, "\n".join([f"{contract} breaks its contract:", *faults])


def null_faults(contract):
    """Yield the faults on each kind of data, and on all together, which shows smaller ones."""
    everything = defaultdict(list)
    for kind in contract.feed.data:
        results = list(_results(contract, kind))
        errors = defaultdict(list)
        for name, claims in _by_name(results).items():
            if isinstance(claims[0], Estimate):
                quantity = _quantity(contract, name, claims[0])
                faults = _interval_faults(claims, quantity, kind in contract.may_withhold)
                yield from (f"{kind}: {name} {fault}" for fault in faults)
                errors[name] = _misses(claims, quantity, kind)
            elif name not in contract.other_nulls:
                if kind not in contract.may_withhold and np.isnan(_joined(claims)).any():
                    yield f"{kind}: {name} is undefined"
                errors[name] = _false_alarms(name, claims)
        for name, by_call in errors.items():
            everything[name] += by_call
        yield from _rate_faults(contract, kind, errors)
    if len(contract.feed.data) > 1:
        yield from _rate_faults(contract, "all data", everything)


def unit_faults(contract, arguments, result):
    """Yield the claims that depend on the unit in which an argument was measured."""
    feed = contract.feed
    if not feed.measured:
        return
    original = claims_of(result)
    for factor in UNIT_FACTORS:
        rescaled = [
            argument * factor if name in feed.measured else argument
            for name, argument in zip(feed.parameters, arguments, strict=True)
        ]
        for name, claim in claims_of(contract.call(rescaled, 0)).items():
            if not _is_same_claim(original[name], claim, factor):
                yield f"{name} changes when {feed.measured} is multiplied by {factor:g}"


def table_faults(result):
    """Yield the p-values of a result that its table lacks."""
    if not hasattr(result, "to_pandas") or not dataclasses.is_dataclass(result):
        return
    table = result.to_pandas()
    for name, claim in claims_of(result).items():
        if isinstance(claim, Estimate):
            continue
        column = table.get(name.split(".")[-1], [])
        if not np.isin(claim[~np.isnan(claim)], column).all():
            yield f"to_pandas() drops {name}"


def claims_of(result, path=()):
    """Return the estimates and the p-values in a result, by names such as "score.p_value"."""
    if not path and not dataclasses.is_dataclass(result):
        return {"p_value": np.asarray(result, float)}
    claims = {}
    if isinstance(result, Estimate):
        claims[".".join(path) or "estimate"] = result
    for field in dataclasses.fields(result):
        part = getattr(result, field.name)
        if is_p_value(field.name) and part is not None:
            claims[".".join([*path, field.name])] = np.asarray(part, float)
        for member in part if isinstance(part, list) else [part]:
            if dataclasses.is_dataclass(member) and not isinstance(member, type):
                claims |= claims_of(member, (*path, field.name))
    return claims


def _example(contract):
    """Return arguments for which the function must answer, or None if there are none."""
    for kind, draw in contract.feed.data.items():
        if kind not in contract.may_withhold:
            return draw(np.random.default_rng(0))
    return None


def _results(contract, kind):
    """Yield the result for each fresh draw of one kind of data."""
    calls = contract.calls or contract.feed.calls
    generator = np.random.default_rng(zlib.crc32(kind.encode()))
    for seed in range(max(round(calls * REPEATS), 1)):
        arguments = contract.feed.data[kind](generator)
        try:
            yield contract.call(arguments, seed)
        except InputError:
            if kind not in contract.may_withhold:
                raise


def _by_name(results):
    """Return, for each claim, a list with one entry a call."""
    claims = defaultdict(list)
    for result in results:
        for name, claim in claims_of(result).items():
            claims[name].append(claim)
    return claims


def _quantity(contract, name, estimate):
    if name in contract.quantities:
        return contract.quantities[name]
    return contract.feed.quantities.get(estimate.unit, Quantity())


def _joined(arrays):
    return np.concatenate([np.ravel(array) for array in arrays]).astype(float)


def _interval_faults(estimates, quantity, may_withhold):
    """Yield what is wrong with intervals, whatever the truth is."""
    value = _joined(estimate.value for estimate in estimates)
    low = _joined(estimate.low for estimate in estimates)
    high = _joined(estimate.high for estimate in estimates)
    defined = ~(np.isnan(value) | np.isnan(low) | np.isnan(high))
    if not defined.all() and not may_withhold:
        yield f"is undefined in {np.mean(~defined):.0%}"
    if (low > high + ROUNDING).any():
        yield "has an interval whose ends are swapped"
    # Removing its bias may take a value past a bound, and the interval may follow it.
    too_low = low < np.fmin(quantity.least, value) - ROUNDING
    too_high = high > np.fmax(quantity.most, value) + ROUNDING
    if too_low.any() or too_high.any():
        yield f"leaves its range: {np.nanmin(low):.3g} to {np.nanmax(high):.3g}"
    if defined.any():
        width = np.median(high[defined] - low[defined])
        if width > quantity.widest:
            yield f"has a median width of {width:.3g}, above {quantity.widest:g}"


def _misses(estimates, quantity, kind):
    """Return, for each call, whether each of its defined intervals misses the truth."""
    truth = quantity.truth
    if isinstance(truth, Mapping):
        truth = truth.get(kind)
    if truth is None:
        return []
    misses = []
    for estimate in estimates:
        low = np.asarray(estimate.low, float)
        high = np.asarray(estimate.high, float)
        missed = (low > truth + ROUNDING) | (high < truth - ROUNDING)
        misses.append(missed[~np.isnan(low) & ~np.isnan(high)])
    return misses


def _false_alarms(name, p_values):
    """Return, for each call, whether each of its defined p-values is significant."""
    alarms = [p_value[~np.isnan(p_value)] <= SIGNIFICANT for p_value in p_values]
    if name.endswith(FAMILY_WISE):
        return [np.array([alarm.any()]) for alarm in alarms]
    return alarms


def _rate_faults(contract, kind, errors):
    """Yield the rates of false alarms and of misses that chance does not explain."""
    for name, by_call in errors.items():
        independent = sum(min(len(wrong), contract.feed.batch) for wrong in by_call)
        if independent == 0:
            continue
        rate = _joined(by_call).mean()
        if is_p_value(name.split(".")[-1]):
            what, allowed = "gives false alarms", MOST_FALSE_ALARMS
        else:
            what, allowed = "misses the truth", MOST_MISSES
        finding = f"{kind}: {name} {what} in {rate:.1%} of {independent}"
        print(finding)
        if rate > binom.isf(BAD_LUCK, independent, allowed) / independent:
            yield finding


def _is_same_claim(original, rescaled, factor):
    """Say whether a p-value is unchanged, or an estimate is only in another unit."""
    if not isinstance(original, Estimate):
        return np.allclose(original, rescaled, rtol=1e-3, atol=0, equal_nan=True)
    before = np.array([original.value, original.low, original.high], float)
    after = np.array([rescaled.value, rescaled.low, rescaled.high], float)
    size = np.abs(np.nan_to_num(before, posinf=0, neginf=0)).max(axis=0)
    matches = [
        np.isclose(after / factor**power, before, rtol=0, atol=1e-3 * size, equal_nan=True)
        for power in (0, 1, -1, 2, -2)
    ]
    # The value and both ends must share one power; the results of a batch need not.
    return np.all(matches, axis=1).any(axis=0).all()
