"""From the cells of the item columns to scores from 0, and the points that they stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.checks.codes import refuse_strays
from itemfair.data.checks.labels import check_labels
from itemfair.data.names import counted, listing
from itemfair.data.reading.codes import as_number, show
from itemfair.data.scoring.item import Item
from itemfair.data.scoring.marking import mark_item, refuse_misfit_key
from itemfair.data.scoring.orders import rank_item
from itemfair.data.scoring.rules import NOT_REACHED, Rules
from itemfair.data.scoring.scales import find_scales
from itemfair.data.study import Answers
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt


@dataclass(frozen=True)
class Scores:
    """`cells` is items x people, and holds a score or one of the reasons for having none.

    `points` is items x scores, and `tops` has each scale's highest score, or 0 where only the
    answers can tell.
    """

    cells: Ints
    points: Floats
    tops: Ints
    answers: Answers | None
    notices: list[Notice]


def score_items(
    items: list[Item], rules: Rules, versions: dict[str, Ints], scales: Iterable[Sequence[str]]
) -> Scores:
    """`versions` has the people who took each version that the key names."""
    doubts = []
    for item in items:
        if item.name in rules.key:
            doubts += mark_item(item, rules, versions)
        else:
            rank_item(item, rules)
        check_labels(item, rules)
    if rules.order.bare and not any(item.rule == "order" for item in items):
        raise InputError(
            f"{opt('order')} lists {listing(rules.order.bare)}, but no item has those answers.",
            "List the answers as the file spells them.",
        )
    # Scales may well differ in their range.
    parts = [[item for item in items if item.name in own] for own in map(set, scales)] or [items]
    for part in parts:
        refuse_strays(part, rules)
    if rules.key:
        refuse_misfit_key(items, rules)
    for part in parts:
        find_scales([item for item in part if item.scale is None], rules)

    cells, points = np.empty((len(items), len(items[0].cells)), np.int8), []
    for item, row in zip(items, cells, strict=True):
        low, high = item.scale or (0, 1)
        own = np.array(item.points or np.arange(low, max(high, low + 1) + 1), dtype=float)
        scores = [score - low for score in item.scores]
        if item.name in rules.reverse:
            scores, own = [high - score for score in item.scores], own[0] + own[-1] - own[::-1]
        row[:] = np.array([*scores, *range(NOT_REACHED, 0)], np.int8).take(item.cells)
        points.append(own)
    width = max(map(len, points))
    table = np.array(
        [np.append(own, own[-1] + np.arange(1, width - len(own) + 1)) for own in points]
    )
    tops = np.array(
        [
            (len(own) - 1) * (item.is_top_known or item.name in rules.reverse)
            for item, own in zip(items, points, strict=True)
        ]
    )
    return Scores(
        cells, table, tops, _answers(items, rules), _notices(items, points, rules) + doubts
    )


def _answers(items: list[Item], rules: Rules) -> Answers | None:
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


def _notices(items: list[Item], points: Sequence[Floats], rules: Rules) -> list[Notice]:
    kinds: dict[tuple[Any, ...], list[str]] = {}
    for item, own in zip(items, points, strict=True):
        # Where every step has its own codes, as in TIMSS, they would split the items without end.
        is_plain = not any(isinstance(step, list) for step in item.order)
        is_said = not is_plain or item.points == [as_number(str(step)) for step in item.order]
        order = [] if is_said else list(map(str, item.order))
        kinds.setdefault((item.rule, *own[[0, -1]], len(own), *order), []).append(item.name)
    notices = []
    for (rule, low, high, n_scores, *order), names in kinds.items():
        how = f"{show(low)} {'or' if n_scores == 2 else 'to'} {show(high)}"
        how += f" in {n_scores - 1} steps" * bool(high - low != n_scores - 1 > 1)
        how += f", in the order {' < '.join(order)}" * bool(order)
        text = f"{counted(len(names), 'item is', 'items are')} scored {how}"
        text += " by the key" * (rule == "key")
        text += f": {listing(names, 8)}." if 2 * len(names) <= len(items) else "."
        notices.append(info("scored", text, names, rule=rule, low=low, high=high, order=order))
    if rules.reverse:
        text = f"Reversed within the range of the scale: {listing(rules.reverse, 50)}."
        notices.append(info("reversed", text, rules.reverse))
    return notices
