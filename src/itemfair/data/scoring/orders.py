"""Scoring answers by their place in an order, and what each place is worth."""

import math
from collections.abc import Sequence

import numpy as np

from itemfair.data.names import fold, listing
from itemfair.data.reading.codes import Code, as_number
from itemfair.data.reading.column import Column
from itemfair.data.scoring.item import Item
from itemfair.data.scoring.rules import MAX_SCORE, Rules
from itemfair.errors import InputError, opt, wrong_value


def rank_item(item: Item, rules: Rules) -> None:
    """Without an order that concerns it, an item's numbers are its scores."""
    words = [value for value in item.values if isinstance(value, str)]
    order = rules.order_of(item.name)
    ranks = _ranks(item, order)
    # A bare list leaves alone the items of a mixed test that are plainly on another scale.
    if order and not (words or item.name in rules.order.by_column or any(ranks)):
        order = []
    if not order and words:
        order = _stored_order(item, words, rules)
        ranks = _ranks(item, order)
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
    item.points = _own_points(item.column, order)


def _ranks(item: Item, order: Sequence[object]) -> list[list[int]]:
    column = item.column
    steps = [[Code.parse(each) for each in column.either(step)] for step in order]
    spellings = [{code.text for code in codes} for codes in steps]
    return [
        [k for k, texts in enumerate(spellings) if fold(label) in texts]
        or [k for k, codes in enumerate(steps) if column.is_named(value, codes)]
        for value, label in zip(item.values, item.labels, strict=True)
    ]


def _own_points(column: Column, order: Sequence[object]) -> list[float] | None:
    """The steps' numbers, if they rise as scores do or fall as those of a reversed scale."""
    codes = {fold(label): code for code, label in column.about.labels.items()}
    numbers = [
        math.nan if isinstance(step, list | tuple) else as_number(str(codes.get(fold(step), step)))
        for step in order
    ]
    rises = np.diff(numbers)
    is_reversed = len(rises) and -1 <= rises[0] < 0 and np.allclose(rises, rises[0])
    return sorted(numbers) if len(rises) and ((rises > 0).all() or is_reversed) else None


def _stored_order(item: Item, words: list[str], rules: Rules) -> list[object]:
    """The order that text answers carry with them. The alphabet is none."""
    if item.column.about.order:
        unscored = [
            code for each in rules.declared.values() for code in each.codes(item.name, is_item=True)
        ]
        return [
            level
            for level in item.column.about.order
            if not any(code.matches(level) for code in unscored)
        ]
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
