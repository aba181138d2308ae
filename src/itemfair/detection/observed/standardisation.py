"""Standardised P-DIF: the groups' difference at equal scores, averaged over the focal group."""

from functools import partial

import numpy as np

from itemfair.arrays import Ints
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.procedure import observed_score_procedure
from itemfair.detection.observed.stratified import NO_STRATUM, Strata
from itemfair.detection.sizes import signed_classes

_CUTS = (0.05, 0.10)


def standardisation(table: CountTable, max_scores: Ints) -> ItemTests:
    """P-DIF = sum(w (focal mean - reference mean)) over the item's highest score.

    w is the focal group's share in a stratum that has both groups. Without DIF the sum has the
    variance sum(w^2 s^2 (1 / n0 + 1 / n1)), with s^2 the stratum's variance over both groups.
    """
    difference, variance, _ = Strata(table).mean_difference()
    statistic, effect = difference**2 / variance, difference / max_scores
    return table.tests(
        statistic,
        effect=effect,
        effect_se=np.sqrt(variance) / max_scores,
        sizes=signed_classes(effect, _CUTS),
        not_large=table.means_within(_CUTS[1] * max_scores, difference, np.sqrt(variance)),
        notes=np.where(np.isnan(statistic), NO_STRATUM, "").tolist(),
    )


def _prepare(study: Study, options: Options) -> Procedure:
    test = partial(standardisation, max_scores=study.max_scores)
    return observed_score_procedure(study, options, test, stratified=True)


METHOD = Method(
    title="Standardised P-DIF",
    effect="difference in proportion of points",
    description=(
        "The groups' difference in the proportion of each item's points was taken at each matching "
        "score and averaged over the focal group (Dorans & Kulick, 1986)."
    ),
    references=(
        "Dorans, N. J., & Kulick, E. (1986). Demonstrating the utility of the standardization "
        "approach to assessing unexpected differential item performance on the Scholastic Aptitude "
        "Test. *Journal of Educational Measurement, 23*, 355-368.",
    ),
    prepare=_prepare,
    options=("score",),
    supports=Feature.ANY_PAIR,
)
