import numpy as np
import pytest
import scipy.stats

from ethocode.dynamics import grip
from ethocode.dynamics.simulate import linear_noise, random_intervals


@pytest.fixture(scope="module")
def tests_of_poisson_trains():
    tests = []
    for seed in range(200):
        train = random_intervals("poisson", 300, wait=3, dead_time=0.3, tick=0.05, rng=seed)
        tests.append(grip(train, simulations=39, rng=seed + 999))
    return tests


def test_grip_tells_spread_from_order():
    regular = grip(np.random.default_rng(0).gamma(4, size=3000), simulations=199)
    assert regular.low < 0.3 < regular.high  # about the squared coefficient of variation
    assert regular.p_value == 0.01 < regular.p_shuffled
    assert grip(np.exp(linear_noise(3000, [0.9]) / 4), simulations=199).p_shuffled == 0.01


def test_poisson_trains_are_rejected_at_the_level_of_both_tests(
    tests_of_poisson_trains, assert_rate
):
    p_values = np.array([test.p_value for test in tests_of_poisson_trains])
    assert 0.01 < np.mean(p_values <= 0.05) < 0.1
    assert_rate(p_values <= 0.3, 0.3)
    assert_rate([test.p_shuffled <= 0.3 for test in tests_of_poisson_trains], 0.3)


@pytest.mark.parametrize("dead_time", [1, 1.3, 2.7])
def test_a_coarse_clock_adds_no_false_alarms_and_no_bias(dead_time, assert_rate):
    tests = []
    for seed in range(100):
        train = random_intervals("poisson", 3000, wait=1, dead_time=dead_time, tick=1, rng=seed)
        tests.append(grip(train, simulations=19, rng=seed + 999))
    assert_rate([test.p_value <= 0.1 for test in tests], 0.1)
    assert np.mean([test.value for test in tests]) == pytest.approx(1, abs=0.03)  # 3 errors


def test_bursts_are_found_on_a_coarse_clock():
    train = random_intervals("branching", 9000, wait=3, dead_time=2.5, tick=1, gain=2, memory=0.5)
    found = grip(train, simulations=99)
    assert found.p_value == 0.02
    assert found.low > 1


def test_intervals_of_two_lengths_leave_only_their_order_to_test():
    found = grip(np.random.default_rng(0).integers(4, 6, 900), simulations=99)
    assert found.low < 1 < found.high


def test_the_interval_of_a_poisson_train_covers_1(tests_of_poisson_trains, assert_calibrated):
    # Student's quantile and the floor on the variance each widen it by about 7%.
    assert_calibrated(tests_of_poisson_trains, 1, coverage=(0.95, 0.975), width=(0.9, 1.45))


def test_the_variance_of_shuffles_is_the_floor_of_the_interval():
    # Every triple of vectors is the same, so the jackknife finds no variance at all.
    generator = np.random.default_rng(0)
    intervals = np.tile(generator.exponential(size=9), 40)
    shuffled = [grip(generator.permutation(intervals), simulations=19).value for _ in range(300)]
    margin = scipy.stats.t.ppf(0.975, 19) * np.std(shuffled)
    found = grip(intervals)
    assert found.high - found.value == pytest.approx(margin, rel=0.15)  # three standard errors
