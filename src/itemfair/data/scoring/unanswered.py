"""Settling the cells without an answer: omitted scores 0, and the rest get no score."""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import counted, fold, listing
from itemfair.data.scoring.items import BLANK_CELL, NOT_GIVEN, NOT_REACHED, OMITTED, Rules
from itemfair.data.study import MISSING
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt, warning

_ITEMS_PROBED, _EXPECTED_OVERLAP = 50, 15
_REASONS = {
    NOT_GIVEN: ("not_given", "Not given, so without a score"),
    BLANK_CELL: ("blank", "Blank, so without a score and not counted as wrong"),
    OMITTED: ("omitted", "Omitted, so scored 0"),
    NOT_REACHED: ("not_reached", "Not reached, so without a score"),
}


def settle(
    cells: Ints, items: Sequence[str], groups: Ints, booklets: Ints | None, rules: Rules
) -> tuple[Ints, list[Notice]]:
    """Turn items x people `cells` into people x items responses, and count each reason."""
    trailing = "trailing" in map(fold, rules.declared["not_reached"].bare)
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
    elif (meanings == OMITTED).any():
        _refuse_hidden_booklets(cells, items, np.flatnonzero(meanings == OMITTED))
    for row, meaning in zip(cells, meanings, strict=True):
        row[row == BLANK_CELL] = meaning
    if trailing:
        _mark_trailing(cells)
    counts = np.sum([np.bincount(-row[row < 0], minlength=1 - NOT_REACHED) for row in cells], 0)
    for row in cells:
        row[row == OMITTED] = 0
        np.maximum(row, MISSING, out=row)
    return np.ascontiguousarray(cells.T), [
        info(code, f"{text}: {counted(counts[-reason], 'answer')}.", answers=counts[-reason])
        for reason, (code, text) in _REASONS.items()
        if counts[-reason]
    ]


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
                f"Name the column of forms with {opt('booklet=')}.",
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
