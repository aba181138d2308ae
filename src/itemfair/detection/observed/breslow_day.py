"""The Breslow-Day test: does the odds ratio change along the matching score?"""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.mantel_haenszel import log_odds_ratio
from itemfair.detection.observed.procedure import observed_score_procedure
from itemfair.detection.observed.stratified import NO_STRATUM, Strata, positive, ratio
from itemfair.detection.sizes import DELTA_PER_LOGIT, size_classes

_LEAST_VARIANCE = 2.0
"""Of a band's count. Four expected cells of 8 people give this much."""


def breslow_day(table: CountTable) -> ItemTests:
    """chi-square = sum(r^2 / v) - sum(r)^2 / sum(v), over bands of strata (Tarone's form).

    r is the reference group's right answers less those expected under the Mantel-Haenszel odds
    ratio, and v is their variance. Thin strata would inflate the statistic, so neighbours add up
    their r and v into bands, each with v of `_LEAST_VARIANCE` or more. Nobody is rematched.
    """
    strata = Strata(table)
    counts = table.counts * strata.informative[..., None, None]
    log_odds, se = log_odds_ratio(counts)
    finite = np.isfinite(log_odds)
    residual, variance = _departures(counts, np.exp(np.where(finite, log_odds, 0)))
    unpooled, _, _ = _heterogeneity(residual, variance)

    thin = variance < _LEAST_VARIANCE
    variance = np.where(thin, variance * strata.unbias, variance)
    levels = np.broadcast_to(table.levels, variance.shape)
    banded = np.zeros((2, *variance.shape))
    for item, order in enumerate(np.argsort(levels, axis=1, kind="stable")):
        bands = _bands(variance[item, order])
        for sums, values in zip(banded, (residual, variance), strict=True):
            sums[item] = np.bincount(bands, values[item, order], len(order))
    statistic, df, spread = _heterogeneity(banded[0], banded[1])
    statistic[~finite] = unpooled[~finite] = np.nan
    reasons = {
        NO_STRATUM: np.isnan(log_odds),
        "separation: the odds ratio is infinite, so use the method mh": ~finite,
        "too few people or matching scores to compare odds ratios": np.isnan(statistic),
    }
    return table.tests(
        statistic,
        df,
        separated=np.isinf(log_odds),
        effect=-DELTA_PER_LOGIT * log_odds,
        effect_se=DELTA_PER_LOGIT * se,
        sizes=size_classes(spread),
        notes=np.select(list(reasons.values()), list(reasons), "").tolist(),
        crossing=np.ones(len(df), bool),
        columns={"delta_spread": np.where(finite, spread, np.nan), "unpooled_statistic": unpooled},
    )


def _departures(counts: Floats, odds_ratio: Floats) -> tuple[Floats, Floats]:
    """The expected count solves a d = odds ratio x b c within the stratum's margins."""
    (b, a), (d, c) = counts.transpose(2, 3, 0, 1)
    odds, reference, right = odds_ratio[:, None], a + b, a + c
    linear, constant = d - a + odds * (reference + right), odds * reference * right
    root = np.sqrt(np.maximum(linear**2 + 4 * (1 - odds) * constant, 0))
    residual = a - ratio(2 * constant, linear + root)
    expected = np.array([a - residual, b + residual, c + residual, d - residual])
    return residual, ratio(np.ones_like(a), ratio(np.ones_like(expected), expected).sum(axis=0))


def _bands(variances: Floats) -> Ints:
    bands, band, gathered = [], 0, 0.0
    for variance in variances.tolist():
        bands.append(band)
        gathered += variance
        if gathered >= _LEAST_VARIANCE:
            band, gathered = band + 1, 0.0
    return np.minimum(bands, max(band - 1, 0))


def _heterogeneity(residual: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """The statistic, its df, and the moment estimate of delta's SD between strata."""
    df, total = positive((variance > 0).sum(axis=1) - 1.0), variance.sum(axis=1)
    statistic = ratio(residual**2, variance).sum(axis=1) - ratio(residual.sum(axis=1) ** 2, total)
    between = ratio(np.maximum(statistic - df, 0), total - ratio((variance**2).sum(axis=1), total))
    return np.where(df > 0, statistic.clip(0), np.nan), df, DELTA_PER_LOGIT * np.sqrt(between)


def _prepare(study: Study, options: Options) -> Procedure:
    return observed_score_procedure(study, options, breslow_day, stratified=True, leaks=False)


METHOD = Method(
    title="Breslow-Day",
    effect="ETS delta",
    description=(
        "Non-uniform DIF was sought by testing whether each item's odds ratio is the same at all "
        "matching scores (Breslow & Day, 1980), with Tarone's correction and thin strata pooled."
    ),
    references=(
        "Breslow, N. E., & Day, N. E. (1980). *Statistical methods in cancer research: Vol. 1. The "
        "analysis of case-control studies*. International Agency for Research on Cancer.",
    ),
    prepare=_prepare,
    options=("score",),
    supports=Feature.MISSING_ANSWERS | Feature.PRETEST_ITEMS,
)
