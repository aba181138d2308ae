"""The standardised rest score of every item, on cells of people who share their predictors."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.data.study import Study
from itemfair.detection.method import Curves
from itemfair.detection.observed.counts import total_scores
from itemfair.messages import Notice, info

_PLOTTED = np.linspace(-2.25, 2.25, 10)


@dataclass(frozen=True, eq=False)
class RestScores:
    """A person's cell for an item is `cells` plus their answer.

    Cells run over (booklet, answers given, total) x group x answer. `predictors` is items x cells
    x (T, G, T x G), and `counts` items x cells.
    """

    responses: Ints
    cells: Ints
    predictors: Floats
    counts: Floats
    remarks: list[Notice]

    @property
    def answers(self) -> Ints:
        return np.arange(self.counts.shape[1]) % 2

    def count(self, weights: Floats) -> Floats:
        return _count(self.responses, self.cells, weights, self.counts.shape[1]).T

    def curves(self, counts: Floats) -> Curves:
        """The share right in bands of half an SD of the rest score."""
        n_items, edges = len(counts), (_PLOTTED[1:] + _PLOTTED[:-1]) / 2
        lines = 2 * np.arange(n_items)[:, None] + self.predictors[:, :, 1].astype(np.int64)
        bands = (lines * len(_PLOTTED) + np.digitize(self.predictors[:, :, 0], edges)).ravel()
        right, mass, people = (
            np.bincount(bands, each.ravel(), 2 * n_items * len(_PLOTTED)).reshape(n_items, 2, -1)
            for each in (counts * self.answers, counts, self.counts)
        )
        return Curves(
            "rest score (SDs)", _PLOTTED, right / np.where(mass > 0, mass, np.nan), people * 1.0
        )


def rest_scores(study: Study, anchors: Mask) -> RestScores:
    """The share right on the other anchors that a person answered, standardised with n - 1.

    With booklets it is standardised within each, because booklets differ in difficulty.
    """
    responses, remarks = np.ascontiguousarray(study.responses), []
    width = int(anchors.sum()) + 1
    given = np.full(study.n_people, width - 1)
    if responses.min() < 0:
        given = (responses[:, anchors] >= 0).sum(axis=1)
        text = "With missing answers, the rest score is the share right of those answered."
        remarks.append(info("rest_share", text))
    booklets = 0 if study.booklets is None else study.booklets.astype(np.int64)
    keys = (booklets * width + given) * width + total_scores(study, anchors)
    keys, strata = np.unique(keys, return_inverse=True)
    cells = 4 * strata + 2 * study.groups
    counts = _count(responses, cells, np.ones(study.n_people), 4 * len(keys)).T

    keys, cell = np.repeat(keys, 4), np.arange(4 * len(keys))
    group, own = cell // 2 % 2, anchors[:, None]
    others = keys // width % width - own
    rest = (keys % width - own * (cell % 2)) / np.maximum(others, 1)
    known = counts * (others > 0)
    standard = np.zeros_like(rest)
    for booklet in np.unique(keys // width**2):
        part = keys // width**2 == booklet
        n = known[:, part].sum(axis=1, keepdims=True)
        mean = (known * rest)[:, part].sum(axis=1, keepdims=True) / np.maximum(n, 1)
        squares = (known[:, part] * (rest[:, part] - mean) ** 2).sum(axis=1, keepdims=True)
        sd = np.sqrt(squares / np.maximum(n - 1, 1))
        standard[:, part] = (rest[:, part] - mean) / np.where(sd > 1e-9, sd, np.inf)
    standard *= known > 0
    predictors = np.stack([standard, np.broadcast_to(group, rest.shape), standard * group], axis=2)
    return RestScores(responses, cells, predictors, counts, remarks)


@kernel()
def _count(responses: Ints, cells: Ints, weights: Floats, n_cells: int) -> Floats:
    counts = np.zeros((n_cells, responses.shape[1]))
    for person in range(len(responses)):
        for item in range(responses.shape[1]):
            if responses[person, item] >= 0:
                counts[cells[person] + responses[person, item], item] += weights[person]
    return counts
