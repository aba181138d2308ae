"""pandas and Polars frames."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from itemfair.data.names import fold, tidy
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.table import Table
from itemfair.errors import InputError


def from_polars(
    name: str, frame: pl.DataFrame, decimal: str | None, header: Sequence[object] = ()
) -> Table:
    table = Table.of(name, header or frame.columns, frame, decimal=decimal)
    for column, series in table.cells.items():
        if isinstance(series.dtype, pl.Categorical | pl.Enum):
            order = tuple(series.dtype.categories) if isinstance(series.dtype, pl.Enum) else ()
            table.about[column] = Metadata(categorical=True, order=order)
    return table


def read_frame(title: str, source: Any, wanted: Sequence[str], decimal: str | None) -> Table:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return from_polars(title, source.lazy().collect(), decimal)
    import narwhals as nw

    # Only a level that is asked for becomes a column, so that no pattern of items can catch one.
    if nw.dependencies.is_pandas_dataframe(source):
        asked = set(map(fold, wanted)) - set(map(fold, source.columns))
        levels = [name for name in source.index.names if name is not None and fold(name) in asked]
        source = source.reset_index(levels) if levels else source
    try:
        frame = nw.from_native(source, eager_only=True)
    except TypeError as error:
        raise InputError(
            f"Cannot read a {type(source).__name__}.",
            "Give a file's path, or a pandas or polars frame.",
        ) from error
    except nw.exceptions.DuplicateError as error:
        raise InputError(
            "The data frame repeats a column name.", f"Rename the columns. {error}"
        ) from error
    # Column by column, since a whole pandas frame converts only with PyArrow.
    columns, faults = [], {}
    for place, series in enumerate(frame.iter_columns()):
        try:
            columns.append(_converted(series).alias(str(place)))
        except (ValueError, pl.exceptions.PolarsError) as error:
            columns.append(pl.Series(str(place), [None] * len(series)))
            faults[tidy(series.name)] = (
                f"{series.name} cannot be read ({error}).",
                "Give plain values.",
            )
    table = from_polars(title, pl.DataFrame(columns), decimal, frame.columns)
    table.unusable |= faults
    return table


def _converted(series: Any) -> pl.Series:
    import narwhals as nw

    if series.dtype.is_numeric() and (values := series.to_numpy()).dtype.kind in "iuf":
        return pl.Series(values.copy(), nan_to_null=True)
    cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
    texts = pl.Series([None if null else str(cell) for cell, null in cells], dtype=pl.String)
    if isinstance(series.dtype, nw.Enum):
        texts = texts.cast(pl.Enum([str(level) for level in series.dtype.categories]))
    return texts.cast(pl.Categorical) if series.dtype == nw.Categorical else texts
