"""What all figures share. Names are drawn as they stand, never as mathematics."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from itemfair.report.text.phrases import printable

# Okabe and Ito's colours, each paired with a shape or dash that survives printing in grey.
GROUP_COLOURS = ("#0072b2", "#d55e00")
GROUP_MARKERS = ("o", "s")
GROUP_DASHES = ("-", "--")
GREY, INK, GREEN, PURPLE = "#8a8f98", "#222222", "#009e73", "#a8467f"
WIDTH = 4.8
"""Inches. At this width a figure stays legible on a phone, and two fit across a page."""

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "svg.fonttype": "none",
    "svg.hashsalt": "itemfair",
}


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(_STYLE):
        yield


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def add_legend(figure: Figure, entries: Mapping[str, Artist], columns: int = 2) -> None:
    # Matplotlib hides a label that starts with an underscore, so the text is set afterwards.
    box = figure.legend(
        entries.values(), ["."] * len(entries), loc="outside lower center", ncols=columns
    )
    for text, label in zip(box.get_texts(), entries, strict=True):
        text.set_text(wrapped(label, 64 // columns - 4))


def short(name: str, most: int = 26) -> str:
    """The two ends of a long name, since either may be what tells it from the next."""
    name = printable(" ".join(name.split()))
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def wrapped(text: str, width: int = 56) -> str:
    return textwrap.fill(short(text, 6 * width), width)


def label(text: str, width: int = 56) -> str:
    return wrapped(text[:1].upper() + text[1:], width)


def image(figure: Figure, kind: str, **options: Any) -> bytes:
    """The figure as "svg" or "png", the same bytes on every run."""
    file = io.BytesIO()
    undated = {"Date": None, "Creator": None, "Format": None, "Type": None}
    with styled(), warnings.catch_warnings():
        if kind == "svg":
            # The reader's own fonts draw the text of an SVG file.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            options["metadata"] = undated
        figure.savefig(file, format=kind, dpi=300, **options)
    return file.getvalue()
