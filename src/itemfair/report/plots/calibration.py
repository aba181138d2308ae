"""Item curves, a small panel an item."""

import math
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemfair.arrays import Floats
from itemfair.report.plots import figures as fig

COLUMNS = 5


@fig.styled()
def plot_item_curves(
    abilities: Floats,
    curves: Mapping[str, Mapping[str | None, Floats]],
    ranges: Mapping[str, Floats],
    ax: Axes | None = None,
) -> Figure:
    """Draw each item's expected score against ability.

    `curves[item][group]` is a curve, with the group None where all groups share it. An item
    without curves gets a panel that says so.
    """
    n_columns = min(COLUMNS, len(curves))
    n_rows = math.ceil(len(curves) / n_columns)
    canvas = fig.Canvas(ax, 1.7 * n_rows + 0.9, (n_rows, n_columns), width=2.1 * n_columns + 1.2)
    groups = list(dict.fromkeys(g for lines in curves.values() for g in lines if g is not None))
    legend = {}
    for panel, (axes, item) in enumerate(zip(canvas.used(len(curves)), curves, strict=True)):
        for group, curve in curves[item].items():
            k = 0 if group is None else groups.index(group)
            colour = fig.INK if group is None else fig.COLOURS[k % len(fig.COLOURS)]
            (line,) = axes.plot(abilities, curve, fig.DASHES[k % len(fig.DASHES)], color=colour)
            legend["all groups" if group is None else group] = line
        if not curves[item]:
            axes.text(0.5, 0.5, "no estimate", ha="center", transform=axes.transAxes)
        bottom, top = ranges[item]
        room = 0.03 * (top - bottom)
        axes.set(xlim=(abilities[0], abilities[-1]), ylim=(bottom - room, top + room))
        axes.set(yticks=[bottom, (bottom + top) / 2, top])
        axes.set_title(fig.short(item), loc="center")
        axes.set_xlabel("Ability" * (panel >= len(curves) - n_columns))
        axes.set_ylabel("Expected score" * (panel % n_columns == 0))
    return canvas.finish(legend if groups else {}, columns=3)
