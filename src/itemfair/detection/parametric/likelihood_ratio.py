"""The IRT likelihood-ratio test: does an item fit better with a curve for each group?

The baseline has the anchors equal in the groups and every other item free. An anchor is tested by
freeing it, and any other item by making it equal.
"""

import numpy as np

from itemfair.arrays import Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.parametric.curve_gaps import EFFECT, IN_STEPS, item_tests, procedure
from itemfair.detection.parametric.group_fits import GroupFits, fit_groups
from itemfair.detection.parametric.linked import LONE_ANCHOR, NO_LINK, ParameterGaps
from itemfair.irt.models import GUESSING
from itemfair.irt.nested import NestedModels
from itemfair.stats.pvalues import chi_square_p


def _tests(fits: GroupFits, anchors: Mask) -> ItemTests:
    baseline = fits.together(anchors)
    compared = baseline.positions() >= 0
    if fits.model == "3pl":
        compared[:, GUESSING] = False
    n_items, width = compared.shape
    statistic, covariance = np.full(n_items, np.nan), np.zeros((n_items, width, width))
    parameters, exists = np.full((2, n_items, width), np.nan), np.isfinite(baseline.parameters())
    failure = [NO_LINK] * n_items
    if baseline.converged:
        models = NestedModels(baseline, fits.scores.responses, fits.study.groups)
        for item in np.flatnonzero(fits.estimated).tolist():
            is_alone = anchors[item] and anchors.sum() == 1
            failure[item] = LONE_ANCHOR if is_alone else "one of its two models did not converge"
            if not is_alone and (ratio := models.ratio(item)):
                statistic[item] = ratio.statistic
                parameters[:, item] = np.where(exists[item], ratio.parameters, np.nan)
                covariance[item][np.ix_(compared[item], compared[item])] = ratio.covariance
    df = np.where(np.isnan(statistic), np.nan, compared.sum(axis=1))
    compared &= (df > 0)[:, None]
    exact = np.full(n_items, np.inf)
    gaps = ParameterGaps(parameters, covariance, covariance, compared, baseline, failure, exact)
    return item_tests(fits, gaps, statistic=statistic, p=chi_square_p(statistic, df), df=df)


def _prepare(study: Study, options: Options) -> Procedure:
    fits = fit_groups(study, "irt-lr", options.model)
    return procedure(fits, lambda anchors: _tests(fits, anchors))


METHOD = Method(
    title="IRT likelihood-ratio test",
    effect=EFFECT,
    description=(
        "Both groups were calibrated together with the anchors equal, and each item was tested by "
        "the likelihood ratio of the models with its parameters free and equal (Thissen, "
        "Steinberg, & Wainer, 1988)."
    ),
    references=(
        "Thissen, D., Steinberg, L., & Wainer, H. (1988). Use of item response theory in the study "
        "of group differences in trace lines. In H. Wainer & H. Braun (Eds.), *Test validity*. "
        "Erlbaum.",
    ),
    prepare=_prepare,
    options=("model",),
    supports=Feature.ANY_ANSWERS,
    in_steps=IN_STEPS,
)
