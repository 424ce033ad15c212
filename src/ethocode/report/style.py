"""The look that all figures share."""

import io
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator
from matplotlib.typing import ColorType

from ethocode.core import printable

# Okabe and Ito's colours, which stay distinct in colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222", "#B8A900")
MAIN = PALETTE[0]
ACCENT = PALETTE[1]
RAW = PALETTE[3]
NULL = "#7A7F87"
SHADE = "#EEF1F5"
WIDTH = 9.6  # inches
_MOST_NAMED = 24
# More characters than this do not fit side by side under an axis.
_CHARACTERS_ACROSS = 70
# An axis that spans more than this ratio has room for the powers of ten only.
_WIDE_RATIO = 60
# Left out of every SVG file, so that the same result gives the same bytes.
_METADATA = ("Date", "Creator", "Format", "Type")
_STYLE: Any = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial", "sans-serif"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "text.parse_math": False,  # a user's labels stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "ethocode",
}


def svg(draw: Callable[[Figure], None], height: float) -> bytes:
    """Draw a figure in the shared style."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser sets the text, and has the glyphs that the layout's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        draw(figure)
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=170, metadata=dict.fromkeys(_METADATA))
    drawing = _with_numbered_clips(image.getvalue().decode())
    return printable(drawing).encode()  # XML forbids control characters


def _with_numbered_clips(drawing: str) -> str:
    """Rename the clip paths, whose names hash the layout's last digits and so vary between runs."""
    for number, name in enumerate(re.findall(r'<clipPath id="(\w+)"', drawing)):
        drawing = drawing.replace(name, f"clip{number}")
    return drawing


def colours(count: int) -> Sequence[ColorType]:
    """Return one colour for each of `count` things."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.92, count)))


def short(label: object, most: int = 28) -> str:
    """Shorten a label that would crowd out the plot."""
    text = str(label)
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[1 - half :]}"


def band(
    ax: Axes,
    x: np.ndarray | xr.DataArray,
    estimate: xr.Dataset,
    label: str | None = None,
    colour: ColorType = MAIN,
) -> None:
    """Plot an estimate's `value` as a line, and its interval as a band."""
    ax.fill_between(x, estimate.low, estimate.high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(x, estimate.value, color=colour, label=label, marker="o" if len(x) == 1 else "")


def log_axes(ax: Axes) -> None:
    """Make both axes logarithmic, with plain numbers. Minor ticks would take long to draw."""
    ax.set(xscale="log", yscale="log")
    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        multiples = (1,) if high > _WIDE_RATIO * low else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=multiples, numticks=7))
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_locator(NullLocator())


def zero_line(ax: Axes) -> None:
    """Mark zero."""
    ax.axhline(0, color="#BBBBBB", linewidth=0.7, zorder=0)


def name_ranks(ax: Axes, units: Collection[object]) -> bool:
    """Lay units out at 1, 2, ... along x, by name if they are few; return whether they are."""
    ax.set(xlabel="Unit, by rank", xlim=(0.3, len(units) + 0.7))
    if len(units) > _MOST_NAMED:
        return False
    labels = [short(name, 16) for name in units]
    is_crowded = len(labels) * max(map(len, labels)) > _CHARACTERS_ACROSS
    ax.set_xticks(np.arange(1, len(labels) + 1), labels, rotation=90 if is_crowded else 0)
    return True
