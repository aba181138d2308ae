"""Excel and OpenDocument workbooks. Cells are read as text, so that no guess can blank one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from itemfair.data.names import fold, listing
from itemfair.data.reading.cells import PLAIN_NUMERAL, CellReader
from itemfair.data.reading.headings import without_headings
from itemfair.data.reading.signatures import unreadable
from itemfair.data.reading.table import HEADER_ROWS, Table, find_header, without_empty_rows
from itemfair.errors import InputError
from itemfair.messages import info, opt

_ROUNDED = r"^-?[0-9]+\.[0-9]{8,9}$"
"""fastexcel writes a number with at most nine decimals."""


def open_workbook(name: str, content: bytes) -> Any:
    import fastexcel

    try:
        return fastexcel.read_excel(content)
    except fastexcel.FastExcelError as error:
        raise unreadable(name, error) from error


def read_workbook(
    name: str, content: bytes, wanted: Sequence[str], sheet: str | None, decimal: str | None
) -> Table:
    import fastexcel

    book = open_workbook(name, content)

    def cells(sheet: str, kind: str) -> pl.DataFrame:
        try:
            return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        except fastexcel.FastExcelError as error:
            raise unreadable(name, error) from error

    sheets = {each: cells(each, "string") for each in named_sheets(name, book.sheet_names, sheet)}
    chosen, row = _find_data(name, sheets, wanted)
    texts = sheets[chosen]
    if any(series.str.contains(_ROUNDED).any() for series in texts):
        texts = pl.DataFrame(list(map(_with_all_digits, texts, cells(chosen, "float"))))
    body = without_empty_rows(texts.slice(row + 1))
    table = without_headings(Table.of(name, texts.row(row), body), wanted)
    typed = {column: _as_stored(series, decimal) for column, series in table.cells.items()}
    reader = CellReader(list(typed.values()), decimal=decimal)
    if len(book.sheet_names) > 1:
        table.notices.append(info("sheet", f"The sheet read is {chosen}.", sheet=chosen))
    return replace(table, cells=typed, readers=dict.fromkeys(typed, reader))


def named_sheets(name: str, sheets: Sequence[str], sheet: str | None) -> list[str]:
    found = [each for each in sheets if sheet is None or fold(each) == fold(sheet)]
    if not found:
        raise InputError(
            f"{name} has no sheet {sheet!r}.", f"Choose from: {listing(sheets)}.", sheet, "sheet"
        )
    return found


def _find_data(
    name: str, sheets: dict[str, pl.DataFrame], wanted: Sequence[str]
) -> tuple[str, int]:
    """The sheet with the data, and its row of column names."""
    headers = {
        sheet: find_header(cells.head(HEADER_ROWS).rows(), wanted)
        for sheet, cells in sheets.items()
        if cells.height
    }
    if not headers:
        raise InputError(f"{name} is empty.", "Choose the file that holds the data.")
    # A sheet that holds only headings is no rival to one with people.
    filled = {
        sheet: found for sheet, found in headers.items() if sheets[sheet].height > found[0] + 1
    }
    headers = filled or headers
    best = max(headers, key=lambda sheet: headers[sheet][1])
    row, (_, width) = headers[best]
    rivals = [sheet for sheet, (_, (found, n)) in headers.items() if found and 2 * n > width]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has data on the sheets {listing(rivals)}.", f"Name one with {opt('sheet=')}."
        )
    return best, row


def _with_all_digits(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    differs = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(differs, texts).alias(texts.name)


def _as_stored(texts: pl.Series, decimal: str | None) -> pl.Series:
    """Plain numbers are numbers, whatever the decimal mark of the cells with text."""
    if (is_number := texts.str.contains(PLAIN_NUMERAL)).all():
        return texts.cast(pl.Float64)
    return texts.str.replace(".", decimal or ".", literal=True).zip_with(is_number, texts)
