"""Entropy and mutual information, with the bias of few trials removed."""

from ethocode.information import simulate
from ethocode.information.entropies import entropy
from ethocode.information.mutual import Information, mutual_information

__all__ = ["Information", "entropy", "mutual_information", "simulate"]
