import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from ethocode import InputError
from ethocode.dynamics import (
    correlation_dimension,
    dfa,
    embed,
    rms_fluctuation,
    simplex,
    surrogates,
)
from ethocode.dynamics.simulate import linear_noise


@pytest.mark.parametrize("order", [1, 2, 3])
def test_dfa_equals_fitting_each_window(order):
    x, scales = linear_noise(500), [7, 30, 111]
    windows = [np.cumsum(x - x.mean())[: 500 // s * s].reshape(-1, s).T for s in scales]
    slow = [
        np.sqrt(np.polyfit(np.arange(len(w)), w, order, full=True)[1].sum() / w.size)
        for w in windows
    ]
    assert_allclose(dfa(x * 1e-150, scales, order=order).fluctuation * 1e150, slow)


@pytest.mark.parametrize("method", [dfa, rms_fluctuation])
def test_white_noise_scales_with_one_half(method):
    found = [method(linear_noise(4000, [0], rng=k)).exponent for k in range(200)]
    assert np.mean([e.value for e in found]) == pytest.approx(0.5, abs=0.01)
    assert np.mean([e.low < 0.5 < e.high for e in found]) > 0.88


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 9))
def test_pair_counts_equal_the_distance_matrix_on_whole_numbers(seed, dimension, theiler):
    x, radii = np.random.default_rng(seed).integers(0, 6, 120), np.array([1, 2, 2.5, 3, 5])
    first, second = np.triu_indices(121 - dimension, 1)
    distances = pdist(embed(x, dimension))[second - first > theiler]
    found = correlation_dimension(x, dimension, radii, theiler).correlation_sum
    assert_allclose(found, (distances < radii[:, None]).mean(axis=1))


def test_a_circle_has_one_dimension():
    assert correlation_dimension(np.sin(np.arange(3000)), 3).slope.value == pytest.approx(
        1, abs=0.03
    )


def test_excluded_neighbours_are_never_used():
    found = simplex(np.arange(60), 1, library=(0, 60), predict=(0, 60), exclusion=10).predictions[0]
    assert_allclose(found.sel(sample=[31, 59]), [31.0, 47.52271163])


def test_phase_surrogates_keep_the_spectrum_and_aaft_the_values():
    x = np.exp(linear_noise(200))
    assert_allclose(abs(np.fft.rfft(surrogates(x, kind="phases")[0])), abs(np.fft.rfft(x)))
    made = surrogates(x, kind="aaft")[0]
    assert_array_equal(np.sort(made), np.sort(x))
    assert np.corrcoef(np.log([made[1:], made[:-1]]))[0, 1] > 0.6


@pytest.mark.parametrize("method", [dfa, rms_fluctuation, correlation_dimension, simplex])
@pytest.mark.parametrize(
    ("x", "message"), [(np.ones(999), "constant"), (np.arange(20.0), "too short")]
)
def test_a_flat_or_short_series_is_named(method, x, message):
    with pytest.raises(InputError, match=message):
        method(x)


@pytest.fixture(scope="module")
def reference(shared):
    found = json.loads((shared / "reference/dynamics.json").read_text())
    torque = pd.read_csv(shared / "data/behaviour/torque/long-02.csv").torque.to_numpy(float)
    return found, lambda name: np.array(
        found["inputs"].get(name) or torque[: int(name.split("=")[1])]
    )


def test_simplex_matches_pyedm(reference):
    found, series = reference
    for entry in found["simplex"]:
        given = entry["settings"]
        library, predict = ((given[key][0] - 1, given[key][1]) for key in ("lib", "pred"))
        options = {
            "delay": -given["tau"],
            "horizon": given["Tp"],
            "exclusion": given.get("exclusionRadius", 0),
        }
        ours = simplex(
            series(entry["input"]), given["E"], library=library, predict=predict, **options
        )
        theirs = entry.get("predictions") or entry["first_predictions"]
        assert_allclose(ours.predictions[0, : len(theirs)], theirs, rtol=0, atol=1e-9)
        assert ours.rho.item() == pytest.approx(entry["rho"], abs=1e-9)
    sweep = found["simplex_sweep"]
    assert_allclose(
        simplex(series(sweep["input"])).rho, sweep["rho_pyEDM_2_5_7"], rtol=0, atol=2e-6
    )


def test_dfa_matches_fathon_and_the_dimension_neurokit(reference):
    found, series = reference
    for entry in found["dfa"]:
        ours, theirs = (
            dfa(series(entry["input"]), entry["scales"], order=entry["order"]),
            entry["forward_only"],
        )
        assert_allclose(
            [*ours.fluctuation, ours.exponent.value], [*theirs["F"], theirs["alpha"]], rtol=1e-8
        )
    for entry in found["correlation_dimension"]:
        x = series(entry["input"])
        ours = correlation_dimension(x, entry["E"], 0.1 * x.std(ddof=1) * 1.03 ** np.arange(55))
        assert_allclose(ours.correlation_sum * entry["n_pairs"], entry["pair_counts_independent"])
        assert ours.slope.value == pytest.approx(entry["D2_neurokit2_0_3_0"], abs=1e-8)
