"""Crossing SIBTEST: SIBTEST on either side of the score where the groups' curves cross."""

from dataclasses import replace
from functools import partial

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.detection.method import ItemTests, Method
from itemfair.detection.observed import sibtest
from itemfair.detection.observed.stratified import positive, ratio
from itemfair.detection.sizes import size_classes

_LEAST_SHARE = 0.01


def crossing_sibtest(found: sibtest.TrueScoreGaps, max_scores: Ints) -> ItemTests:
    """The sum of the two sides' squared z values, on a df for each side in use (Chalmers 2018)."""
    point = _crossing_point(found)
    upper = found.table.levels > point[:, None]
    sides = np.array([~upper, upper]) * found.weights
    betas, variances = (sides * found.gaps).sum(axis=2), (sides**2 * found.variances).sum(axis=2)
    n_sides = positive(np.count_nonzero(variances, axis=0).astype(float))
    statistic = np.where(n_sides > 0, ratio(betas**2, variances).sum(axis=0), np.nan)
    unsigned = np.where(n_sides > 0, np.abs(betas[1] - betas[0]), np.nan)
    uniform = sibtest.sibtest(found, max_scores)
    return replace(
        uniform,
        p=found.table.p(statistic, n_sides),
        statistic=statistic,
        df=n_sides,
        sizes=size_classes(unsigned / max_scores, sibtest.SIZE_CUTS),
        # The unsigned beta is taken at an estimated crossing point, and has no interval.
        not_large=None,
        crossing=statistic > 2 * uniform.statistic,
        columns={
            "crossing_beta": unsigned,
            "crossing_score": np.where(n_sides == 2, point, np.nan),
        },
    )


def _crossing_point(found: sibtest.TrueScoreGaps) -> Floats:
    """Where a line through the gaps is 0, weighting a score by its larger group if that is 1%."""
    people, scores = found.table.by_group, found.table.levels
    weights = people.max(axis=2)
    weights *= weights > _LEAST_SHARE * people.sum(axis=(1, 2))[:, None]
    weights = ratio(weights, weights.sum(axis=1, keepdims=True))
    gaps, centre = found.gaps * (found.weights > 0), weights @ scores
    centred = scores - centre[:, None]
    slope = ratio((weights * centred * gaps).sum(axis=1), (weights * centred**2).sum(axis=1))
    with np.errstate(divide="ignore", invalid="ignore"):
        return centre - (weights * gaps).sum(axis=1) / slope


METHOD = Method(
    title="Crossing SIBTEST",
    effect=sibtest.METHOD.effect,
    description=(
        "SIBTEST (Shealy & Stout, 1993) was applied on either side of the score at which the "
        "groups' curves cross (Chalmers, 2018)."
    ),
    references=(
        "Chalmers, R. P. (2018). Improving the crossing-SIBTEST statistic for detecting "
        "non-uniform DIF. *Psychometrika, 83*, 376-386.",
        sibtest.SHEALY_STOUT,
    ),
    prepare=partial(sibtest.prepare, crossing_sibtest),
    supports=sibtest.METHOD.supports,
    in_steps=(*sibtest.METHOD.in_steps, "crossing_beta"),
)
