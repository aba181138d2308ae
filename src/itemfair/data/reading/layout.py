"""Bringing a long file, or a second file of background columns, to one row a person."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from itemfair.arrays import Ints
from itemfair.data.names import (
    counted,
    entries,
    fold,
    listing,
    natural,
    people,
    refuse_series,
    select,
    select_one,
)
from itemfair.data.reading.codes import show
from itemfair.data.reading.column import Column, Metadata
from itemfair.data.reading.readers import read_table, takes
from itemfair.data.reading.table import Table
from itemfair.errors import InputError, choose, concerning, wrong_value
from itemfair.messages import info, opt

MAX_CELLS = 500_000_000
"""The most people x items that a long file may spread to."""


class PeopleTable(NamedTuple):
    """One row a person, the name of the ID column, and the items of a long file."""

    table: Table
    id: str | None
    long_items: list[str]


def read_people(source: Any, paths: Mapping[str, Path], options: Mapping[str, Any]) -> PeopleTable:
    """`options` are those of `load`. A `source` that a batch has read already is handed back."""
    if isinstance(source, PeopleTable):
        return source
    group, id, background, long = map(options.get, ("group", "id", "background", "long"))
    sheet, encoding, decimal = map(options.get, ("sheet", "encoding", "decimal"))
    if sheet is not None and not takes(source, "sheet"):
        raise InputError(f"{opt('sheet')} is for workbooks and R files.", "Leave it out.")
    if encoding is not None and not any(takes(path, "encoding") for path in paths.values()):
        raise InputError(
            f"{opt('encoding')} is for text, SPSS, Stata and SAS files.", "Leave it out."
        )
    decimal = None if decimal is None else choose("decimal", decimal, (".", ","))
    if id is None and not (long is None and background is None):
        raise InputError(
            f"{opt('long')} and {opt('background')} need the column that tells people apart.",
            f"Name it with {opt('id=')}.",
            option="id",
        )
    refuse_series("group", group)
    wanted = [str(name) for name in (*entries(group), id) if name is not None]
    wanted += [part for name in wanted if "," in name for part in name.split(",")]
    table = read_table(source, wanted, sheet=sheet, encoding=encoding, decimal=decimal)
    if id is None:
        return PeopleTable(table, None, [])
    id, long_items = select_one("id", id, table.columns), list[str]()
    if long is not None:
        table, long_items = _widen(table, id, long)
    if background is not None:
        with concerning("background", background):
            _join(table, read_table(background, [id], encoding=encoding, decimal=decimal), id)
    return PeopleTable(table, id, long_items)


def without_merging(table: Table, column: Column) -> Column:
    """The column as labels if numbers would merge some of its cells, as they do 1.1 and 1.10."""
    if table.series(column.name).n_unique() <= pl.Series(column.numbers).n_unique():
        return column
    labels = table.column(column.name, as_labels=True).blank_where(column.is_blank)
    return labels if len(labels.tally().values) > len(column.tally().values) else column


def identities(table: Table, name: str) -> pl.Series:
    """IDs as text in which 007, 7 and 7.0 agree, since programs write one ID in all these ways."""
    text = table.series(name).cast(pl.String).str.strip_chars()
    return text.str.replace(r"^0*([0-9]+?)(\.0*)?$", "$1").replace(["", "NaN", "NA"], [None] * 3)


def refuse_repeats(name: str, ids: pl.Series, where: str, remedy: str) -> None:
    known = ids.drop_nulls()
    if known.n_unique() < len(known):
        repeated = known.filter(known.is_duplicated()).unique().sort()
        raise InputError(
            f"{name} repeats in {where}: {listing(repeated, 5)}.",
            remedy,
            repeated.head(5).to_list(),
            "id",
        )


def _widen(table: Table, id: str, long: object) -> tuple[Table, list[str]]:
    """One row a person, in order of first appearance, and the names of the items, sorted."""
    named = select("long", long, table.columns)
    if len(named) != 2:
        raise wrong_value("long", long, "Name the item and answer columns, as item,score.")
    item_column, answer = named
    ids, tally = identities(table, id), table.column(item_column, as_labels=True).tally()
    if n_unplaced := int((ids.is_null().to_numpy() | (tally.index < 0)).sum()):
        raise InputError(
            f"{table.name} has {counted(n_unplaced, 'row')} with no {id} or no {item_column}.",
            "Fill them in or remove them.",
        )
    first_rows = np.flatnonzero(ids.is_first_distinct().to_numpy())
    rank = ids.rank("dense").to_numpy() - 1
    person = np.argsort(rank[first_rows])[rank]
    labels = table.about.get(item_column, Metadata()).labels
    items = [labels.get(value) or show(value) for value in tally.values]
    if len(items) * len(first_rows) > MAX_CELLS:
        raise InputError(
            f"{table.name} spreads to {people(len(first_rows))} by {len(items):,} items, and the "
            f"limit is {MAX_CELLS:,} cells.",
            f"Check {opt('id=')} and {opt('long=')}, or split the file.",
        )
    row_of = np.full((len(items), len(first_rows)), -1, np.int32)
    row_of[tally.index, person] = np.arange(table.n_rows)
    if (lost := np.flatnonzero(row_of[tally.index, person] != np.arange(table.n_rows))).size:
        raise InputError(
            f"{id} {ids[int(lost[0])]} has several rows for {item_column} "
            f"{items[tally.index[lost[0]]]}.",
            "Keep one row for each person and item.",
        )
    others = [name for name in table.columns if name not in named]
    wide = replace(table, cells={}, n_rows=len(first_rows))
    for name in others:
        wide.cells[name] = _per_person(wide, name, table.cells[name], person, first_rows, id)
    in_order = sorted(zip(items, row_of, strict=True), key=lambda pair: natural(pair[0]))
    for item, rows in in_order:
        if item in wide.cells:
            raise InputError(
                f"{item!r} names both an item and a column of {table.name}.", "Rename one."
            )
        wide.cells[item] = _gather(table.series(answer), rows)
        wide.readers[item] = table.readers[answer]
        wide.about[item] = table.about.get(answer, Metadata())
        wide.not_given[item] = rows < 0
    text = f"Its {table.n_rows:,} rows hold one answer each."
    wide.notices.append(info("long_format", text, rows=table.n_rows))
    return wide, [item for item, _ in in_order]


def _per_person(
    wide: Table, name: str, series: pl.Series, person: Ints, first_rows: Ints, id: str
) -> pl.Series:
    """Each person's value, which may stand on any or all of their rows."""
    filled = np.flatnonzero(series.is_not_null().to_numpy())[::-1]
    rows = first_rows.copy()
    rows[person[filled]] = filled
    values = series.gather(rows)
    if name != id and series.dtype != pl.Object and (values.gather(person) != series).any():
        problem = f"{name} differs between the rows of one {id}."
        wide.unusable[name] = problem, "Give each person one value."
    return values


def _gather(series: pl.Series, rows: Ints) -> pl.Series:
    return series.gather(pl.Series(rows).replace(-1, None))


def _join(table: Table, background: Table, id: str) -> None:
    """Add the columns of `background` that `table` lacks."""
    other_id = select_one("background", id, background.columns)
    ids, other_ids = identities(table, id), identities(background, other_id)
    refuse_repeats(
        other_id, other_ids, background.name, "Keep one row of background for each person."
    )
    lookup = other_ids.alias("id").to_frame().with_row_index("row")
    rows = (
        ids.alias("id").to_frame().join(lookup, on="id", how="left", maintain_order="left")["row"]
    )
    if rows.null_count() == len(rows):
        raise InputError(
            f"No {id} of {table.name} ({listing(ids.head(3))}) occurs in {background.name} "
            f"({listing(other_ids.head(3))}).",
            f"Name the column that the files share with {opt('id=')}.",
        )
    present = set(map(fold, table.columns))
    shared = [name for name in background.columns if fold(name) in present and name != other_id]
    for name, series in background.cells.items():
        if fold(name) not in present:
            table.cells[name] = series.gather(rows)
            table.readers[name] = background.readers[name]
            table.about[name] = background.about.get(name, Metadata())
            if name in background.unusable:
                table.unusable[name] = background.unusable[name]
    text = f"Joined {background.name} on {id}: it has a row for {rows.count():,} of them."
    text += f" {listing(shared)}, in both files, came from {table.name}." if shared else ""
    table.notices.append(info("joined", text, people=rows.count(), in_both=shared))
