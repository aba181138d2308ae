"""The index of a batch of analyses, for a terminal and as a page that loads nothing."""

from collections.abc import Sequence

import polars as pl

from itemfair.data.names import counted
from itemfair.report.blocks import Block, Grid

COUNTS = ("people", "items", "flagged", "undecided")
_MOST_ROWS = 60


def headline(analyses: pl.DataFrame) -> str:
    done = analyses.filter(pl.col("error").is_null())
    failed = f", and {len(analyses) - len(done):,} failed" if len(done) < len(analyses) else ""
    return (
        f"{counted(len(done), 'analysis', 'analyses')} finished{failed}. "
        f"{(done['flagged'] > 0).sum():,} flagged one or more items."
    )


def blocks(analyses: pl.DataFrame, labels: Sequence[str], notes: Sequence[str]) -> list[Block]:
    rows = [
        (
            *(row[name] or "" for name in labels),
            *("" if row["error"] else f"{row[name]:,}" for name in COUNTS),
            "failed" if row["error"] else "anchors in doubt" if row["anchors_in_doubt"] else "",
        )
        for row in analyses.head(_MOST_ROWS).iter_rows(named=True)
    ]
    rest = f"The index lists all {len(analyses):,}." if len(analyses) > _MOST_ROWS else ""
    return [headline(analyses), Grid((*labels, *COUNTS, "note"), rows, COUNTS), rest, *notes]
