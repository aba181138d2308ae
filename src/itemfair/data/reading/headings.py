"""The further rows of headings that survey tools put between the column names and the people."""

import math
from dataclasses import replace

import polars as pl

from itemfair.data.names import counted, fold, tidy
from itemfair.data.reading.cells import BLANKS
from itemfair.data.reading.codes import as_number
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.table import Table
from itemfair.messages import info

_MOST_ROWS, _SAMPLE_ROWS, _FEWEST_ROWS = 3, 500, 8


def without_headings(table: Table) -> Table:
    """Drop the top rows that have, in every column of numbers or few answers, words of their own.

    A person's row shares something with the others, if only the group.
    """
    n_rows = 0
    while n_rows < _MOST_ROWS and _is_heading(table, n_rows):
        n_rows += 1
    if not n_rows:
        return table
    text = f"Passed over {counted(n_rows, 'more row')} of headings under the column names."
    return replace(
        table,
        cells={name: series.slice(n_rows) for name, series in table.cells.items()},
        n_rows=table.n_rows - n_rows,
        about={name: Metadata(title=tidy(s[0] or "")) for name, s in table.cells.items()},
        notices=[*table.notices, info("headings", text, rows=n_rows)],
    )


def _is_heading(table: Table, row: int) -> bool:
    if table.n_rows < _MOST_ROWS + _FEWEST_ROWS:
        return False
    n_signs = 0
    for series in table.cells.values():
        if (cell := fold(series[row] or "")) in BLANKS:
            continue
        below = series.slice(_MOST_ROWS, _SAMPLE_ROWS).drop_nulls().cast(pl.String)
        seen = set(map(fold, below.unique()))
        if cell in seen or not math.isnan(as_number(cell.replace(",", "."))):
            return False
        has_numbers = below.cast(pl.Float64, strict=False).count() > len(below) / 2
        n_signs += has_numbers or 0 < 3 * len(seen) <= len(below)
    return n_signs > 1
