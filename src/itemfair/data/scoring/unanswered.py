"""Settling the cells without an answer: omitted scores 0, and the rest get no score."""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Ints, Mask
from itemfair.data.counts import count_answers
from itemfair.data.names import listing
from itemfair.data.scoring.item import Item
from itemfair.data.scoring.rules import BLANK_CELL, NOT_GIVEN, NOT_REACHED, OMITTED, Rules
from itemfair.data.study import MISSING
from itemfair.errors import InputError
from itemfair.messages import Notice, opt, warning

_ITEMS_PROBED, _EXPECTED_OVERLAP = 50, 15
_REASONS = {
    NOT_GIVEN: "not_given",
    BLANK_CELL: "blank",
    OMITTED: "omitted",
    NOT_REACHED: "not_reached",
}


def find_absent(items: Sequence[Item], rules: Rules) -> Mask:
    """The people who answered nothing. On a checklist, ticking nothing is an answer."""
    is_checklist = all(len(i.values) < 2 and rules.blank_means(i.name) == OMITTED for i in items)
    are_zeros = rules.omitting_is_taking_part or is_checklist
    present = np.zeros(len(items[0].cells), bool)
    for item in items:
        present |= item.cells >= 0
        if (are_zeros or item.name in rules.as_is) and not rules.trailing_is_not_reached:
            present |= item.cells == OMITTED
            present |= (item.cells == BLANK_CELL) & (rules.blank_means(item.name) == OMITTED)
    return ~present


def settle(
    cells: Ints, items: Sequence[str], groups: Ints, booklets: Ints | None, rules: Rules
) -> tuple[Ints, list[Notice]]:
    """Turn items x people `cells` into people x items responses, and count each reason."""
    trailing = rules.trailing_is_not_reached
    if trailing and booklets is not None:
        raise InputError(
            f"{opt('not_reached', 'trailing')} needs one item order, but booklets differ.",
            "Give the code for not reached.",
        )
    if cells.min() >= 0:
        return np.ascontiguousarray(cells.T), []
    _mark_not_given(cells, groups)
    meanings = np.array([rules.blank_means(item) for item in items])
    if booklets is not None:
        _mark_not_given(cells, booklets)
    elif (omitting := (meanings == OMITTED) & ~np.isin(items, list(rules.as_is))).any():
        _refuse_hidden_booklets(cells, items, np.flatnonzero(omitting))
    for row, meaning in zip(cells, meanings, strict=True):
        row[row == BLANK_CELL] = meaning
    if trailing:
        _mark_trailing(cells)
    counts = np.zeros((1 - NOT_REACHED, int(groups.max()) + 1), np.int64)
    for row in cells:
        unscored = np.flatnonzero(row < 0)
        places = -row[unscored].astype(np.intp) * counts.shape[1] + groups[unscored]
        counts += np.bincount(places, minlength=counts.size).reshape(counts.shape)
        row[row == OMITTED] = 0
        np.maximum(row, MISSING, out=row)
    notices = [n for reason, code in _REASONS.items() for n in count_answers(code, counts[-reason])]
    return np.ascontiguousarray(cells.T), notices


def _mark_not_given(cells: Ints, sitting: Ints) -> None:
    """An item that nobody in a booklet or a group answered or omitted was not given to them."""
    n_sittings = int(sitting.max()) + 1
    for row in cells:
        given = np.bincount(sitting[(row >= 0) | (row == OMITTED)], minlength=n_sittings) > 0
        if not given.all():
            row[~given[sitting] & (row == BLANK_CELL)] = NOT_GIVEN


def _refuse_hidden_booklets(cells: Ints, items: Sequence[str], omitting: Ints) -> None:
    """Blanks are no omissions if everyone who answered one item left another blank."""
    answered = np.packbits(cells >= 0, axis=1)
    for j in omitting[:: 1 + len(omitting) // _ITEMS_PROBED]:
        blank = cells[j] == BLANK_CELL
        share_answered = 1 - blank.sum() / max(1, (cells[j] != NOT_GIVEN).sum())
        expected = share_answered * np.bitwise_count(answered & np.packbits(blank)).sum(axis=1)
        apart = ~(answered & answered[j]).any(axis=1) & (expected > _EXPECTED_OVERLAP)
        if apart.any():
            raise InputError(
                f"Nobody answered both {items[j]} and {items[int(apart.argmax())]}, so people "
                f"took different forms, and {opt('omitted', 'blank')} would score as wrong what "
                "they were never given.",
                f"Name the column of forms with {opt('booklet=')}. "
                f"If everyone was given them, name the items in {opt('as_is=')}.",
                option="booklet",
            )


def _mark_trailing(cells: Ints) -> None:
    """Blanks and omissions after a person's last answer were not reached."""
    stopped = np.ones(cells.shape[1], bool)
    for row in cells[::-1]:
        stopped &= row < 0
        row[stopped & ((row == OMITTED) | (row == BLANK_CELL))] = NOT_REACHED


def check_link(
    responses: Ints, items: Sequence[str], groups: Ints, labels: Sequence[str]
) -> list[Notice]:
    """Refuse groups that share no item, and name the items that a group did not answer."""
    if responses.min() >= 0:
        return []
    answered = [(responses[groups == k] >= 0).any(axis=0) for k in range(len(labels))]
    notices = []
    for label, own in zip(labels, answered, strict=True):
        if not (own & answered[0]).any():
            raise InputError(
                f"{labels[0]} and {label} answered no item in common, so nothing links their "
                "scores.",
                f"Add the items that both groups took to {opt('items=')}.",
            )
        if unanswered := [item for item, seen in zip(items, own, strict=True) if not seen]:
            text = f"Nobody in {label} answered {listing(unanswered)}: untestable, and out of the "
            text += "score."
            notices.append(warning("unanswered_items", text, unanswered, group=label))
    return notices
