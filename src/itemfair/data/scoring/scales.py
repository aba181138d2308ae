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
    for item in items:
        low, high = (item.scores[0], item.scores[-1]) if item.scores else (0, 1)
        wider = [scale for scale in ranges if scale[0] <= low and high <= scale[1]]
        alone = (0, 1) if low >= 0 and high <= 1 else (low, high)
        item.scale = max(
            wider, key=lambda scale: (ranges[scale], scale[1] - scale[0], -scale[0]), default=alone
        )
        if (low, high) == (0, 1) or ((low, high) == (1, 2) and _is_plainly_binary(item)):
            item.scale = low, high
        item.scale = _labelled_range(item, rules) or item.scale
        if item.scale[1] - item.scale[0] > MAX_SCORE:
            raise InputError(
                f"{item.name} runs from {show(low)} to {show(high)}, and an item may span at most "
                f"{MAX_SCORE} points.",
                f"Leave it out of {opt('items=')}, or declare its codes with {opt('missing=')}.",
            )
    if ranges:
        _refuse_odd_ends(items, ranges.most_common(1)[0][0], rules)


def _is_plainly_binary(item: Item) -> bool:
    """On a longer scale, so many at 2 would mean that somebody is at 3."""
    return item.counts[-1] >= max(_COMMON_COUNT, _COMMON_SHARE * sum(item.counts))


def _labelled_range(item: Item, rules: Rules) -> tuple[float, float] | None:
    labelled = list(labelled_answers(item, rules))
    if len(labelled) < 2 or any(value % 1 for value in labelled):
        return None
    # A labelled code that nobody has, far from the rest, is no end of the scale.
    for side in (0, -1):
        while len(labelled) > 1 and (end := labelled[side]) not in item.scores:
            gaps = [above - below for below, above in pairwise(labelled)]
            others = sorted({*labelled, *item.scores} - {end})
            is_near = abs(end - others[side]) <= 2 * max(others[-1] - others[0], 2)
            if is_near and gaps.pop(side) <= max(gaps, default=MAX_SCORE):
                break
            labelled.pop(side)
    values = [*labelled, *item.scores]
    return (min(values), max(values)) if len(labelled) > 1 else None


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
