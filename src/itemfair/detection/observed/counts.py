"""The table of item x stratum x group x item score, which is all that observed-score tests need."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.data.study import Study
from itemfair.detection.method import Curves, ItemTests
from itemfair.detection.observed.sheets import Sampling
from itemfair.detection.sizes import KEEP_LEVEL
from itemfair.errors import InputError, opt
from itemfair.stats.bands import equal_bands
from itemfair.stats.pvalues import critical_value, rao_scott_p

MOST_CELLS = 50_000_000
_MOST_PLOTTED = 60


@dataclass(frozen=True, eq=False)
class CountTable:
    """`counts` is items x strata x groups x item scores. A blank answer is in no cell.

    `levels` holds each stratum's matching score, and `axis` names that score. The levels rise,
    unless booklets give each item its own row of them. Where the counts are sums of weights, they
    come with `squared_weights` by item, stratum and group, and with `heads` by item and group.
    `absorbed` is the share of an item's mean difference that its own part in the score hides.
    `summed` and `counts_the_item` are as in `Curves`.
    """

    counts: Floats
    levels: Floats
    axis: str
    squared_weights: Floats | None = None
    heads: Floats | None = None
    sampling: Sampling | None = None
    absorbed: float | Floats = 0.0
    summed: Mask | None = None
    counts_the_item: bool = True

    @cached_property
    def by_group(self) -> Floats:
        """Items x strata x groups."""
        return np.einsum("isgk->isg", self.counts)

    @cached_property
    def by_score(self) -> Floats:
        """Items x item scores."""
        return np.einsum("isgk->ik", self.counts)

    @property
    def squares(self) -> Floats:
        return self.by_group if self.squared_weights is None else self.squared_weights

    @property
    def people(self) -> Floats:
        """Items x groups."""
        return np.einsum("isg->ig", self.by_group) if self.heads is None else self.heads

    def clustering(self, influence: Floats, items: Ints | None = None) -> Floats:
        """What the design's strata and clusters multiply the variance of a sum over people by."""
        assert self.sampling is not None
        return mean_ratio(*self.sampling.covariances(influence, items))

    def p(self, statistic: Floats, df: float | Floats) -> Floats:
        """For a chi-square whose variance comes from the design, if there is one."""
        return rao_scott_p(statistic, df, self._design_df)

    def within(self, cut: float, effect: Floats, se: Floats) -> Mask:
        """The items whose 95% interval lies within `cut` of zero."""
        return np.abs(effect) + critical_value(KEEP_LEVEL, self._design_df) * se < cut

    def means_within(self, cut: Floats, difference: Floats, se: Floats, focal: int = 1) -> Mask:
        """Likewise for a focal group's mean less the reference group's, in item points.

        Near the floor or ceiling of an item the variance moves with the mean, and `se` is too
        small for a difference as large as `cut`. So, as in a score interval, it is widened by what
        a binomial variance gains on the way there, from the groups' own means or from a common one.
        """
        cut = cut * (1 - self.absorbed)
        counts = self.counts.sum(axis=1)[:, [0, focal]]
        points = np.arange(counts.shape[2])
        top = np.maximum(((self.by_score > 0) * points).max(axis=1), 1)[:, None]
        own = counts @ points / np.maximum(counts.sum(axis=2), 1e-300) / top
        # The smaller group has the greater share in the variance, and in any move of the means.
        shares = 1 / np.maximum(self.people[:, [0, focal]], 1)
        shares /= shares.sum(axis=1, keepdims=True)

        def variance(at: Floats) -> Floats:
            means = np.clip(own + (at - difference)[:, None] * shares * [-1, 1] / top, 0, 1)
            return (shares * means * (1 - means)).sum(axis=1) + 1e-12

        base = np.minimum(variance(difference), variance(0 * difference))
        reach = critical_value(KEEP_LEVEL, self._design_df) * se
        below, above = (
            side * difference + reach * np.sqrt(np.maximum(variance(side * cut) / base, 1)) < cut
            for side in (1, -1)
        )
        return below & above

    @property
    def _design_df(self) -> float:
        return np.inf if self.sampling is None else self.sampling.df

    def tests(self, statistic: Floats, df: float | Floats = 1.0, **others: Any) -> ItemTests:
        """A round of chi-square tests on this table. The `others` are fields of `ItemTests`."""
        own: Any = {"p": self.p(statistic, df), "people": self.people, "curves": self.curves()}
        return ItemTests(statistic=statistic, df=df, **own | others)

    def curves(self) -> Curves:
        """Mean item score by stratum; neighbours are pooled where there are too many to draw."""
        counts, levels = self.counts, self.levels
        mass, points = self.by_group, counts @ np.arange(counts.shape[3], dtype=float)
        if levels.ndim > 1 or len(levels) > _MOST_PLOTTED:
            levels = np.broadcast_to(levels, mass.shape[:2])
            levels, mass, points = _pool(levels, mass, points)
        means = (points / np.where(mass > 0, mass, np.nan)).mT
        if self.heads is not None:
            mass = mass * (self.heads / np.maximum(mass.sum(axis=1), 1e-300))[:, None]
        return Curves(self.axis, levels, means, mass.mT, self.summed, self.counts_the_item)


def _pool(levels: Floats, mass: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    sizes = mass.sum(axis=2).ravel() + 1e-12
    values, ranks = np.unique(levels.ravel(), return_inverse=True)
    starts = band_starts(np.bincount(ranks, sizes), _MOST_PLOTTED // 3)
    bands = np.searchsorted(starts, ranks, side="right") - 1
    pooled = np.zeros((2, len(mass), len(starts), mass.shape[2]))
    cells = (np.arange(len(mass))[:, None], bands.reshape(levels.shape))
    np.add.at(pooled[0], cells, mass)
    np.add.at(pooled[1], cells, points)
    centres = np.bincount(bands, values[ranks] * sizes) / np.bincount(bands, sizes)
    return centres, pooled[0], pooled[1]


def mean_ratio(covariance: Floats, base: Floats) -> Floats:
    """The mean eigenvalue of each `covariance` relative to its `base`; NaN if either is 0."""
    inverse = np.linalg.pinv(base, 1e-10, hermitian=True)
    total, rank = (np.einsum("iab,iba->i", inverse, each) for each in (covariance, base))
    return np.where(total > 1e-9, total, np.nan) / np.maximum(rank, 1)


def check_size(shape: tuple[int, ...]) -> None:
    if prod(shape) > MOST_CELLS:
        raise InputError(
            "{:,} items, {:,} matching scores, {} groups and {} item scores ".format(*shape)
            + f"make a table of over {MOST_CELLS:,} cells.",
            f"Analyse one scale at a time, or match on a coarser column with {opt('score=')}.",
        )


def score_name(anchors: Mask) -> str:
    return "total score" if anchors.all() else f"score on {anchors.sum()} anchors and the item"


def band_starts(sizes: Floats | Ints, n_bands: int) -> Ints:
    """Where to cut ordered strata of these sizes into bands of about equal size."""
    return np.unique(equal_bands(sizes, n_bands), return_index=True)[1]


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

    One pass counts by the anchor score. An item outside it then moves up by its own score. This
    is for anchors without blanks in a simple sample; `MatchingScore` counts any other study.
    """
    n_strata = int(study.max_scores[anchors].sum()) + 1
    check_size((len(anchors), n_strata, len(study.labels), int(study.max_scores.max()) + 1))
    by_anchors = count_by_stratum(study, total_scores(study, anchors), n_strata)
    n_items, _, n_groups, n_scores = by_anchors.shape
    counts = np.zeros((n_items, n_strata + n_scores - 1, n_groups, n_scores))
    counts[anchors, :n_strata] = by_anchors[anchors]
    for score in range(n_scores):
        counts[~anchors, score : score + n_strata, :, score] = by_anchors[~anchors, :, :, score]
    return CountTable(
        counts, np.arange(counts.shape[1], dtype=float), score_name(anchors), summed=anchors
    )


def _answers(study: Study) -> Ints:
    """The one array type for which the kernels are compiled."""
    answers = np.ascontiguousarray(study.responses, dtype=np.int8).view()
    answers.flags.writeable = False
    return answers


@kernel()
def _sum_scores(answers: Ints, counted: Ints) -> Ints:
    totals = np.empty(len(answers), np.int32)
    for person in range(len(answers)):
        total = np.int32(0)
        for item in range(answers.shape[1]):
            total = np.int32(total + max(answers[person, item], np.int8(0)) * counted[item])
        totals[person] = total
    return totals


@kernel()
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
