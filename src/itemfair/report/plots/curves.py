"""Both groups' curves, for one item, for every item's card, and for the whole test."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemfair.data.names import counted
from itemfair.report.document import Entry
from itemfair.report.plots import figures as fig
from itemfair.report.text.phrases import group_names
from itemfair.results.figures import ItemFigures, Profiles
from itemfair.results.study import StudySummary

CARD_SIZE = (3.7, 2.4)
_CARD_AXES = (0.15, 0.19, 0.82, 0.78)


@fig.styled()
def plot_item(
    study: StudySummary, figures: ItemFigures, entry: Entry, ax: Axes | None = None
) -> Figure:
    canvas = fig.Canvas(ax, 3.7)
    (axes,), profiles = canvas.axes, figures.profiles
    _set_frame(axes, figures, entry.row)
    lines = _draw_item(axes, profiles, entry.row)
    if np.isnan(profiles.lines[entry.row]).all():
        axes.text(0.5, 0.5, "No curve can be drawn", ha="center", transform=axes.transAxes)
    favours = "" if entry.favours is None else f", favours {entry.favours}"
    axes.set_title(fig.wrapped(f"{fig.short(entry.item, 50)}: {entry.finding}{favours}"))
    return canvas.finish(dict(zip(group_names(study).values(), lines, strict=True)))


@fig.styled()
def card_images(
    figures: ItemFigures, rows: Iterable[int]
) -> tuple[dict[int, bytes], dict[int, bytes]]:
    """`plot_item` as two layers of SVG: axes by `figures.frame`, and curves by the item's row.

    Axes take most of the time and bytes of a small figure, so each kind is drawn only once.
    """
    profiles = figures.profiles
    rows = [row for row in rows if not np.isnan(profiles.lines[row]).all()]
    frames, curves = {}, {}
    for first in sorted(set(map(figures.frame, rows))):
        figure = Figure(figsize=CARD_SIZE)
        axes = figure.add_axes(_CARD_AXES)
        _set_frame(axes, figures, first)
        frames[first] = fig.image(figure, "svg")
        axes.set_axis_off()
        figure.patch.set_visible(False)
        # A title that is placed by itself measures the hidden axes on every draw.
        axes.set_title("", y=1)
        for row in (row for row in rows if figures.frame(row) == first):
            _draw_item(axes, profiles, row)
            curves[row] = fig.image(figure, "svg")
            for artist in (*axes.lines, *axes.collections):
                artist.remove()
    return frames, curves


@fig.styled()
def plot_test_curves(study: StudySummary, figures: ItemFigures, ax: Axes | None = None) -> Figure:
    profiles, totals = figures.profiles, figures.totals
    canvas = fig.Canvas(ax, 4.2, (2, 1), ratios=(2.2, 1), sharex=True)
    above, below = canvas.axes
    legend = {}
    for group, name in enumerate(group_names(study).values()):
        style, colour = fig.GROUP_DASHES[group], fig.GROUP_COLOURS[group]
        (legend[name],) = above.plot(profiles.points, totals[group], style, color=colour)
    above.set(
        ylabel=f"Total on {counted(figures.n_summed, 'item')}", ylim=(min(0, totals.min()), None)
    )
    gap = totals[1] - totals[0]
    reach = 1.15 * np.abs(gap).max(initial=0.5)
    below.axhline(0, color=fig.GREY, linewidth=0.6)
    below.plot(profiles.points, gap, color=fig.INK)
    below.set(
        xlabel=fig.label(profiles.axis), ylabel="Focal minus\nreference", ylim=(-reach, reach)
    )
    canvas.figure.align_ylabels(canvas.axes)
    return canvas.finish(legend)


def _set_frame(axes: Axes, figures: ItemFigures, row: int) -> None:
    profiles, (bottom, top) = figures.profiles, figures.ranges[row]
    low, high = (end(profiles.points) + profiles.start(row) for end in (np.min, np.max))
    margin, room = 0.03 * (high - low) or 1, 0.04 * (top - bottom)
    axes.set(xlim=(low - margin, high + margin), ylim=(bottom - room, top + room))
    axes.set_xlabel(fig.label(fig.short(profiles.axis, 46)))
    axes.set_ylabel("Mean item score")
    axes.locator_params(nbins=7, steps=[1, 2, 5, 10])
    axes.locator_params(axis="y", integer=top - bottom > 1)


def _draw_item(axes: Axes, profiles: Profiles, row: int) -> list[Artist]:
    lines: list[Artist] = []
    start = profiles.start(row)
    for group, colour in enumerate(fig.GROUP_COLOURS):
        if profiles.bands is not None:
            low, high = (limit[row, group] for limit in profiles.bands)
            axes.fill_between(
                start + profiles.points, low, high, color=colour, alpha=0.18, linewidth=0
            )
        style = fig.GROUP_DASHES[group]
        lines += axes.plot(
            start + profiles.points, profiles.lines[row, group], style, color=colour, lw=1.3
        )
        if profiles.dots is not None:
            places, means = (part[row, group] for part in profiles.dots)
            axes.plot(start + places, means, fig.GROUP_MARKERS[group], color=colour, markersize=3.2)
    return lines
