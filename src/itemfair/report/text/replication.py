"""The replicated tables of Miller and Oshima (1992), as text."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from itemfair.data.names import counted
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.numbers import format_number
from itemfair.simulation.miller_oshima import PROCEDURES
from itemfair.simulation.miller_oshima_tables import StudyTables


def blocks(tables: StudyTables, settings: Mapping[str, Any]) -> list[Block]:
    size = counted(settings["replications"], "replication")
    return [
        f"Miller and Oshima (1992) on simulated data: {size}, seed {settings['seed']}. ± is a "
        "Monte Carlo error. The paper's figures, each from a single replication, are in square "
        "brackets.",
        "Table 1. The indices between two samples without bias",
        _baseline(tables.table1),
        *_counts("Table 2. Biased items found", tables.table2),
        *_counts("Table 3. Unbiased items flagged", tables.table3),
        "Averages over conditions, and over the six indices unless one is named",
        _contrasts(tables.contrasts),
    ]


def _beside(row: dict[str, Any], digits: int) -> str:
    error = "" if row["error"] is None else f" ±{row['error']:.{digits + 1}f}"
    return f"{row['mean']:z.{digits}f}{error} [{row['published']:.{digits}f}]"


def _baseline(table: pl.DataFrame) -> Grid:
    rows = [
        (
            row["index"].upper(),
            row["figure"].replace("sd", "SD"),
            _beside(row, 2),
            f"{row['lowest']:z.2f} to {row['highest']:z.2f}",
            "yes" if row["in_range"] else "no",
        )
        for row in table.iter_rows(named=True)
    ]
    headers = ("index", "figure", "mean", "range", "paper in range")
    return Grid(headers, rows, numbers=headers[2:4])


def _counts(title: str, table: pl.DataFrame) -> tuple[str, Grid]:
    """Two lines a condition: our means, and below them the paper's counts."""
    rows = []
    conditions = table.group_by("n_focal", "bias", "percent_biased", maintain_order=True)
    for (n_focal, bias, percent), cells in conditions:
        ours = cells.select("total", "stage_2").iter_rows()
        paper = cells.select("published", "published_stage_2").iter_rows()
        rows.append([f"{n_focal} {bias}", *(f"{a:.1f} ({b:.1f})" for a, b in ours)])
        rows.append([f"  {percent}% biased", *(f"[{a} ({b})]" for a, b in paper)])
    headers = ["focal N, bias", *(name.upper() for name in PROCEDURES)]
    caption = f"{title} in both stages, with stage 2's part in parentheses."
    if worst := format_number(max(table["total_error"].drop_nulls(), default=None)):
        caption += f" Monte Carlo errors are at most {worst}; the saved table has each."
    return caption, Grid(headers, rows, numbers=headers[1:])


def _contrasts(table: pl.DataFrame) -> Grid:
    measures = table["measure"].unique(maintain_order=True).to_list()
    rows = [
        [level, *(_beside(row, 1) for row in cells.iter_rows(named=True))]
        for (_, level), cells in table.group_by("topic", "level", maintain_order=True)
    ]
    return Grid(["over", *measures], rows, numbers=measures)
