"""Training designs, and what models of conditioning learn from them."""

from ethocode.learning.designs import Design, Group, Phase, TrialType
from ethocode.learning.models import Model, RescorlaWagner
from ethocode.learning.notation import parse_design
from ethocode.learning.simulation import simulate

__all__ = [
    "Design",
    "Group",
    "Model",
    "Phase",
    "RescorlaWagner",
    "TrialType",
    "parse_design",
    "simulate",
]
