"""The comparisons of a result in words: a single one in full, and several side by side."""

from collections.abc import Sequence
from types import ModuleType

import polars as pl

from itemfair.data.names import counted, listing
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Block, Grid
from itemfair.report.text import analysis, dif
from itemfair.report.text.bundles import bundle_blocks
from itemfair.report.text.numbers import describe_level, format_p
from itemfair.report.text.phrases import group_names
from itemfair.results.comparison import BiasComparison, Comparison
from itemfair.results.tables import agreement_table, along, stacked, varying_axes


def wording(comparison: Comparison) -> ModuleType:
    """The module with the comparison's `headline`, `blocks`, `item_grid` and `item_sentences`."""
    return analysis if isinstance(comparison, BiasComparison) else dif


def title(comparison: Comparison, axes: Sequence[str]) -> str:
    """What tells a comparison from the others, for a reader."""
    study = comparison.study
    titles = {
        "scale": f"Scale {study.scale}",
        "focal": group_names(study)[study.focal],
        "method": comparison.method.title,
    }
    return ", ".join(str((comparison.key | titles)[axis]) for axis in axes)


def overview(
    comparisons: Sequence[Comparison], omnibus: pl.DataFrame | None, spell: Spelling
) -> list[Block]:
    axes, blocks = varying_axes(comparisons), list[Block]()
    if axes == ["scale"]:
        blocks += _scale_blocks(comparisons)
    for axis in (axis for axis in axes if axis != "scale"):
        others = [other for other in axes if other != axis]
        for alike in along(axis, comparisons):
            opening = f"{title(alike[0], others)}. " if others else ""
            if axis == "focal" and omnibus is not None:
                own = omnibus.filter(True, **{other: alike[0].key[other] for other in others})
                blocks += _group_blocks(opening, alike, own)
            else:
                blocks += _method_blocks(opening, alike)
    for each in comparisons:
        summary = " ".join([wording(each).headline(each), *sentences(each.remarks, spell)])
        blocks += [summary, *bundle_blocks(each)]
    return blocks + ["One adjustment covers the items of all scales."] * ("scale" in axes)


def _scale_blocks(scales: Sequence[Comparison]) -> list[Block]:
    table = stacked(((each, each.table["item", "action"]) for each in scales), ["scale"])
    review = table.filter(action="review")["item"]
    findings = [finding for each in scales for finding in _findings(each)]
    rows = [(*row, finding) for row, finding in zip(table.rows(), findings, strict=True)]
    return [
        f"To review, among {counted(table.height, 'item')} on {len(scales)} scales "
        f"({describe_level(scales[0].settings)}): {listing(review, 50) or 'no item'}.",
        Grid(("scale", "item", "action", "finding"), rows),
    ]


def _group_blocks(opening: str, groups: list[Comparison], omnibus: pl.DataFrame) -> list[Block]:
    first, flagged = groups[0], omnibus.filter("flagged")["item"]
    what = "bias" if isinstance(first, BiasComparison) else "DIF"
    headers = ("item", "omnibus p", *(title(each, ["focal"]) for each in groups))
    columns = (omnibus["item"], map(format_p, omnibus["p_adjusted"]), *map(_findings, groups))
    reference, _ = group_names(first.study).values()
    return [
        f"{opening}The omnibus test finds {what} in some focal group on {len(flagged)} of "
        f"{counted(omnibus.height, 'item')} ({describe_level(first.settings)})"
        + (f": {listing(flagged, 50)}." if len(flagged) else "."),
        Grid(headers, list(zip(*columns, strict=True)), numbers=headers[1:2]),
        f"Each focal group is compared with {reference}, and its p-values are adjusted among its "
        "own items.",
    ]


def _method_blocks(opening: str, methods: list[Comparison]) -> list[Block]:
    table = agreement_table(methods)
    unanimous = table.filter("agree", pl.col("n_flagged") > 0)["item"]
    disputed = table.filter(~pl.col("agree"))["item"]
    favoured = pl.concat_list(f"{each.key['method']}_favours" for each in methods)
    table = table.with_columns(opposed=favoured.list.drop_nulls().list.n_unique() > 1)
    opposed = table.filter("opposed")["item"]
    counts = (
        "opposed" if against else f"{flagged} of {tested}"
        for flagged, tested, against in table["n_flagged", "n_tested", "opposed"].rows()
    )
    headers = ("item", "flagged by", *(str(each.key["method"]) for each in methods))
    columns = (table["item"], counts, *map(_findings, methods))
    return [
        f"{opening}Flagged by every method: {listing(unanimous, 50) or 'no item'}. "
        f"The methods disagree on {listing(disputed, 50) or 'no item'}."
        + f" They flag {listing(opposed, 50)} in opposite directions."
        * bool(len(opposed)),
        Grid(headers, list(zip(*columns, strict=True)), numbers=headers[1:2]),
    ]


def _findings(comparison: Comparison) -> list[str]:
    """The last column of a comparison's own table says what was found."""
    rows, decided = wording(comparison).item_grid(comparison).rows, comparison.decisions["flagged"]
    actions = comparison.table.get_column("action", default=[None] * len(rows))
    return [
        "undecided" if action == "undecided" and flagged is not None else row[-1]
        for row, action, flagged in zip(rows, actions, decided, strict=True)
    ]
