"""The covariance of each item's gap that a Wald test divides by."""

import numpy as np

from itemfair.arrays import Floats
from itemfair.detection.parametric.curve_gaps import distribution
from itemfair.detection.parametric.group_fits import GroupFits
from itemfair.detection.parametric.linked import ParameterGaps
from itemfair.irt.curves import item_information

TOWARDS_NO_DIF = 1 / 3
"""Where between the estimates and no DIF the covariance is taken.

At the estimates, a score that few people in a small group have by chance gets too small a variance.
A third of the way along, the quadratic form also matches the cubic term of the log-likelihood.
"""


def null_covariances(fits: GroupFits, gaps: ParameterGaps) -> dict[int, Floats]:
    """Each tested item's covariance, rescaled as its inverse information changes on that way."""
    at_estimates, nearer = (_variances(fits, gaps, way) for way in (0, TOWARDS_NO_DIF))
    moved = {}
    for item in gaps.tested:
        own = np.ix_(gaps.compared[item], gaps.compared[item])
        before, after = (np.linalg.cholesky(each[item][own]) for each in (at_estimates, nearer))
        change = after @ np.linalg.inv(before)
        moved[item] = change @ gaps.test_covariance[item][own] @ change.T
    return moved


def _variances(fits: GroupFits, gaps: ParameterGaps, way: float) -> Floats:
    """Of each gap were abilities known, with both curves this share of the `way` to their mean."""
    people = np.maximum(fits.people.T, 1)[:, :, None]
    common = (people * gaps.parameters).sum(axis=0) / people.sum(axis=0)
    compared = gaps.compared[:, :, None] & gaps.compared[:, None, :]
    padding = np.eye(common.shape[1]) * np.where(compared, 1e-12, 1)
    variances = np.zeros(compared.shape)
    for group, own in enumerate(gaps.parameters):
        moved = own + way * (common - own)
        information = item_information(fits.model, moved, *distribution(gaps, group))
        variances += np.linalg.inv(information * compared + padding) / people[group, :, None]
    return variances
