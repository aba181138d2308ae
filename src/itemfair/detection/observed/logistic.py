"""Logistic regression DIF (Swaminathan and Rogers 1990), fitted on the count table."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import xlogy

from itemfair.arrays import Floats, Ints
from itemfair.data.names import listing
from itemfair.data.reading.codes import show
from itemfair.data.study import Study
from itemfair.detection.method import PLAIN_SCHEMES, Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.logistic_models import TESTS, fit_models
from itemfair.detection.observed.procedure import observed_score_procedure
from itemfair.detection.sizes import size_classes

_R2_CUTS = (0.035, 0.070)
_SPARSE = 5


def logistic_dif(
    table: CountTable, max_scores: Ints, points: Floats, *, test: str = "joint", alpha: float = 0.05
) -> ItemTests:
    """Likelihood-ratio tests among three nested models of each item's (cumulative) logit.

    They stay valid under separation, where a Wald test does not. The effect is the group's
    coefficient in model 1. The size is the change in Nagelkerke's R-squared,
    (1 - exp(2 (l0 - l) / n)) / (1 - exp(2 l0 / n)) with l0 from the thresholds alone.
    """
    sizes = table.by_group.sum(axis=2) + 1e-300
    levels = np.broadcast_to(table.levels, sizes.shape)
    centred = levels - np.average(levels, weights=sizes)
    unit = np.sqrt(np.average(centred**2, weights=sizes))
    unit = unit if unit > 1e-100 else 1.0
    models = fit_models(table, centred / unit)
    loglik, separated, estimable = models.loglik, models.separated, models.estimable
    terms = estimable.cumsum(axis=0)
    n = np.maximum(table.by_score.sum(axis=1), 1e-300)
    null = xlogy(table.by_score, table.by_score / n[:, None]).sum(axis=1)
    determined = loglik[0] > -1e-6
    converged = models.converged.all(axis=0)
    usable = converged & ~determined & estimable[1]
    r_squared = np.expm1(2 * (null - loglik) / n) / np.expm1(2 * np.where(usable, null, np.nan) / n)

    columns: dict[str, Any] = {}
    df = {}
    for (name, (small, large)), deff in zip(TESTS.items(), models.design_effect, strict=True):
        df[name] = np.where(
            usable & (terms[large] > terms[small]), terms[large] - terms[small], np.nan
        )
        known = np.where(np.isnan(df[name]), np.nan, 1.0)
        statistic = known * np.maximum(2 * (loglik[large] - loglik[small]), 0) / deff
        columns[f"{name}_statistic"] = statistic
        columns[f"{name}_p"] = table.p(statistic, df[name])
        columns[f"{name}_delta_r2"] = known * np.maximum(r_squared[large] - r_squared[small], 0)

    infinite = separated[1] & ~separated[0]
    effect = models.coefficient[1]
    finite_slopes = usable & estimable[2] & ~separated[2]
    columns["slope_gap"] = np.where(finite_slopes, models.coefficient[2] / unit, np.nan)
    columns["slope_gap_se"] = np.where(finite_slopes, models.se[2] / unit, np.nan)
    reasons = {
        "the regression did not converge": ~converged,
        "the matching score alone decides the answer": determined,
        "the matching score alone decides the group": ~usable,
        "the slopes cannot be compared, as a group has one matching score": ~estimable[2],
        "separation: a coefficient is infinite, and the likelihood ratio decides": separated.any(0),
    }
    notes = np.select(list(reasons.values()), list(reasons), "").tolist()
    if (ordinal := max_scores > 1).any():
        columns["model"] = np.where(ordinal, "cumulative logit", "logit")
        columns["converged"] = converged
        for item in np.flatnonzero(ordinal & usable):
            parts = ["ordinal: cumulative logit" * (not ordinal.all()), notes[item]]
            parts += _category_notes(table.by_score[item, : max_scores[item] + 1], points[item])
            notes[item] = "; ".join(filter(None, parts))
    change = columns[f"{test}_delta_r2"]
    return table.tests(
        columns[f"{test}_statistic"],
        df[test],
        effect=np.where(infinite, np.copysign(np.inf, effect), effect),
        effect_se=np.where(separated[1], np.nan, models.se[1]),
        sizes=size_classes(change, _R2_CUTS),
        notes=notes,
        crossing=~(columns["uniform_p"] < alpha) & (columns["nonuniform_p"] < columns["uniform_p"]),
        columns={"delta_r2": change, **columns},
    )


def _category_notes(counts: Floats, points: Floats) -> list[str]:
    """Scores that occur are never merged, however rare."""
    kinds = {
        "nobody scored {}, so the model has no threshold for that": counts == 0,
        f"fewer than {_SPARSE} people scored {{}}": (counts > 0) & (counts < _SPARSE),
    }
    return [
        text.format(listing(map(show, points[np.flatnonzero(found)])))
        for text, found in kinds.items()
        if found.any()
    ]


def _prepare(study: Study, options: Options) -> Procedure:
    test = options.choice("test", "joint", TESTS)
    run = partial(
        logistic_dif,
        max_scores=study.max_scores,
        points=study.points,
        test=test,
        alpha=options.level,
    )
    procedure = observed_score_procedure(study, options, run, stratified=False)
    variant = None
    if study.max_scores.max() > 1:
        ordinal = "Ordinal items had cumulative-logit (proportional odds) models."
        variant = replace(METHOD, description=f"{METHOD.description} {ordinal}")
    return replace(procedure, settings={**procedure.settings, "test": test}, variant=variant)


METHOD = Method(
    title="Logistic regression",
    effect="log odds ratio",
    description=(
        "Each item was regressed on the matching score, the group and their product (Swaminathan & "
        "Rogers, 1990), and nested models were compared by likelihood ratio."
    ),
    references=(
        "Swaminathan, H., & Rogers, H. J. (1990). Detecting differential item functioning using "
        "logistic regression procedures. *Journal of Educational Measurement, 27*, 361-370.",
    ),
    prepare=_prepare,
    options=("score", "test"),
    supports=Feature.ANY_PAIR,
    schemes=PLAIN_SCHEMES | {"iterative-logit": "stepwise"},
)
