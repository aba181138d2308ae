"""The values that an option names: codes, labels and ranges, for all items or per column."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from itemfair.data.names import entries, fold, select
from itemfair.errors import InputError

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
    return number if math.isfinite(number) and "_" not in text else math.nan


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
        if not isinstance(value, str):
            return self.low <= value <= self.high
        word = fold(value)
        # Stata's and SAS's missing values, such as .a, may be named without their dot.
        letter = word[1] if re.fullmatch(r"\.[a-z]", word) else word
        return self.text in (word, letter) or self.low <= as_number(word) <= self.high


BLANK = Code("blank")


@dataclass(frozen=True)
class Declared:
    """What an option says of every item (`bare`), and of the columns that it names."""

    bare: list[object]
    by_column: dict[str, list[object]]
    rules: Sequence[tuple[list[str], list[object]]] = ()
    """The columns and values of `by_column`, grouped as they were given."""

    @classmethod
    def parse(
        cls,
        option: str,
        given: object,
        columns: Sequence[str],
        parts: Mapping[str, list[str]] | None = None,
    ) -> "Declared":
        """Read `[7, 9]`, `"7,9"`, `{"age": [997, 999]}` or `["7,9", "age=997,999"]`.

        A column that was split stands for its `parts`.
        """
        given_rules = list(given.items()) if isinstance(given, Mapping) else []
        bare = []
        for entry in [] if isinstance(given, Mapping) else entries(given):
            rule = re.fullmatch(r"([^=<>]+)=(.*)", entry) if isinstance(entry, str) else None
            # In an order, x=1 may be an answer. Elsewhere it must name a column, so typos stop.
            if rule and (option != "order" or _names_columns(rule[1], columns)):
                given_rules.append((rule[1], rule[2] or []))
            else:
                bare.append(entry)
        rules = [
            (select(option, n, columns), _separate(option, entries(v))) for n, v in given_rules
        ]
        rules = [
            ([*dict.fromkeys(p for n in own for p in (parts or {}).get(n, [n]))], v)
            for own, v in rules
        ]
        by_column: dict[str, list[object]] = {}
        for names, values in rules:
            for column in names:
                by_column.setdefault(column, []).extend(values)
        return cls(_separate(option, bare), by_column, rules)

    def codes(self, column: str, *, is_item: bool) -> list[Code]:
        named = [*(self.bare if is_item else ()), *self.by_column.get(column, ())]
        return [Code.parse(value) for value in named]


def _names_columns(text: str, columns: Sequence[str]) -> bool:
    try:
        return bool(select("order", text, columns))
    except InputError:
        return False


def _separate(option: str, values: list[object]) -> list[object]:
    """Cut at commas, except in a list of several labels, where a comma is part of its label."""
    if option == "order" and len(values) > 1:
        return values
    separate: list[object] = []
    for value in values:
        parts = value.split(",") if isinstance(value, str) else []
        if len(parts) > 1 and (len(values) == 1 or not any(map(math.isnan, map(as_number, parts)))):
            separate += [part for part in parts if part.strip()]
        else:
            separate.append(value)
    return separate
