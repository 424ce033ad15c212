import datetime

import neo
import numpy as np
import pandas as pd
import pytest
import quantities as pq
from numpy.testing import assert_allclose, assert_array_equal

import ethocode as ec
from ethocode import InputError
from ethocode.core import in_hertz, in_seconds

RNG = np.random.default_rng(0)
STIMULUS = RNG.normal(size=512)
COUNTS = RNG.poisson(np.exp(STIMULUS) / 4, (12, 512))
EVENTS = np.cumsum(RNG.integers(1, 4000, 60)) / 1000
TRACE = RNG.normal(size=4000) + 30 * (np.arange(4000) % 200 == 100)
ONSETS = np.arange(1.0, 41.0, 2)
LABELS = ["a", "b"] * 10


def as_quantity(seconds):
    return np.multiply(seconds, 1000) * pq.ms


def as_timedelta(seconds):
    return np.rint(np.multiply(seconds, 1e6)).astype("m8[us]")


@pytest.mark.parametrize(
    "times",
    [
        [500, 1500] * pq.ms,
        [0.5 * pq.s, 1500 * pq.ms],
        np.array([500, 1500], "m8[ms]"),
        pd.Series(pd.to_timedelta([0.5, 1.5], "s")),
        pd.to_timedelta([0.5, 1.5], "s"),
        (datetime.timedelta(seconds=0.5), 1.5),
    ],
)
def test_every_kind_of_duration_becomes_seconds(times):
    assert np.asarray(in_seconds(times), float).tolist() == [0.5, 1.5]


def test_what_is_no_time_is_refused():
    for value in (3 * pq.mV, np.array(["2020-01-01"], "M8[s]")):
        with pytest.raises(InputError):
            in_seconds(value)
    assert in_hertz(2 * pq.kHz) == 2000


def recording(time):
    trials = {"onset": time(ONSETS), "odour": LABELS}
    return ec.spikes.make_recording([time(EVENTS)], trials=trials, stimulus="odour")


def of_traces(**clock):
    made = ec.spikes.make_recording(traces=TRACE, onsets=ONSETS, stimulus=LABELS, **clock)
    return made.counts((0, 0.5), None, None)


# Each is given a function that puts a unit on seconds, and returns numbers that depend on times.
CALLS = {
    "align": lambda t: ec.spikes.align([t(EVENTS)], t(ONSETS), t([0, 2]), t(0.5), step=t(0.25)),
    "make_recording": lambda t: recording(t).counts((t(0), t(2)), t(1), None),
    "pooled_counts": lambda t: ec.spikes.pooled_counts([recording(t)], ["a", "b"], t([0, 2])),
    "times of traces": lambda t: of_traces(times=t(np.arange(4000) / 100)),
    "direct_rate": lambda t: (
        ec.information.direct_rate(COUNTS, t(0.01), max_length=3).information.value
    ),
    "coherence": lambda t: ec.information.coherence_upper_bound(COUNTS, t(0.01)).value,
    "spectrogram": lambda t: ec.encoding.spectrogram(TRACE, 8000, t(0.01)),
    "Events": lambda t: ec.dynamics.Events.of(t(EVENTS)).times,
    "as_intervals": lambda t: ec.dynamics.as_intervals(t(np.diff(EVENTS))),
    "evenly_sampled": lambda t: ec.dynamics.evenly_sampled(t(np.arange(4000) / 20), TRACE).rate,
    "detect_spikes": lambda t: ec.dynamics.detect_spikes(TRACE, 20, refractory=t(0.5)).times,
    "settings": lambda t: ec.analyses.InformationSettings(window=t([0.1, 0.5])).window,
}


@pytest.mark.parametrize("with_unit", [as_quantity, as_timedelta])
@pytest.mark.parametrize("name", CALLS)
def test_a_unit_of_time_changes_no_result(name, with_unit):
    assert_allclose(CALLS[name](with_unit), CALLS[name](lambda seconds: seconds))


def test_a_rate_and_a_signal_of_neo_bring_their_own_clock():
    expected = of_traces(rate=100)
    assert_allclose(of_traces(rate=0.1 * pq.kHz), expected)
    signal = neo.AnalogSignal(TRACE, "mV", sampling_period=10 * pq.ms, t_start=0 * pq.ms)
    made = ec.spikes.make_recording(traces=signal, onsets=ONSETS, stimulus=LABELS)
    assert_allclose(made.counts((0, 0.5), None, None), expected)


def test_trials_outside_a_trains_own_span_are_missing():
    import pynapple as nap

    times = np.array([3.1, 3.2, 5.1])
    support = nap.IntervalSet(2, 7.8)
    for trains in (
        [neo.SpikeTrain(1000 * times, 7800, "ms", t_start=2000)],
        [nap.Ts(times, time_support=support)],
        nap.TsGroup({0: nap.Ts(times)}, time_support=support),
    ):
        made = ec.spikes.make_recording(trains, onsets=ONSETS[:5], stimulus=LABELS[:5])
        aligned = ec.spikes.align(trains, ONSETS[:5], (0, 0.5), None)
        for counts in (made.counts((0, 0.5), None, None), aligned):
            assert_array_equal(counts.values.ravel(), [np.nan, 2, 1, 0, np.nan])
            assert counts.attrs["notes"]


def test_the_silence_after_a_train_that_ends_at_its_last_spike_is_real():
    train = neo.SpikeTrain([1.1, 3.1], 3.1, "s")
    assert ec.spikes.align([train], ONSETS[:3], (0, 0.5), None).values.ravel().tolist() == [1, 1, 0]
    with pytest.raises(InputError, match="one array for each unit"):
        ec.spikes.align(train, ONSETS)
