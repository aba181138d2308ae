"""Names and notes as they stand in a sentence or a cell."""

import re
from collections.abc import Iterable

import polars as pl

from itemfair.data.names import listing
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Grid
from itemfair.results.comparison import ACTIONS
from itemfair.results.study import StudySummary

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_CODE = re.compile(r"[-+]?[\d.,]+|yes|no|true|false", re.IGNORECASE)


def printable(text: str) -> str:
    """Replace the control characters with which a name could steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def group_names(study: StudySummary) -> dict[str, str]:
    """What to call each label, the reference first. A code such as 2 is named with its column."""
    coded = any(_CODE.fullmatch(label) for label in study.labels)
    return {label: f"{study.group} {label}" if coded else label for label in study.labels}


def comparison(study: StudySummary) -> str:
    """Who is compared with whom."""
    reference, focal = group_names(study).values()
    opening = f"By {study.group}, " if focal == study.focal else ""
    scale = "" if study.scale is None else f" on scale {study.scale}"
    return f"{opening}{focal} (focal) against {reference}{scale}"


def count_actions(table: pl.DataFrame) -> str:
    """A sentence to follow another, or nothing for results saved without actions."""
    if "action" not in table.columns:
        return ""
    review, keep, undecided = ((table["action"] == action).sum() for action in ACTIONS)
    return f" Review {review}, keep {keep}, undecided {undecided}."


def with_actions(grid: Grid, actions: Iterable[str] | None) -> Grid:
    """A table of items with what to do about each as its second column."""
    if actions is None:
        return grid
    rows = [(row[0], action, *row[1:]) for row, action in zip(grid.rows, actions, strict=True)]
    return Grid((grid.headers[0], "action", *grid.headers[1:]), rows, grid.numbers)


def data_check(study: StudySummary, spell: Spelling) -> str:
    return "\n".join(sentences(study.notices, spell))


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
