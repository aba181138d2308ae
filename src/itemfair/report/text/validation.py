"""The validity grid as tables of percentages, each with its Monte Carlo error."""

import polars as pl

from itemfair.report.blocks import Block, Grid

_BY_METHOD = {
    "clean_flagged": "Clean items flagged at unadjusted p < .05",
    "clean_reviewed": "Clean items sent to review, after adjustment and the rule on size",
    "any_clean_reviewed": "Tests in which any clean item is sent to review",
    "clean_kept": "Clean items kept",
    "confounded_flagged": "Confounded items flagged (true DIF, but no bias)",
    "power": "Biased items found",
    "power_at_5%": "Biased items found at the level that flags 5% of the cell's clean items",
    "false_impact": "Impact found where there is none",
}
_OF_ANALYZE = {
    "bias_covered": "item bias",
    "impact_covered": "item impact",
    "test_bias_covered": "test bias",
    "test_impact_covered": "test impact",
    "unbalanced": "unbalanced",
    "untestable": "untestable",
}


def blocks(grid: pl.DataFrame) -> list[Block]:
    shown: list[Block] = ["Percentages on simulated data, with Monte Carlo errors in brackets."]
    for measure, title in _BY_METHOD.items():
        if len(part := grid.filter(measure=measure)):
            shown += [title, _wide(part, "method")]
    own = grid.filter(pl.col("measure").is_in(list(_OF_ANALYZE)), method="analyze")
    pooled = own.group_by("measure", maintain_order=True).agg(
        cell=pl.lit("pooled"),
        rate=pl.col("rate").mean(),
        error=(pl.col("error") ** 2).sum().sqrt() / pl.len(),
    )
    own = pl.concat([own, pooled], how="diagonal").with_columns(
        pl.col("measure").replace(_OF_ANALYZE)
    )
    return [
        *shown,
        "analyze: coverage of 95% intervals, and items without a verdict",
        _wide(own, "measure"),
    ]


def _wide(part: pl.DataFrame, across: str) -> Grid:
    texts = {
        (cell, column): f"{100 * rate:.1f} ({100 * (error or 0):.1f})"
        for cell, column, rate, error in part.select("cell", across, "rate", "error").rows()
    }
    cells, columns = (part[name].unique(maintain_order=True).to_list() for name in ("cell", across))
    rows = [(cell, *(texts.get((cell, column), "") for column in columns)) for cell in cells]
    return Grid(("cell", *columns), rows, numbers=columns)
