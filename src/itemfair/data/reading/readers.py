"""Choosing a reader for a file or a frame."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import polars as pl

from itemfair.data.reading.archives import ARCHIVES, unpack
from itemfair.data.reading.delimited import read_delimited
from itemfair.data.reading.frames import from_polars, read_frame
from itemfair.data.reading.packages import PACKAGES, read_package
from itemfair.data.reading.r_data import read_r, saved_frames
from itemfair.data.reading.signatures import R_FILES, WORKBOOKS, refuse_other_kinds, unreadable
from itemfair.data.reading.table import Table
from itemfair.data.reading.workbook import open_workbook, read_workbook
from itemfair.errors import InputError, opt

_FRAME = "the data frame"
_PARQUET = (".parquet", ".pq")


def as_path(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | PathLike) else None


def takes(source: object, option: str) -> bool:
    """Whether `option`, one of sheet, encoding and decimal, can have a bearing on `source`."""
    path = as_path(source)
    suffix = path.suffix.lower() if path else None
    if option == "encoding":
        return suffix not in (None, *WORKBOOKS, *_PARQUET)
    return option == "decimal" or suffix in (*WORKBOOKS, *R_FILES, *ARCHIVES)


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
        return replace(read_frame(_FRAME, source, wanted, decimal), is_file=False)
    name, (suffix, content) = path.name, unpack(path)
    refuse_other_kinds(name, suffix, content)
    if sheet is not None and suffix not in (*WORKBOOKS, *R_FILES):
        raise InputError(f"{opt('sheet')} is for workbooks and R files.", "Leave it out.")
    try:
        if suffix in WORKBOOKS:
            return read_workbook(name, content, wanted, sheet, decimal)
        if suffix in PACKAGES:
            return read_package(name, content, PACKAGES[suffix], encoding, decimal)
        if suffix in R_FILES:
            return read_r(name, content, wanted, sheet, encoding, decimal)
        if suffix in _PARQUET:
            return from_polars(name, pl.read_parquet(content), decimal)
        return read_delimited(name, content, wanted, encoding=encoding, decimal=decimal)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise unreadable(name, error) from error


def sheet_names(path: Path) -> list[str]:
    """The sheets of a workbook, or the tables of an R workspace. Other files have none."""
    suffix, content = unpack(path) if takes(path, "sheet") else ("", b"")
    if suffix in WORKBOOKS:
        return open_workbook(path.name, content).sheet_names
    return list(saved_frames(path.name, content)) if suffix in R_FILES[1:] else []
