"""Choosing a reader for a file or a frame, and the readers that are one library call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.data.names import fold, listing, tidy
from itemfair.data.reading.codes import Code
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.delimited import read_delimited
from itemfair.data.reading.table import HEADER_ROWS, Table, find_header, without_empty_rows
from itemfair.errors import InputError
from itemfair.messages import info, opt

_FRAME = "the data frame"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PACKAGES = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
_PARQUET = (".parquet", ".pq")


def as_path(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def takes(source: object, option: str) -> bool:
    """Whether `option`, one of sheet, encoding and decimal, has any bearing on `source`."""
    path = as_path(source)
    suffix = path.suffix.lower() if path else None
    if option == "encoding":
        return suffix not in (None, *_WORKBOOKS, *_PARQUET)
    return option == "decimal" or suffix in _WORKBOOKS


def read_table(
    source: object,
    wanted: Sequence[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a file or a frame. The `wanted` column names help to find the header and the sheet."""
    path = as_path(source)
    if path is None:
        return _read_frame(source, wanted, decimal)
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "Check the name and the folder.")
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return _read_workbook(path, wanted, sheet, decimal)
        if suffix in _PACKAGES:
            return _read_package(path, _PACKAGES[suffix], encoding, decimal)
        if suffix in _PARQUET:
            return _from_polars(path.name, pl.read_parquet(path, glob=False), decimal)
        return read_delimited(path, wanted, encoding=encoding, decimal=decimal)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0] if path.stat().st_size else "it is empty"
    return InputError(
        f"{path.name} cannot be read as a {path.suffix} file ({cause}).", "Save it again."
    )


def _read_workbook(
    path: Path, wanted: Sequence[str], sheet: str | None, decimal: str | None
) -> Table:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = [name for name in book.sheet_names if sheet is None or fold(name) == fold(sheet)]
        if not names:
            raise InputError(
                f"{path.name} has no sheet {sheet!r}.",
                f"Choose from: {listing(book.sheet_names)}.",
                sheet,
                "sheet",
            )
        tops = {
            name: book.load_sheet(
                name, header_row=None, skip_rows=0, n_rows=HEADER_ROWS, dtypes="string"
            )
            .to_polars()
            .rows()
            for name in names
        }
        headers = {name: find_header(rows, wanted) for name, rows in tops.items() if rows}
        if not headers:
            raise InputError(f"{path.name} is empty.", "Choose the file that holds the data.")
        name = max(headers, key=lambda name: headers[name][1])
        row, (_, width) = headers[name]
        rivals = [
            other for other, (_, (found, cells)) in headers.items() if found and 2 * cells > width
        ]
        if len(rivals) > 1:
            raise InputError(
                f"{path.name} has data on the sheets {listing(rivals)}.",
                f"Name one with {opt('sheet=')}.",
            )
        cells = book.load_sheet(name, header_row=None, skip_rows=row + 1, schema_sample_rows=None)
    except fastexcel.FastExcelError as error:
        raise _unreadable(path, error) from error
    table = Table.of(
        path.name, tops[name][row], without_empty_rows(cells.to_polars()), decimal=decimal
    )
    if len(book.sheet_names) > 1:
        table.notices.append(info("sheet", f"The sheet read is {name}.", sheet=name))
    return table


def _read_package(path: Path, kind: str, encoding: str | None, decimal: str | None) -> Table:
    """An SPSS, Stata or SAS file, with its value labels and its reasons for a missing value."""
    import pyreadstat

    keep_codes = {} if kind == "xport" else {"user_missing": True}
    try:
        columns, meta = getattr(pyreadstat, f"read_{kind}")(
            path, output_format="dict", encoding=encoding, **keep_codes
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, error) from error
    names, series = list(columns), []
    for name in names:
        cells = columns.pop(name)
        # Stata's .a to .z and SAS's .A to .Z come as letters among the numbers.
        if meta.missing_user_values.get(name):
            cells = [None if cell is None else str(cell) for cell in cells]
        series.append(pl.Series(name, cells, strict=False))
    table = Table.of(path.name, names, pl.DataFrame(series), decimal=decimal or ".")
    for name in names:
        ranges = meta.missing_ranges.get(name, ())
        missing = [
            Code.parse(each["lo"])
            if isinstance(each["lo"], str)
            else Code("", each["lo"], each["hi"])
            for each in ranges
        ]
        missing += map(Code.parse, meta.missing_user_values.get(name, ()))
        labels = {
            value: tidy(label) for value, label in meta.variable_value_labels.get(name, {}).items()
        }
        title = tidy(meta.column_names_to_labels.get(name) or "")
        table.about[name] = Metadata(labels, tuple(missing), title=title)
    return table


def _from_polars(name: str, frame: pl.DataFrame, decimal: str | None) -> Table:
    table = Table.of(name, frame.columns, frame, decimal=decimal)
    for column, series in table.cells.items():
        if isinstance(series.dtype, pl.Categorical | pl.Enum):
            order = tuple(series.dtype.categories) if isinstance(series.dtype, pl.Enum) else ()
            table.about[column] = Metadata(categorical=True, order=order)
    return table


def _read_frame(source: Any, wanted: Sequence[str], decimal: str | None) -> Table:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _from_polars(_FRAME, source.lazy().collect(), decimal)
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
    columns = []
    for series in frame.iter_columns():
        name = str(series.name)
        if series.dtype.is_numeric() and (values := series.to_numpy()).dtype.kind in "iuf":
            columns.append(pl.Series(name, values.copy(), nan_to_null=True))
            continue
        cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
        texts = pl.Series(name, [None if null else str(cell) for cell, null in cells], pl.String)
        if isinstance(series.dtype, nw.Enum):
            texts = texts.cast(pl.Enum([str(level) for level in series.dtype.categories]))
        columns.append(texts.cast(pl.Categorical) if series.dtype == nw.Categorical else texts)
    return _from_polars(_FRAME, pl.DataFrame(columns), decimal)
