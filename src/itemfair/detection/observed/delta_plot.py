"""Angoff's delta plot: items that lie far from the line through both groups' difficulties."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed import procedure
from itemfair.detection.observed.counts import CountTable, count_by_stratum, total_scores
from itemfair.detection.observed.matching_score import count_with_design, has_design
from itemfair.detection.sizes import signed_classes
from itemfair.errors import InputError
from itemfair.messages import opt, warning
from itemfair.stats.pvalues import critical_value, student_p
from itemfair.stats.survey import SumCovariance, degrees_of_freedom, sampling_weights

_MOST_ITEMS = 1_000
_FEWEST_ANCHORS = 4
_SHORT_TEST = 15
_PEOPLE_AT_ONCE = 20_000
_MEDIAN_SQUARE = float(ndtri(0.75) ** 2)
_MEDIAN_EFFICIENCY = 0.37


@dataclass(frozen=True, eq=False)
class _Points:
    """`deltas` is groups x items, and `covariance` groups x items x groups x items."""

    table: CountTable
    deltas: Floats
    finite: Mask
    covariance: Floats
    df: float


def _points(study: Study) -> _Points:
    """delta = 13 - 4 z(p). Where that is not `finite`, 13 stands in and the item goes untested."""
    totals = total_scores(study, study.in_score)
    levels = np.arange(totals.max() + 1.0)
    if has_design(study):
        table = count_with_design(study, totals, levels, "total score")
    else:
        table = CountTable(count_by_stratum(study, totals, len(levels)), levels, "total score")
    table = replace(table, summed=study.in_score)
    mass = table.by_group.sum(axis=1).T
    right = table.counts[..., 1].sum(axis=1).T / mass
    finite = table.counts.sum(axis=1).min(axis=2).T > 0
    z = ndtri(np.where(finite, right, 0.5))
    steepness = 4 * np.sqrt(2 * np.pi) * np.exp(z**2 / 2)

    n_items, weights = len(study.items), sampling_weights(study.design, study.n_people)
    total = SumCovariance(study.design, study.n_people, 2 * n_items)
    for group in (0, 1):
        members, columns = np.flatnonzero(study.groups == group), np.arange(n_items)
        for people in np.split(members, range(_PEOPLE_AT_ONCE, len(members), _PEOPLE_AT_ONCE)):
            centred = (study.responses[people] - right[group]) * (steepness / mass)[group]
            total.add(people, centred * weights[people, None], columns + group * n_items)
    covariance = total.covariance().reshape(2, n_items, 2, n_items)
    return _Points(table, 13 - 4 * z, finite, covariance, degrees_of_freedom(study.design))


def _delta_plot(points: _Points, anchors: Mask, eligible: Mask, alpha: float) -> ItemTests:
    """Each item's distance from the anchors' major axis, over its standard error.

    The variance has two parts, both with the error of the line. Sampling gives one. The other is
    the scatter that unequal discriminations give fair items when the groups differ in ability. It
    is the least that brings the median squared z of the `eligible` items down to a normal one's.
    """
    centred = points.deltas - points.deltas[:, anchors].mean(axis=1, keepdims=True)
    (xx, xy), (_, yy) = centred[:, anchors] @ centred[:, anchors].T
    angle = np.arctan2(2 * xy, xx - yy) / 2
    across = np.array([np.sin(angle), -np.cos(angle)])
    distance, along = across @ centred, np.array([np.cos(angle), np.sin(angle)]) @ centred
    line = np.column_stack([np.ones(len(along)), along])
    residuals = np.eye(len(along)) - line @ np.linalg.pinv(line * anchors[:, None])
    covariance = np.einsum("a,aibj,b->ij", across, points.covariance, across)
    sampling = ((residuals @ covariance) * residuals).sum(axis=1)
    reach = np.maximum((residuals**2).sum(axis=1), 1e-12)
    needed = (distance**2 / _MEDIAN_SQUARE - sampling) / reach
    scatter = max(float(np.median(needed[eligible])), 0) * reach
    lined_up = xy > 0 and anchors.sum() >= _FEWEST_ANCHORS
    se = np.sqrt(
        np.where(lined_up & points.finite.all(axis=0) & (sampling > 0), sampling + scatter, np.nan)
    )
    # Satterthwaite's df for the sum of the two variances.
    share = float(np.median((scatter / np.maximum(sampling + scatter, 1e-300))[eligible]))
    inverse_df = share**2 / (_MEDIAN_EFFICIENCY * eligible.sum()) + (1 - share) ** 2 / points.df
    df = 1 / inverse_df if inverse_df > 0 else np.inf
    reason = f"a line needs {_FEWEST_ANCHORS} anchors whose difficulties rise in both groups alike"
    return points.table.tests(
        (distance / se) ** 2,
        p=student_p(distance / se, df),
        effect=distance,
        effect_se=se,
        sizes=signed_classes(distance),
        notes=["" if lined_up else reason] * len(se),
        columns={
            "delta_reference": np.where(points.finite[0], points.deltas[0], np.nan),
            "delta_focal": np.where(points.finite[1], points.deltas[1], np.nan),
            "threshold": critical_value(alpha, df) * se,
        },
    )


def _prepare(study: Study, options: Options) -> Procedure:
    if len(study.items) > _MOST_ITEMS:
        raise InputError(
            f"{opt('method', 'delta')} takes up to {_MOST_ITEMS:,} items, and there are "
            f"{len(study.items):,}.",
            f"Analyse one scale at a time, or use {opt('method', 'mh')}.",
        )
    whole, obstacles, eligible = procedure.screen(study)
    finite = whole.min(axis=(1, 2)) > 0
    infinite = "separation: a group answers as one, so its delta is infinite, so use the method mh"
    obstacles = [note or infinite * (not ok) for note, ok in zip(obstacles, finite, strict=True)]
    eligible &= finite
    procedure.check_score(eligible, least=_FEWEST_ANCHORS)
    points, remarks = _points(study), procedure.describe_design(study)
    if eligible.sum() < _SHORT_TEST and options.anchors is None:
        text = (
            f"With only {eligible.sum()} items, biased ones pull the line towards themselves, so "
            "the delta plot misses even large DIF, at any sample size. An item that is not flagged "
            f"is not thereby fair. Use the default, {opt('method', 'latent')}."
        )
        remarks.append(warning("short_test", text))
    return Procedure(
        test=lambda anchors: procedure.explain(
            _delta_plot(points, anchors, eligible, options.level), obstacles
        ),
        eligible=eligible,
        min_anchors=max(_FEWEST_ANCHORS, int(eligible.sum()) // 2),
        remarks=remarks,
    )


METHOD = Method(
    title="Delta plot",
    effect="distance from the major axis, in deltas",
    description=(
        "The groups' item difficulties were plotted against each other (Angoff & Ford, 1973), and "
        "each distance from the major axis was tested against its sampling error and the scatter "
        "of the other items."
    ),
    references=(
        "Angoff, W. H., & Ford, S. F. (1973). Item-race interaction on a test of scholastic "
        "aptitude. *Journal of Educational Measurement, 10*, 95-106.",
    ),
    prepare=_prepare,
    supports=Feature.PRETEST_ITEMS | Feature.SURVEY_DESIGNS,
)
