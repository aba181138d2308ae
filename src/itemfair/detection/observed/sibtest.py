"""SIBTEST (Shealy and Stout 1993): mean differences at equal estimated true scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable, count_by_anchor_score
from itemfair.detection.observed.procedure import check_score, explain, remembered, screen
from itemfair.detection.observed.reliability import (
    LEAST_RELIABILITY,
    reliability_to_keep,
    table_reliability,
)
from itemfair.detection.observed.stratified import positive, ratio
from itemfair.detection.sizes import signed_classes

SIZE_CUTS = (0.059, 0.088)
SHEALY_STOUT = (
    "Shealy, R., & Stout, W. (1993). A model-based standardization approach that separates true "
    "bias/DIF from group ability differences and detects test bias/DTF as well as item bias/DIF. "
    "*Psychometrika, 58*, 159-194."
)
_FEWEST = 6


@dataclass(frozen=True, eq=False)
class TrueScoreGaps:
    """Focal less reference mean at equal true scores, as items x scores on the other anchors.

    The `weights` sum to 1 over the scores in use, and `notes` says why an item has none.
    """

    table: CountTable
    gaps: Floats
    variances: Floats
    weights: Floats
    notes: list[str]
    separated: Mask
    reliable: Mask


def corrected_gaps(table: CountTable, anchors: Mask) -> TrueScoreGaps:
    """Move each group's mean along its own regression to the midpoint of the two true scores.

    A true score is mean + alpha (score - mean) within the group, and the regression's slope comes
    from the nearest score on either side. A score is used if it is not the lowest or highest, and
    each group has six people there whose answers differ.
    """
    counts = np.stack(
        [np.roll(table.counts[..., k], -k, axis=1) for k in range(table.counts.shape[3])], axis=3
    )
    scores, points = table.levels[:, None], np.arange(counts.shape[3], dtype=float)
    people = np.einsum("isgk->isg", counts)
    means = ratio(counts @ points, people)
    variances = ratio(counts @ points**2 - people * means**2, people - 1)

    sizes = people.sum(axis=1)
    centres = ratio((people * scores).sum(axis=1), sizes)[:, None]
    reliability = _alpha(counts, ratio((people * (scores - centres) ** 2).sum(1), sizes), anchors)
    reliable = reliability.min(axis=1) >= LEAST_RELIABILITY
    reliability = np.maximum(reliability, LEAST_RELIABILITY)[:, None]
    true = centres + reliability * (scores - centres)
    below, above = _neighbours(people > 0)
    rise = np.take_along_axis(means, above, 1) - np.take_along_axis(means, below, 1)
    slopes = ratio(rise, reliability * (above - below))
    moved = means + slopes * (true.mean(axis=2, keepdims=True) - true)

    everyone = people.sum(axis=2)
    inner = (everyone.cumsum(axis=1) > everyone) & (everyone.cumsum(axis=1) < sizes.sum(1)[:, None])
    filled = inner & (people >= _FEWEST).all(axis=2)
    used = everyone * (filled & (variances > 1e-12).all(axis=2) & reliable[:, None])
    reasons = {
        "the other anchors are too few or too unreliable to estimate true scores": ~reliable,
        f"no matching score has {_FEWEST} people of each group": ~filled.any(axis=1),
        "separation: a group's answers never differ at a score, so use the method mh": ~used.any(
            axis=1
        ),
    }
    notes = np.select(list(reasons.values()), list(reasons), "").tolist()
    return TrueScoreGaps(
        table=CountTable(
            counts,
            table.levels,
            "score on the other anchors",
            summed=anchors,
            counts_the_item=False,
        ),
        gaps=moved[:, :, 1] - moved[:, :, 0],
        variances=ratio(variances, people).sum(axis=2),
        weights=ratio(used, used.sum(axis=1, keepdims=True)),
        notes=notes,
        separated=reliable & filled.any(axis=1) & ~used.any(axis=1),
        reliable=reliable,
    )


def sibtest(found: TrueScoreGaps, max_scores: Ints) -> ItemTests:
    """beta = sum(w gap), with variance sum(w^2 (s0^2 / n0 + s1^2 / n1))."""
    beta = (found.weights * found.gaps).sum(axis=1)
    variance = positive((found.weights**2 * found.variances).sum(axis=1))
    statistic = beta**2 / variance
    return found.table.tests(
        statistic,
        separated=found.separated,
        effect=beta,
        effect_se=np.sqrt(variance),
        sizes=signed_classes(beta / max_scores, SIZE_CUTS),
        not_large=found.table.means_within(SIZE_CUTS[1] * max_scores, beta, np.sqrt(variance)),
        notes=found.notes,
    )


def prepare(
    test: Callable[[TrueScoreGaps, Ints], ItemTests], study: Study, _: Options
) -> Procedure:
    _whole, obstacles, eligible = screen(study)
    check_score(eligible, least=3)
    count = remembered(partial(count_by_anchor_score, study))
    gaps = remembered(lambda anchors: corrected_gaps(count(anchors), anchors))
    least = reliability_to_keep(table_reliability(count(eligible), eligible))
    testable = gaps(eligible).reliable & eligible

    def usable(anchors: Mask) -> bool:
        """An anchor is matched on the other anchors, so these must suffice too, in each group."""
        strong = table_reliability(count(anchors), anchors) >= least
        return strong and bool(gaps(anchors).reliable[testable].all())

    def on_anchors(anchors: Mask) -> ItemTests:
        return explain(test(gaps(anchors), study.max_scores), obstacles)

    return Procedure(test=on_anchors, eligible=eligible, usable=usable)


def _alpha(counts: Floats, score_variances: Floats, anchors: Mask) -> Floats:
    """Coefficient alpha of the anchors other than the item, as items x groups."""
    totals, points = counts.sum(axis=1), np.arange(counts.shape[3])
    shares = ratio(totals, totals.sum(axis=2, keepdims=True))
    own = (shares @ points**2 - (shares @ points) ** 2) * anchors[:, None]
    n = (anchors.sum() - anchors)[:, None].astype(float)
    return ratio(n, n - 1) * ratio(score_variances - (own.sum(axis=0) - own), score_variances)


def _neighbours(occupied: Mask) -> tuple[Ints, Ints]:
    """The nearest occupied score below and above, or the score itself if there is none."""
    n = occupied.shape[1]
    own = np.broadcast_to(np.arange(n)[:, None], occupied.shape)
    below, above = np.full(own.shape, -1), np.full(own.shape, n)
    below[:, 1:] = np.maximum.accumulate(np.where(occupied, own, -1), axis=1)[:, :-1]
    above[:, :-1] = np.minimum.accumulate(np.where(occupied, own, n)[:, ::-1], axis=1)[:, -2::-1]
    return np.where(below < 0, own, below), np.where(above == n, own, above)


METHOD = Method(
    title="SIBTEST",
    effect="beta, in item points",
    description=(
        "The groups' mean item scores were compared at equal true scores on the other anchors, "
        "with SIBTEST and its regression correction (Shealy & Stout, 1993)."
    ),
    references=(SHEALY_STOUT,),
    prepare=partial(prepare, sibtest),
    supports=Feature.ORDINAL_ITEMS | Feature.PRETEST_ITEMS,
    in_steps=("effect", "effect_se"),
)
