import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from ethocode import InputError
from ethocode.core import NoteKind
from ethocode.encoding import fit_receptive_field, noise_ceiling


def test_the_ceiling_and_the_share_of_it_are_covered(covers, assert_rate):
    generator = np.random.default_rng(0)
    signal = generator.normal(size=(1000, 500))
    repeats = signal + 2 * generator.normal(size=(4, 1000, 500))
    prediction = signal + generator.normal(size=signal.shape)
    assert_rate(covers(noise_ceiling(repeats), 0.5**0.5), 0.95)
    assert_rate(covers(noise_ceiling(repeats, prediction), 0.5**0.5), 0.95)


def test_the_ceiling_follows_the_formula_for_the_signal_power():
    generator = np.random.default_rng(0)
    repeats = generator.normal(size=200) + generator.normal(size=(3, 200)) + [[0], [5], [9]]
    mean_power = repeats.mean(axis=0).var()
    signal_power = (3 * mean_power - repeats.var(axis=1).mean()) / 2
    assert_allclose(noise_ceiling(repeats[..., None]).value, np.sqrt(signal_power / mean_power))


def test_an_undefined_ceiling_warns_and_names_its_output():
    generator = np.random.default_rng(0)
    x, noise = generator.normal(size=(2, 200))
    repeats = np.stack([np.c_[x, noise + 0.1 * x], np.c_[x, -noise]])
    responses = xr.DataArray(repeats, {"unit": ["good", "bad"]}, ("repeat", "time", "unit"))
    (note,) = fit_receptive_field(x, responses, [0]).ceiling.notes
    assert note.kind is NoteKind.TOO_FEW
    assert note.is_warning
    assert note.concerns == ("bad",)


@pytest.mark.parametrize(("rate", "depth"), [(0.005, 0), (0.005, 1), (1, 0), (1, 0.2), (200, 1)])
def test_the_ceiling_and_its_share_keep_their_range(rate, depth, covers, assert_rate):
    generator = np.random.default_rng(0)
    signal = depth * rate * generator.choice([-1, 1], (400, 300))
    repeats = generator.poisson(rate + signal, (4, 400, 300))
    truth = np.sqrt(signal.var() / (signal.var() + rate / 4))
    ceiling = noise_ceiling(repeats)
    fired = repeats.any(axis=(0, 1))
    assert 0 <= ceiling.low.min() <= ceiling.high.max() <= 1
    assert_rate(covers(ceiling, truth)[fired], 0.95, up_to=1)
    share = noise_ceiling(repeats, signal + generator.normal(0, 0.01, signal.shape))
    assert not (share.low < -1).any()
    assert not (share.high > 1).any()
    assert share.value[ceiling.low == 0].isnull().all()


def test_one_repeat_is_refused():
    with pytest.raises(InputError, match="2 or more repeats"):
        noise_ceiling(np.ones((1, 50, 1)))
