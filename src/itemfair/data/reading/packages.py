"""SPSS, Stata and SAS files, with their value labels and their reasons for a missing value."""

import io
from collections.abc import Callable
from typing import Any

import polars as pl

from itemfair.data.names import tidy
from itemfair.data.reading.codes import Code, Value
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.signatures import unreadable
from itemfair.data.reading.table import Table

PACKAGES = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def read_package(
    name: str, content: bytes, kind: str, encoding: str | None, decimal: str | None
) -> Table:
    import pyreadstat

    def read(encoding: str | None) -> tuple[dict[str, list[Any]], Any]:
        return getattr(pyreadstat, f"read_{kind}")(
            io.BytesIO(content),
            output_format="dict",
            encoding=encoding,
            disable_datetime_conversion=True,
            **({} if kind == "xport" else {"user_missing": True}),
        )

    def redecoded(text: str) -> str:
        return text.encode("latin-1").decode(encoding or "utf-8", "replace")

    try:
        try:
            return _as_table(name, *read(encoding), decimal, str)
        except (pyreadstat.ReadstatError, UnicodeError):
            # pyreadstat cannot pass over one bad byte. As Latin-1, every byte comes through.
            table = _as_table(name, *read("latin1"), decimal, redecoded)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, LookupError) as error:
        raise unreadable(name, error) from error
    table.set_aside_undecoded(encoding)
    return table


def _as_table(
    name: str,
    columns: dict[str, list[Any]],
    meta: Any,
    decimal: str | None,
    decoded: Callable[[str], str],
) -> Table:
    series, about = list[pl.Series](), {}
    for column in list(columns):
        # Stata's .a to .z and SAS's .A to .Z come as letters among the numbers.
        letters = meta.missing_user_values.get(column, ())

        def value(cell: Any, letters: Any = letters) -> Value:
            return (
                f".{cell}" if cell in letters else decoded(cell) if isinstance(cell, str) else cell
            )

        cells = columns.pop(column)
        if letters or (decoded is not str and meta.readstat_variable_types[column] == "string"):
            cells = [None if cell is None else str(value(cell)) for cell in cells]
        series.append(pl.Series(str(len(series)), cells, strict=False))
        missing = [
            Code.parse(value(each["lo"]))
            if isinstance(each["lo"], str)
            else Code("", each["lo"], each["hi"])
            for each in meta.missing_ranges.get(column, ())
        ]
        missing += [Code.parse(value(letter)) for letter in letters]
        stored = meta.variable_value_labels.get(column, {})
        labels = {value(code): tidy(decoded(label)) for code, label in stored.items()}
        title = tidy(decoded(meta.column_names_to_labels.get(column) or ""))
        about[decoded(column)] = Metadata(labels, tuple(missing), title=title)
    table = Table.of(name, list(about), pl.DataFrame(series), decimal=decimal or ".")
    table.about = about
    return table
