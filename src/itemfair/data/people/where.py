"""The row filter: conditions on columns, joined by "and". It is parsed, never run as code."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from itemfair.arrays import Mask
from itemfair.data.names import entries, select_one
from itemfair.data.reading.codes import BLANK, Code, as_number
from itemfair.data.reading.column import Column
from itemfair.errors import InputError, opt

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|==|!=|=|<|>|\snot in\s|\sin\s)\s*(.+)", re.IGNORECASE)
_OUTSIDE_QUOTES = r"""(?:(?<!\w)"[^"]*"|(?<!\w)'[^']*'|(?!{0}).)+"""
_AND = r"\s+(?:and|&&?)\s+"


def rows_where(where: object, columns: Sequence[str], read: Callable[..., Column]) -> Mask:
    """The rows that meet every condition. A blank meets none, unless the word blank names it."""
    met = []
    for name, operator, values in _conditions(where):
        column = read(select_one("where", name, columns), as_labels=operator not in _ORDERINGS)
        if operator in _ORDERINGS:
            bound = as_number(str(values[0]))
            if math.isnan(bound):
                raise InputError(
                    f"{opt('where')}: {name} {operator} needs a number, not {values[0]!r}.",
                    "Filter on text with = or in.",
                    values[0],
                )
            numbers = column.only_numbers(f"Declare it with {opt('missing=')}, or use = or in.")
            met.append(_ORDERINGS[operator](numbers, bound))
            continue
        named = np.zeros(len(column.numbers), bool)
        for value in values:
            named |= (holders := _holders(column, value))
            if Code.parse(value) != BLANK and not holders.any():
                raise InputError(
                    f"{opt('where')}: {column.name} is never {value!r}.",
                    f"Use one of its values: {column.describe(column.tally())}.",
                    value,
                )
        met.append(~named & ~column.is_blank if operator in ("!=", "not in") else named)
    return np.logical_and.reduce(met)


def _holders(column: Column, value: object) -> Mask:
    """1.10 is not 1.1 in a column that has both."""
    if (code := Code.parse(value)) == BLANK:
        return column.is_blank | column.holds([code])
    if column.spells(code.text):
        return column.holds([Code(code.text)])
    numbers = (column.numbers == code.low) & (code.low == code.high)
    return numbers if numbers.any() else column.holds([code])


def _conditions(where: object) -> list[tuple[str, str, list[object]]]:
    if isinstance(where, Mapping):
        return [(name, "in", entries(values)) for name, values in where.items()]
    conditions = []
    for text in [part for entry in entries(where) for part in _split(str(entry), _AND)]:
        found = _CONDITION.fullmatch(text)
        if not found or len(_split(found[3], r"\s+or\s+\S+\s*[=<>!]|\|")) > 1:
            raise InputError(
                f"{opt('where')}: cannot read {text!r}.",
                "Write conditions such as grade = 8, age >= 13 or form in (A, B), joined by and.",
            )
        operator = found[2].strip().lower()
        values = _split(found[3].strip("()[]"), ",") if operator.endswith("in") else [found[3]]
        conditions.append((_unquoted(found[1]), operator, list[object](map(_unquoted, values))))
    return conditions


def _split(text: str, separator: str) -> list[str]:
    """Cut at a separator that stands outside quotes."""
    parts = re.findall(
        f"({_OUTSIDE_QUOTES.format(separator)})(?:{separator})?", text, re.IGNORECASE
    )
    return [part.strip() for part in parts] or [text]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text
