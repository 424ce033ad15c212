"""Multitaper spectra of segmented records, with their jackknife replicates."""

from dataclasses import dataclass

import numpy as np

from ethocode.core import InputError
from ethocode.information.rates.replicates import replicated_sum
from ethocode.stats import JACKKNIFE_BLOCKS

# Each taper adds a nearly independent estimate, and smooths over more neighbouring frequencies.
TAPERS = 3
# The jackknife needs several segments, and a segment several frequencies.
_LEAST_SEGMENTS = 5
_LEAST_SEGMENT_BINS = 8
# A default segment has at least this many bins, if the record allows it.
_SHORT_SEGMENT_BINS = 32


@dataclass(frozen=True)
class Multitaper:
    """How to cut records into tapered segments, and which frequencies to keep.

    Attributes
    ----------
    segments
        How many whole segments a record holds.
    tapers
        (taper, bin of a segment).
    bandwidths
        The width in Hz of the band that each kept frequency stands for: its weight in an integral.
    """

    segments: int
    tapers: np.ndarray
    bandwidths: np.ndarray

    @classmethod
    def of(
        cls, bins: int, bin_width: float, segment: float | None, max_frequency: float | None
    ) -> "Multitaper":
        """Plan for records of this many bins. The rest is as for `coherence_lower_bound`."""
        length = _segment_bins(bins, bin_width, segment)
        bandwidths = _bandwidths(length, bin_width, max_frequency)
        return cls(bins // length, _sine_tapers(length), bandwidths)

    def transform(self, records: np.ndarray) -> np.ndarray:
        """Return the Fourier coefficients (record, segment, taper, frequency) of (record, time).

        The tapers would smear a segment's mean, and so any slower change, over the lowest bands.
        So it is taken out, and comes as one more frequency at the end.
        """
        length = self.tapers.shape[1]
        values = records[:, : self.segments * length].astype(float)
        if not np.isfinite(values).all():
            raise InputError("The responses or the stimulus hold a missing or infinite value.")
        segmented = values.reshape(len(values), self.segments, 1, length)
        means = segmented.mean(axis=-1, keepdims=True)
        coefficients = np.fft.rfft((segmented - means) * self.tapers)[..., : len(self.bandwidths)]
        slow_changes = np.repeat(means - means.mean(axis=1, keepdims=True), TAPERS, axis=2)
        return np.concatenate([coefficients, slow_changes], axis=-1)

    def power(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the power spectrum, as `pooled` does."""
        return self.pooled(np.abs(coefficients) ** 2)

    def pooled(self, products: np.ndarray) -> np.ndarray:
        """Pool products of coefficients into a spectrum (replicate, frequency), up to a factor.

        The first replicate has all the segments. Each other one leaves out a block of them.
        """
        by_segment = products.mean(axis=(0, 2))
        return replicated_sum(by_segment)


def _segment_bins(bins: int, bin_width: float, segment: float | None) -> int:
    """Return the length of a segment: by default 1 s, or less to give each block a segment."""
    if segment is None:
        one_second = round(1 / bin_width)
        preferred = min(one_second, bins // JACKKNIFE_BLOCKS)
        shortest = min(_SHORT_SEGMENT_BINS, bins // _LEAST_SEGMENTS)
        length = max(preferred, shortest)
    else:
        length = round(segment / bin_width)
    if not _LEAST_SEGMENT_BINS <= length <= bins // _LEAST_SEGMENTS:
        raise InputError(
            f"Too few bins: spectra need {_LEAST_SEGMENTS} or more segments of "
            f"{_LEAST_SEGMENT_BINS} or more bins; got {bins:,} bins for segments of {length:,}."
        )
    return length


def _bandwidths(length: int, bin_width: float, max_frequency: float | None) -> np.ndarray:
    """Return how much of the band around each frequency lies in the range; drop the empty ones."""
    nyquist = 0.5 / bin_width
    if max_frequency is None:
        max_frequency = nyquist
    if not 0 < max_frequency <= nyquist:
        raise InputError(f"`max_frequency` must be above 0 and at most {nyquist:g} Hz.")
    spacing = 1 / (length * bin_width)
    frequencies = length // 2 + 1
    edges = (np.arange(frequencies + 1) - 0.5) * spacing
    widths = np.diff(np.clip(edges, 0, max_frequency))
    return widths[widths > 0]


def _sine_tapers(length: int) -> np.ndarray:
    """Return sin(pi k t / (length + 1)) as (taper k, bin t), from 1 (Riedel & Sidorenko 1995)."""
    half_periods = np.arange(1, TAPERS + 1)[:, None]
    position = np.arange(1, length + 1) / (length + 1)
    return np.sin(np.pi * half_periods * position)
