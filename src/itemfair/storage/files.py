"""Writers of the CSV and JSON files in a result folder."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import itemfair
from itemfair.data.study import Study
from itemfair.storage.folder import Writer

RESULTS_FORMAT = 1
_FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"


def csv_writer(table: pl.DataFrame) -> Writer:
    """Write UTF-8 that spreadsheets recognise; text that one would run gets a leading quote."""

    def write(path: Path) -> None:
        texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
        safe = table.with_columns(_as_text(pl.col(name)).alias(name) for name in texts)
        safe.columns = pl.select(_as_text(pl.lit(pl.Series(table.columns)))).to_series().to_list()
        # The byte-order mark trips up other readers, so it is there only where Excel needs it.
        needs_mark = not "".join(table.columns).isascii() or any(
            table[name].str.contains(r"[^\x00-\x7f]").any() for name in texts
        )
        safe.fill_nan(None).write_csv(path, include_bom=needs_mark)

    return write


def optional_csv(name: str, table: pl.DataFrame | None) -> dict[str, Writer]:
    return {} if table is None else {name: csv_writer(table)}


def results_writer(
    kind: str, study: Study | None, settings: Mapping[str, Any], content: Mapping[str, Any]
) -> Writer:
    """Write results.json: what was run, on what, by which version, and what came out."""
    document: dict[str, Any] = {
        "format": "itemfair-results",
        "format_version": RESULTS_FORMAT,
        "itemfair_version": itemfair.__version__,
        "kind": kind,
        "settings": settings,
    }
    if study is not None:
        document["input"] = {
            "name": study.source.name,
            "sha256": study.source.sha256,
            "rows": study.source.n_rows,
            "options": study.source.options,
            "group": study.group,
            "people": dict(zip(study.labels, np.bincount(study.groups), strict=True)),
            "data_check": study.check,
        }

    def write(path: Path) -> None:
        text = json.dumps(_plain(document | dict(content)), indent=1, allow_nan=False)
        path.write_text(text + "\n", encoding="utf-8")

    return write


def _as_text(column: pl.Expr) -> pl.Expr:
    runs = column.str.contains(_FORMULA_START) & ~column.str.contains(r"^-?\d+(\.\d+)?$")
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    column = column.str.replace_all(r"([;\r\n][\s\"]*)([=+\-@])", "${1}'${2}")
    return pl.when(runs).then(pl.lit("'") + column).otherwise(column)


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN or infinity: NaN becomes null, and infinity the text "inf"."""
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
