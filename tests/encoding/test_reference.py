import json

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose

import ethocode as ec
from ethocode.encoding import fit_glm, fit_receptive_field


@pytest.fixture(scope="module")
def reference(shared):
    entries = json.loads((shared / "reference/coding.json").read_text())
    return lambda name: entries[name]["values"]


@pytest.fixture(scope="module")
def spikes(shared):
    return shared / "data/spikes"


def grasshopper(spikes, number):
    amplitude = np.loadtxt(spikes / f"grasshopper/grasshopper_stimulus{number}.txt")[:, 1]
    return amplitude, np.loadtxt(spikes / f"grasshopper/grasshopper_spike_times{number}.txt", int)


@pytest.mark.parametrize("number", "12")
def test_the_grasshoppers_average(reference, spikes, number):
    amplitude, times = grasshopper(spikes, number)
    counts = np.bincount(times // 50, minlength=len(amplitude))
    ours = ec.encoding.spike_triggered_average(
        amplitude, counts, range(1, 201), centred=False
    ).value[:, 0, 0]
    assert_allclose(
        ours[::-20], reference("grasshopper_sta")[number]["every_ms_from_m10"], atol=1e-10, rtol=0
    )


def test_the_grasshoppers_models(reference, spikes):
    amplitude, times = grasshopper(spikes, 1)
    x, y = (
        np.log(amplitude).reshape(-1, 20).mean(axis=1),
        np.bincount(times // 1000, minlength=10_000),
    )
    x, theirs = (x - x[:8000].mean()) / x[:8000].std(), reference("grasshopper_models")
    for name, options in {
        "glm_ml": {"noise": "poisson", "prior": "flat"},
        "glm_history_ridge": {"noise": "poisson", "strength": 1, "history": 10},
        "ridge_alpha100": {"strength": 100},
    }.items():
        fit = fit_receptive_field(x[:8000], y[:8000], range(20), **options)
        ours = [
            fit.intercept.item(),
            *fit.weights.values.ravel(),
            *([] if fit.history is None else fit.history[:, 0]),
        ]
        assert_allclose(ours, [theirs[name]["intercept"], *theirs[name]["coef"]], atol=1e-6, rtol=0)
        if "glm" in name:
            rate = fit.predict(x, y)[0][8000:, 0]
            assert (y[8000:] * np.log(rate) - rate).sum() == pytest.approx(
                theirs[name]["test_loglik"], abs=1e-4
            )
    back = ec.encoding.reconstruct_stimulus(x[:8000], y[:8000], 0.001, range(20), strength=1).fit
    assert_allclose(back.weights.values.ravel()[::-1], theirs["reconstruction"]["coef"], atol=1e-6)


def test_the_textbook_place_cell(reference, spikes):
    data, theirs = (
        scipy.io.loadmat(spikes / "kramer_eden/spikes-1.mat", squeeze_me=True),
        reference("place_cell_glm"),
    )
    counts = np.bincount(
        np.rint(1000 * data["spiketimes"]).astype(int) - 1, minlength=len(data["X"])
    )
    fit = fit_glm(np.c_[data["X"], data["X"] ** 2], counts)
    assert_allclose(
        [*fit.coefficients.value, *fit.standard_error, fit.aic],
        [*theirs["quadratic"], *theirs["quadratic_stderr"], theirs["quadratic_aic"]],
        rtol=1e-6,
    )
    assert fit_glm(data["X"], counts).aic == pytest.approx(theirs["linear_aic"])


def test_the_finchs_field(reference, spikes):
    folder, theirs = spikes / "zebra_finch_auditory", reference("zebra_finch_strf")
    data = ec.io.read_stimulated(
        list(folder.glob("spike*")), list(folder.glob("*.wav")), 0.005, time_unit="ms"
    )
    fit = fit_receptive_field(
        data.stimuli[:16], data.responses[:16], range(10), strength=1000, padding=0
    )
    tests, predicted = data.responses[16:], fit.predict(data.stimuli[16:])
    ceiling, share = (
        ec.encoding.noise_ceiling(tests, *given).value.item() for given in ([], [predicted])
    )
    ours = [
        fit.intercept.item(),
        fit.weights.max(),
        np.linalg.norm(fit.weights),
        ceiling,
        share,
        ceiling * share,
    ]
    assert_allclose(
        ours,
        [theirs[key] for key in ("intercept", "peak", "coef_norm", "cc_max", "cc_norm", "test_r")],
        atol=1e-8,
        rtol=0,
    )


def test_the_digits(reference, spikes):
    data, theirs = scipy.io.loadmat(spikes / "fmri/digit69_28x28.mat"), reference("fmri_69")
    parts = data["stimTrn"] / 255, data["fmriTrn"], data["stimTest"] / 255, data["fmriTest"]
    drawn = ec.encoding.reconstruct_images(*parts, method="ridge", strength=1000)
    assert_allclose(
        [drawn.score.value, drawn.baseline.value],
        [theirs["mean_pixel_r"], theirs["mean_pixel_r_of_mean_training_image"]],
        atol=1e-8,
        rtol=0,
    )
    assert (
        ec.encoding.identify_images(*parts, voxels=None, strength=100).chosen.tolist()
        == theirs["chosen"]
    )
