from . import (
    analyses,
    decoding,
    dynamics,
    encoding,
    information,
    io,
    learning,
    report,
    spikes,
    stats,
)
from .checks import InputError
from .stats import Estimate

__version__: str
__all__ = [
    "Estimate",
    "InputError",
    "analyses",
    "decoding",
    "dynamics",
    "encoding",
    "information",
    "io",
    "learning",
    "report",
    "spikes",
    "stats",
]
