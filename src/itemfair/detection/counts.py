"""The table of item x stratum x group x item score, which is all that observed-score tests need."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Curves

_MOST_PLOTTED = 60


@dataclass(frozen=True, eq=False)
class CountTable:
    """`counts` is items x strata x groups x item scores. A blank answer is in no cell.

    `levels` holds each stratum's matching score, in rising order, and `axis` names that score.
    """

    counts: Floats
    levels: Floats
    axis: str

    @property
    def people(self) -> Floats:
        """Items x groups."""
        return self.counts.sum(axis=(1, 3))

    def curves(self) -> Curves:
        """Mean item score by stratum; neighbours are pooled where there are too many to draw."""
        counts, levels = self.counts, self.levels
        if len(levels) > _MOST_PLOTTED:
            sizes = counts.sum(axis=(0, 2, 3)) + 1e-9
            starts = band_starts(sizes, _MOST_PLOTTED // 3)
            levels = np.add.reduceat(levels * sizes, starts) / np.add.reduceat(sizes, starts)
            counts = np.add.reduceat(counts, starts, axis=1)
        people = counts.sum(axis=3).mT
        points = (counts @ np.arange(counts.shape[3], dtype=float)).mT
        return Curves(self.axis, levels, points / np.where(people > 0, people, np.nan), people)


def band_starts(sizes: Floats | Ints, n_bands: int) -> Ints:
    """Where to cut ordered strata of these sizes into bands of about equal size."""
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    return np.unique((middles * n_bands).astype(np.int64), return_index=True)[1]


def total_scores(study: Study, items: Mask) -> Ints:
    """Each person's points on `items`."""
    return _sum_scores(_answers(study), items.astype(np.int8))


def count_by_stratum(study: Study, strata: Ints, n_strata: int) -> Floats:
    """Items x strata x groups x item scores. People in stratum -1 are left out."""
    n_groups, n_scores = len(study.labels), int(study.max_scores.max()) + 1
    cells = strata.astype(np.int64) * n_groups + study.groups
    counts = _count(_answers(study), cells, n_strata * n_groups, n_scores)
    return counts.reshape(n_strata, n_groups, n_scores, -1).transpose(3, 0, 1, 2).astype(float, "C")


def count_by_anchor_score(study: Study, anchors: Mask) -> CountTable:
    """Stratify each item on the anchors plus the item itself (Holland and Thayer 1988).

    One pass counts by the anchor score. An item outside it then moves up by its own score.
    """
    n_strata = int(study.max_scores[anchors].sum()) + 1
    by_anchors = count_by_stratum(study, total_scores(study, anchors), n_strata)
    n_items, _, n_groups, n_scores = by_anchors.shape
    counts = np.zeros((n_items, n_strata + n_scores - 1, n_groups, n_scores))
    counts[anchors, :n_strata] = by_anchors[anchors]
    for score in range(n_scores):
        counts[~anchors, score : score + n_strata, :, score] = by_anchors[~anchors, :, :, score]
    axis = "total score" if anchors.all() else f"score on {anchors.sum()} anchors and the item"
    return CountTable(counts, np.arange(counts.shape[1], dtype=float), axis)


def _answers(study: Study) -> Ints:
    """The one array type for which the kernels are compiled."""
    answers = np.ascontiguousarray(study.responses, dtype=np.int8).view()
    answers.flags.writeable = False
    return answers


@njit(cache=True)
def _sum_scores(answers: Ints, counted: Ints) -> Ints:
    totals = np.empty(len(answers), np.int32)
    for person in range(len(answers)):
        total = np.int32(0)
        for item in range(answers.shape[1]):
            total = np.int32(total + max(answers[person, item], np.int8(0)) * counted[item])
        totals[person] = total
    return totals


@njit(cache=True)
def _count(answers: Ints, cells: Ints, n_cells: int, n_scores: int) -> Ints:
    # With items innermost, a person's answers are added as one vector.
    counts = np.zeros((n_cells, n_scores, answers.shape[1]), np.int32)
    for person in range(len(answers)):
        cell = cells[person]
        if cell >= 0:
            for score in range(n_scores):
                wanted = np.int8(score)
                for item in range(answers.shape[1]):
                    counts[cell, score, item] += answers[person, item] == wanted
    return counts
