"""Several focal groups or several methods, side by side."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from itemfair.attribution.attribute import Attribution
from itemfair.data.names import counted, listing
from itemfair.data.study import Study
from itemfair.detection.detect import Detection
from itemfair.report.blocks import Block, Grid
from itemfair.report.text import analysis, dif
from itemfair.report.text.bundles import bundle_blocks
from itemfair.report.text.phrases import describe_level, format_p, group_names

Results = Mapping[str, Attribution | Detection]


def group_blocks(study: Study, results: Results, omnibus: pl.DataFrame) -> list[Block]:
    names, first = group_names(study), next(iter(results.values()))
    what = "bias" if isinstance(first, Attribution) else "DIF"
    flagged = omnibus.filter("flagged")["item"]
    headers = ("item", "omnibus p", *(names[label] for label in results))
    columns = (
        omnibus["item"],
        map(format_p, omnibus["p_adjusted"]),
        *map(_findings, results.values()),
    )
    return [
        "\n".join(study.check),
        f"The omnibus test finds {what} in some focal group on {len(flagged)} of "
        f"{counted(omnibus.height, 'item')} ({describe_level(first.settings)})"
        + (f": {listing(flagged, 50)}." if len(flagged) else "."),
        Grid(headers, list(zip(*columns, strict=True)), numbers=headers[1:2]),
        f"Each focal group is compared with {names[study.reference]}, and its p-values are "
        "adjusted among its own items.",
        *(block for result in results.values() for block in _summary(result)),
    ]


def method_blocks(study: Study, results: Results, table: pl.DataFrame) -> list[Block]:
    unanimous = table.filter("agree", pl.col("n_flagged") > 0)["item"]
    disputed = table.filter(~pl.col("agree"))["item"]
    counts = (f"{flagged} of {tested}" for flagged, tested in table["n_flagged", "n_tested"].rows())
    columns = (table["item"], counts, *map(_findings, results.values()))
    return [
        "\n".join(study.check),
        f"Flagged by every method: {listing(unanimous, 50) or 'no item'}. "
        f"The methods disagree on {listing(disputed, 50) or 'no item'}.",
        Grid(("item", "flagged by", *results), list(zip(*columns, strict=True)), ("flagged by",)),
        *(block for result in results.values() for block in _summary(result)),
    ]


def overview_page(title: str, blocks: list[Block], links: Mapping[str, str]) -> str:
    from itemfair.report.formats.page import templates

    return templates().get_template("overview.html").render(title=title, blocks=blocks, links=links)


def _findings(result: Attribution | Detection) -> list[Any]:
    """The last column of a result's own table says what was found."""
    grid = analysis.item_grid(result) if isinstance(result, Attribution) else dif.item_grid(result)
    return [row[-1] for row in grid.rows]


def _summary(result: Attribution | Detection) -> list[Block]:
    headline = (
        analysis.headline(result) if isinstance(result, Attribution) else dif.headline(result)
    )
    return [" ".join([headline, *result.remarks]), *bundle_blocks(result)]
