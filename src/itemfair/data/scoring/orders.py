"""Scoring answers by their place in an order, and what each place is worth."""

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
    # One list of scores from 0, or of ranges of codes, often serves items that end sooner.
    may_end_sooner = (item.points or [1])[0] == 0 or any(":" in str(step) for step in order)
    item.is_top_known = item.name in rules.order.by_column or not may_end_sooner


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
    """The steps' numbers, if they rise as scores do or fall evenly as those of a reversed scale.

    A step in words, such as "5 or more", continues evenly spaced numbers.
    """
    codes = {fold(label): code for code, label in column.about.labels.items()}
    texts = [
        str(step if isinstance(step, list | tuple) else codes.get(fold(step), step))
        for step in order
    ]
    numbers = np.array([as_number(text) for text in texts])
    if len(places := np.flatnonzero(~np.isnan(numbers))) < 2:
        return None
    rises = np.diff(numbers[places]) / np.diff(places)
    # Two falling numbers, such as 79 and 10, may be codes.
    if np.allclose(rises, rises[0]) and (rises[0] >= -1 or len(places) > 2) and rises[0]:
        line = numbers[places[0]] + rises[0] * (np.arange(len(order)) - places[0])
        has_codes = any(":" in text or "|" in text or text.startswith(("[", "(")) for text in texts)
        return None if has_codes else sorted(np.where(np.isnan(numbers), line, numbers).tolist())
    return numbers.tolist() if len(places) == len(order) and (rises > 0).all() else None


def _stored_order(item: Item, words: list[str], rules: Rules) -> list[object]:
    """The order that text answers carry with them. The alphabet is none."""
    if item.column.about.order:
        unscored = rules.codes(item.name)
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
