"""Data frames and matrices that R saved, with the labels that its haven package keeps."""

import warnings
from collections.abc import Sequence
from typing import Any

from itemfair.data.names import listing, tidy
from itemfair.data.reading.codes import Code
from itemfair.data.reading.column import Metadata
from itemfair.data.reading.frames import read_frame
from itemfair.data.reading.signatures import unreadable
from itemfair.data.reading.table import Table
from itemfair.data.reading.workbook import named_sheets
from itemfair.errors import InputError, opt


def read_r(
    name: str,
    content: bytes,
    wanted: Sequence[str],
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
) -> Table:
    frames = saved_frames(name, content, encoding)
    names = named_sheets(name, list(frames), sheet)
    names = [each for each in names if set(wanted) & set(frames[each].columns)] or names
    if len(names) > 1:
        raise InputError(
            f"{name} holds the tables {listing(names)}.", f"Name one with {opt('sheet=')}."
        )
    frame = frames[names[0]]
    table = read_frame(name, frame, (), decimal)
    table.about |= frame.attrs.get("about", {})
    return table


def saved_frames(name: str, content: bytes, encoding: str | None = None) -> dict[str, Any]:
    import pandas as pd
    import rdata

    # By the identity of a vector, which the entry keeps alive until its frame is built.
    labelled: dict[int, tuple[Any, Metadata]] = {}

    def vector(values: Any, attributes: Any) -> Any:
        labelled[id(values)] = values, _haven_metadata(attributes)
        return values

    def frame(columns: Any, attributes: Any) -> Any:
        made = rdata.conversion.DEFAULT_CLASS_MAP["data.frame"](columns, attributes)
        found = {tidy(n): labelled[id(v)][1] for n, v in columns.items() if id(v) in labelled}
        made.attrs["about"] = found
        return made

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "haven_labelled": vector, "data.frame": frame}
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(content)
            saved = rdata.conversion.convert(parsed, classes, default_encoding=encoding or "utf-8")
    except Exception as error:
        # The library has no error of its own, and a damaged file can raise any.
        raise unreadable(name, error) from error
    frames = {}
    for key, each in (saved if isinstance(saved, dict) else {name: saved}).items():
        if hasattr(each, "to_pandas") and each.ndim == 2:
            each = each.to_pandas()
        if isinstance(each, pd.DataFrame):
            frames[str(key)] = each
    if not frames:
        raise InputError(f"{name} holds no data frame.", "Save one with saveRDS in R.")
    return frames


def _haven_metadata(attributes: Any) -> Metadata:
    labels = attributes.get("labels")
    pairs = (
        ()
        if labels is None
        else zip(labels.values.tolist(), labels[labels.dims[0]].values, strict=True)
    )
    missing = [Code.parse(code) for code in attributes.get("na_values", ())]
    if (ends := attributes.get("na_range")) is not None:
        missing.append(Code("", *map(float, ends)))
    title = tidy(next(iter(attributes.get("label", ())), ""))
    return Metadata(
        {code: tidy(label) for code, label in pairs if code == code}, tuple(missing), title=title
    )
