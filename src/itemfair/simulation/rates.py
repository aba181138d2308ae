"""Rates over replications, with their Monte Carlo errors."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl


def shares(
    rows: pl.DataFrame, keys: Sequence[str], measures: Mapping[str, pl.Expr]
) -> pl.DataFrame:
    """From a row an item, the share of items that meet each measure in each replication (`run`).

    A measure is null for the items that it does not concern. The columns are the `keys`, `measure`
    and `value`.
    """
    return (
        rows.select(*keys, "run", **measures)
        .group_by(*keys, "run", maintain_order=True)
        .mean()
        .unpivot(index=[*keys, "run"], variable_name="measure")
        .drop_nulls("value")
        .drop("run")
    )


def rates(values: Iterable[Sequence[Any]], keys: Sequence[str]) -> pl.DataFrame:
    """The mean of the rows of `shares` for each key and measure, in one pass (Welford's updates).

    Items of one replication are dependent, so the error is the SD of the replications' shares over
    the root of their number.
    """
    moments: dict[tuple[Any, ...], tuple[int, float, float]] = {}
    for *labels, value in values:
        n, mean, squares = moments.get(key := tuple(labels), (0, 0.0, 0.0))
        new_mean = mean + (value - mean) / (n + 1)
        moments[key] = n + 1, new_mean, squares + (value - mean) * (value - new_mean)
    rows = [
        (*key, mean, math.sqrt(squares / (n - 1) / n) if n > 1 else None, n)
        for key, (n, mean, squares) in moments.items()
    ]
    schema = [*keys, "measure", "rate", "error", "replications"]
    return pl.DataFrame(rows, schema, schema_overrides={"error": pl.Float64}, orient="row")
