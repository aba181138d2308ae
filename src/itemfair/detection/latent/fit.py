"""Fit the latent test's model, and find the sampling covariance of the items' gaps."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import SurveyDesign
from itemfair.detection.latent.curves import ItemCurves
from itemfair.detection.latent.dependence import Dependence, find_dependence
from itemfair.detection.latent.link import UNIFORM, Gaps, link_on_anchors, link_posteriors
from itemfair.detection.latent.model import (
    HALVES,
    OWN,
    fair_model,
    move_link,
    open_model,
    straight,
    with_free_link,
    with_own_bends,
)
from itemfair.detection.latent.sample import Points, pilot_people
from itemfair.detection.sizes import LARGE_LOGITS
from itemfair.irt.distribution import LOG_SD, MEAN
from itemfair.irt.layout import Layout
from itemfair.irt.likelihood import MarginalLikelihood, Point
from itemfair.irt.models import INTERCEPT, SLOPE
from itemfair.irt.optimise import TOLERANCE, Maximum, invert, maximise
from itemfair.irt.sample import Sample
from itemfair.stats.survey import degrees_of_freedom, sum_covariance

_FAR_ERRORS = 10
_MOST_SEARCHES = 2
_ROUGH, _FINE = 0.1, 0.01
"""Newton decrements at which a fit stops. One exact Newton step follows the last."""


@dataclass(frozen=True, eq=False)
class LatentFit:
    """`influence` holds each person's share in the error of the flattened `gaps`.

    `abilities` are about the people's posterior means.
    """

    sample: Sample
    points: Points
    curves: ItemCurves
    dependence: Dependence
    gaps: Gaps
    influence: Floats
    abilities: Floats
    design: SurveyDesign

    @property
    def df(self) -> float:
        return degrees_of_freedom(self.design)


def fit_latent(
    sample: Sample,
    points: Points,
    design: SurveyDesign,
    voting: Mask,
    anchors: Mask | None = None,
    dependence: Dependence | None = None,
) -> LatentFit | None:
    """None if the model does not converge.

    A bent curve is no longer the same curve after a shift along ability, so the last fit is made
    at the link of a straight one. What is left of the link is then small enough to be linear.
    The straight fit also shows which items are dependent; bent curves would hide that.
    """
    pilot = pilot_people(sample)
    first = _straight_fit(sample, points, pilot, dependence)
    if dependence is None:
        first, dependence = _part_dependent_items(first, points, pilot, voting)
    sample, layout, likelihood, point, curves = first

    gaps = _rough_gaps(likelihood, point, curves)
    if anchors is None:
        link = np.array([each.mean for each in link_posteriors(gaps, voting)])
    else:
        link = link_on_anchors(gaps, anchors).value
    start = move_link(layout, point.parameters, link.clip(-1, 1), curves.slopes)
    departures = np.abs(gaps.values - gaps.slopes @ link)[UNIFORM]
    clearly = _FAR_ERRORS * np.sqrt(gaps.variances[UNIFORM])
    layout = with_own_bends(layout, departures > np.maximum(clearly, LARGE_LOGITS))
    likelihood = likelihood.under(layout)
    if pilot is not None:
        start = _maximise(likelihood, start, _ROUGH).point.parameters
        likelihood = MarginalLikelihood(layout, sample, start)
    # On a flat ridge the first search can stop where the surface is not yet concave.
    for tolerance in (_FINE, TOLERANCE):
        top = _maximise(likelihood, start, tolerance)
        start, curves = top.point.parameters, ItemCurves(top.point, sample, points)
        if top.converged and (found := _errors(likelihood, top.point, curves, sample, design)):
            return LatentFit(sample, points, curves, dependence, *found, design)
    return None


class _StraightFit(NamedTuple):
    """The table for the last fit, and the top of its likelihood while the curves are straight."""

    sample: Sample
    layout: Layout
    likelihood: MarginalLikelihood
    point: Point
    curves: ItemCurves


def _straight_fit(
    sample: Sample, points: Points, pilot: Ints | None, dependence: Dependence | None
) -> _StraightFit:
    sample = replace(sample, subtests=dependence.subtests if dependence else None)
    layout, start = fair_model(sample)
    likelihood = MarginalLikelihood(layout, sample if pilot is None else sample.take(pilot), start)
    start = _maximise(likelihood, start, _ROUGH).point.parameters
    layout = open_model(layout, start)
    likelihood = likelihood.under(straight(layout))
    point = _maximise(likelihood, start, _ROUGH).point
    return _StraightFit(sample, layout, likelihood, point, ItemCurves(point, sample, points))


def _part_dependent_items(
    fit: _StraightFit, points: Points, pilot: Ints | None, voting: Mask
) -> tuple[_StraightFit, Dependence]:
    """Items that have taken the trait over hide some of their pairs until others are parted."""
    known = None
    for _ in range(_MOST_SEARCHES):
        found = find_dependence(fit.likelihood, fit.point, fit.curves, voting, known)
        if (found.pairs == (known is not None and known.pairs)).all():
            break
        fit, known = _straight_fit(fit.sample, points, pilot, found), found
    return fit, found


def _maximise(likelihood: MarginalLikelihood, start: Floats, tolerance: float) -> Maximum:
    point = likelihood.at(start)
    assert point is not None, "flexible curves give chances at any parameters"
    return maximise(likelihood, point, tolerance=tolerance)


def _rough_gaps(likelihood: MarginalLikelihood, point: Point, curves: ItemCurves) -> Gaps:
    """With the errors that they would have if ability were known."""
    layout, parts = likelihood.layout, curves.parts[:, :, OWN]
    positions = np.hstack(list(layout.position[layout.curve][:, :, OWN]))
    own = likelihood.complete.covariances(point.curvature, positions, np.ones(layout.size, bool))
    contrasts = np.concatenate([-parts, parts], axis=2)
    variances = np.einsum("pjm,jmn,pjn->pj", contrasts, own, contrasts)
    # A shift along ability moves an intercept by the slope, and a stretch moves the slope.
    slopes = curves.parts[:, :, [INTERCEPT, SLOPE]] * curves.slopes[:, None]
    return Gaps(curves.gaps, slopes, np.diag(variances.ravel()))


def _errors(
    likelihood: MarginalLikelihood,
    point: Point,
    curves: ItemCurves,
    sample: Sample,
    design: SurveyDesign,
) -> tuple[Gaps, Floats, Floats] | None:
    """The gaps, each person's influence on them, and the abilities.

    The covariance is a sandwich whose meat includes the priors' precision: where the data say
    little, the error is that of the prior and not 0.
    """
    layout = with_free_link(likelihood.layout)
    likelihood = likelihood.under(layout)
    point = replace(point, tables=replace(point.tables, layout=layout))
    # The groups' parameters come last, so the items' keep their positions in `estimated`.
    of_link = layout.position[layout.n_curves :, [MEAN, LOG_SD]]
    estimated = np.setdiff1d(np.arange(layout.size), of_link)
    information = likelihood.information(point)
    inverse = invert(information[np.ix_(estimated, estimated)])
    if inverse is None:
        return None

    n_items, reach = len(curves.slopes), np.zeros((layout.size, curves.gaps.size))
    reference, focal = layout.position[layout.curve, : curves.parts.shape[2]]
    by_part = np.einsum("ajm,pjm->apj", inverse[:, focal] - inverse[:, reference], curves.parts)
    reach[estimated] = by_part.reshape(len(inverse), -1)
    values = curves.gaps + (point.gradient @ reach[estimated]).reshape(2, -1)
    slopes = reach.T @ np.einsum("agp,g->ap", information[:, of_link], HALVES)

    n_people = len(sample.groups)
    influence, pulls = np.zeros((n_people, 2 * n_items), dtype=np.float32), np.zeros(n_people)
    for people, positions, scores in likelihood.person_scores(point.tables):
        influence[people] += scores @ reach[positions]
        pulls[people] += scores @ np.isin(positions, of_link[:, MEAN])
    groups = point.parameters[layout.n_curves + sample.groups]
    abilities = groups[:, MEAN] + np.exp(2 * groups[:, LOG_SD]) * pulls / (sample.weights + 1e-300)

    precision = likelihood.complete.prior_precision()
    covariance = sum_covariance(design, influence) + reach.T @ (precision @ reach)
    return Gaps(values, slopes.reshape(2, n_items, 2), covariance), influence, abilities
