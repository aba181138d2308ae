"""The further rows of headings that survey tools put between the column names and the people."""

import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from itemfair.data.names import counted, fold, tidy
from itemfair.data.reading.cells import BLANKS
from itemfair.data.reading.codes import as_number
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.table import Table
from itemfair.messages import info

_MOST_ROWS, _SAMPLE_ROWS, _FEWEST_ROWS = 3, 500, 8


def without_headings(table: Table, wanted: Sequence[str]) -> Table:
    """Drop the top rows that have, in every column of numbers or few answers, words of their own.

    A person's row shares something with the others, if only the group. So where a `wanted` column
    has such words, it is enough that most do: a tick box is headed by its answer.
    """
    n_rows = 0
    while n_rows < _MOST_ROWS and _is_heading(table, n_rows, set(map(fold, wanted))):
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


def _is_heading(table: Table, row: int, wanted: set[str]) -> bool:
    if table.n_rows < _MOST_ROWS + _FEWEST_ROWS:
        return False
    signs, n_shared, names = (
        list[str](),
        0,
        sorted(table.cells, key=lambda name: fold(name) not in wanted),
    )
    for name in names:
        if (cell := fold(table.cells[name][row] or "")) in BLANKS:
            continue
        below = table.cells[name].slice(_MOST_ROWS, _SAMPLE_ROWS).drop_nulls().cast(pl.String)
        seen = set(map(fold, below.unique()))
        if cell in seen or not math.isnan(as_number(cell.replace(",", "."))):
            n_shared += 1
            if fold(name) in wanted or wanted.isdisjoint(signs):
                return False
        elif 2 * below.cast(pl.Float64, strict=False).count() > len(below) or 0 < 3 * len(
            seen
        ) <= len(below):
            signs.append(fold(name))
    return len(signs) > max(1, n_shared)
