"""Figures of a balanced design."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from itemfair.matching.balance import MAX_DIFFERENCE, Balance
from itemfair.report.plots import figures as fig
from itemfair.report.text.phrases import group_names
from itemfair.results.study import StudySummary

MOST_TERMS = 30


@fig.styled()
def plot_propensity(study: StudySummary, balance: Balance, ax: Axes | None = None) -> Figure:
    """Figure 2 of Wu et al. (2017): both groups' propensity scores, before and after."""
    assert balance.histograms is not None
    edges, shares = balance.histograms
    names = list(group_names(study).values())
    canvas = fig.Canvas(ax, 4.2, (2, 1), sharex=True, sharey=True)
    entries = {}
    for axes, stage, title in zip(canvas.axes, shares, ("Before", "After"), strict=True):
        for group, name in enumerate(names):
            colour = fig.GROUP_COLOURS[group]
            entries[name] = axes.stairs(
                stage[group], edges, fill=True, facecolor=(colour, 0.2), edgecolor=colour,
                linestyle=fig.GROUP_DASHES[group], linewidth=1.2,
            )  # fmt: skip
        if not stage.any():
            axes.text(0.5, 0.5, "Nobody has a counterpart", ha="center", transform=axes.transAxes)
        axes.set(title=f"{title} balancing", ylabel="Share of the group")
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    canvas.axes[1].set_xlabel("Propensity: the chance of being in the focal group")
    return canvas.finish(entries)


@fig.styled()
def plot_balance(balance: Balance, ax: Axes | None = None) -> Figure:
    """The Love plot: each term's standardised difference, before and after."""
    size = pl.max_horizontal(pl.col("smd_before", "smd_after").abs())
    table = balance.table.sort(size, descending=True, nulls_last=True, maintain_order=True)
    # A term that is still out of balance must not be crowded out.
    table = table.filter(
        (pl.int_range(pl.len()) < MOST_TERMS) | (pl.col("smd_after").abs() > MAX_DIFFERENCE)
    )
    canvas = fig.Canvas(ax, 1.3 + 0.17 * max(table.height, 5))
    (axes,) = canvas.axes
    stages = table.select("smd_before", "smd_after").to_numpy().T
    reach = 1.1 * np.abs(stages[np.isfinite(stages)]).max(initial=1.2 * MAX_DIFFERENCE)
    before, after = stages.clip(-reach, reach)
    rows = np.arange(table.height)
    axes.hlines(rows, before, after, color="0.85", linewidth=1)
    entries = {
        "before": axes.plot(before, rows, "o", color=fig.GREY, markerfacecolor="white")[0],
        "after": axes.plot(after, rows, "D", color=fig.INK, markersize=4)[0],
    }
    axes.axvline(0, color=fig.INK, linewidth=0.6)
    for limit in (-MAX_DIFFERENCE, MAX_DIFFERENCE):
        entries["limit"] = axes.axvline(limit, color=fig.GREY, linewidth=0.8, linestyle=":")
    axes.set_yticks(rows, [fig.short(term, 30) for term in table["term"]], fontsize=8)
    axes.set(xlim=(-1.03 * reach, 1.03 * reach), ylim=(max(table.height, 1) - 0.4, -0.6))
    axes.set_xlabel("Standardised difference")
    if table.height < balance.table.height:
        axes.set_title(f"The largest {table.height} of {balance.table.height} terms")
    return canvas.finish(entries, columns=3)
