"""Lord's Wald test: do an item's parameters differ between the groups' linked calibrations?"""

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.curve_gaps import EFFECT, distribution, item_tests, procedure
from itemfair.detection.gap_tails import wald_p
from itemfair.detection.group_fits import ANY_ANSWERS, ANY_DESIGN, GroupFits, fit_groups
from itemfair.detection.linked import Gaps, Linker
from itemfair.detection.method import ItemTests, Method, Options, Procedure
from itemfair.irt.curves import item_information
from itemfair.irt.optimise import invert

TOWARDS_NO_DIF = 1 / 3
"""Where between the estimates and no DIF the covariance is taken.

At the estimates, a score that few people in a small group have by chance gets too small a variance.
A third of the way along, the quadratic form also matches the cubic term of the log-likelihood.
"""


def _tests(linker: Linker, anchors: Mask) -> ItemTests:
    """e' C^-1 e, for the gap e in slope and intercepts and its covariance C with linking error."""
    gaps = linker.gaps(anchors)
    statistic, p = np.full((2, len(anchors)), np.nan)
    at_estimates, nearer = (_variances(linker.fits, gaps, way) for way in (0, TOWARDS_NO_DIF))
    for item in gaps.tested:
        gap, covariance = gaps.of(item)
        if (precision := invert(covariance)) is None:
            continue
        own = np.ix_(gaps.compared[item], gaps.compared[item])
        before, after = (np.linalg.cholesky(each[item][own]) for each in (at_estimates, nearer))
        gap = before @ np.linalg.solve(after, gap)
        statistic[item] = gap @ precision @ gap
        p[item] = wald_p(statistic[item], len(gap), gaps.df[item])
    df = gaps.compared.sum(axis=1).astype(float)
    return item_tests(linker.fits, gaps, statistic=statistic, p=p, df=df)


def _variances(fits: GroupFits, gaps: Gaps, way: float) -> Floats:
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


def _prepare(study: Study, options: Options) -> Procedure:
    linker = Linker(fit_groups(study, "lord", options.model))
    return procedure(linker.fits, lambda anchors: _tests(linker, anchors))


METHOD = Method(
    title="Lord's Wald test",
    effect=EFFECT,
    description=(
        "The items were calibrated in each group and linked on the anchors, and each item's "
        "parameters were compared by a Wald test (Lord, 1980) whose covariance included the error "
        "of the link."
    ),
    references=(
        "Lord, F. M. (1980). *Applications of item response theory to practical testing problems*. "
        "Erlbaum.",
    ),
    prepare=_prepare,
    options=("model",),
    supports=ANY_ANSWERS + ANY_DESIGN,
)
