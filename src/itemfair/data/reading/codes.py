"""The values that an option names: codes, labels and ranges, for all items or per column."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from itemfair.data.names import entries, fold, select

Value = float | str
"""What a cell holds when it is not blank."""


def show(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def cell_text(cell: object) -> str:
    """A raw cell as a spreadsheet would show it."""
    is_blank = cell is None or cell != cell
    return "" if is_blank else show(cell if isinstance(cell, float) else str(cell))


def as_number(text: str) -> float:
    """The finite number that `text` spells, or NaN."""
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


@dataclass(frozen=True, eq=False)
class Code:
    """A value as a user names it: a number, a range such as 997:999 or 997:, a word or a label."""

    text: str
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def parse(cls, given: object) -> "Code":
        if given is None or given != given:
            return BLANK
        text = fold(given)
        if text in ("", "blank", "blanks"):
            return BLANK
        low, colon, high = text.partition(":")
        if colon:
            return cls(
                text, as_number(low) if low else -math.inf, as_number(high) if high else math.inf
            )
        number = float(given) if isinstance(given, bool) else as_number(text)
        return cls(text, number, number)

    def matches(self, value: Value, label: str | None = None) -> bool:
        if label is not None and fold(label) == self.text:
            return True
        return (
            fold(value) == self.text if isinstance(value, str) else self.low <= value <= self.high
        )


BLANK = Code("blank")


@dataclass(frozen=True)
class Declared:
    """What an option says of every item (`bare`), and of the columns that it names."""

    bare: list[object]
    by_column: dict[str, list[object]]

    @classmethod
    def parse(cls, option: str, given: object, columns: Sequence[str]) -> "Declared":
        """Read `[7, 9]`, `"7,9"`, `{"age": [997, 999]}` or `["7,9", "age=997,999"]`."""
        rules = list(given.items()) if isinstance(given, Mapping) else []
        bare = []
        for entry in [] if isinstance(given, Mapping) else entries(given):
            if isinstance(entry, str) and (rule := re.fullmatch(r"([^=<>]+)=(.*)", entry)):
                rules.append((rule[1], rule[2] or []))
            else:
                bare.append(entry)
        by_column: dict[str, list[object]] = {}
        for names, values in rules:
            for column in select(option, names, columns):
                by_column.setdefault(column, []).extend(_separate(entries(values)))
        return cls(_separate(bare), by_column)

    def codes(self, column: str, *, is_item: bool) -> list[Code]:
        named = [*(self.bare if is_item else ()), *self.by_column.get(column, ())]
        return [Code.parse(value) for value in named]


def _separate(values: list[object]) -> list[object]:
    """Cut at commas, except in a list of several labels, where a comma is part of its label."""
    separate: list[object] = []
    for value in values:
        parts = value.split(",") if isinstance(value, str) else []
        if len(parts) > 1 and (len(values) == 1 or not any(map(math.isnan, map(as_number, parts)))):
            separate += [part for part in parts if part.strip()]
        else:
            separate.append(value)
    return separate
