"""A look at a file before any column has a role."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itemfair.data.names import counted, listing
from itemfair.data.people.groups import MAX_GROUPS
from itemfair.data.reading.codes import cell_text
from itemfair.data.reading.layout import read_people
from itemfair.data.reading.table import Table
from itemfair.errors import InputError
from itemfair.messages import Notice

N_ROWS = 5


@dataclass(frozen=True)
class ColumnPreview:
    """`counts` has the people by label, lowest value first, unless there are too many for groups.

    `title` is the variable label of an SPSS, Stata or SAS file.
    """

    title: str
    summary: str
    counts: dict[str, int]


@dataclass(frozen=True)
class Preview:
    n_people: int
    columns: dict[str, ColumnPreview]
    first_rows: list[tuple[str, ...]]
    notices: list[Notice]


def preview(path: Path, **options: Any) -> Preview:
    """The table that `load` would see with the same options."""
    paths = {name: each for name, each in options.items() if isinstance(each, Path)}
    table, _, _ = read_people(path, {"source": path, **paths}, options)
    tops = (map(cell_text, series.head(N_ROWS)) for series in table.cells.values())
    columns = {name: _describe(table, name) for name in table.columns}
    return Preview(table.n_rows, columns, list(zip(*tops, strict=True)), table.notices)


def _describe(table: Table, name: str) -> ColumnPreview:
    try:
        column = table.column(name).without([])
        if len(column.tally().values) <= MAX_GROUPS:
            column = table.column(name, as_labels=True).without([])
    except InputError as error:
        # A column that no option names may hold anything.
        return ColumnPreview("", str(error), {})
    tally, title = column.tally(), column.about.title
    if len(tally.values) > MAX_GROUPS:
        return ColumnPreview(title, counted(len(tally.values), "different value"), {})
    labels = column.labels(tally.values)
    counts = dict(zip(labels, tally.counts, strict=True))
    return ColumnPreview(title, listing(labels, 7) or "blank", counts)
