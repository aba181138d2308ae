"""The replicated Tables 2 and 3 of Miller and Oshima (1992), as one figure."""

from itertools import product

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemfair.data.names import counted
from itemfair.report.plots import figures as fig
from itemfair.report.plots.figures import COLOURS, DASHES
from itemfair.simulation.miller_oshima import FOCAL_SIZES, N_ITEMS, PERCENTS, SHIFTS
from itemfair.simulation.miller_oshima_tables import FAMILIES, StudyTables

_MARKERS = "os^"


@fig.styled()
def plot_replication(tables: StudyTables, replications: int, ax: Axes | None = None) -> Figure:
    """Hits and false positives after both stages, averaged within each family of indices."""
    panels = list(product(FOCAL_SIZES, SHIFTS))
    canvas = fig.Canvas(ax, 6.2, (2, len(panels)), width=13, sharex=True, sharey="row")
    top, bottom = canvas.axes[: len(panels)], canvas.axes[len(panels) :]
    per_biased_item = 100 / (pl.col("percent_biased") * N_ITEMS / 100)
    hits = tables.table2.with_columns(pl.col("total", "published") * per_biased_item)
    for hit_axes, false_axes, (n_focal, bias) in zip(top, bottom, panels, strict=True):
        _draw(hit_axes, hits.filter(n_focal=n_focal, bias=bias))
        _draw(false_axes, tables.table3.filter(n_focal=n_focal, bias=bias))
        hit_axes.set_title(f"1,000 + {n_focal:,}, {bias}", fontsize=10)
        false_axes.set_xticks(range(len(PERCENTS)), [f"{percent}%" for percent in PERCENTS])
        false_axes.set_xlabel("items biased")
    top[0].set(ylabel="biased items found, %", ylim=(-4, 104))
    bottom[0].set_ylabel("unbiased items flagged, a test")
    legend = {
        name: top[0].plot([], [], marker + dashes, color=colour, fillstyle="none")[0]
        for name, colour, dashes, marker in zip(FAMILIES, COLOURS, DASHES, _MARKERS, strict=False)
    }
    title = (
        "Miller and Oshima (1992), simulated. Lines: mean of "
        f"{counted(replications, 'replication')}. Markers: the paper's single run."
    )
    return canvas.finish(legend, 3, title)


def _draw(axes: Axes, table: pl.DataFrame) -> None:
    positions = np.arange(len(PERCENTS))
    for k, names in enumerate(FAMILIES.values()):
        family = table.filter(pl.col("index").is_in(names)).group_by("percent_biased")
        means = family.agg(pl.mean("total", "published")).sort("percent_biased")
        axes.plot(positions, means["total"], DASHES[k], color=COLOURS[k], linewidth=2)
        beside = positions + 0.1 * (k - 1)
        axes.plot(beside, means["published"], _MARKERS[k], color=COLOURS[k], fillstyle="none")
    axes.grid(axis="y", color="0.92")
