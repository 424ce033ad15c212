"""The relabellings of a test whose labels come in runs."""

from collections.abc import Iterator

import numpy as np

from ethocode.compute import blocks, equal_parts
from ethocode.core import MOST_DRAWS, require_whole
from ethocode.stats.label_order import count_runs, run_of_trial
from ethocode.stats.p_values import monte_carlo_p

# Runs change places within groups of this many. That is enough to break a strict alternation, which
# a rotation alone would reproduce, and it keeps slower structure, such as a lasting preference.
_NEIGHBOURING_RUNS = 4
# Labels have a trend unless over a fifth of the relabellings follow the time as closely.
# Parts cost little power; `benchmarks/accuracy_drift.py trend` shows what stricter levels miss.
_TREND_DRAWS = 99
_TREND_LEVEL = 0.2
# Shorter parts would leave a test too few distinct draws.
_LEAST_RUNS_IN_PART = 3


def run_orders(codes: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """Draw orders of the trials that keep the labels' runs.

    Neighbouring runs change places, and then the whole sequence is rotated by a random step. If
    the labels have a trend, that happens within parts of the session.

    Parameters
    ----------
    codes
        Each trial's label as a whole number, in recorded order.
    count
        How many orders.
    generator
        The source of randomness.

    Returns
    -------
    np.ndarray
        (order, trial). `codes[order]` is a relabelling that has nothing to do with the responses,
        and changes about as slowly as the true labels.

    References
    ----------
    Besag & Clifford (1989). Generalized Monte Carlo significance tests. Biometrika 76:633.

    Harris (2020). Nonsense correlations in neuroscience. bioRxiv.

    Examples
    --------
    >>> codes = np.repeat([0, 1, 0, 1], 3)
    >>> int(codes[run_orders(codes, 1, np.random.default_rng(0))].sum())
    6
    """
    require_whole("count", count, 1, MOST_DRAWS)
    return next(run_order_blocks(codes, count, generator, most=count))


def run_order_blocks(
    codes: np.ndarray, count: int, generator: np.random.Generator, *, most: int
) -> Iterator[np.ndarray]:
    """Yield the orders of `run_orders`, `most` at a time.

    Such moves do not form a group, so on their own they give no exact test even of steady
    responses, and with few runs the corrected test errs twice too often. Undoing one random move
    after each of the others makes the true labels one draw among all (Besag & Clifford 1989).
    """
    parts = _parts_without_trend(codes)
    first_move = _orders_within_parts(codes, parts, 1, generator)[0]
    undo = np.argsort(first_move)
    for block in blocks(count, most):
        yield _orders_within_parts(codes, parts, block.stop - block.start, generator)[:, undo]


def trend_share(labellings: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Return the share of the variance of `time`, whose mean is 0, that each labelling explains."""
    sizes = np.bincount(labellings[0])
    sums = np.array([np.bincount(labels, time) for labels in labellings])
    return (sums**2 / np.maximum(sizes, 1)).sum(axis=1) / (time @ time)


def _parts_without_trend(codes: np.ndarray) -> list[slice]:
    """Halve the session until the labels have no trend within its parts.

    No rotation of a trend is as like a trend as the labels are. So an animal that improves would
    seem to be coded by any unit that fades (Harris 2020). Within parts, every draw keeps the trend.
    """
    parts = [slice(0, len(codes))]
    while count_runs(codes) >= 2 * len(parts) * _LEAST_RUNS_IN_PART and _has_trend(codes, parts):
        parts = equal_parts(len(codes), 2 * len(parts))
    return parts


def _has_trend(codes: np.ndarray, parts: list[slice]) -> bool:
    """Tell whether the labels follow the time within the parts more than their relabellings do."""
    lengths = [part.stop - part.start for part in parts]
    time = np.concatenate([np.arange(length) - (length - 1) / 2 for length in lengths])
    # A fixed seed makes the parts a property of the labels alone.
    orders = _orders_within_parts(codes, parts, _TREND_DRAWS, np.random.default_rng(0))
    shares = trend_share(np.vstack([codes, codes[orders]]), time)
    return bool(monte_carlo_p(shares[0], shares[1:]) <= _TREND_LEVEL)


def _orders_within_parts(
    codes: np.ndarray, parts: list[slice], count: int, generator: np.random.Generator
) -> np.ndarray:
    """Return orders (order, trial) in which each trial stays in its part."""
    # One row of draws an order, so that the orders do not depend on how many are drawn at once.
    needed = [2 + count_runs(codes[part]) for part in parts]
    draws = np.split(generator.random((count, sum(needed))), np.cumsum(needed)[:-1], axis=1)
    orders = np.empty((count, len(codes)), int)
    for part, own_draws in zip(parts, draws, strict=True):
        orders[:, part] = part.start + _shuffled_and_rotated(codes[part], own_draws)
    return orders


def _shuffled_and_rotated(codes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Turn uniform draws (order, 2 + run) into orders (order, trial)."""
    run = run_of_trial(codes)
    first_boundary = np.floor(draws[:, [0]] * _NEIGHBOURING_RUNS)
    step = (draws[:, [1]] * len(codes)).astype(int)
    neighbourhood = (np.arange(run[-1] + 1) + first_boundary) // _NEIGHBOURING_RUNS
    # A run's trials share one key, so a stable sort keeps them together and in order.
    run_keys = neighbourhood + draws[:, 2:]
    shuffled = np.argsort(run_keys[:, run], axis=1, kind="stable")
    rotated = (np.arange(len(codes)) + step) % len(codes)
    return np.take_along_axis(shuffled, rotated, axis=1)
