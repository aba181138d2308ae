"""One item's column, parted into answers and reasons for having none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from itemfair.arrays import Ints, Mask
from itemfair.data.names import fold
from itemfair.data.reading.cells import PLAIN_NUMERAL
from itemfair.data.reading.codes import Value, show
from itemfair.data.reading.column import Column
from itemfair.data.reading.table import Table
from itemfair.data.scoring.rules import BLANK_CELL, MISSING_CODE, NOT_GIVEN, REASONS, Rules
from itemfair.errors import InputError, opt

_MAX_OPTIONS = 30_000


@dataclass
class Item:
    """An item's distinct answers. `cells` indexes them, or is a reason for having none.

    `column` is kept for its words and labels, without its cells. `unanswered` are the values that
    are no answers, and `coded` has the people who hold each missing code. `scores` run from one end
    of the `scale` to the other, and `points` are what its steps are worth where they are not those
    numbers. The top of the scale counts though nobody has it, if it `is_top_known`.
    """

    column: Column
    values: list[Value]
    labels: list[str]
    counts: list[int]
    cells: Ints
    unanswered: list[Value]
    coded: dict[str, Ints]
    scores: list[float] = field(default_factory=list)
    scale: tuple[float, float] | None = None
    points: Sequence[float] | None = None
    is_top_known: bool = True
    rule: Literal["numbers", "key", "order"] = "numbers"
    order: Sequence[object] = ()

    @property
    def name(self) -> str:
        return self.column.name

    def leave_out(self, absent: Mask) -> None:
        """These people gave no answer, so only the missing codes need counting again."""
        places = np.cumsum(~absent) - 1
        self.cells = self.cells[~absent]
        self.coded = {code: places[who[~absent[who]]] for code, who in self.coded.items()}


def collect(table: Table, name: str, rows: Ints, rules: Rules) -> Item:
    """Answers that a key marks are labels, and so are those of an order that lists 01 or 1.10."""
    keys = [answer for right in rules.key.get(name, {}).values() for answer in right]
    texts = map(str, (*keys, *rules.order_of(name)))
    named = [fold(part) for text in texts for part in (text, *text.split("|")) if part.strip()]
    has_codes = any(_is_code(text) for text in named)
    column = table.column(name, named, as_labels=bool(keys) or has_codes).take(rows)
    tally = column.tally()
    if len(tally.values) > _MAX_OPTIONS:
        raise InputError(
            f"{name} has {len(tally.values):,} different values.",
            f"Leave it out of {opt('items=')}.",
        )
    codes = {option: rules.declared[option].codes(name, is_item=True) for option in REASONS}
    places, kept, coded = [], list[int](), dict[str, Ints]()
    for k, value in enumerate(tally.values):
        options = [option for option in REASONS if column.is_named(value, codes[option])]
        if len(options) > 1:
            raise InputError(
                f"{name}: {show(value)} is declared in {' and in '.join(map(opt, options))}.",
                "Keep one.",
                value,
            )
        if options or column.is_named(value, column.about.missing):
            places.append(REASONS[options[0]] if options else MISSING_CODE)
            if places[-1] == MISSING_CODE:
                coded[with_label(column, value)] = np.flatnonzero(tally.index == k)
        else:
            places.append(len(kept))
            kept.append(k)
    values, cells = [tally.values[k] for k in kept], tally.spread(places, BLANK_CELL, np.int16)
    if name in table.not_given:
        cells[table.not_given[name][rows]] = NOT_GIVEN
    counts, bare = [tally.counts[k] for k in kept], replace(column, numbers=np.empty(0), word=None)
    unanswered = [value for value, place in zip(tally.values, places, strict=True) if place < 0]
    return Item(bare, values, [*map(column.label, values)], counts, cells, unanswered, coded)


def _is_code(text: str) -> bool:
    return bool(re.fullmatch(r"[-+\d.,e ']*\d[.,]?", text)) and not re.match(PLAIN_NUMERAL, text)


def with_label(column: Column, value: Value) -> str:
    label = column.about.labels.get(value)
    return show(value) + (f" {label!r}" if label else "")
