"""Bounds on an information rate from spectra (Borst & Theunissen 1999)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import parallel_map
from ethocode.core import (
    Batch,
    Estimate,
    InputError,
    Note,
    NoteKind,
    in_hertz,
    in_seconds,
    labelled,
)
from ethocode.information.rates.repeats import as_repeats, labelled_rate
from ethocode.information.rates.replicates import Replicated
from ethocode.information.rates.spectra import Multitaper

# Power below this share of another is rounding error.
_NEGLIGIBLE_POWER = 1e-12

_NEEDS_GAUSSIAN_STIMULUS = Note(
    "The lower bound holds only if the stimulus is Gaussian; the interval is for the bound.",
    NoteKind.INTERPRETATION,
)
_NEEDS_GAUSSIAN_NOISE = Note(
    "The upper bound holds only if the noise is additive and Gaussian, which sparse spikes "
    "are not; the interval is for the bound.",
    NoteKind.INTERPRETATION,
)
_NOISELESS = Note("The response has no noise, so the bound is infinite.", NoteKind.UNDEFINED)
_UNRESOLVED = Note(
    "Part of the signal is slower than a segment of the spectra, so the bound may be too low. Its "
    "interval allows for that.",
    NoteKind.UNRELIABLE,
)


class _CellBound(NamedTuple):
    """One cell's value, low and high, and whether slow changes matter more than chance does."""

    ends: np.ndarray
    is_unresolved: bool = False


def coherence_lower_bound(
    stimulus: ArrayLike,
    responses: ArrayLike,
    bin_width: float,
    *,
    max_frequency: float | None = None,
    segment: float | None = None,
    level: float = 0.95,
) -> Estimate:
    """Estimate the rate that a linear reconstruction of the stimulus recovers.

    It is the integral of -log2(1 - coherence), and a lower bound if the stimulus is Gaussian. A
    jackknife over segments removes the bias of the coherence and gives the interval.

    Parameters
    ----------
    stimulus
        (time), or (repeat, time) if it differs between repeats, in the bins of the responses.
    responses
        (time), (repeat, time) or (repeat, unit, time).
    bin_width
        In seconds.
    max_frequency
        Where to stop, in Hz: the stimulus's bandwidth. By default half the sampling rate.
    segment
        The length of a segment, about 1 s by default. It must far exceed the response's delay.
    level
        The share of experiments in which the interval should hold the bound.

    Returns
    -------
    Estimate
        In bits/s, for each unit.

    References
    ----------
    Borst & Theunissen (1999). Information theory and neural coding. Nat Neurosci 2:947.

    Riedel & Sidorenko (1995). Minimum bias multiple taper spectral estimation. IEEE Trans Signal
    Process 43:188.

    Examples
    --------
    >>> signal, noise = np.random.default_rng(0).normal(size=(2, 50_000))
    >>> round(coherence_lower_bound(signal, signal + noise, bin_width=1).value, 1)
    0.5
    """
    bin_width = in_seconds(bin_width)
    segment = in_seconds(segment)
    max_frequency = in_hertz(max_frequency)
    cells, batch = as_repeats(responses, bin_width, least_repeats=1)
    _, repeats, bins = cells.shape
    stimulus_records = _as_stimulus_records(stimulus, repeats, bins)
    multitaper = Multitaper.of(bins, bin_width, segment, max_frequency)
    stimulus_coefficients = multitaper.transform(stimulus_records)
    stimulus_power = multitaper.power(stimulus_coefficients)

    def bound(cell: np.ndarray) -> _CellBound:
        coefficients = multitaper.transform(cell)
        cross_spectrum = multitaper.pooled(coefficients * stimulus_coefficients.conj())
        # Coherence is |S_sr|^2 / (S_ss S_rr), so 1 / (1 - coherence) is 1 + explained / rest.
        explained = np.abs(cross_spectrum) ** 2
        rest = stimulus_power * multitaper.power(coefficients) - explained
        return _capacity(explained, rest, multitaper.bandwidths, level)

    bounds = parallel_map(bound, list(cells), label="Spectra")
    return _labelled_bound(bounds, batch, "coherence lower bound", _NEEDS_GAUSSIAN_STIMULUS, level)


def coherence_upper_bound(
    responses: ArrayLike,
    bin_width: float,
    *,
    max_frequency: float | None = None,
    segment: float | None = None,
    level: float = 0.95,
) -> Estimate:
    """Estimate the capacity of a Gaussian channel with the response's spectra.

    It is the integral of log2(1 + signal / noise), where the signal is what the repeats share. It
    is an upper bound on the information rate if the noise is additive and Gaussian.

    Parameters
    ----------
    responses
        (repeat, time) or (repeat, unit, time), with 2 or more repeats of one stimulus.
    bin_width
        In seconds.
    max_frequency
        Where to stop, in Hz: the stimulus's bandwidth. By default half the sampling rate.
    segment
        The length of a segment, about 1 s by default.
    level
        The share of experiments in which the interval should hold the bound.

    Returns
    -------
    Estimate
        In bits/s, for each unit, with the bias and the interval from a jackknife over segments.

    References
    ----------
    Borst & Theunissen (1999). Information theory and neural coding. Nat Neurosci 2:947.

    Riedel & Sidorenko (1995). Minimum bias multiple taper spectral estimation. IEEE Trans Signal
    Process 43:188.

    Examples
    --------
    >>> signal, *noise = np.random.default_rng(0).normal(size=(5, 20_000))
    >>> round(coherence_upper_bound(signal + np.array(noise), bin_width=1).value, 1)
    0.5
    """
    bin_width = in_seconds(bin_width)
    segment = in_seconds(segment)
    max_frequency = in_hertz(max_frequency)
    cells, batch = as_repeats(responses, bin_width, least_repeats=2)
    _, repeats, bins = cells.shape
    multitaper = Multitaper.of(bins, bin_width, segment, max_frequency)

    def bound(cell: np.ndarray) -> _CellBound:
        coefficients = multitaper.transform(cell)
        mean = coefficients.mean(axis=0, keepdims=True)
        # Of the noise of M repeats, residuals keep (M - 1) / M and their mean keeps 1 / M.
        noise = multitaper.power(coefficients - mean) * repeats / (repeats - 1)
        signal = multitaper.power(mean) - noise / repeats
        return _capacity(signal, noise, multitaper.bandwidths, level)

    bounds = parallel_map(bound, list(cells), label="Spectra")
    return _labelled_bound(bounds, batch, "coherence upper bound", _NEEDS_GAUSSIAN_NOISE, level)


def _as_stimulus_records(stimulus: ArrayLike, repeats: int, bins: int) -> np.ndarray:
    """Return the stimulus as (1, time) or (repeat, time), if it matches the responses."""
    records = np.atleast_2d(labelled(stimulus, "stimulus").values)
    if records.shape not in ((1, bins), (repeats, bins)):
        raise InputError(
            f"The lengths differ: the stimulus is {np.shape(stimulus)}, and the responses have "
            f"{repeats:,} repeats of {bins:,} bins."
        )
    return records


def _capacity(
    signal: np.ndarray, noise: np.ndarray, bandwidths: np.ndarray, level: float
) -> _CellBound:
    """Integrate log2(1 + signal / noise), and give it an interval.

    The spectra are (replicate, frequency), as `Multitaper.pooled` gives them.
    """
    if _is_noiseless(signal[0, :-1], noise[0, :-1]):
        return _CellBound(np.full(3, np.inf))
    signal_to_noise = np.divide(signal, noise, out=np.zeros_like(noise), where=noise > 0)
    bits = np.log2(1 + signal_to_noise)
    of_bands = bits[:, :-1]
    # The segments' means show what the lowest band holds at most: the logarithm is concave.
    of_means = bits[:, -1]
    unresolved = max(of_means[0] - of_bands[0, 0], 0) * bandwidths[0]
    rate = Replicated(of_bands @ bandwidths, bias=unresolved)
    return _CellBound(rate.ends(level), is_unresolved=unresolved > rate.margin(level))


def _is_noiseless(signal: np.ndarray, noise: np.ndarray) -> bool:
    """Tell whether some frequency has signal and no noise."""
    has_signal = signal > _NEGLIGIBLE_POWER * signal.max()
    lacks_noise = noise <= _NEGLIGIBLE_POWER * signal
    return bool((has_signal & lacks_noise).any())


def _labelled_bound(
    bounds: list[_CellBound], batch: Batch, method: str, assumption: Note, level: float
) -> Estimate:
    """Gather the cells' bounds under their labels."""
    ends = np.array([bound.ends for bound in bounds])
    is_infinite = np.isinf(ends).all(axis=1)
    is_unresolved = np.array([bound.is_unresolved for bound in bounds])
    notes = (assumption, *batch.notes({_NOISELESS: is_infinite, _UNRESOLVED: is_unresolved}))
    return labelled_rate(ends, batch, method, notes, level)
