import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ethocode.information import (
    breakdown,
    divergence,
    markov_bounds,
    mutual_information,
    specific_information,
)
from ethocode.information.simulate import Code, MarkovSource, count_code, word_code

PARTS = ("linear", "signal_similarity", "correlation_independent", "correlation_dependent")


@given(st.integers(0, 999))
def test_the_parts_add_up_and_keep_their_signs(seed):
    generator = np.random.default_rng(seed)
    stimulus, words = np.repeat([0, 1, 2], [9, 14, 30]), generator.integers(0, 3, (53, 3))
    found = breakdown(stimulus, words, method="plugin")
    assert sum(getattr(found, part).value for part in PARTS) == pytest.approx(found.total.value)
    assert found.signal_similarity.value < 1e-9
    assert found.correlation_dependent.value > -1e-9


def test_a_copied_letter_is_wholly_redundant():
    found = breakdown([0, 1] * 20, [[0, 0], [1, 1]] * 20, method="plugin")
    assert_allclose([getattr(found, part).value for part in PARTS], [2, -1, 0, 0], atol=1e-9)


@pytest.mark.parametrize("letters", [4, 16])
def test_independent_letters_have_no_correlation_terms(letters):
    code = word_code(np.random.default_rng(0).normal(0, 0.5, (3, letters)))
    found = breakdown(*code.sample(1000), method="pt")
    assert found.linear.value + found.signal_similarity.value == pytest.approx(
        code.information(), abs=0.05
    )
    assert abs(found.correlation_independent.value) < 0.03


def test_a_batch_of_words_keeps_its_axes():
    stimulus, words = word_code([[0, 1], [1, -1]], 1.0).sample(40, experiments=3)
    alone = breakdown(stimulus, words[:, 1], method="pt").linear.value
    assert breakdown(stimulus, words, method="pt").linear.value[1] == pytest.approx(alone)


def test_the_markov_order_is_found_and_its_bound_is_tight():
    chains = [[0.1, 0.1, 0.8, 0.8], [0.8, 0.8, 0.1, 0.1]]  # only the bin before last matters
    words = np.vstack(
        [MarkovSource(c).sample(5, records=3000, rng=k) for k, c in enumerate(chains)]
    )
    stimulus = np.repeat([0, 1], 3000)
    found, total = (
        markov_bounds(stimulus, words),
        mutual_information(stimulus, words, 1, "pt").value,
    )
    assert (found.p_value[:2] < 0.05).all()
    assert found.order >= 2
    assert (found.lower.value[:2] < total / 4).all()
    assert_allclose(found.lower.value[2:], total, atol=0.01)
    assert_allclose(found.shuffled.value, total, atol=0.01)


@pytest.mark.parametrize("kind", ["ssi", "surprise"])
def test_specific_information_averages_to_the_total(kind):
    code, sizes = count_code([1, 1, 6]), [3000, 1000, 2000]
    each = specific_information(*code.sample(sizes), kind=kind).value
    assert np.average(each, weights=sizes) == pytest.approx(code.information(sizes), abs=0.03)
    assert each[2] > each[0] + 0.2


def test_specific_surprise_of_a_known_code():
    code = Code(np.array([[0.9, 0.1], [0.3, 0.7]]), np.arange(2))
    exact = scipy.stats.entropy(code.probability, [[0.6, 0.4]], base=2, axis=1)
    assert_allclose(
        specific_information(*code.sample(20_000), kind="surprise").value, exact, atol=0.015
    )


P, Q = np.array([0.5, 0.3, 0.2]), np.array([0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("beta", "exact"),
    [
        (1, scipy.stats.entropy(P, Q, base=2)),
        (2, ((P - Q) ** 2).sum() / 2),
        (0.5, (2 * (P**0.5 - Q**0.5) ** 2 / Q**0.5).sum()),
    ],
)
def test_divergences_have_no_bias_where_the_plugin_has(beta, exact):
    assert divergence(P * 20, Q * 20, beta=beta, method="plugin").value == pytest.approx(exact)
    first, second = (
        np.random.default_rng(k).multinomial(50, law, 20_000) for k, law in enumerate([P, Q])
    )
    assert divergence(first, second, beta=beta).value.mean() == pytest.approx(exact, rel=0.02)
    assert divergence(first, second, beta=beta, method="plugin").value.mean() > 1.1 * exact
