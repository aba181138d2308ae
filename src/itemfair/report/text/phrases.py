"""Numbers, names and notes as they stand in a sentence or a cell."""

import math
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from itemfair.data.names import listing
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Grid
from itemfair.results.study import StudySummary
from itemfair.stats.pvalues import ADJUSTMENTS

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_CODE = re.compile(r"[-+]?[\d.,]+|yes|no|true|false", re.IGNORECASE)


def printable(text: str) -> str:
    """Replace the control characters with which a name could steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def format_number(value: float | None, spec: str = "z.2f") -> str:
    return "" if value is None or math.isnan(value) else format(value, spec)


def frame_grid(frame: pl.DataFrame) -> Grid:
    rows = [
        [format_number(v, ".3f") if isinstance(v, float) else str(v or "") for v in row]
        for row in frame.iter_rows()
    ]
    return Grid(
        frame.columns, rows, [name for name, kind in frame.schema.items() if kind.is_numeric()]
    )


def format_p(p: float | None) -> str:
    return "<.001" if p is not None and p < 0.001 else format_number(p, ".3f").removeprefix("0")


def state_p(settings: Mapping[str, Any], p: float) -> str:
    name = "p" if settings["adjust"] == "none" else "adjusted p"
    return f"{name} < .001" if p < 0.001 else f"{name} = {format_p(p)}"


def group_names(study: StudySummary) -> dict[str, str]:
    """What to call each label, the reference first. A code such as 2 is named with its column."""
    coded = any(_CODE.fullmatch(label) for label in study.labels)
    return {label: f"{study.group} {label}" if coded else label for label in study.labels}


def comparison(study: StudySummary) -> str:
    """Who is compared with whom."""
    reference, focal = group_names(study).values()
    opening = f"By {study.group}, " if focal == study.focal else ""
    return f"{opening}{focal} (focal) against {reference}"


def data_check(study: StudySummary, spell: Spelling) -> str:
    return "\n".join(sentences(study.notices, spell))


def describe_level(settings: Mapping[str, Any]) -> str:
    level = f"{settings['alpha']:g}".removeprefix("0")
    return f"{ADJUSTMENTS[settings['adjust']]} p < {level}"


def grouped_notes(table: pl.DataFrame) -> list[str]:
    """Each note of an item table once, with the items that it concerns."""
    concerned: dict[str, list[str]] = {}
    for item, note in table.select("item", "note").iter_rows():
        for part in filter(None, note.split("; ")):
            concerned.setdefault(part, []).append(item)
    return [
        f"{'All items' if len(items) == table.height else listing(items)}: {note}."
        for note, items in concerned.items()
    ]
