"""What all figures share. Names are drawn as they stand, never as mathematics."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from itemfair.errors import wrong_value
from itemfair.report.document import Plot
from itemfair.report.text.phrases import printable

# Okabe and Ito's colours, each paired with a shape or dash that survives printing in grey.
GROUP_COLOURS = ("#0072b2", "#d55e00")
GROUP_MARKERS = ("o", "s")
GROUP_DASHES = ("-", "--")
GREY, INK, GREEN, PURPLE = "#8a8f98", "#222222", "#009e73", "#a8467f"
COLOURS = (*GROUP_COLOURS, GREEN, PURPLE, "#e69f00", "#56b4e9", INK)
DASHES = (*GROUP_DASHES, "-.", ":")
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


class Canvas:
    """Panels in a new figure, or in the place of the caller's `ax`."""

    def __init__(
        self,
        ax: Axes | None,
        height: float,
        shape: tuple[int, int] = (1, 1),
        *,
        width: float = WIDTH,
        ratios: Sequence[float] | None = None,
        **sharing: Any,
    ) -> None:
        self._host = ax
        if ax is None:
            self.figure = Figure(figsize=(width, height), layout="constrained")
            grid: Any = self.figure.add_gridspec(*shape, height_ratios=ratios)
        elif not isinstance(ax, Axes) or (shape != (1, 1) and ax.get_subplotspec() is None):
            raise wrong_value("ax", ax, "Give one of the Axes that plt.subplots makes.")
        else:
            self.figure = ax.figure.figure
            if shape == (1, 1):
                self.axes = [ax]
                return
            ax.set_axis_off()
            grid = cast(Any, ax.get_subplotspec()).subgridspec(*shape, height_ratios=ratios)
        self.axes = list(grid.subplots(squeeze=False, **sharing).ravel())

    def used(self, n_panels: int) -> list[Axes]:
        for axes in self.axes[n_panels:]:
            axes.remove()
        return self.axes[:n_panels]

    def finish(
        self, legend: Mapping[str, Artist] = {}, columns: int = 2, title: str = ""
    ) -> Figure:
        if title and self._host is None:
            self.figure.suptitle(title, x=0.01, ha="left", fontsize=10)
        elif title:
            headline(self._host, title)
        if legend:
            # Matplotlib hides a label that starts with an underscore, so its text is set later.
            entries = legend.values(), ["."] * len(legend)
            box = (
                self.axes[0].legend(*entries, fontsize=8, frameon=True)
                if self._host
                else self.figure.legend(*entries, loc="outside lower center", ncols=columns)
            )
            for text, label in zip(box.get_texts(), legend, strict=True):
                text.set_text(wrapped(label, 64 // columns - 4))
        # The caller's axes were made outside the style.
        for text in self._host.findobj(Text) if self._host else ():
            text.set_parse_math(False)
        return self.figure


def headline(axes: Any, text: str) -> None:
    """A title above the titles of whatever is drawn in the place of `axes`."""
    place = {"xycoords": "axes fraction", "xytext": (0, 22), "textcoords": "offset points"}
    axes.annotate(text, (0, 1), fontweight="bold", **place)


@styled()
def side_by_side(plots: Mapping[str, Plot], ax: Axes | None = None) -> Figure:
    """One figure with a panel for each of several, under its title."""
    shape = math.ceil(len(plots) / 3), min(len(plots), 3)
    canvas = Canvas(ax, 5 * shape[0], shape, width=WIDTH * shape[1])
    for axes, (title, plot) in zip(canvas.used(len(plots)), plots.items(), strict=True):
        plot.draw(axes)
        headline(axes, wrapped(title))
    return canvas.finish()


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
