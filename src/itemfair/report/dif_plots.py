"""Figures of a DIF result. Names are drawn as they stand, never as mathematics."""

import textwrap

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from itemfair.detection.detect import Detection
from itemfair.report.dif import decision_rule, item_sentences

GROUP_COLOURS = ("#0072B2", "#D55E00")
_GROUP_MARKERS = ("o", "s")


@rc_context({"text.parse_math": False})
def plot_effects(result: Detection) -> Figure:
    """Each item's effect with a 95% interval, coloured by the decision in the table."""
    table, study = result.table, result.study
    figure = Figure(figsize=(7.5, 1.9 + 0.22 * table.height), layout="constrained")
    axes = figure.subplots()
    effect = table["effect"].to_numpy()
    margin = 1.96 * table["effect_se"].fill_null(0).to_numpy()
    reach = 1.1 * (np.abs(effect) + margin)[np.isfinite(effect)].max(initial=0.1)
    flagged, favours = table["flagged"], table["favours"]
    kinds = [
        ("not flagged", ~flagged, "0.6", "."),
        *(
            (f"favours {label}", favours == label, colour, marker)
            for label, colour, marker in zip(
                study.labels, GROUP_COLOURS, _GROUP_MARKERS, strict=True
            )
        ),
        ("non-uniform", flagged & favours.is_null(), "#8E44AD", "D"),
    ]
    for label, chosen, colour, marker in kinds:
        if len(rows := chosen.arg_true().to_numpy()):
            shown = effect[rows].clip(-reach, reach)
            axes.errorbar(shown, rows, xerr=margin[rows], fmt=marker, color=colour, label=label)
    for row in flagged.is_null().arg_true():
        axes.text(0, row, " untestable", va="center", color="0.3", fontsize=8)
    for row in np.flatnonzero(np.isinf(effect)).tolist():
        side = np.sign(effect[row])
        align = "right" if side > 0 else "left"
        axes.text(side * reach, row, "  infinite  ", va="center", ha=align, fontsize=8)
    axes.axvline(0, color="0.2", linewidth=0.8)
    axes.set_yticks(range(table.height), [_short(item) for item in study.items], fontsize=8)
    axes.set(xlim=(-1.05 * reach, 1.05 * reach), ylim=(table.height - 0.5, -0.5))
    axes.set_xlabel(f"{result.method.effect}, with unadjusted 95% interval")
    axes.set_title(f"{result.method.title}: flagged at {decision_rule(result)}", fontsize=10)
    if axes.containers:
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


@rc_context({"text.parse_math": False})
def plot_item(result: Detection, item: str) -> Figure:
    """Both groups' mean score on `item`, along the measure that its test matched on."""
    curves, study = result.curves, result.study
    row = study.items.index(item)
    figure = Figure(figsize=(6.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for group, label in enumerate(study.labels):
        means, colour = curves.means[row, group], GROUP_COLOURS[group]
        seen = ~np.isnan(means)
        points, means = curves.points[seen], means[seen]
        style = ("-", "--")[group]
        axes.plot(points, means, style, color=colour, label=f"{study.group} {label}")
        if curves.people is not None:
            areas = 4 + 120 * curves.people[row, group, seen] / max(curves.people[row].max(), 1)
            axes.scatter(points, means, areas, color=colour, alpha=0.6, linewidths=0)
    top = study.max_scores[row]
    axes.set(xlabel=curves.axis, ylabel="mean item score", ylim=(-0.04 * top, 1.04 * top))
    axes.set_title(textwrap.fill(item_sentences(result)[item], 80), fontsize=9)
    axes.legend(frameon=False)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:20]}…{name[-11:]}"
