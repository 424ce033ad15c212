"""Animals that do not differ, and statistics that are draws from their own null."""

import numpy as np
import pytest

import ethocode as ec
from ethocode import stats
from ethocode.core import labelled

from . import shapes
from .checks import check
from .contracts import Contract, Feed, Quantity, with_newcomers

BATCH = 200


def two_groups(first, second, spread=1.0, draw=np.random.Generator.normal):
    """Draw groups with the same mean. The second has `spread` times the deviation."""
    return lambda generator: (
        draw(generator, size=(first, BATCH)),
        spread * draw(generator, size=(second, BATCH)),
    )


def shares_of(animals):
    """Draw each animal's share of 20 trials. The animals' own chances have the mean 0.8."""

    def draw(generator):
        chances = generator.beta(8, 2, (animals, BATCH))
        return (stats.proportion(labelled(generator.binomial(20, chances), "hits"), 20),)

    return draw


def successes(trials, chance):
    return lambda generator: (generator.binomial(trials, chance, BATCH), trials)


def among_draws(draw):
    """Take the first of 40 draws, on the last axis, for the observed one."""

    def split(generator):
        draws = draw(generator)
        return draws[..., 0], draws[..., 1:]

    return split


def mean_of(draw):
    return lambda generator: (np.mean, draw(generator), "s")


def unrelated_forecasts(generator):
    predictions = shapes.drift(generator, (1000, BATCH), 5).T
    rho, left_out = stats.correlations(predictions, shapes.drift(generator, 1000, 5))
    return rho, left_out, {"forecast": np.arange(BATCH)}, 0.95, "", ()


def maxima_of_noise(generator):
    return generator.normal(size=10), generator.normal(size=(39, 10)).max(axis=1)


GROUPS = Feed(
    ("first", "second"),
    {
        "equal": two_groups(6, 6),
        "two each": two_groups(2, 2),
        "skewed": two_groups(8, 8, draw=np.random.Generator.lognormal),
        "few counts": two_groups(8, 8, draw=lambda generator, size: generator.poisson(1.0, size)),
        "unequal spreads": two_groups(8, 8, spread=3),
        "unequal sizes": two_groups(4, 12),
        "the smaller varies more": two_groups(12, 4, spread=3),
    },
    measured=("first", "second"),
    batch=BATCH,
    calls=2,
)
PAIRS = GROUPS.only("equal", "two each", "skewed", "few counts", "unequal spreads")
ANIMALS = Feed(
    ("estimates",), {f"{n} animals": shares_of(n) for n in (2, 3, 8)}, batch=BATCH, calls=2
)
TRIALS = Feed(
    ("successes", "trials"),
    {"even": successes(40, 0.5), "few": successes(5, 0.5), "rare": successes(100, 0.02)},
    batch=BATCH,
    calls=2,
)
DRAWS = Feed(
    ("observed", "null"),
    {
        "normal": among_draws(lambda generator: generator.normal(size=40)),
        "ties": among_draws(lambda generator: generator.poisson(1.0, 40) / 10),
    },
    measured=("observed", "null"),
    calls=200,
)
CURVES = Feed(
    ("observed", "null"),
    {"drift": among_draws(lambda generator: shapes.drift(generator, (30, 40), 5))},
    measured=("observed", "null"),
    calls=200,
)
MAXIMA = Feed(("score", "maxima"), {"normal": maxima_of_noise}, calls=100)
POSITIVE = Feed(
    ("statistic", "series", "unit"),
    {
        "few": mean_of(lambda generator: generator.exponential(5, 10)),
        "bursts": mean_of(lambda generator: shapes.bursting_counts(generator, 100)),
        "drift": mean_of(lambda generator: shapes.drifting_counts(generator, 4000)),
    },
    measured=("series",),
    calls=100,
)
FORECASTS = Feed(
    ("rho", "left_out", "coords", "level", "method", "notes"),
    {"drift": unrelated_forecasts},
    batch=BATCH,
    calls=2,
)

NO_DIFFERENCE = {"estimate": Quantity(0, widest=20)}
SHARES = {"estimate": Quantity({"even": 0.5, "few": 0.5, "rare": 0.02}, 0, 1, widest=0.85)}

CONTRACTS = with_newcomers(
    ec.stats,
    [GROUPS, DRAWS, MAXIMA],
    [
        Contract(stats.group_difference, GROUPS, NO_DIFFERENCE, {"permutations": 199}),
        Contract(stats.group_difference, PAIRS, NO_DIFFERENCE, {"paired": True}),
        Contract(stats.mean_estimate, ANIMALS, {"estimate": Quantity(0.8, least=0, most=1)}),
        *Contract(stats.proportion, TRIALS, SHARES).for_each(
            "method", ["wilson", "exact", "jeffreys"]
        ),
        Contract(stats.cluster_p, CURVES),
        Contract(stats.positive_estimate, POSITIVE, {"estimate": Quantity(5, least=0, widest=9)}),
        Contract(stats.skill_estimate, FORECASTS, {"estimate": Quantity(0, -1, 1, widest=0.35)}),
    ],
)


@pytest.mark.parametrize("contract", CONTRACTS, ids=str)
def test_contract(contract):
    check(contract)
