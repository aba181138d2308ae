"""The range of an item whose cells are scores, of which people may not have used all."""

from collections import Counter
from itertools import pairwise

from itemfair.data.checks.labels import labelled_answers
from itemfair.data.names import people
from itemfair.data.reading.codes import show
from itemfair.data.scoring.item import Item
from itemfair.data.scoring.rules import MAX_SCORE, Rules
from itemfair.errors import InputError, opt, or_as_is

_COMMON_SHARE, _COMMON_COUNT = 0.1, 20
_RARER = 50
_FEWEST_OTHERS = 3


def find_scales(items: list[Item], rules: Rules) -> None:
    """Give each item the range of its labels, or the commonest in the test that holds its own.

    So a 1-5 item keeps its scale although nobody chose 5 or 1, and 1/2 is read like 0/1.
    """
    ranges = Counter((item.scores[0], item.scores[-1]) for item in items if len(item.scores) > 1)
    in_use = {pair for item in items for pair in zip(item.values, item.labels, strict=True)}
    for item in items:
        low, high = (item.scores[0], item.scores[-1]) if item.scores else (0, 1)
        item.scale = commonest_range(low, high, ranges)
        # One item may lack the top score, but not two scores, and not several items alike.
        is_shorter = item.scale[1] - high > 1 or ranges[low, high] >= _FEWEST_OTHERS
        if low < high and is_shorter and _ends_abruptly(item):
            item.scale = item.scale[0], high
        by_labels = _labelled_range(item, list(labelled_answers(item, rules, in_use)))
        # Among partial-credit items, one that stops short of the usual top may well end there.
        is_usual = 2 * ranges[item.scale] > len(items) and not _ends_abruptly(item)
        item.scale = by_labels or item.scale
        item.is_top_known = bool(by_labels or item.scale[0] or is_usual)
        if item.scale[1] - item.scale[0] > MAX_SCORE:
            raise InputError(
                f"{item.name} runs from {show(low)} to {show(high)}, and an item may span at most "
                f"{MAX_SCORE} points.",
                f"Leave it out of {opt('items=')}, or declare its codes with {opt('missing=')}.",
            )
    if ranges:
        _refuse_odd_ends(items, ranges.most_common(1)[0][0], rules)


def commonest_range(
    low: float, high: float, ranges: Counter[tuple[float, float]]
) -> tuple[float, float]:
    """Among the `ranges` that hold `low` to `high`. An item of 0 and 1 is binary in any test."""
    wider = [scale for scale in ranges if scale[0] <= low and high <= scale[1]]
    if (low, high) == (0, 1) or not wider:
        return (0, 1) if low >= 0 and high <= 1 else (low, high)
    return max(wider, key=lambda scale: (ranges[scale], scale[1] - scale[0], -scale[0]))


def _ends_abruptly(item: Item) -> bool:
    """On a longer scale, so many at the highest score would mean that somebody is above it."""
    return sum(item.counts[-1:]) >= max(_COMMON_COUNT, _COMMON_SHARE * sum(item.counts))


def _labelled_range(item: Item, labelled: list[float]) -> tuple[float, float] | None:
    """From the scores outwards, while the labels keep their spacing: a far code is no end."""
    if len(labelled) < 2 or not item.scores or any(value % 1 for value in labelled):
        return None
    ends = [item.scores[0], item.scores[-1]]
    for side, outwards in ((0, reversed(labelled)), (1, labelled)):
        for value in [each for each in outwards if not ends[0] <= each <= ends[1]]:
            if (value > ends[1]) != side:
                continue
            inside = [each for each in labelled if ends[0] <= each <= ends[1]]
            spacing = (above - below for below, above in pairwise(inside))
            if abs(value - ends[side]) > max(spacing, default=2 * max(ends[1] - ends[0], 2)):
                break
            ends[side] = value
    return ends[0], ends[1]


def _refuse_odd_ends(items: list[Item], usual: tuple[float, float], rules: Rules) -> None:
    """A slip such as one 0 on a 1-5 scale would move everyone else's score on that item."""
    for side, beyond in ((0, float.__lt__), (-1, float.__gt__)):
        end = float(usual[side])
        odd = [item for item in items if item.scores and beyond(item.scores[side], end)]
        at_end = [item.counts[side] for item in items if item.scores and item.scores[side] == end]
        n_odd = sum(
            n for i in odd for s, n in zip(i.scores, i.counts, strict=True) if beyond(s, end)
        )
        if len(at_end) < _FEWEST_OTHERS * len(odd) or sum(at_end) < _RARER * n_odd:
            continue
        for item in odd:
            is_labelled = item.scores[side] in item.column.about.labels
            # Elsewhere a high score moves nobody, and may well be an item's rare third score.
            moves_others = side == 0 or item.name in rules.reverse
            is_rare = _RARER * item.counts[side] < sum(item.counts)
            if moves_others and is_rare and not (is_labelled or rules.has_real_values(item.name)):
                value = item.scores[side]
                raise InputError(
                    f"{item.name} has {show(value)} ({people(item.counts[side])}), outside the "
                    f"{show(usual[0])} to {show(usual[1])} of the other items.",
                    f"Correct it, or declare it with {opt('missing', {item.name: [int(value)]})}. "
                    + or_as_is(item.name),
                    value,
                )
