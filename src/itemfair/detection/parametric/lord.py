"""Lord's Wald test: do an item's parameters differ between the groups' linked calibrations?"""

import numpy as np

from itemfair.arrays import Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.parametric.curve_gaps import EFFECT, IN_STEPS, item_tests, procedure
from itemfair.detection.parametric.gap_tails import wald_p
from itemfair.detection.parametric.group_fits import fit_groups
from itemfair.detection.parametric.linked import Linker
from itemfair.detection.parametric.null_covariance import null_covariances
from itemfair.irt.optimise import invert


def _tests(linker: Linker, anchors: Mask) -> ItemTests:
    """e' C^-1 e, for the gap e in slope and intercepts and its covariance C with linking error."""
    gaps = linker.gaps(anchors)
    statistic, p = np.full((2, len(anchors)), np.nan)
    for item, covariance in null_covariances(linker.fits, gaps).items():
        if (precision := invert(covariance)) is not None:
            gap = gaps.of(item)[0]
            statistic[item] = gap @ precision @ gap
            p[item] = wald_p(statistic[item], len(gap), gaps.df[item])
    df = gaps.compared.sum(axis=1).astype(float)
    return item_tests(linker.fits, gaps, statistic=statistic, p=p, df=df)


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
    supports=Feature.ANY_PAIR,
    in_steps=IN_STEPS,
)
