"""Logistic regression DIF (Swaminathan and Rogers 1990), fitted on the count table."""

from dataclasses import replace
from functools import partial

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.study import Study
from itemfair.detection.counts import CountTable
from itemfair.detection.method import PLAIN_SCHEMES, ItemTests, Method, Options, Procedure
from itemfair.detection.observed import observed_score_procedure
from itemfair.errors import choose
from itemfair.stats.logistic import fit_logistic
from itemfair.stats.newton import Fit
from itemfair.stats.pvalues import chi_square_p

TESTS = {"joint": (0, 2), "uniform": (0, 1), "nonuniform": (1, 2)}
"""The two models that each test compares: 0 has the score, 1 adds the group, 2 their product."""
_R2_CUTS = (0.035, 0.070)
_MOST_CELLS = 500_000


def logistic_dif(table: CountTable, *, test: str = "joint", alpha: float = 0.05) -> ItemTests:
    """Likelihood-ratio tests among three nested models of each item's logit.

    They stay valid under separation, where a Wald test does not. The effect is the group's
    coefficient in model 1. The size is the change in Nagelkerke's R-squared,
    (1 - exp(2 (l0 - l) / n)) / (1 - exp(2 l0 / n)) with l0 from the intercept alone.
    """
    sizes = table.counts.sum(axis=(0, 2, 3))
    centred = table.levels - np.average(table.levels, weights=sizes)
    unit = np.sqrt(np.average(centred**2, weights=sizes)) or 1.0
    fits = _fit_models(table, centred / unit)
    loglik = np.array([fit.loglik for fit in fits])
    terms = np.array([fit.estimable[:, -1] for fit in fits]).cumsum(axis=0)
    by_answer = table.counts.sum(axis=(1, 2))
    n = np.maximum(by_answer.sum(axis=1), 1)
    null = (by_answer * np.log(np.maximum(by_answer, 1) / n[:, None])).sum(axis=1)
    determined = loglik[0] > -1e-6
    converged = np.all([fit.converged for fit in fits], axis=0)
    usable = converged & ~determined & fits[1].estimable[:, 2]
    r_squared = np.expm1(2 * (null - loglik) / n) / np.expm1(2 * np.where(usable, null, np.nan) / n)

    columns: dict[str, Floats] = {}
    df = {}
    for name, (small, large) in TESTS.items():
        df[name] = np.where(
            usable & (terms[large] > terms[small]), terms[large] - terms[small], np.nan
        )
        known = np.where(np.isnan(df[name]), np.nan, 1.0)
        statistic = known * np.maximum(2 * (loglik[large] - loglik[small]), 0)
        columns[f"{name}_statistic"] = statistic
        columns[f"{name}_p"] = chi_square_p(statistic, df[name])
        columns[f"{name}_delta_r2"] = known * np.maximum(r_squared[large] - r_squared[small], 0)

    infinite = fits[1].separated & ~fits[0].separated
    effect = fits[1].coefficients[:, 2]
    finite_slopes = usable & fits[2].estimable[:, 3] & ~fits[2].separated
    columns["slope_gap"] = np.where(finite_slopes, fits[2].coefficients[:, 3] / unit, np.nan)
    columns["slope_gap_se"] = np.where(finite_slopes, fits[2].standard_errors[:, 3] / unit, np.nan)
    reasons = {
        "the regression did not converge": ~converged,
        "the matching score alone decides the answer": determined,
        "the matching score alone decides the group": ~usable,
        "the slopes cannot be compared, as a group has one matching score": ~fits[2].estimable[
            :, 3
        ],
        "separation: a coefficient is infinite, and the likelihood ratio decides": np.any(
            [fit.separated for fit in fits], axis=0
        ),
    }
    change = columns[f"{test}_delta_r2"]
    return ItemTests(
        p=columns[f"{test}_p"],
        statistic=columns[f"{test}_statistic"],
        df=df[test],
        effect=np.where(infinite, np.copysign(np.inf, effect), effect),
        effect_se=np.where(fits[1].separated, np.nan, fits[1].standard_errors[:, 2]),
        sizes=np.array(["A", "B", "C"])[np.digitize(change, _R2_CUTS)].tolist(),
        notes=np.select(list(reasons.values()), list(reasons), "").tolist(),
        people=table.people,
        curves=table.curves(),
        crossing=~(columns["uniform_p"] < alpha) & (columns["nonuniform_p"] < columns["uniform_p"]),
        columns={"delta_r2": change, **columns},
    )


def _fit_models(table: CountTable, standard: Floats) -> list[Fit]:
    """The three models, given each stratum's `standard` score."""
    trials = table.counts.sum(axis=3)
    strata, groups = np.nonzero(trials.any(axis=0))
    right, trials = table.counts[:, strata, groups, 1], trials[:, strata, groups]
    score = standard[strata]
    design = np.column_stack([np.ones(len(score)), score, groups, score * groups])

    def fit(n_terms: int) -> Fit:
        # A continuous score has a cell a person, so then the items are fitted a few at a time.
        step = max(_MOST_CELLS // len(design), 1)
        parts = []
        for first in range(0, len(right), step):
            items = slice(first, first + step)
            predictors = np.tile(design[:, :n_terms], (len(right[items]), 1, 1))
            parts.append(vars(fit_logistic(predictors, right[items], trials[items])))
        return Fit(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    return [fit(n_terms) for n_terms in (2, 3, 4)]


def _prepare(study: Study, options: Options) -> Procedure:
    test = choose("test", "joint" if options.test is None else options.test, TESTS)
    run = partial(logistic_dif, test=test, alpha=options.level)
    procedure = observed_score_procedure(study, options, run, stratified=False)
    return replace(procedure, settings={**procedure.settings, "test": test})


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
    supports=("pretest items",),
    schemes=PLAIN_SCHEMES | {"iterative-logit": "stepwise"},
)
