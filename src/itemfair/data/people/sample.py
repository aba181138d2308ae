"""Who enters the analysis, and why the others do not."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import listing, people
from itemfair.data.people.design import read_weights
from itemfair.data.people.groups import Groups, assign_groups
from itemfair.data.people.where import rows_where
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import identities, refuse_repeats
from itemfair.data.reading.table import Table
from itemfair.errors import InputError


def choose_people(
    table: Table,
    read: Callable[[str], Column],
    where: object,
    id: str | None,
    weights: str | None,
    group: str,
    focal: object,
    reference: object,
) -> tuple[Ints, Groups]:
    """The rows that pass the filter, belong to a compared group and have a weight."""
    rows, notes = np.arange(table.n_rows), []
    if where:
        rows = np.flatnonzero(rows_where(where, table.columns, read))
        if not rows.size:
            raise InputError(f"No row of {table.name} meets where={where!r}. Loosen it.")
        notes.append(f"Left out {people(table.n_rows - len(rows))} by the filter {where}.")
    if id is not None:
        remedy = "Keep one row a person, or name the item and answer columns with long=."
        refuse_repeats(identities(table, id).gather(rows), table.name, remedy)
    groups = assign_groups(read(group).take(rows), focal, reference)
    notes += groups.notes
    kept = groups.index >= 0
    if weights is not None:
        weighted = read_weights(read(weights).take(rows[kept])) > 0
        if not weighted.all():
            notes.append(f"Left out {people((~weighted).sum())} whose {weights} is 0 or blank.")
        kept[kept] = weighted
    group_sizes(group, groups.labels, groups.index[kept])
    return rows[kept], replace(groups, index=groups.index[kept], notes=notes)


def group_sizes(group: str, labels: Sequence[str], members: Ints) -> str:
    sizes = np.bincount(members, minlength=len(labels))
    if not sizes.all():
        raise InputError(
            f"Nobody with {group} {labels[int(sizes.argmin())]} is left once people without "
            "answers or weight are left out. Check items=, missing= and weights=."
        )
    focal = listing(
        (f"{label} ({size:,})" for label, size in zip(labels[1:], sizes[1:], strict=True)), 100
    )
    reference = f"{labels[0]} ({sizes[0]:,})"
    return f"Compared {people(len(members))} by {group}: reference {reference}, focal {focal}."
