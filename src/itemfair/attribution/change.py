"""Did balancing change an item's effect, or do its two tests just fall either side of a level?"""

import numpy as np

from itemfair.arrays import Floats
from itemfair.detection.latent.bundles import BundleTests
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.stats.pvalues import student_p
from itemfair.stats.survey import sum_covariance

_LEAST_SHARE = 0.25


def items_changed(dif: LatentTests, bias: LatentTests) -> Floats:
    """P-values for the change in the uniform part."""
    contrasts = []
    for tests in (dif, bias):
        rows = np.zeros((len(tests.modelled), 2 * tests.modelled.sum()))
        if tests.link is not None:
            rows[tests.modelled] = tests.link.contrasts[: tests.modelled.sum()]
        contrasts.append(rows)
    changes = bias.columns["uniform"] - dif.columns["uniform"]
    return _p(changes, dif, bias, *contrasts)


def bundles_changed(
    dif: LatentTests, bias: LatentTests, before: BundleTests, after: BundleTests
) -> Floats:
    return _p(after.log_odds - before.log_odds, dif, bias, before.contrasts, after.contrasts)


def changed_without_influences(changes: Floats, dif_se: Floats, bias_se: Floats) -> Floats:
    """Hausman's test: if balancing is idle, the plain estimate is the efficient one of the two."""
    variances = np.maximum(bias_se**2 - dif_se**2, _LEAST_SHARE * bias_se**2)
    return student_p(changes / np.sqrt(variances), np.inf)


def _p(
    changes: Floats, dif: LatentTests, bias: LatentTests, before: Floats, after: Floats
) -> Floats:
    """Both estimates come from the same people, so the error is that of their paired influences."""
    if dif.fit is None or bias.fit is None:
        return np.full(len(changes), np.nan)
    influence = bias.fit.influence @ after.T.astype(np.float32)
    influence -= dif.fit.influence @ before.T.astype(np.float32)
    variances = sum_covariance(bias.fit.design, influence).diagonal()
    # Identical fits differ by the optimiser's rounding, which is no change.
    return student_p(changes / np.sqrt(variances + 1e-6), bias.fit.df)
