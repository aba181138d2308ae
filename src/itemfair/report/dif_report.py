"""The report of `dif`, for any method."""

from itemfair.report import sections as shared
from itemfair.report.blocks import Grid
from itemfair.report.document import Entry, Exhibit, Plot, Report, Section
from itemfair.report.text import dif as words
from itemfair.report.text.methods import describe_detection
from itemfair.report.text.phrases import group_names, grouped_notes
from itemfair.results.comparison import DifComparison

_GUIDE = {
    "DIF": shared.DIF_IS_NOT_BIAS,
    "Non-uniform DIF": "The gap between the groups changes with ability, and favours neither "
    "group throughout.",
    "Action": shared.ACTIONS,
    "Size": "A is negligible, B moderate and C large.",
    "From DIF to bias": "itemfair analyze balances the groups on background covariates, and so "
    "tells bias from other DIF. A covariate that is part of the construct must not be balanced.",
    "What to do": "Read each flagged item for a cause that has nothing to do with the construct, "
    "such as wording, translation or context. Statistics point to items; the panel decides.",
}
_NOT_BIAS = (
    "DIF alone is not bias. The groups were not balanced on background, so a flag says that an "
    "item works differently, and not why. DIF that all items share cannot be seen."
)


def dif_report(result: DifComparison) -> Report:
    study, unit = result.study, result.method.effect
    entries = shared.in_reading_order(_entries(result))

    grid = words.item_grid(result)
    grid = Grid(grid.headers, [grid.rows[entry.row] for entry in entries], grid.numbers)
    rule = f"Items are flagged at {words.decision_rule(result)}."
    note = " ".join([words.describe_effects(result), rule, *grouped_notes(result.table)])
    plots = _effects_plots(result, entries) + shared.total_plots(result)
    table = Exhibit("Test of each item", grid, note, of_items=True)
    return Report(
        study=study,
        title="Differential item functioning",
        headline=words.headline(result),
        alerts=shared.alerts(result),
        key_figures=[shared.flagged_figure(study, entries, "items show DIF")] * result.is_decided,
        answer=[*shared.flagged_lists(study, entries, "DIF"), _NOT_BIAS, *shared.asides(result)],
        sections=[
            shared.data_section(study),
            Section("Items", plots=plots, tables=[table]),
            *shared.bundle_sections(result),
            *shared.anchor_section(result),
        ],
        effect=unit,
        entries=entries,
        figures=result.figures,
        item_plots=shared.item_plots(result, entries),
        guide=_GUIDE,
        methods=describe_detection(result),
        sheets={"Statistics": result.table},
    )


def _effects_plots(result: DifComparison, entries: list[Entry]) -> list[Plot]:
    """Effects in different units cannot share an axis, so 0/1 and ordinal items get a plot each."""
    study, units = result.study, result.table.get_column("effect_unit", default=None)
    tested = [entry for entry in entries if entry.flagged is not None]
    if units is None or not tested:
        return shared.effects_plots(study, tested, "DIF of each item", result.method.effect)
    plots: list[Plot] = []
    for kind, test in (("0/1", "Mantel-Haenszel"), ("ordinal", "Mantel")):
        if own := [entry for entry in tested if result.table["test"][entry.row] == test]:
            name, title = "ordinal-effects" if plots else "effects", f"DIF of each {kind} item"
            plots += shared.effects_plots(study, own, title, units[own[0].row], name)
    return plots


def _entries(result: DifComparison) -> list[Entry]:
    names, sentences = group_names(result.study), words.item_sentences(result)
    intervals = result.intervals
    return [
        Entry(
            row=number,
            item=row["item"],
            action=row.get("action"),
            finding=words.FINDINGS[row["flagged"]],
            sentence=sentences[row["item"]],
            detail="",
            flagged=row["flagged"],
            favours=names.get(row["favours"]),
            size=row["size"] if row["flagged"] else None,
            effect=row["effect"],
            interval=intervals[number],
            p=row["p_adjusted"],
        )
        for number, row in enumerate(result.table.iter_rows(named=True))
    ]
