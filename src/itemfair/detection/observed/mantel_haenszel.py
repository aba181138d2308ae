"""The Mantel-Haenszel test with the ETS delta and classes, and Mantel's test for ordinal items."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.procedure import observed_score_procedure
from itemfair.detection.observed.stratified import NO_STRATUM, Strata, ratio
from itemfair.detection.sizes import (
    DELTA_CUTS,
    DELTA_PER_LOGIT,
    ORDINAL_CUTS,
    ets_sizes,
    ordinal_sizes,
)

ORDINAL_EFFECT = "standardised mean difference"
MANTEL = (
    "Mantel, N. (1963). Chi-square tests with one degree of freedom: Extensions of the "
    "Mantel-Haenszel procedure. *Journal of the American Statistical Association, 58*, 690-700."
)


def mantel_haenszel(table: CountTable, ordinal: Mask | None = None) -> ItemTests:
    """Test each item's focal total T against its hypergeometric moments within strata.

    chi-square = sum(T - E T)^2 / sum(var T) (Mantel 1963). For a 0/1 item in a simple sample the
    difference first shrinks by 1/2, and the effect is delta = -2.35 ln(odds ratio) (Holland and
    Thayer 1988). For an `ordinal` item it is the standardised mean difference in item SDs.
    """
    strata = Strata(table)
    ordinal = np.zeros(len(table.counts), bool) if ordinal is None else ordinal
    excess, variance, clustering = strata.contrast(strata.memberships[..., 0])
    correction = 0.5 * ~ordinal * (table.sampling is None)
    statistic = np.maximum(np.abs(excess) - correction, 0) ** 2 / variance
    p = table.p(statistic, 1)
    notes = np.where(np.isnan(p), NO_STRATUM, "").tolist()

    informative = table.counts[..., :2] * (strata.informative & ~ordinal[:, None])[..., None, None]
    log_odds, se = log_odds_ratio(informative)
    if table.sampling is not None:
        se = np.where(np.isfinite(log_odds), _linearised_se(strata, informative), np.nan)
    effect, effect_se = -DELTA_PER_LOGIT * log_odds, DELTA_PER_LOGIT * se
    sizes, not_large = ets_sizes(effect, effect_se), table.within(DELTA_CUTS[1], effect, effect_se)
    for item in np.flatnonzero(np.isinf(effect)):
        # Haldane's half a person a cell, shared among the strata, makes the class computable.
        shares = informative[item].sum(axis=(1, 2), keepdims=True) / informative[item].sum()
        finite, finite_se = log_odds_ratio((informative[item] + shares / 2)[None])
        finite_se *= DELTA_PER_LOGIT * np.sqrt(clustering[item])
        sizes[item] = ets_sizes(-DELTA_PER_LOGIT * finite, finite_se)[0]
        notes[item] = "separation: delta is infinite, as one group never does worse at equal scores"

    columns: dict[str, Any] = {"odds_ratio": np.exp(log_odds), "log_odds_ratio_se": se}
    if ordinal.any():
        difference, spread, _ = strata.mean_difference()
        effect = np.where(ordinal, difference / strata.item_sd, effect)
        effect_se = np.where(ordinal, np.sqrt(spread) / strata.item_sd, effect_se)
        sizes = np.where(ordinal, ordinal_sizes(effect), sizes).tolist()
        small = table.means_within(ORDINAL_CUTS[1] * strata.item_sd, difference, np.sqrt(spread))
        not_large = np.where(ordinal, small, not_large)
        columns["mean_difference"] = np.where(np.isnan(p), np.nan, difference)
        columns["test"] = np.where(ordinal, "Mantel", "Mantel-Haenszel")
        columns["effect_unit"] = np.where(ordinal, ORDINAL_EFFECT, METHOD.effect)
        if not ordinal.all():
            named = f"ordinal: Mantel's test, and the effect is the {ORDINAL_EFFECT}"
            notes = [note or named * bool(yes) for note, yes in zip(notes, ordinal, strict=True)]
    classes = np.where(p < 0.05, sizes, _negligible(ordinal)).tolist()
    columns["ets_class"] = [None if np.isnan(x) else c for x, c in zip(p, classes, strict=True)]
    return table.tests(
        statistic,
        effect=effect + 0.0,
        effect_se=effect_se,
        sizes=sizes,
        not_large=not_large,
        notes=notes,
        columns=columns,
    )


def log_odds_ratio(counts: Floats) -> tuple[Floats, Floats]:
    """ln(sum(a d / n) / sum(b c / n)), and its SE by Robins, Breslow and Greenland (1986).

    A stratum has a right and b wrong in the reference group, and c right and d wrong in the focal.
    """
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


def _linearised_se(strata: Strata, counts: Floats) -> Floats:
    """By the derivative of the log odds ratio in each cell, widened for small strata."""
    assert strata.table.sampling is not None
    n = strata.size[..., None, None]
    opposite = ratio(counts[:, :, ::-1, ::-1], n)
    influence = np.zeros_like(strata.table.counts)
    for sign, diagonal in ((1, 1 - np.eye(2)), (-1, np.eye(2))):
        products = (counts * opposite * diagonal).sum(axis=(2, 3), keepdims=True) / 2
        change = opposite * diagonal - ratio(products, n)
        influence[..., :2] += sign * ratio(change, products.sum(axis=1, keepdims=True))
    influence *= np.sqrt(strata.unbias)[..., None, None]
    return np.sqrt(strata.table.sampling.covariances(influence[..., None])[0][:, 0, 0])


def _negligible(ordinal: Mask) -> list[str]:
    return np.where(ordinal, "AA", "A").tolist()


def _prepare(study: Study, options: Options) -> Procedure:
    ordinal = study.max_scores > 1
    test = partial(mantel_haenszel, ordinal=ordinal)
    procedure = observed_score_procedure(study, options, test, stratified=True)
    if not ordinal.any():
        return procedure
    mixed = f"{METHOD.effect} (0/1 items) or {ORDINAL_EFFECT} (ordinal items)"
    description = (
        "On ordinal items the groups were compared at each matching score with Mantel's (1963) "
        "test, and mean differences in item SDs were given classes from AA to CC."
    )
    variant = replace(
        METHOD,
        effect=ORDINAL_EFFECT if ordinal.all() else mixed,
        description=description if ordinal.all() else f"{METHOD.description} {description}",
        references=(MANTEL,) if ordinal.all() else (*METHOD.references, MANTEL),
        unflagged_size=_negligible(ordinal),
    )
    return replace(procedure, variant=variant)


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
    supports=Feature.ANY_PAIR,
    in_steps=("mean_difference",),
)
