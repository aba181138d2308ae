"""Settling the cells without an answer: omitted scores 0, and the rest get no score."""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.names import counted, listing
from itemfair.data.scoring import BLANK_CELL, NOT_GIVEN, NOT_REACHED, OMITTED
from itemfair.data.study import MISSING
from itemfair.errors import InputError

_SENTENCES = {
    NOT_GIVEN: "Not given, so without a score: {}.",
    BLANK_CELL: "Blank, so without a score and not counted as wrong: {}.",
    OMITTED: "Omitted, so scored 0: {}.",
    NOT_REACHED: "Not reached, so without a score: {}.",
}


def settle(
    cells: Ints, groups: Ints, booklets: Ints | None, *, trailing: bool
) -> tuple[Ints, list[str]]:
    """Turn items x people `cells` into people x items responses, and count each reason."""
    if cells.min() >= 0:
        return np.ascontiguousarray(cells.T), []
    for sitting in (booklets, groups):
        if sitting is not None:
            _mark_not_given(cells, sitting)
    if trailing:
        _mark_trailing(cells)
    counts = np.sum([np.bincount(-row[row < 0], minlength=1 - NOT_REACHED) for row in cells], 0)
    n_given = cells.size - counts[-NOT_GIVEN]
    if booklets is None and 2 * counts[-OMITTED] > n_given:
        raise InputError(
            f"omitted= would score {counts[-OMITTED] / n_given:.0%} of all answers as wrong. If "
            "people took different forms, name the column that says which with booklet=."
        )
    for row in cells:
        row[row == OMITTED] = 0
        np.maximum(row, MISSING, out=row)
    notes = [
        text.format(counted(counts[-reason], "answer"))
        for reason, text in _SENTENCES.items()
        if counts[-reason]
    ]
    return np.ascontiguousarray(cells.T), notes


def _mark_not_given(cells: Ints, sitting: Ints) -> None:
    """An item that nobody in a booklet or a group answered was not given to them."""
    for row in cells:
        answered = np.bincount(sitting[row >= 0], minlength=int(sitting.max()) + 1) > 0
        if not answered.all():
            row[~answered[sitting]] = NOT_GIVEN


def _mark_trailing(cells: Ints) -> None:
    """Blanks and omissions after a person's last answer were not reached."""
    stopped = np.ones(cells.shape[1], bool)
    for row in cells[::-1]:
        stopped &= row < 0
        row[stopped & ((row == OMITTED) | (row == BLANK_CELL))] = NOT_REACHED


def check_link(
    responses: Ints, items: Sequence[str], groups: Ints, labels: Sequence[str]
) -> list[str]:
    """Refuse groups that share no item, and name the items that a group did not answer."""
    if responses.min() >= 0:
        return []
    answered = [(responses[groups == k] >= 0).any(axis=0) for k in range(len(labels))]
    notes = []
    for label, own in zip(labels, answered, strict=True):
        if not (own & answered[0]).any():
            raise InputError(
                f"{labels[0]} and {label} answered no item in common, so nothing links their "
                "scores. Add the items that both groups took to items=."
            )
        if unanswered := [item for item, seen in zip(items, own, strict=True) if not seen]:
            notes.append(
                f"Nobody in {label} answered {listing(unanswered)}: untestable, and out of the "
                "score."
            )
    return notes
