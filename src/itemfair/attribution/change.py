"""Did balancing change an item's effect, or do its two tests just fall either side of a level?"""

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.latent.link import UNIFORM, link_on_anchors
from itemfair.stats.pvalues import student_p
from itemfair.stats.survey import sum_covariance

_LEAST_SHARE = 0.25
_ROUNDING = 1e-6
"""A variance. Identical fits differ by the optimiser's tolerance, which is no change."""


def latent_change_p(dif: LatentTests, bias: LatentTests, anchors: Mask, sets: Mask) -> Floats:
    """For the change in the summed uniform parts of each of the `sets` of items.

    It must show under each test's own link, and on the bias test's `anchors` in both: where the
    items fall into camps, noise can carry one link over to the other camp.
    """
    if dif.fit is None or bias.fit is None:
        return np.full(len(sets), np.nan)
    both = dif.modelled & bias.modelled
    p, common = [], anchors & both
    for is_own in (True, False) if common.sum() > 1 else (True,):
        changes, influences = [], []
        for tests, fit in ((dif, dif.fit), (bias, bias.fit)):
            link = tests.link if is_own else link_on_anchors(fit.gaps, common[tests.modelled])
            assert link is not None
            summed = 1.0 * (sets & both)[:, tests.modelled]
            changes.append(summed @ link.departures[UNIFORM])
            contrasts = summed @ link.contrasts[: summed.shape[1]]
            influences.append(fit.influence @ contrasts.T.astype(np.float32))
        # Both estimates come from the same people, so their influences are paired.
        variances = sum_covariance(bias.fit.design, influences[1] - influences[0]).diagonal()
        p.append(student_p((changes[1] - changes[0]) / np.sqrt(variances + _ROUNDING), bias.fit.df))
    return np.where((sets & dif.tested & bias.tested).any(axis=1), np.max(p, axis=0), np.nan)


def hausman_change_p(changes: Floats, dif_se: Floats, bias_se: Floats) -> Floats:
    """If balancing is idle, the plain estimate is the efficient one of the two."""
    variances = np.maximum(bias_se**2 - dif_se**2, _LEAST_SHARE * bias_se**2)
    return student_p(changes / np.sqrt(variances), np.inf)
