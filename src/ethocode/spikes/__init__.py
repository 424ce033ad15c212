"""Spike times, cut into trials and counted."""

from ethocode.spikes.alignment import align
from ethocode.spikes.recordings import Recording, pooled_counts

__all__ = ["Recording", "align", "pooled_counts"]
