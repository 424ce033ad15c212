"""Whether spontaneous behaviour is noise: its spikes, their intervals, and its nonlinearity."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import xarray as xr

from ethocode import dynamics
from ethocode.analyses.tree import SIGNIFICANT, Verdict, in_words, measure, result_tree
from ethocode.checks import InputError, counted
from ethocode.io import Behaviour
from ethocode.io.files import about
from ethocode.stats import Estimate, mean_estimate, positive_estimate, seeds

_LEAST_INTERVALS = 10
_FEW_INTERVALS = 100
# The sweep uses every state of a record up to twice this long.
_SWEEP_STATES = 20_000
_THRESHOLD_FACTORS = (0.5, 0.75, 1, 1.25, 1.5)


@dataclass(frozen=True)
class _Animal:
    measures: dict[str, Estimate]
    nodes: dict[str, xr.Dataset]
    notes: list[str]


def spontaneous(
    behaviour: Behaviour,
    *,
    threshold: float = 4.0,
    dimension: int = 4,
    delay: int = 1,
    surrogates: int = 99,
    seed: int = 0,
) -> xr.DataTree:
    """Describe each animal's spikes, and test its trace against linear noise.

    Parameters
    ----------
    threshold
        As for `dynamics.detect_spikes`.
    dimension, delay, surrogates
        As for `dynamics.nonlinearity`.
    """
    settings = {"dimension": dimension, "delay": delay, "surrogates": surrogates}
    animals, failures = {}, []
    for (name, trace), stream in zip(
        behaviour.traces.items(), seeds(seed, len(behaviour.traces)), strict=True
    ):
        try:
            with about(name):
                animals[name] = _analyse(trace, threshold, stream, **settings)
        except InputError as error:
            failures.append(error)
    if not animals:
        raise failures[0]

    nodes = {
        key: measure({name: a.measures[key] for name, a in animals.items() if key in a.measures})
        for key in dict.fromkeys(key for animal in animals.values() for key in animal.measures)
    }
    if len(animals) > 1:
        mean = mean_estimate(nodes["smap_gain"])
        nodes["mean_smap_gain"] = measure({"all animals": mean})
    verdicts = _verdicts(nodes) + [Verdict(f"Left out {error}", True) for error in failures]
    for number, (name, animal) in enumerate(animals.items(), 1):
        nodes[f"animals/{number}"] = xr.Dataset(attrs={"source": name})
        nodes |= {f"animals/{number}/{key}": node for key, node in animal.nodes.items()}
    return result_tree(
        "spontaneous",
        nodes,
        settings={"signal": behaviour.signal, "threshold": threshold, **settings, "seed": seed},
        verdicts=verdicts,
        notes=_notes(animals),
        sources=behaviour.sources,
    )


def _analyse(
    trace: dynamics.Trace,
    threshold: float,
    seed: np.random.SeedSequence,
    *,
    dimension: int,
    delay: int,
    surrogates: int,
) -> _Animal:
    detect = partial(dynamics.detect_spikes, trace.values, trace.rate)
    spikes = detect(threshold=threshold)
    test = dynamics.nonlinearity(trace.values, surrogates, seed, dimension=dimension, delay=delay)
    sweep = dynamics.smap(trace.values, dimension, delay=delay, most_states=_SWEEP_STATES)
    measures = {"smap_gain": test} | _spike_measures(spikes, trace.rate)
    samples = {"signal": trace.values, "baseline": spikes.baseline, "usable": spikes.usable}
    peaks = {
        "time": spikes.times + trace.start,
        "amplitude": spikes.amplitudes,
        "width": spikes.widths,
    }
    nodes = {
        "trace": xr.Dataset(
            {key: ("sample", values) for key, values in samples.items()},
            attrs={"rate": trace.rate, "start": trace.start, "height": spikes.height},
        ),
        "spikes": xr.Dataset(
            {key: ("spike", values) for key, values in peaks.items()}
            | {"intervals": ("interval", spikes.intervals)}
        ),
        "thresholds": _across_thresholds(detect, threshold),
        "smap": sweep.skill.to_dataset(),
    }
    notes = [
        *trace.notes,
        *spikes.notes,
        *sweep.skill.notes,
        *test.notes,
    ]
    if (count := len(spikes.intervals)) < _FEW_INTERVALS:
        outcome = "were not summarised" if count < _LEAST_INTERVALS else "say little about a tail"
        notes.append(f"Too few spikes: {counted(count, 'interval')} between them, which {outcome}.")
    return _Animal(measures, nodes, notes)


def _spike_measures(spikes: dynamics.Spikes, rate: float) -> dict[str, Estimate]:
    if len(spikes.intervals) < _LEAST_INTERVALS:
        return {}
    is_peak = np.bincount(np.rint(spikes.times * rate).astype(int), minlength=len(spikes.usable))
    return {
        "spike_rate": positive_estimate(np.mean, is_peak[spikes.usable] * rate, "1/s"),
        "interval_cv": positive_estimate(_variation, spikes.intervals, ""),
    }


def _variation(intervals: np.ndarray) -> float:
    return float(intervals.std(ddof=1) / intervals.mean()) if len(intervals) > 1 else np.nan


def _across_thresholds(detect: Callable[..., dynamics.Spikes], threshold: float) -> xr.Dataset:
    thresholds = threshold * np.array(_THRESHOLD_FACTORS)
    found = [detect(threshold=value) for value in thresholds]
    return xr.Dataset(
        {
            "spikes": ("threshold", [len(spikes.times) for spikes in found]),
            "interval_cv": ("threshold", [_variation(spikes.intervals) for spikes in found]),
        },
        {"threshold": thresholds},
    )


def _notes(animals: dict[str, _Animal]) -> list[str]:
    """Name the animal in each note, unless the note is true of them all."""
    return [
        note if all(note in other.notes for other in animals.values()) else f"{note} ({name})"
        for name, animal in animals.items()
        for note in animal.notes
    ]


def _verdicts(nodes: dict[str, xr.Dataset]) -> list[Verdict]:
    gain = nodes["smap_gain"]
    total, rejected = gain.sizes["source"], int((gain.p_value <= SIGNIFICANT).sum())
    if total > 1:
        texts = [
            f"Linear noise is rejected (p ≤ 0.05) for {rejected} of {total} traces, where chance "
            f"would give about {SIGNIFICANT * total:.2g}. Local forecasts gain "
            f"{in_words(nodes['mean_smap_gain'])} in correlation on average, beyond "
            "what they gain on surrogates."
        ]
    else:
        finding = "is not linear noise" if rejected else "cannot be told from linear noise"
        texts = [
            f"The trace {finding} (p = {gain.p_value.item():.2g}). Local forecasts gain "
            f"{in_words(gain)} in correlation, beyond what they gain on surrogates."
        ]
        if "spike_rate" in nodes:
            rate, spread = (nodes[key] for key in ("spike_rate", "interval_cv"))
            texts.append(
                f"Spikes come at a rate of {in_words(rate)}. Their intervals have a coefficient "
                f"of variation of {in_words(spread)}; a Poisson process has 1, or less with a dead "
                "time. Both numbers depend on the threshold."
            )
    if rejected:
        texts.append(
            "Rejecting linear noise does not show chaos or determinism: spikes, drift and changes "
            "of variance also cause it."
        )
    return [Verdict(text) for text in texts]
