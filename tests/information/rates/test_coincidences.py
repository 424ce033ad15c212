import numpy as np
import pytest
import scipy.stats
from scipy.special import digamma, entr

from ethocode.information.rates._word_counting import count_by_time
from ethocode.information.rates.coincidences import (
    _Singletons,
    _total_excess,
    draw_rotations,
    time_information,
)


def binary_entropy(chance):
    return entr(chance) + entr(1 - chance)


def test_counting_equals_a_table_of_the_rotated_repeats():
    words = np.random.default_rng(0).integers(0, 5, (9, 12))
    shifts = np.arange(9)
    octave = np.array([0, 0, 1, 1, 1])
    rotated = np.array([np.roll(row, -shift) for row, shift in zip(words, shifts, strict=True)])
    table = np.array([np.bincount(column, minlength=5) for column in rotated.T])[4:]
    sums, counts, multiplicities = count_by_time(
        words, shifts, np.array([0, 4, 12]), octave, np.arange(10.0) ** 2
    )
    assert sums[1] == (table**2).sum()
    assert counts[1].tolist() == table.sum(axis=0).tolist()
    assert multiplicities[1, 1, 1:3].tolist() == [(table[:, 2:] == n).sum() for n in (1, 2)]


@pytest.mark.parametrize(("repeats", "chance"), [(8, 0.3), (20, 0.01), (300, 1e-5)])
def test_the_excess_of_singletons_is_the_whole_bias_of_the_logarithm(repeats, chance):
    others = np.arange(repeats)
    probability = scipy.stats.binom.pmf(others, repeats - 1, chance)
    bias = probability @ (digamma(others + 1) - digamma(repeats)) - np.log(chance)
    singleton = _Singletons(probability[:1], np.array([chance / (1 - chance)]), np.zeros(1))
    assert _total_excess(singleton, repeats) == pytest.approx(bias, rel=0.003)


@pytest.mark.parametrize("shape", [0.2, 2])
def test_ten_repeats_give_the_information_of_gamma_odds(shape):
    generator = np.random.default_rng(0)
    odds = generator.gamma(shape, 0.05 / shape, 200_000)
    chance = odds / (1 + odds)
    words = 1 * (generator.random((10, len(chance))) < chance)
    truth = binary_entropy(chance.mean()) - binary_entropy(chance).mean()
    found = time_information(words, draw_rotations(0, 10))
    assert found.value == pytest.approx(truth, abs=found.margin(0.999))
    assert found.margin(0.999) < 0.1 * truth


def test_the_allowance_for_bias_reaches_a_neuron_that_is_on_or_off():
    generator = np.random.default_rng(0)
    chance = np.where(generator.random(100_000) < 0.2, 0.15, 0)
    words = 1 * (generator.random((10, len(chance))) < chance)
    truth = binary_entropy(chance.mean()) - binary_entropy(chance).mean()
    found = time_information(words, draw_rotations(0, 10))
    assert found.value + found.margin(0.999) < truth
    assert found.value + found.bias == pytest.approx(truth, abs=found.margin(0.999))


def test_rotations_remove_the_bias_of_a_gain_that_differs_between_repeats():
    chance = np.geomspace(0.02, 0.8, 10)[:, None]
    words = 1 * (np.random.default_rng(0).random((10, 20_000)) < chance)
    found = time_information(words, draw_rotations(0, 10))
    assert found.null.mean() < -5 * found.margin(0.95)
    assert abs(found.value) < found.margin(0.999)
