"""The Mantel-Haenszel test, with the ETS delta and classes (Holland and Thayer 1988)."""

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.study import Study
from itemfair.detection.counts import CountTable
from itemfair.detection.method import ItemTests, Method, Options, Procedure
from itemfair.detection.observed import observed_score_procedure
from itemfair.stats.pvalues import chi_square_p

DELTA_PER_LOGIT = 2.35


def mantel_haenszel(table: CountTable) -> ItemTests:
    """Test every item on strata of a right and b wrong (reference), c right and d wrong (focal).

    chi-square = max(|sum(a - E a)| - 1/2, 0)^2 / sum(var a), with hypergeometric moments.
    The odds ratio is sum(a d / n) / sum(b c / n), and delta = -2.35 ln(odds ratio).
    """
    counts = table.counts
    by_group, by_answer = counts.sum(axis=3), counts.sum(axis=2)
    n = np.maximum(by_group.sum(axis=2), 2)
    variances = by_group.prod(axis=2) * by_answer.prod(axis=2) / (n * n * (n - 1))
    informative = counts * (variances > 0)[:, :, None, None]
    (b, a), (d, c) = informative.transpose(2, 3, 0, 1)
    excess = np.abs(((a * d - b * c) / n).sum(axis=1))
    variance = np.where(variances.any(axis=1), variances.sum(axis=1), np.nan)
    statistic = np.maximum(excess - 0.5, 0) ** 2 / variance
    p = chi_square_p(statistic, 1)

    log_odds, se = _log_odds_ratio(informative)
    delta, delta_se = -DELTA_PER_LOGIT * log_odds, DELTA_PER_LOGIT * se
    sizes = ets_sizes(delta, delta_se)
    notes = np.where(np.isnan(p), "no matching score has both groups and both answers", "").tolist()
    for item in np.flatnonzero(np.isinf(delta)):
        # Haldane's half a person a cell, shared among the strata, makes the class computable.
        shares = informative[item].sum(axis=(1, 2), keepdims=True) / informative[item].sum()
        finite, finite_se = _log_odds_ratio((informative[item] + shares / 2)[None])
        sizes[item] = ets_sizes(-DELTA_PER_LOGIT * finite, DELTA_PER_LOGIT * finite_se)[0]
        notes[item] = "separation: delta is infinite, as one group never does worse at equal scores"
    classes = np.where(p < 0.05, sizes, "A").tolist()
    return ItemTests(
        p=p,
        statistic=statistic,
        df=np.ones(len(p)),
        effect=delta + 0.0,
        effect_se=delta_se,
        sizes=sizes,
        notes=notes,
        people=table.people,
        curves=table.curves(),
        columns={
            "odds_ratio": np.exp(log_odds),
            "log_odds_ratio_se": se,
            "ets_class": [None if np.isnan(x) else c for x, c in zip(p, classes, strict=True)],
        },
    )


def ets_sizes(delta: Floats, se: Floats) -> list[str]:
    """The signed ETS class of significant items.

    A if |delta| < 1; C if |delta| >= 1.5 and (|delta| - 1) / SE > 1.645; B otherwise.
    """
    size = np.abs(delta)
    letters = np.where((size >= 1.5) & (size - 1 > 1.645 * se), "C", "B")
    return np.where(size >= 1, np.char.add(letters, np.where(delta > 0, "+", "-")), "A").tolist()


def _log_odds_ratio(counts: Floats) -> tuple[Floats, Floats]:
    """The estimate, and its standard error by Robins, Breslow and Greenland (1986)."""
    (b, a), (d, c) = counts.transpose(2, 3, 0, 1)
    n = np.maximum(a + b + c + d, 1e-300)
    r, s, agree = a * d / n, b * c / n, (a + d) / n
    sum_r, sum_s = r.sum(axis=1), s.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (
            (agree * r).sum(axis=1) / sum_r**2
            + (agree * s + (1 - agree) * r).sum(axis=1) / (sum_r * sum_s)
            + ((1 - agree) * s).sum(axis=1) / sum_s**2
        ) / 2
        return np.log(sum_r / sum_s), np.sqrt(variance)


def _prepare(study: Study, options: Options) -> Procedure:
    return observed_score_procedure(study, options, mantel_haenszel, stratified=True)


METHOD = Method(
    title="Mantel-Haenszel",
    effect="ETS delta",
    description=(
        "The groups were compared at each matching score with the Mantel-Haenszel test (Holland & "
        "Thayer, 1988), and effects were given ETS classes from A to C."
    ),
    references=(
        "Holland, P. W., & Thayer, D. T. (1988). Differential item performance and the "
        "Mantel-Haenszel procedure. In H. Wainer & H. I. Braun (Eds.), *Test validity* "
        "(pp. 129-145). Erlbaum.",
    ),
    prepare=_prepare,
    options=("score",),
    supports=("pretest items",),
)
