"""Finding missing-value codes that nobody declared, before they pass for scores or measures."""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Floats, Ints

_SMALL_CODES = (7, 8, 9)
_CODES = frozenset(
    [*_SMALL_CODES, 66, 77, 88, 666, 777, 888, 6666, 7777, 8888, 77777, 88888]
    + [10**digits - below for digits in range(2, 11) for below in (1, 2, 3, 4, 5)]
)


def _is_code(value: float) -> bool:
    return abs(value) in _CODES or value in (-1, -2, -3, -4, -5, -6)


def stray_scores(items: Sequence[Sequence[float]]) -> list[list[float]]:
    """For each item's sorted distinct values, those that stand apart from its other scores.

    A conventional code is apart after any gap, and another value after a gap as wide as the scale.
    A gap is forgiven where other items show that the scale runs through it.
    """
    reaches = np.array([_reach(values) for values in items])
    strays = []
    for values in items:
        lowest = min((value for value in values if value >= 0), default=0)
        # A scale from -3 to 3 has negative scores; so few have -1, 0, 1 that it must be declared.
        mirrored = (
            reaches.max()
            if reaches.max() >= 2 and any(-2 in other and -1 in other for other in items)
            else 0
        )
        apart = [value for value in values if value < -mirrored]
        scores = [value for value in values if value >= lowest]
        for k in range(1, len(scores)):
            value, gap = scores[k], scores[k] - scores[k - 1]
            if gap < 2:
                continue
            share_through = (reaches >= value).mean()
            forgiven = scores[k - 1] > 1 and (
                share_through >= 0.25 or (gap == 2 and share_through > 0)
            )
            conventional = all(map(_is_code, scores[k:]))
            far = gap > (max(2, scores[k - 1] - lowest) if k > 1 else 10)
            if (conventional or far) and not forgiven:
                apart += scores[k:]
                break
        strays.append(apart if scores or not all(map(_is_code, values)) else list(values))
    return strays


def _reach(values: Sequence[float]) -> float:
    """The highest score that an item reaches before a wide gap, or a gap to conventional codes."""
    scores = [value for value in values if value >= 0]
    for k in range(1, len(scores)):
        gap = scores[k] - scores[k - 1]
        if gap > 3 or (gap > 1 and all(map(_is_code, scores[k:]))):
            return scores[k - 1]
    return scores[-1] if scores else 0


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
    # A run of scores such as 6, 7, 8, 9 or -2, -1, 0 belongs to the column.
    while high < len(distinct) and distinct[high] - distinct[high - 1] <= 1:
        high += 1
    while low > 0 and distinct[low] - distinct[low - 1] <= 1:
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
        return True
    if code % 100 > 95 and gap >= 5 and count >= 5:
        return True
    is_repeated_among_fractions = count > 2 and (others % 1 != 0).mean() > 0.5
    return bool(gap > span or (is_repeated_among_fractions and gap > span / 4))
