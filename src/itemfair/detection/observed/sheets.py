"""The answers of one booklet, and each answer's place on the matching score.

A place is a stratum in steps of 1 / `STEPS`. An answer between two strata counts in both, by its
nearness to each, so that rounding favours nobody. The place -1 leaves an answer out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.data.study import MISSING, Study, SurveyDesign
from itemfair.stats.survey import SumCovariance, degrees_of_freedom

STEPS = 64
_COLUMNS_AT_ONCE = 96
_PEOPLE_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Sheet:
    """`answers` is `people` x `items`. Each item's strata for this booklet begin at `starts`."""

    people: Ints
    items: Ints
    answers: Ints
    groups: Ints
    weights: Floats
    starts: Ints

    def places(self, anchors: Mask, curves: Floats) -> Ints:
        """By the score on the anchors and the item, with blanks filled in from the `curves`."""
        return _place(self.answers, anchors[self.items], curves[self.items], self.starts)


def make_sheet(study: Study, people: Ints, weights: Floats) -> Sheet:
    answers = study.responses[people]
    items = np.flatnonzero(answers.max(axis=0) != MISSING)
    answers = np.ascontiguousarray(answers[:, items], dtype=np.int8)
    groups = study.groups[people].astype(np.int64)
    return Sheet(people, items, answers, groups, weights[people], np.zeros_like(items))


def tally(
    sheets: Sequence[Sheet], places: Sequence[Ints], shape: tuple[int, int, int, int]
) -> tuple[Floats, Floats, Floats]:
    """Weights by item, stratum, group and score; squared weights by the first three; and people."""
    counts, squares, people = np.zeros(shape), np.zeros(shape[:3]), np.zeros(shape[::2])
    for sheet, at in zip(sheets, places, strict=True):
        _tally(sheet.answers, at, sheet.items, sheet.groups, sheet.weights, counts, squares, people)
    return counts, squares, people


@dataclass(frozen=True, eq=False)
class Sampling:
    """The people behind a weighted table, and how they were drawn."""

    design: SurveyDesign
    n_people: int
    sheets: Sequence[Sheet]
    places: Sequence[Ints]

    @property
    def df(self) -> float:
        return degrees_of_freedom(self.design)

    def covariances(self, influence: Floats, items: Ints | None = None) -> tuple[Floats, Floats]:
        """Of each item's sums of `influence` over people: by the design, and as if independent.

        `influence` is items x strata x groups x scores x sums, and the results items x sums x sums.
        """
        items = np.arange(len(influence)) if items is None else items
        influence = np.ascontiguousarray(np.nan_to_num(influence, posinf=0, neginf=0))
        step = max(_COLUMNS_AT_ONCE // influence.shape[-1], 1)
        batches = (slice(first, first + step) for first in range(0, len(items), step))
        designed, independent = np.concatenate(
            [self._batch(influence[batch], items[batch]) for batch in batches], axis=1
        )
        return designed, independent

    def _batch(self, influence: Floats, items: Ints) -> Floats:
        n_items, n_sums = len(items), influence.shape[-1]
        total = SumCovariance(self.design, self.n_people, n_items * n_sums)
        for sheet, places in zip(self.sheets, self.places, strict=True):
            _, rows, columns = np.intersect1d(items, sheet.items, return_indices=True)
            sums = (rows[:, None] * n_sums + np.arange(n_sums)).ravel()
            for first in range(0, len(sheet.people) if len(rows) else 0, _PEOPLE_AT_ONCE):
                some = slice(first, first + _PEOPLE_AT_ONCE)
                values = _look_up(
                    sheet.answers[some], places[some], sheet.groups[some], columns, influence, rows
                )
                values = values.reshape(len(values), -1) * sheet.weights[some, None]
                total.add(sheet.people[some], values, sums)
        both = np.array([total.covariance(), total.independent])
        return np.einsum("viaib->viab", both.reshape(2, n_items, n_sums, n_items, n_sums))


@kernel()
def _place(answers: Ints, anchors: Mask, curves: Floats, starts: Ints) -> Ints:
    n_people, n_items = answers.shape
    n_points, n_anchors = curves.shape[1], anchors.sum()
    places = np.full((n_people, n_items), -1, np.int32)
    whole, answered, nothing = np.zeros(n_points), np.zeros(n_points), np.zeros(n_points)
    for item in range(n_items):
        for point in range(n_points):
            whole[point] += curves[item, point] * anchors[item]
    for person in range(n_people):
        total, n_answered = 0, 0
        for item in range(n_items):
            if anchors[item] and answers[person, item] >= 0:
                total += answers[person, item]
                n_answered += 1
        filled = 0.0
        if n_answered < n_anchors:
            # Add up the answered items or take away the blank ones, whichever are fewer.
            adding = 2 * n_answered < n_anchors
            sign = 1.0 if adding else -1.0
            for point in range(n_points):
                answered[point] = 0.0 if adding else whole[point]
            for item in range(n_items):
                if anchors[item] and (answers[person, item] >= 0) == adding:
                    for point in range(n_points):
                        answered[point] += sign * curves[item, point]
            filled = _fill(whole, answered, nothing, total)
        for item in range(n_items):
            answer = answers[person, item]
            if answer < 0 or n_answered <= anchors[item]:
                continue
            score = total + filled
            if not anchors[item]:
                score = total + answer + 0.0
                if n_answered < n_anchors:
                    score += _fill(whole, answered, curves[item], total + answer)
            places[person, item] = STEPS * starts[item] + int(STEPS * score + 0.5)
    return places


@kernel()
def _fill(whole: Floats, answered: Floats, studied: Floats, points: int) -> float:
    """The blanks' expected score at the ability where the answers are expected to earn `points`."""
    low, high = 0, len(whole) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if answered[middle] + studied[middle] < points:
            low = middle
        else:
            high = middle
    below, above = answered[low] + studied[low], answered[high] + studied[high]
    share = min(max((points - below) / max(above - below, 1e-12), 0.0), 1.0)
    return (1 - share) * (whole[low] - answered[low]) + share * (whole[high] - answered[high])


@kernel()
def _tally(
    answers: Ints,
    places: Ints,
    items: Ints,
    groups: Ints,
    weights: Floats,
    counts: Floats,
    squares: Floats,
    people: Floats,
) -> None:
    for person in range(len(answers)):
        group, weight = groups[person], weights[person]
        for column in range(len(items)):
            answer, place, item = answers[person, column], places[person, column], items[column]
            if answer < 0 or place < 0:
                continue
            stratum, upper = place // STEPS, place % STEPS / STEPS * weight
            people[item, group] += 1
            counts[item, stratum, group, answer] += weight - upper
            squares[item, stratum, group] += (weight - upper) * weight
            if upper > 0:
                counts[item, stratum + 1, group, answer] += upper
                squares[item, stratum + 1, group] += upper * weight


@kernel()
def _look_up(
    answers: Ints, places: Ints, groups: Ints, columns: Ints, table: Floats, rows: Ints
) -> Floats:
    values = np.zeros((len(answers), len(rows), table.shape[4]))
    for person in range(len(answers)):
        for i in range(len(rows)):
            answer, place = answers[person, columns[i]], places[person, columns[i]]
            if answer < 0 or place < 0:
                continue
            stratum, upper = place // STEPS, place % STEPS / STEPS
            for k in range(table.shape[4]):
                below = table[rows[i], stratum, groups[person], answer, k]
                above = table[rows[i], stratum + (upper > 0), groups[person], answer, k]
                values[person, i, k] = below + upper * (above - below)
    return values
