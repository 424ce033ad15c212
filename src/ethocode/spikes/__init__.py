"""Spike times, cut into trials and counted."""

from ethocode.spikes.alignment import align, whole_bins

__all__ = ["align", "whole_bins"]
