"""Figures of the effects of items and of the whole test."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemfair.arrays import Floats
from itemfair.report.document import Entry
from itemfair.report.plots import figures as fig
from itemfair.report.text.phrases import group_names
from itemfair.results.study import StudySummary
from itemfair.results.test_level import TestLevel

_MOST_LABELS = 14


@fig.styled()
def plot_effects(
    study: StudySummary, entries: Sequence[Entry], unit: str, ax: Axes | None = None
) -> Figure:
    """Each item's effect and interval, marked by the decision in the table."""
    canvas = fig.Canvas(ax, 1.3 + 0.15 * max(len(entries), 6))
    (axes,) = canvas.axes
    values = np.array([(entry.effect, *entry.interval) for entry in entries], dtype=float)
    reach = 1.08 * np.abs(values[np.isfinite(values)]).max(initial=0.01)
    effects, lows, highs = values.clip(-reach, reach).T
    reference, focal = group_names(study).values()
    kinds = {
        f"favours {reference}": ((True, reference), fig.GROUP_COLOURS[0], fig.GROUP_MARKERS[0]),
        f"favours {focal}": ((True, focal), fig.GROUP_COLOURS[1], fig.GROUP_MARKERS[1]),
        "non-uniform": ((True, None), fig.PURPLE, "D"),
        "not flagged": ((False, None), fig.GREY, "."),
    }
    found = [(entry.flagged, entry.favours if entry.flagged else None) for entry in entries]
    legend = {}
    for label, (kind, colour, marker) in kinds.items():
        if rows := [row for row, each in enumerate(found) if each == kind]:
            axes.hlines(rows, lows[rows], highs[rows], color=colour, linewidth=1)
            (legend[label],) = axes.plot(effects[rows], rows, marker, color=colour)
    for row in np.flatnonzero(np.isinf(values[:, 0])).tolist():
        align = "right" if effects[row] > 0 else "left"
        axes.text(effects[row], row, "  infinite  ", va="center", ha=align, fontsize=8)
    axes.axvline(0, color=fig.INK, linewidth=0.6)
    axes.set_yticks(range(len(entries)), [fig.short(entry.item) for entry in entries], fontsize=8)
    axes.set(xlim=(-1.04 * reach, 1.04 * reach), ylim=(len(entries) - 0.3, -0.7))
    axes.locator_params(axis="x", nbins=6)
    axes.set_xlabel(fig.label(unit, 40))
    return canvas.finish(legend)


@fig.styled()
def plot_dif_against_bias(table: pl.DataFrame, ax: Axes | None = None) -> Figure:
    """Each item's effect before balancing against its effect after."""
    table = table.drop_nulls(["dif_effect", "bias_effect"])
    verdict, has_dif = pl.col("verdict"), pl.col("dif").fill_null(False)
    fair = verdict.is_in(["impact", "no_impact"])
    kinds = {
        "neither": (fair & ~has_dif, fig.GREY, "."),
        "DIF, no bias found": (fair & has_dif, fig.GREEN, "v"),
        "hidden bias": (verdict == "hidden_bias", fig.PURPLE, "P"),
        "biased": (verdict == "biased", fig.INK, "o"),
    }
    canvas = fig.Canvas(ax, 4.9)
    (axes,) = canvas.axes
    places = table.select("dif_effect", "bias_effect").to_numpy()
    reach = 1.25 * np.abs(places).max(initial=0.02)
    axes.axline((0, 0), slope=1, color=fig.GREY, linewidth=0.8, linestyle=":")
    axes.axhline(0, color=fig.GREY, linewidth=0.6)
    axes.axvline(0, color=fig.GREY, linewidth=0.6)
    legend = {}
    for label, (chosen, colour, marker) in kinds.items():
        if len(part := table.filter(chosen)):
            (legend[label],) = axes.plot(
                part["dif_effect"], part["bias_effect"], marker, color=colour, markersize=5.5
            )
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.locator_params(nbins=6)
    axes.set_xlabel("DIF in score points, before balancing")
    axes.set_ylabel("Bias in score points, after balancing")
    notable = table.select(~kinds["neither"][0]).to_series().to_numpy()
    _name_points(axes, table["item"].filter(notable).to_list(), places[notable], reach)
    return canvas.finish(dict(reversed(legend.items())))


@fig.styled()
def plot_gaps(level: TestLevel, ax: Axes | None = None) -> Figure:
    gaps = {"observed gap": level.raw_gap, "balanced gap": level.balanced_gap}
    gaps |= {"bias": level.bias, "impact": level.impact}
    canvas = fig.Canvas(ax, 2.6)
    (axes,) = canvas.axes
    for row, gap in enumerate(gaps.values()):
        axes.plot([gap.low, gap.high], [row, row], color=fig.INK, linewidth=1.2)
        axes.plot(gap.estimate, row, "o", color=fig.INK)
        axes.text(gap.estimate, row - 0.18, f"{gap.estimate:+z.2f}", ha="center", fontsize=8)
    axes.axvline(0, color=fig.GREY, linewidth=0.6, zorder=0)
    axes.margins(x=0.1)
    axes.set_yticks(range(len(gaps)), list(gaps))
    axes.set(xlabel="Score points", ylim=(len(gaps) - 0.5, -0.7))
    return canvas.finish()


def _name_points(axes: Axes, names: Sequence[str], places: Floats, reach: float) -> None:
    """Name the farthest points first, each on a side where it covers no other name or point."""
    height = 0.07 * reach
    taken = [(x - height / 3, x + height / 3, y) for x, y in places]
    for k in np.argsort(-np.abs(places).max(axis=1), kind="stable")[:_MOST_LABELS]:
        (x, y), name = places[k], fig.short(names[k], 14)
        width = 0.55 * height * len(name)
        for side, rise in ((1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)):
            start, level = x + side * height / 2, y + 0.7 * rise * height
            left, right = sorted((start, start + side * width))
            covers = any(a < right and left < b and abs(c - level) < height for a, b, c in taken)
            if not covers and -reach < left and right < reach:
                align = "left" if side > 0 else "right"
                axes.text(start, level, name, ha=align, va="center", fontsize=7.5)
                taken.append((left, right, level))
                break
