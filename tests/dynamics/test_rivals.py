import numpy as np
import pytest
import scipy.stats

from ethocode import InputError
from ethocode.dynamics import (
    agents,
    choose_embedding,
    detect_spikes,
    fit_process,
    grip,
    nonlinearity,
)
from ethocode.dynamics.simulate import linear_noise, logistic_map, random_intervals

SHAPES = {"poisson": {}, "cox": {"depth": 1, "memory": 5}, "branching": {"gain": 2, "memory": 0.5}}


def train(process, seed, count=300):
    return random_intervals(
        process, count, wait=3, dead_time=0.3, tick=0.05, rng=seed, **SHAPES[process]
    )


@pytest.mark.parametrize(
    ("process", "fano"),
    [
        ("poisson", 1),
        ("branching", (1 + 2) ** 2),  # Hawkes: 1 / (1 - children)^2
        ("cox", 1 + 2 * 5 * 1.3179),  # 1 + twice the integral of exp(exp(-t / 5)) - 1
    ],
)
def test_counts_in_long_windows_have_the_known_mean_and_variance(process, fano):
    times = np.cumsum(random_intervals(process, 2_000_000, **SHAPES[process]))
    counts = np.bincount((times / 500).astype(int))[:-1]
    assert counts.mean() == pytest.approx(500, rel=0.01)
    assert counts.var() / counts.mean() == pytest.approx(fano, rel=0.08)


@pytest.mark.parametrize("process", SHAPES)
def test_a_process_seldom_rejects_itself_and_its_parameters_are_covered(process):
    fits = [fit_process(train(process, k), process, 99, 100 + k) for k in range(40)]
    rejected = sum(fit.p_value <= 0.05 for fit in fits)
    assert scipy.stats.binomtest(rejected, 40, 0.05).pvalue > 0.005
    truth = [3, 0.3, *SHAPES[process].values()]
    assert (
        np.mean([(f.parameters.low <= truth) & (truth <= f.parameters.high) for f in fits]) > 0.85
    )


@pytest.mark.parametrize("process", [*SHAPES, "renewal"])
def test_chaos_is_none_of_the_processes(process):
    assert fit_process(np.exp(3 * logistic_map(500, noise=0.1)), process, 199).p_value <= 0.01


def test_the_unit_of_time_does_not_matter():
    seconds, milliseconds = (fit_process(train("cox", 0) * unit, "poisson") for unit in (1, 1000))
    np.testing.assert_allclose(seconds.misfit, milliseconds.misfit, atol=1e-4)


def test_grip_tells_spread_from_order():
    regular = grip(np.random.default_rng(0).gamma(4, size=3000), simulations=199)
    assert regular.low < 0.3 < regular.high  # about the squared coefficient of variation
    assert regular.p_value == 0.01 < regular.p_shuffled
    assert grip(np.exp(linear_noise(3000, [0.9]) / 4), simulations=199).p_shuffled == 0.01
    poisson = [grip(train("poisson", k), simulations=39, rng=k + 999).p_value for k in range(200)]
    assert 0.01 < np.mean(np.array(poisson) <= 0.05) < 0.1


@pytest.mark.parametrize(
    ("x", "message"), [([1, 2], "Too few"), ([2] * 50, "constant"), (np.arange(50), "above 0")]
)
def test_unfit_intervals_are_named(x, message):
    with pytest.raises(InputError, match=message):
        fit_process(x, "poisson")


def test_the_henon_map_needs_two_dimensions():
    x = [0.1, 0.1]
    for _ in range(2000):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    chosen = choose_embedding(x[100:])
    assert (chosen.dimension, chosen.delay) == (2, 1)
    assert nonlinearity(x[100:700], 19, dimension=None, delay=None, kind="aaft").p_value == 0.05


def test_only_the_unstable_automat_gains_from_local_fits():
    fly_like, unstable = (nonlinearity(a.run(2000), 19) for a in (agents.FLY_LIKE, agents.UNSTABLE))
    assert fly_like.low < 0 < fly_like.high < 0.01
    assert unstable.low > 0.3
    assert 0.1 < len(detect_spikes(agents.FLY_LIKE.run(12_000), 20).times) / 600 < 0.5


def test_the_initiator_and_not_the_noise_orders_the_turns():
    noisy, initiated = (
        fit_process(detect_spikes(agents.run_agent(name).values, 20).intervals, "renewal").p_value
        for name in ("noisy-input-output", "initiator")
    )
    assert initiated <= 0.01 < noisy
