"""From the cells of the item columns to scores that start at 0."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.checks.strays import stray_scores
from itemfair.data.names import counted, fold, listing, people
from itemfair.data.reading.codes import BLANK, Code, Declared, Value, show
from itemfair.data.reading.column import Column, Metadata
from itemfair.data.reading.table import Table
from itemfair.data.scoring.key import mark_answers
from itemfair.data.study import Answers
from itemfair.errors import InputError, wrong_value
from itemfair.messages import Notice, info, opt

NOT_GIVEN, BLANK_CELL, MISSING_CODE, OMITTED, NOT_REACHED = range(-1, -6, -1)
"""Why a cell has no score of its own. `unanswered.settle` turns each into `MISSING` or 0."""

MAX_SCORE = 100
_MAX_OPTIONS = 30_000
_REASONS = {"omitted": OMITTED, "not_reached": NOT_REACHED, "missing": MISSING_CODE}


@dataclass(frozen=True)
class Rules:
    """How to score. `declared` holds the options missing, omitted and not_reached, by name."""

    declared: Mapping[str, Declared]
    order: Declared
    key: Mapping[str, Sequence[str]]
    reverse: Sequence[str]

    def blank_means(self, item: str) -> int:
        for option in ("omitted", "not_reached"):
            if BLANK in self.declared[option].codes(item, is_item=True):
                return _REASONS[option]
        return BLANK_CELL


@dataclass(frozen=True)
class Scores:
    """`cells` is items x people, and holds a score or one of the reasons for having none."""

    cells: Ints
    answers: Answers | None
    notices: list[Notice]


@dataclass
class _Item:
    """An item's distinct answers. `cells` indexes them, or is a reason for having none."""

    name: str
    values: list[Value]
    labels: list[str]
    counts: list[int]
    cells: Ints
    codes_found: Counter[str]
    scores: list[float] = field(default_factory=list)
    scale: tuple[float, float] | None = None
    rule: Literal["numbers", "key", "order"] = "numbers"
    order: Sequence[object] = ()


def score_items(table: Table, names: Sequence[str], rows: Ints, rules: Rules) -> Scores:
    items = []
    for name in names:
        named = [
            Code.parse(entry).text for entry in (*rules.key.get(name, ()), *_order_of(name, rules))
        ]
        column = table.column(name, keep=named).take(rows)
        item = _collect(column, rules)
        if name in table.not_given:
            item.cells[table.not_given[name][rows]] = NOT_GIVEN
        _score(item, column, rules)
        items.append(item)
    if rules.order.bare and not any(item.rule == "order" for item in items):
        raise InputError(
            f"{opt('order')} lists {listing(rules.order.bare)}, but no item has those answers.",
            "List the answers as the file spells them.",
        )
    _refuse_strays(items, rules)
    _refuse_misfit_key(items, rules)
    _find_scales([item for item in items if item.scale is None])

    cells = np.empty((len(items), len(rows)), np.int8)
    for item, row in zip(items, cells, strict=True):
        low, high = item.scale or (0, 1)
        points = [
            high - score if item.name in rules.reverse else score - low for score in item.scores
        ]
        row[:] = np.array([*points, *range(NOT_REACHED, 0)], np.int8).take(item.cells)
    return Scores(cells, _answers(items, rules), _notices(items, rules))


def _order_of(name: str, rules: Rules) -> list[object]:
    return rules.order.by_column.get(name, rules.order.bare)


def _collect(column: Column, rules: Rules) -> _Item:
    """Part an item's answers from its codes for no answer."""
    tally = column.tally()
    if len(tally.values) > _MAX_OPTIONS:
        raise InputError(
            f"{column.name} has {len(tally.values):,} different values.",
            f"Leave it out of {opt('items=')}.",
        )
    codes = {option: rules.declared[option].codes(column.name, is_item=True) for option in _REASONS}
    places, kept, found = [], list[int](), Counter[str]()
    for k, value in enumerate(tally.values):
        options = [option for option in _REASONS if column.is_named(value, codes[option])]
        if len(options) > 1:
            raise InputError(
                f"{column.name}: {show(value)} is declared in "
                f"{' and in '.join(map(opt, options))}.",
                "Keep one.",
                value,
            )
        if options or column.is_named(value, column.about.missing):
            places.append(_REASONS[options[0]] if options else MISSING_CODE)
            if places[-1] == MISSING_CODE:
                label = column.about.labels.get(value)
                found[show(value) + (f" {label!r}" if label else "")] += tally.counts[k]
        else:
            places.append(len(kept))
            kept.append(k)
    values = [tally.values[k] for k in kept]
    cells = tally.spread(places, BLANK_CELL, np.int16)
    return _Item(
        column.name,
        values,
        [*map(column.label, values)],
        [tally.counts[k] for k in kept],
        cells,
        found,
    )


def _score(item: _Item, column: Column, rules: Rules) -> None:
    if item.name in rules.key:
        if item.name in rules.order.by_column or item.name in rules.reverse:
            raise InputError(
                f"{item.name} has a key.",
                f"Leave it out of {opt('order=')} and {opt('reverse=')}.",
                item.name,
                "reverse" if item.name in rules.reverse else "order",
            )
        item.scores = list(mark_answers(column, item.values, rules.key[item.name]))
        item.scale, item.rule = (0, 1), "key"
        return
    words = [value for value in item.values if isinstance(value, str)]
    order = _order_of(item.name, rules)
    ranks = _ranks(item, column, order)
    # A bare list leaves alone the items of a mixed test that are plainly on another scale.
    if order and not (words or item.name in rules.order.by_column or any(ranks)):
        order = []
    if not order and words:
        order = _stored_order(item, column.about, words, rules)
        ranks = _ranks(item, column, order)
    if not order:
        item.scores = [float(value) for value in item.values]
        return
    for label, found in zip(item.labels, ranks, strict=True):
        if len(found) != 1:
            raise InputError(
                f"{item.name} has the answer {label!r}, which is {'twice' if found else 'not'} in "
                f"the order {listing(order)}.",
                f"Put it in {opt('order=')} once, or declare it with {opt('missing=')} or "
                f"{opt('omitted=')}.",
                label,
            )
    if len(order) > MAX_SCORE + 1:
        raise wrong_value("order", order, f"List at most {MAX_SCORE + 1} answers for {item.name}.")
    item.scores = [found[0] for found in ranks]
    item.scale, item.rule, item.order = (0, len(order) - 1), "order", order


def _ranks(item: _Item, column: Column, order: Sequence[object]) -> list[list[int]]:
    steps = [
        [
            Code.parse(each)
            for each in (step if isinstance(step, list | tuple) else str(step).split("|"))
        ]
        for step in order
    ]
    return [
        [k for k, codes in enumerate(steps) if column.is_named(value, codes)]
        for value in item.values
    ]


def _stored_order(item: _Item, about: Metadata, words: list[str], rules: Rules) -> list[object]:
    """The order that text answers carry with them. The alphabet is none."""
    if about.order:
        unscored = [
            code for each in rules.declared.values() for code in each.codes(item.name, is_item=True)
        ]
        return [level for level in about.order if not any(code.matches(level) for code in unscored)]
    if len(words) == len(item.values) and set(map(fold, words)) <= {"false", "true"}:
        return ["false", "true"]
    if len(words) < len(item.values):
        remedy = f"Correct it, or declare it with {opt('missing', words[0])} or {opt('omitted=')}."
    elif rules.key:
        remedy = f"Add the item to the {opt('key')}, or leave it out of {opt('items=')}."
    else:
        remedy = f"Give the right answers with {opt('key=')}, or their order with {opt('order=')}."
    raise InputError(
        f"{item.name} holds text, not scores: {listing(map(repr, words), 6)}.", remedy, words[0]
    )


def _refuse_strays(items: list[_Item], rules: Rules) -> None:
    plain = [item for item in items if item.rule == "numbers"]
    for item in plain:
        if fractions := [score for score in item.scores if score % 1]:
            raise InputError(
                f"{item.name} has the score {show(fractions[0])}, but scores are whole numbers.",
                f"List part scores from low to high, as in {opt('order', [0, 0.5, 1])}, or leave "
                f"the column out of {opt('items=')}.",
                fractions[0],
            )
    # OptionTable numbered from 1 can hide a code too, unlike the answers to a sum.
    numbered = [
        item
        for item in items
        if item.rule == "key"
        and item.values[:1] in ([0], [1])
        and not any(isinstance(value, str) for value in item.values)
        and set(item.values) <= {*range(10), 77, 88, 96, 97, 98, 99}
    ]
    for group in filter(None, (plain, numbered)):
        values = [[float(value) for value in item.values] for item in group]
        strays = stray_scores(values, [sum(item.counts) for item in group])
        found = {
            item.name: {value: item.counts[item.values.index(value)] for value in apart}
            for item, apart in zip(group, strays, strict=True)
            if apart
            and not (
                item.rule == "key" and any(item.scores[item.values.index(value)] for value in apart)
            )
            and rules.declared["missing"].by_column.get(item.name) != []
        }
        if found:
            name, first = next(iter(found.items()))
            codes = sorted({int(value) for apart in found.values() for value in apart})
            also = f" The same goes for {listing(list(found)[1:], 6)}." if len(found) > 1 else ""
            raise InputError(
                f"{name} has "
                f"{listing(f'{show(value)} ({people(n)})' for value, n in first.items())}, apart "
                f"from its other scores.{also}",
                f"Declare codes with {opt('missing', codes)}, or with {opt('omitted=')} if they "
                f"score 0. If they are real, list the scale with {opt('order=')}, or say "
                f"{opt('missing', {name: []})}.",
                codes,
            )


def _refuse_misfit_key(items: list[_Item], rules: Rules) -> None:
    if not rules.key:
        return
    keyed = [item for item in items if item.rule == "key" and item.values]
    chosen = {fold(text) for item in keyed for text in (*item.labels, *map(show, item.values))}
    for item in keyed:
        right = rules.key[item.name]
        if not any(item.scores) and not chosen & set(map(fold, right)):
            raise InputError(
                f"The key of {item.name} is {' or '.join(right)}, which nobody chose on any item. "
                f"Its answers are {listing(item.labels)}.",
                "Correct the key.",
                right,
                "key",
            )
    if unkeyed := [
        item.name
        for item in items
        if item.rule == "numbers" and item.values[:1] not in ([], [0]) and item.values != [1]
    ]:
        raise InputError(
            f"The key has no answer for {listing(unkeyed)}.",
            f"Add them to it, or leave them out of {opt('items=')}. An item that comes scored "
            f"must start at 0 or have an {opt('order=')}.",
            unkeyed,
            "key",
        )


def _find_scales(items: list[_Item]) -> None:
    """Give each item the commonest range in the test that holds its own.

    So a 1-5 item keeps its scale although nobody chose 5 or 1, and 1/2 is read like 0/1.
    """
    ranges = Counter((item.scores[0], item.scores[-1]) for item in items if len(item.scores) > 1)
    for item in items:
        low, high = (item.scores[0], item.scores[-1]) if item.scores else (0, 1)
        wider = [scale for scale in ranges if scale[0] <= low and high <= scale[1]]
        alone = (0, 1) if low >= 0 and high <= 1 else (low, high)
        item.scale = max(
            wider, key=lambda scale: (ranges[scale], scale[1] - scale[0], -scale[0]), default=alone
        )
        if (low, high) == (0, 1):
            item.scale = (0, 1)
        if item.scale[1] - item.scale[0] > MAX_SCORE:
            raise InputError(
                f"{item.name} runs from {show(low)} to {show(high)}, and an item may span at most "
                f"{MAX_SCORE} points.",
                f"Leave it out of {opt('items=')}, or declare its codes with {opt('missing=')}.",
            )


def _answers(items: list[_Item], rules: Rules) -> Answers | None:
    if not rules.key:
        return None
    codes = np.full((len(items[0].cells), len(items)), -1, np.int16)
    options: list[tuple[str, ...]] = [()] * len(items)
    key = options.copy()
    for j, item in enumerate(items):
        if item.rule == "key":
            codes[:, j] = np.maximum(item.cells, -1)
            options[j] = tuple(item.labels)
            key[j] = tuple(
                label for label, score in zip(item.labels, item.scores, strict=True) if score
            )
    return Answers(codes, tuple(options), tuple(key))


def _notices(items: list[_Item], rules: Rules) -> list[Notice]:
    kinds: dict[tuple[Any, ...], list[str]] = {}
    for item in items:
        kinds.setdefault((item.rule, item.scale, *map(str, item.order)), []).append(item.name)
    notices = []
    for (rule, (low, high), *order), names in kinds.items():
        how = "0 or 1" if high - low == 1 else f"0 to {show(high - low)}"
        how += f", from {show(low)} to {show(high)} in the data" if low else ""
        how = f"from 0 in the order {' < '.join(order)}" if order else how
        text = f"{counted(len(names), 'item is', 'items are')} scored {how}"
        text += " by the key" * (rule == "key")
        text += f": {listing(names, 8)}." if 2 * len(names) <= len(items) else "."
        notices.append(info("scored", text, names, rule=rule, low=low, high=high, order=order))
    if rules.reverse:
        text = f"Reversed within the range of the scale: {listing(rules.reverse, 50)}."
        notices.append(info("reversed", text, rules.reverse))
    if codes := sum((item.codes_found for item in items), Counter[str]()):
        found = listing(f"{code} ({count:,})" for code, count in sorted(codes.items()))
        text = f"Missing codes among the answers get no score: {found}."
        notices.append(info("missing_codes", text, answers=codes))
    return notices
