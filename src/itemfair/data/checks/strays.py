"""Finding missing-value codes that nobody declared, before they pass for scores or measures."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from itemfair.arrays import Floats, Ints

_FEW_ANSWERS = 30
_SMALL_CODES = (7, 8, 9)
_CODES = frozenset(
    [*_SMALL_CODES, 66, 77, 88, 666, 777, 888, 6666, 7777, 8888, 77777, 88888]
    + [10**digits - below for digits in range(2, 11) for below in (1, 2, 3, 4, 5)]
)


def _is_code(value: float) -> bool:
    return abs(value) in _CODES or value in (-1, -2, -3, -4, -5, -6)


def stray_scores(items: Sequence[Sequence[float]], n_answers: Sequence[int]) -> list[list[float]]:
    """For each item's sorted distinct values, those that stand apart from its other scores.

    A conventional code is apart after any gap, and another value after a gap wider than the scores
    on either side. A gap is forgiven where other items show that the scale runs through it.
    """
    pooled = {value for values in items for value in values}
    # A scale from -3 to 3 has negative scores. So few run -1, 0, 1 that these must be declared.
    floor = -max(pooled) if {-2, -1, 1, 2} <= pooled else 0
    scores = [[value for value in values if value >= 0] for values in items]
    reaches = np.array([(own[: _first_apart(own, ())] or [0])[-1] for own in scores])
    strays = []
    for values, own, n in zip(items, scores, n_answers, strict=True):
        forgiven = []
        for below, value in pairwise(own):
            if value - below == 1:
                continue
            share_through = (reaches >= value).mean()
            is_plainly_binary = below <= 1 and n >= _FEW_ANSWERS and _is_code(value)
            is_chance = (value - below == 2 or n < _FEW_ANSWERS) and share_through > 0
            if is_chance or (share_through >= 0.25 and not is_plainly_binary):
                forgiven.append(value)
        negative = [
            value
            for value in values
            if value < 0 and (value < floor or not _runs_to_zero(value, pooled))
        ]
        strays.append(negative + own[_first_apart(own, forgiven) :])
    return strays


def _runs_to_zero(value: float, pooled: set[float]) -> bool:
    return all(score in pooled for score in range(int(value), 0))


def _first_apart(scores: Sequence[float], forgiven: Sequence[float]) -> int:
    for k in range(1, len(scores)):
        gap = scores[k] - scores[k - 1]
        spans = (scores[k - 1] - scores[0] or 10, scores[-1] - scores[k])
        is_apart = gap > max(2, *spans) or (gap > 1 and all(map(_is_code, scores[k:])))
        if is_apart and scores[k] not in forgiven:
            return k
    return len(scores)


def stray_measures(values: Floats) -> tuple[dict[float, int], dict[float, int]]:
    """The conventional codes at either end of a covariate: those beyond belief, and the doubtful.

    Beyond belief are codes further from the other values than those are from each other, negative
    codes in a column that is otherwise positive, a heap on 99 or the like beyond a gap, and a
    rare 7, 8 or 9 after a list of answers that ends abruptly. Both come with counts.
    """
    if not (np.nanmax(values) in _CODES or _is_code(float(np.nanmin(values)))):
        return {}, {}
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low, high = 0, len(distinct)
    while low < high - 1 and distinct[low] < 0 and _is_code(distinct[low]):
        low += 1
    while high > low + 1 and distinct[high - 1] in _CODES:
        high -= 1
    # A run such as 6, 7, 8, 9 belongs to the column, and so does -2, -1, 0 unless it is lopsided.
    lopsided = distinct[low] >= 0 and distinct[high - 1] > 4 * distinct[0] ** 2
    while high < len(distinct) and distinct[high] - distinct[high - 1] <= 1:
        high += 1
    while low > 0 and distinct[low] - distinct[low - 1] <= 1 and not lopsided:
        low -= 1
    if high - low < 2:
        return {}, {}
    sure: dict[float, int] = {}
    doubtful: dict[float, int] = {}
    for k in (*range(low), *range(high, len(distinct))):
        is_sure = _beyond_belief(distinct[k], counts[k], distinct[low:high], counts[low:high])
        (sure if is_sure else doubtful)[float(distinct[k])] = int(counts[k])
    return sure, doubtful


def _beyond_belief(code: float, count: int, others: Floats, counts: Ints) -> bool:
    gap, span = max(code - others[-1], others[0] - code), others[-1] - others[0]
    if code in _SMALL_CODES:
        is_answer_list = others[0] in (0, 1) and span == len(others) - 1
        ends_abruptly = counts[-1] >= max(10, 0.05 * counts.sum())
        return bool(is_answer_list and ends_abruptly and count < 0.15 * counts.sum())
    if code < 0 <= others[0]:
        # Where the values thin out towards 0, the tail may simply go on below it.
        n_at_floor = counts[others <= others[0] + span / 20].sum()
        has_floor = n_at_floor >= max(5, 0.02 * counts.sum()) and (code <= -7 or span > 4 * code**2)
        return bool(has_floor or gap > max(3, span / 4) or count >= 5 + 2 * counts[0])
    if code % 100 > 95 and gap >= 5 and count >= 5:
        return True
    is_repeated_among_fractions = count > 2 and (others % 1 != 0).mean() > 0.5
    return bool(gap > span or (is_repeated_among_fractions and gap > span / 4))
