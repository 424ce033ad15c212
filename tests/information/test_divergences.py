import numpy as np
import pytest
import scipy.stats

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.information import divergence

P = np.array([0.5, 0.3, 0.2])
Q = np.array([0.25, 0.25, 0.5])
EXACT = {
    1: scipy.stats.entropy(P, Q, base=2),
    2: ((P - Q) ** 2).sum() / 2,
    0.5: (2 * (P**0.5 - Q**0.5) ** 2 / Q**0.5).sum(),
}


@pytest.mark.parametrize("beta", EXACT)
class TestEachBeta:
    def test_divergences_have_no_bias_where_the_plugin_has(self, beta):
        exact = EXACT[beta]
        assert divergence(P * 20, Q * 20, beta=beta, method="plugin").value == pytest.approx(exact)
        first = np.random.default_rng(0).multinomial(50, P, 20_000)
        second = np.random.default_rng(1).multinomial(50, Q, 20_000)
        assert divergence(first, second, beta=beta).value.mean() == pytest.approx(exact, rel=0.02)
        assert divergence(first, second, beta=beta, method="plugin").value.mean() > 1.1 * exact

    def test_the_interval_covers(self, beta, assert_calibrated):
        generator = np.random.default_rng(0)
        first = generator.multinomial(400, P, 500)
        second = generator.multinomial(300, Q, 500)
        assert_calibrated(divergence(first, second, beta=beta), EXACT[beta])

    def test_the_interval_is_cautious_for_equal_distributions(self, beta, assert_calibrated):
        # The first-order variance is 0 here, and its estimate adds to the second-order one.
        first, second = np.random.default_rng(0).multinomial(200, P, (2, 500))
        assert_calibrated(divergence(first, second, beta=beta), 0, width=(0.7, 1.6))


def test_a_thin_reference_is_a_warning_only_where_it_matters():
    counts = [[50, 50], [50, 50]]
    reference = [[50, 50], [96, 4]]
    (note,) = divergence(counts, reference).notes
    assert note.kind is NoteKind.TOO_FEW
    assert note.concerns == ("1",)
    assert divergence(counts, reference, beta=2).notes == ()


def test_the_plugin_warns_of_its_bias_only_where_it_matters():
    (note,) = divergence([10] * 20, [9, 11] * 10, method="plugin").notes
    assert note.kind is NoteKind.UNRELIABLE
    assert divergence([5000, 5000], [4000, 6000], method="plugin").notes == ()


@pytest.mark.parametrize("beta", [0.5, 1])
@pytest.mark.parametrize("sizes", [(30, 1000), (1000, 30)])
def test_few_samples_of_many_bins_show_no_divergence_from_their_own_law(beta, sizes):
    zipf = 1 / np.arange(1, 101)
    generator = np.random.default_rng(0)
    first, second = (generator.multinomial(size, zipf / zipf.sum(), 300) for size in sizes)
    found = divergence(first, second, beta=beta)
    assert abs(found.value.mean()) < 3.3 * scipy.stats.sem(found.value)
    assert (found.low > 0).mean() < 0.05
    assert (found.low >= np.minimum(found.value, 0)).all()


@pytest.mark.parametrize(
    ("reference", "beta", "message"),
    [([1, 2, 3], 1, "one shape"), ([5, 5], 0, "`beta`"), ([1, 0], 2, "Too few samples")],
)
def test_bad_input_is_named(reference, beta, message):
    with pytest.raises(InputError, match=message):
        divergence([5, 5], reference, beta=beta)
