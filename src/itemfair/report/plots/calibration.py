"""Item curves, a small panel an item."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure

from itemfair.arrays import Floats

COLUMNS = 5
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", "--", "-.", ":")
SHARED_COLOUR = "#333333"


def plot_item_curves(
    abilities: Floats,
    curves: Mapping[str, Mapping[str | None, Floats]],
    max_scores: Mapping[str, int],
) -> Figure:
    """Draw each item's expected score against ability.

    `curves[item][group]` is a curve, with the group None where all groups share it. An item
    without curves gets a panel that says so.
    """
    n_columns = min(COLUMNS, len(curves))
    n_rows = math.ceil(len(curves) / n_columns)
    figure = Figure(figsize=(2.1 * n_columns + 1.2, 1.7 * n_rows + 0.9), layout="constrained")
    groups = list(dict.fromkeys(g for lines in curves.values() for g in lines if g is not None))
    legend = {}
    for panel, (item, lines) in enumerate(curves.items(), start=1):
        axes = figure.add_subplot(n_rows, n_columns, panel)
        for group, curve in lines.items():
            k = 0 if group is None else groups.index(group)
            colour = SHARED_COLOUR if group is None else COLOURS[k % len(COLOURS)]
            style = DASHES[k % len(DASHES)]
            (legend[group],) = axes.plot(abilities, curve, color=colour, linestyle=style)
        if not lines:
            axes.text(0.5, 0.5, "no estimate", ha="center", transform=axes.transAxes, fontsize=9)
        top = max_scores[item]
        axes.set(xlim=(abilities[0], abilities[-1]), ylim=(-0.03 * top, 1.03 * top))
        axes.set_yticks([0, top / 2, top])
        axes.set_title(item if len(item) <= 26 else f"{item[:25]}…", fontsize=9, parse_math=False)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    if groups:
        labels = ["all groups" if group is None else group for group in legend]
        # Matplotlib hides a label that starts with an underscore, so the text is set afterwards.
        box = figure.legend(
            legend.values(), ["."] * len(labels), loc="outside upper center", ncols=4, frameon=False
        )
        for text, label in zip(box.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False)
    figure.supxlabel("Ability", fontsize=10)
    figure.supylabel("Expected item score", fontsize=10)
    return figure
