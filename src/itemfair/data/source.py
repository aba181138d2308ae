"""The record of where a study came from, and of how it was asked for."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from itemfair.data.reading.cells import many_values
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import without_merging
from itemfair.data.reading.table import Table
from itemfair.data.study import Study
from itemfair.errors import InputError

FRAME, ARRAY = "the data frame", "given as an array"
"""What stored options hold in place of data. They are part of the format, and not wording."""
_LONG_LIST = 10_000


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_hash(study: Study) -> str:
    """A hash of what an analysis uses, which does not depend on the kind of frame it came in."""
    names = (study.items, study.labels, [(each.name, each.levels) for each in study.covariates])
    digest = hashlib.sha256(repr(names).encode())
    digest.update(study.responses.tobytes())
    digest.update(study.points.astype("<f8").tobytes() + repr(study.design.sampled).encode())
    design = study.design
    arrays = [
        study.groups,
        study.booklets,
        design.weights,
        design.strata,
        design.clusters,
        design.replicate_weights,
    ]
    for array in (*arrays, *(each.values for each in study.covariates)):
        # NaN and zero each have more than one bit pattern.
        digest.update(
            b"-"
            if array is None
            else (np.nan_to_num(array, nan=np.inf) + 0.0).astype("<f8").tobytes()
        )
    return digest.hexdigest()


def as_json(option: Any) -> Any:
    """An option as plain lists, dictionaries, text and numbers. A file is its bare name."""
    if isinstance(option, Path):
        return option.name
    if isinstance(option, np.generic):
        option = option.item()
    if option is None or isinstance(option, str | int | float):
        return option if option == option and option not in (np.inf, -np.inf) else str(option)
    if hasattr(option, "columns"):
        return FRAME
    if isinstance(option, Mapping) or hasattr(option, "items"):
        return {str(name): as_json(value) for name, value in option.items()}
    if isinstance(option, Iterable):
        return [
            as_json(value)
            for value in (sorted(option, key=str) if isinstance(option, set) else option)
        ]
    return str(option)


def other_columns(
    table: Table,
    items: Sequence[str],
    id: str | None,
    read: Callable[[str], Column],
    covariates: Sequence[str],
) -> pl.DataFrame:
    """Every column that is not an item, with numbers as numbers and missing codes as null."""

    def read_unknown(name: str) -> Column:
        # Such a column may yet be named as the labels of sets or blocks.
        return read(name) if name in covariates else without_merging(table, read(name))

    skipped = {*items, *table.unusable}
    return pl.DataFrame(
        [
            _typed(name, series, name == id, read_unknown).alias(name)
            for name, series in table.cells.items()
            if name not in skipped
        ]
    )


def _typed(name: str, series: pl.Series, is_id: bool, read: Callable[[str], Column]) -> pl.Series:
    if series.dtype in (pl.String, pl.Categorical):
        # An ID keeps its leading zeros, and a long list of names is not worth tidying.
        is_long_list = (
            len(series) > _LONG_LIST
            and series.dtype == pl.String
            and many_values(series) == "words"
        )
        if is_id or (is_long_list and series.n_unique() > _LONG_LIST):
            return series.cast(pl.String).str.strip_chars()
    elif not series.dtype.is_numeric() or (is_id and series.dtype.is_integer()):
        return series
    try:
        return read(name).series()
    except InputError:
        # A column that no option names may hold anything.
        return series
