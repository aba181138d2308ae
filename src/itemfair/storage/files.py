"""Writers of the CSV and JSON files in a result folder."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import itemfair
from itemfair.data.source import as_json
from itemfair.storage.folder import Writer

RESULTS, RESULTS_FORMAT = "itemfair-results", 2
_FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"


def csv_writer(table: pl.DataFrame) -> Writer:
    """Write UTF-8 that spreadsheets recognise; text that one would run gets a leading quote."""

    def write(path: Path) -> None:
        # Columns go by their places, as Polars would read the name ^a$ as a pattern.
        safe = pl.DataFrame([column.alias(str(k)) for k, column in enumerate(table)]).fill_nan(None)
        texts = [name for name, dtype in safe.schema.items() if dtype == pl.String]
        # The byte-order mark trips up other readers, so it is there only where Excel needs it.
        needs_mark = not "".join(table.columns).isascii() or any(
            safe[name].str.contains(r"[^\x00-\x7f]").any() for name in texts
        )
        safe = safe.with_columns(_as_text(pl.col(name)).alias(name) for name in texts)
        safe.columns = pl.select(_as_text(pl.lit(pl.Series(table.columns)))).to_series().to_list()
        safe.write_csv(path, include_bom=needs_mark)

    return write


def results_writer(kind: str, settings: Mapping[str, Any], content: Mapping[str, Any]) -> Writer:
    """Write results.json: what was run, by which version, and what came out."""
    about = {"format": RESULTS, "format_version": RESULTS_FORMAT}
    about |= {"itemfair_version": itemfair.__version__, "kind": kind, "settings": settings}
    return json_writer(about | with_types(content))


def with_types(content: Mapping[str, Any]) -> dict[str, Any]:
    """Rows of JSON do not show the type of a column that is empty or null."""
    tables = {name: each for name, each in content.items() if isinstance(each, pl.DataFrame)}
    types = {name: {c.name: str(c.dtype) for c in table} for name, table in tables.items()}
    return {**content, "types": types}


def json_writer(content: Mapping[str, Any]) -> Writer:
    def write(path: Path) -> None:
        path.write_text(_lines(_plain(content)) + "\n", encoding="utf-8")

    return write


def _lines(value: Any) -> str:
    """JSON with a line for each key and each row, and none for each number of a figure."""
    if isinstance(value, dict):
        return "{\n" + ",\n".join(f"{json.dumps(k)}: {_lines(v)}" for k, v in value.items()) + "\n}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n " + ",\n ".join(json.dumps(row, allow_nan=False) for row in value) + "\n]"
    return json.dumps(value, allow_nan=False)


def _as_text(column: pl.Expr) -> pl.Expr:
    runs = column.str.contains(_FORMULA_START) & ~column.str.contains(r"^-?\d+(\.\d+)?$")
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    column = column.str.replace_all(r"([;\r\n][\s\"]*)([=+\-@])", "${1}'${2}")
    return pl.when(runs).then(pl.lit("'") + column).otherwise(column)


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN or infinity: NaN becomes null, and infinity the text "inf"."""
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else as_json(value)
