"""Who enters the analysis, and why the others do not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from itemfair.arrays import Ints
from itemfair.data.names import refuse_series
from itemfair.data.people.design import read_weights
from itemfair.data.people.groups import Groups, assign_groups, left_out
from itemfair.data.people.where import rows_where
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import identities, refuse_repeats
from itemfair.data.reading.table import Table
from itemfair.errors import InputError
from itemfair.messages import opt


def choose_people(
    table: Table,
    read: Callable[..., Column],
    options: Mapping[str, Any],
    id: str | None,
    weights: str | None,
    group: str,
) -> tuple[Ints, Groups]:
    """The rows that pass the filter, belong to a compared group and have a weight."""
    rows, notices = np.arange(table.n_rows), []
    refuse_series("where", where := options["where"])
    if where:
        rows = np.flatnonzero(rows_where(where, table.columns, read))
        if not rows.size:
            raise InputError(f"No row of {table.name} meets {opt('where', where)}.", "Loosen it.")
        notices.append(left_out("filter", table.n_rows - len(rows), f"by the filter {where}"))
    groups = assign_groups(read(group).take(rows), options["focal"], options["reference"])
    notices += groups.notices
    if id is not None:
        _refuse_repeats_within(id, identities(table, id).gather(rows), groups, group)
    kept = groups.index >= 0
    if weights is not None:
        weighted = read_weights(read(weights).take(rows[kept])) > 0
        if not weighted.all():
            notices.append(left_out("weight", (~weighted).sum(), f"whose {weights} is 0 or blank"))
        kept[kept] = weighted
    refuse_empty_group(group, groups.labels, groups.index[kept])
    return rows[kept], replace(groups, index=groups.index[kept], notices=notices)


def _refuse_repeats_within(id: str, ids: pl.Series, groups: Groups, group: str) -> None:
    """An ID may come again in another group, as at another time."""
    remedy = f"Keep one row a person, or name the item and answer columns with {opt('long=')}."
    remedy += f" If different people share a number, leave out {opt('id=')}."
    if ids.n_unique() < len(ids):
        for place, label in enumerate(groups.labels):
            refuse_repeats(id, ids.filter(groups.index == place), f"{group} {label}", remedy)


def number_persons(ids: pl.Series) -> Ints | None:
    """Each row's person from 0, if anyone has several rows. A blank ID is a person of their own."""
    if ids.drop_nulls().n_unique() == ids.count():
        return None
    ranks = ids.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return np.where(ranks > 0, ranks, ranks.max() + np.cumsum(ranks == 0)) - 1


def refuse_empty_group(group: str, labels: Sequence[str], members: Ints) -> None:
    sizes = np.bincount(members, minlength=len(labels))
    if not sizes.all():
        raise InputError(
            f"Nobody with {group} {labels[int(sizes.argmin())]} is left once people without "
            "answers or weight are left out.",
            f"Check {opt('items=')}, {opt('missing=')} and {opt('weights=')}.",
            labels[int(sizes.argmin())],
            "group",
        )
