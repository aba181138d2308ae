"""The rates of a simulation study: a line a method, and a panel for each level of the rest."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from itemfair.report.plots import figures as fig
from itemfair.report.text.simulation import TITLES, level

_PANELS = 16
_MARKERS = "os^Dv<>PX*"


def pages(rates: pl.DataFrame, factors: Sequence[str]) -> list[pl.DataFrame]:
    """One measure's rows, in parts that each fit a figure."""
    if rates.is_empty():
        return []
    panels = _panels(rates, factors)
    return [pl.concat(panels[k : k + _PANELS]) for k in range(0, len(panels), _PANELS)]


@fig.styled()
def plot_rates(rates: pl.DataFrame, factors: Sequence[str], ax: Axes | None = None) -> Figure:
    across, panels = _across(rates, factors), _panels(rates, factors)
    methods = rates["method"].unique(maintain_order=True).to_list()
    levels = rates[across].unique(maintain_order=True) if across else pl.Series([None])
    places = {v: k for k, v in enumerate(levels.sort() if levels.dtype.is_numeric() else levels)}
    columns = min(len(panels), 3 if len(panels) in (5, 6, 9) else 4)
    n_rows, measure = math.ceil(len(panels) / columns), rates["measure"][0]
    height, width = 2.3 * n_rows + 0.8 + 0.1 * len(methods), max(2.6 * columns, fig.WIDTH)
    canvas = fig.Canvas(ax, height, (n_rows, columns), width=width, sharey=True)
    grid = canvas.used(len(panels))
    lines: dict[str, Any] = {}
    for axes, panel in zip(grid, panels, strict=True):
        for k, method in enumerate(methods):
            own = panel.filter(method=method)
            found = [places[value] for value in own[across]] if across else [0] * len(own)
            own = own.with_columns(place=pl.Series(found, dtype=pl.Int64)).sort("place")
            lines[method] = axes.errorbar(
                own["place"] + 0.2 * ((k + 0.5) / len(methods) - 0.5),
                own["rate"],
                1.96 * own["error"].fill_null(0),
                color=fig.COLOURS[k % len(fig.COLOURS)],
                marker=_MARKERS[k % len(_MARKERS)],
                linewidth=1.2,
            ).lines[0]
        others = [name for name in factors if name != across and panel[name][0] is not None]
        title = ", ".join(f"{name}={level(panel[name][0])}" for name in others)
        axes.set_title(fig.wrapped(title, 34))
        step = math.ceil(len(places) / 6)
        axes.set_xticks(list(places.values())[::step], [level(v) for v in places][::step])
        axes.set(xlabel=across or "", xlim=(-0.4, len(places) - 0.6))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#e4e7eb")
    top = 1.0 if measure == "power" else max(grid[0].get_ylim()[1], 0.06)
    grid[0].set_ylim(-0.03 * top, 1.03 * top)
    heading = f"{TITLES[measure]}\nSimulated data; bars are 95% Monte Carlo intervals"
    return canvas.finish(lines, title=heading)


def _across(rates: pl.DataFrame, factors: Sequence[str]) -> str | None:
    """The factor on the horizontal axis: the one with the most levels, among those always set."""
    complete = [name for name in factors if not rates[name].null_count()]
    return max(complete, key=lambda name: rates[name].n_unique(), default=None)


def _panels(rates: pl.DataFrame, factors: Sequence[str]) -> list[pl.DataFrame]:
    others = [name for name in factors if name != _across(rates, factors)]
    return rates.partition_by(others, maintain_order=True) if others else [rates]
