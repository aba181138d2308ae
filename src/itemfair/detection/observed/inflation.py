"""How far a gap in ability inflates the flags of a test that matches on an observed score.

A score measures ability with error, so people of equal score from groups of unequal ability still
differ, and that difference leaks into every item's group term.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import MISSING, Study
from itemfair.detection.observed.counts import CountTable, count_by_stratum, total_scores
from itemfair.messages import Notice, warning

TOLERATED = 1.5
"""Flags count as inflated once fair items are expected to exceed the level by this factor."""


@dataclass(frozen=True)
class Inflation:
    """The `gap` in total score, focal minus reference in within-group SDs, and what it does.

    `false_flags` is the expected share of fair items with an unadjusted p below `alpha`.
    """

    gap: float
    reliability: float
    false_flags: float
    alpha: float

    @property
    def likely(self) -> bool:
        return self.false_flags > TOLERATED * self.alpha

    def notices(self, remedy: str) -> list[Notice]:
        """A warning that names `remedy`, or none if the flags are not likely to be inflated."""
        text = (
            f"Flags are probably inflated: the groups differ by {abs(self.gap):.2f} SD in a total "
            f"score of reliability {self.reliability:.2f}, so matching on it leaves part of that "
            f"gap in each item. About {100 * self.false_flags:.0f}% of fair items would reach an "
            f"unadjusted p below {self.alpha:g}. Use {remedy}, which allows for this."
        )
        return [warning("inflated_flags", text, **asdict(self))] if self.likely else []


def expected_inflation(
    study: Study, *, alpha: float = 0.05, rest_score: bool = False, weights: Floats | None = None
) -> Inflation:
    """Predict the false flags of one test an item, matched on the total or on the `rest_score`.

    Within groups let an item be l * ability + error, and the matching score S have loading L. If
    the groups differ by D in S, the regression of the item on S and the group gives the group

        leak = D * (l / L - cov(item, S) / var S),

    with variance var(item | S) * (1 / n0 + 1 / n1 + D^2 / (n var S)). On the rest score the leak is
    D * l / L * (1 - reliability). On the total it vanishes for an item of average discrimination.
    A test rejects with chance Phi(z - c) + Phi(-z - c), with z the leak over its standard error.
    Balancing `weights` change the gap and the effective sizes.
    """
    totals = _totals(study)
    weights = np.ones(study.n_people) if weights is None else weights
    mass, squares, points = (
        np.bincount(study.groups, values, 2) for values in (weights, weights**2, weights * totals)
    )
    gap, sizes = points[1] / mass[1] - points[0] / mass[0], mass**2 / squares
    strata = np.rint(totals).astype(np.int64)
    counts = count_by_stratum(study, strata, int(strata.max()) + 1)[study.in_score]
    share = counts.sum(axis=(1, 2, 3)) / study.n_people
    gap, reliability, z = _leaks(counts, share, gap, sizes, rest_score)
    return Inflation(gap, reliability, _rejected(z, alpha), alpha)


def _totals(study: Study) -> Floats:
    """A blank is worth its item's mean, so that skipping is no sign of low ability."""
    totals = total_scores(study, study.in_score).astype(float)
    if study.responses.min() == MISSING:
        for answers in (study.responses[:, item] for item in np.flatnonzero(study.in_score)):
            blank = answers == MISSING
            totals[blank] += answers[~blank].sum() / max((~blank).sum(), 1)
    return totals


def inflation_in_tables(
    booklets: Sequence[tuple[Ints, CountTable]], scored: Mask, alpha: float
) -> Inflation:
    """The same prediction from each booklet's items and table by the total on the `scored` items.

    An item's leaks in its booklets add up as z values do. Every focal group is taken in turn, and
    the worst one is returned.
    """
    found = []
    for focal in range(1, booklets[0][1].counts.shape[2]):
        z_sums, z_weights = np.zeros((2, len(scored)))
        figures = []
        for items, table in booklets:
            kept = np.ix_(scored[items], np.arange(len(table.levels)), np.array([0, focal]))
            counts, mass = table.counts[kept], table.by_group[kept]
            answers = mass.sum(axis=1)
            if not answers.any(axis=0).all():
                continue
            fullest = answers.min(axis=1).argmax()
            if not answers[fullest].all():
                continue
            means = table.levels @ mass[fullest] / answers[fullest]
            sizes = answers[fullest] ** 2 / table.squares[kept][fullest].sum(axis=0)
            share = answers.sum(axis=1) / answers[fullest].sum()
            gap, reliability, z = _leaks(counts, share, means[1] - means[0], sizes, False)
            weight = np.where(np.isnan(z), 0, share / (1 / sizes).sum())
            z_sums[items[scored[items]]] += np.nan_to_num(z) * np.sqrt(weight)
            z_weights[items[scored[items]]] += weight
            if weight.any():
                figures.append((gap, reliability, weight.max()))
        if figures:
            gap, reliability, _ = np.average(figures, axis=0, weights=np.array(figures)[:, 2])
            z = z_sums[z_weights > 0] / np.sqrt(z_weights[z_weights > 0])
            found.append(Inflation(gap, reliability, _rejected(z, alpha), alpha))
    unknown = Inflation(np.nan, np.nan, np.nan, alpha)
    return max(found, key=lambda each: each.false_flags, default=unknown)


def absorbed_shares(booklets: Sequence[tuple[Ints, CountTable]], n_items: int) -> Floats:
    """How much of each item's own DIF is lost by matching on a score that holds the item.

    DIF of d moves the score by d too, so at equal scores d (1 - cov(item, S) / var S) is left.
    """
    slopes, answers = np.zeros((2, n_items))
    for items, table in booklets:
        _, covariance, variance = _within_group_moments(table.counts)
        mass = table.by_score.sum(axis=1)
        slopes[items] += mass * covariance / np.maximum(variance, 1e-9)
        answers[items] += mass
    return np.clip(slopes / np.maximum(answers, 1e-300), 0, 1)


def _rejected(z: Floats, alpha: float) -> float:
    z, critical = z[~np.isnan(z)], ndtri(1 - alpha / 2)
    return float(np.mean(ndtr(z - critical) + ndtr(-z - critical))) if len(z) else np.nan


def _leaks(
    counts: Floats, share: Floats, gap: float, sizes: Floats, rest_score: bool
) -> tuple[float, float, Floats]:
    """The gap in SDs, the reliability and each item's z. A `share` of the people answered it."""
    z = np.full(len(counts), np.nan)
    item_variance, covariance, total_variance = _within_group_moments(counts)
    with_rest = covariance - item_variance
    true_variance = share @ with_rest
    usable = (item_variance > 0) & (covariance**2 < item_variance * total_variance * (1 - 1e-9))
    if true_variance <= 0 or not usable.any():
        return np.nan, np.nan, z
    # cov(item, rest) = l (L - l), and these sum to L^2 less the sum of the squared loadings.
    for _ in range(20):
        total_loading = np.sqrt(true_variance)
        loadings = (total_loading - np.sqrt(np.maximum(true_variance - 4 * with_rest, 0))) / 2
        true_variance = share @ (with_rest + loadings**2)

    own = float(rest_score)
    score_variance = (total_variance - own * (2 * covariance - item_variance))[usable]
    shared = (covariance - own * item_variance)[usable]
    loadings = loadings[usable] / total_loading
    score_gap = gap * (1 - own * loadings)
    leak = gap * loadings - score_gap * shared / score_variance
    residual = item_variance[usable] - shared**2 / score_variance
    spread = (1 / sizes).sum() + score_gap**2 / (sizes.sum() * score_variance)
    z[usable] = leak / np.sqrt(residual * spread / share[usable])
    variance = np.average(total_variance, weights=share)
    return float(gap / np.sqrt(variance)), min(float(true_variance / variance), 1), z


def _within_group_moments(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For each item, among those who answered it: var(item), cov(item, total), var(total)."""
    people = np.maximum(counts.sum(axis=(1, 3), keepdims=True), 1e-9)
    total, item = (
        values - (counts * values).sum(axis=(1, 3), keepdims=True) / people
        for values in (np.arange(counts.shape[1])[:, None, None], np.arange(counts.shape[3]))
    )
    shares = counts / people.sum(axis=2, keepdims=True)
    first, second, third = (
        (shares * product).sum(axis=(1, 2, 3)) for product in (item**2, item * total, total**2)
    )
    return first, second, third
