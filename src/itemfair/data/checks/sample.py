"""Groups too small to test, weights that leave them so, and rows that are copies of each other."""

from collections.abc import Set

import numpy as np
import polars as pl

from itemfair.data.names import people
from itemfair.data.reading.codes import show
from itemfair.data.study import Study
from itemfair.errors import InputError, or_as_is
from itemfair.messages import Notice, opt, warning

_FEWEST_PEOPLE = 10
_EFFECTIVE_PEOPLE, _EFFECTIVE_SHARES = 20, (0.02, 0.1)
_FEWEST_IDS, _MOST_COPIES = 20, 1_000


def check_group_sizes(study: Study, as_is: Set[str]) -> None:
    """A tiny group among many people is a slip. A table that is tiny throughout is a trial."""
    sizes = np.bincount(study.groups)
    if (n := sizes.min()) < min(_FEWEST_PEOPLE, study.n_people / 10) and study.group not in as_is:
        label = study.labels[int(sizes.argmin())]
        raise InputError(
            f"{study.group} is {label} for only {people(n)}, and a group needs {_FEWEST_PEOPLE} to "
            "be tested.",
            f"Pool it with another, as in {opt('focal', 'A|B')}, or compare other groups. "
            + or_as_is(*study.group_columns),
            label,
            "group",
        )


def check_weights(study: Study, column: str) -> None:
    """By Kish's effective size, which one weight of 9999 among ones brings down to 1."""
    weights = study.design.weights
    assert weights is not None
    sizes, totals, squares = (np.bincount(study.groups, weights**power) for power in range(3))
    least, most = (share * sizes for share in _EFFECTIVE_SHARES)
    effective = totals**2 / squares
    for group in np.flatnonzero(effective < np.clip(_EFFECTIVE_PEOPLE, least, most)):
        own = weights[study.groups == group]
        raise InputError(
            f"{column} leaves the {people(sizes[group])} of group {study.labels[group]} an "
            f"effective size of {effective[group]:.1f}: its largest weight is {show(own.max())}, "
            f"and its median {show(np.median(own))}.",
            f"Correct it, or declare a code with {opt('missing', {column: [...]})}. "
            + or_as_is(column),
            float(own.max()),
            "weights",
        )


def check_copies(study: Study, is_file: bool, as_is: Set[str]) -> list[Notice]:
    """Equal rows are common on a short test, but not with a column that tells all others apart."""
    n, columns = study.n_people, {c.name: c.alias("") for c in study.source.columns}
    id_like = {k: c for k, c in columns.items() if c.dtype.is_integer() or c.dtype == pl.String}
    sizes = {name: c.gather(study.rows).drop_nulls().n_unique() for name, c in id_like.items()}
    if not max(_FEWEST_IDS, n / _MOST_COPIES) <= max(sizes.values(), default=0) <= 0.75 * n:
        return []
    plain = [
        c.gather(study.rows).alias(f"c{k}")
        for k, c in enumerate(columns.values())
        if c.dtype != pl.Object
    ]
    rows = pl.from_numpy(study.responses, orient="row").hstack(plain).hash_rows()
    name, n_copied = max(sizes, key=sizes.__getitem__), rows.is_duplicated().sum()
    if 2 * n_copied <= n or sizes[name] < 0.98 * rows.n_unique() or name in as_is:
        return []
    problem = (
        f"{n_copied:,} of {n:,} rows have a copy that is the same in every column, {name} "
        f"included, so there may be only {people(rows.n_unique())}."
    )
    if is_file:
        raise InputError(problem, f"Keep one row a person. {or_as_is(name)}", name, "source")
    return [warning("copied_rows", f"{problem} Each row counts.", column=name, rows=n_copied)]
