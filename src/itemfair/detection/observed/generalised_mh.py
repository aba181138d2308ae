"""The generalised Mantel-Haenszel test of any association between group and item score."""

from functools import partial

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.mantel_haenszel import ORDINAL_EFFECT
from itemfair.detection.observed.procedure import observed_score_procedure
from itemfair.detection.observed.stratified import NO_STRATUM, Strata, positive, ratio
from itemfair.detection.sizes import ORDINAL_CUTS, ordinal_sizes
from itemfair.errors import InputError, opt

_MOST_DF = 200
_MOST_CELLS = 5_000_000


def generalised_mh(table: CountTable, labels: tuple[str, ...], alpha: float) -> ItemTests:
    """chi-square = U' V^-1 U on (groups - 1)(scores - 1) df, with the scores as mere categories.

    U holds the focal groups' counts of each score above 0 less their expectations within strata,
    and V is its hypergeometric covariance. Scores that nobody has cost no df. The effect is the
    standardised mean difference, of the focal group in which it is surest.
    """
    strata = Strata(table)
    memberships = strata.memberships
    shares = ratio(strata.by_score[:, :, 1:], strata.size[:, :, None])
    n_items, n_strata, n_cuts = shares.shape
    indicators = np.eye(n_cuts + 1)[:, 1:] - shares[:, :, None]
    excess = np.einsum("isga,isgb->iab", memberships, table.counts @ indicators)
    of_groups = (memberships.mT * table.squares[:, :, None]) @ memberships
    of_scores = shares[..., None] * indicators[:, :, 1:] * strata.unbias[..., None, None]
    covariance = np.einsum("isab,iscd->iacbd", of_groups, of_scores, optimize=True)
    excess = excess.reshape(n_items, -1)
    values, vectors = np.linalg.eigh(covariance.reshape(*excess.shape, -1))
    values *= values > 1e-10 * np.maximum(values[:, -1:], 1)
    df = positive(np.count_nonzero(values, axis=1).astype(float))
    statistic = ratio((excess[:, None] @ vectors)[:, 0] ** 2, values).sum(axis=1)
    statistic[np.isnan(df)] = np.nan
    if table.sampling is not None:
        step = max(_MOST_CELLS // (table.counts[0].size * excess.shape[1]), 1)
        for items in np.split(np.arange(n_items), range(step, n_items, step)):
            influence = np.einsum("isga,iskb->isgkab", memberships[items], indicators[items])
            influence = influence.reshape(len(items), n_strata, len(labels), n_cuts + 1, -1)
            statistic[items] /= table.clustering(influence, items)

    effects, errors = _differences(strata)
    z = np.nan_to_num(np.abs(effects) / errors)
    surest = z.argmax(axis=0), np.arange(n_items)
    cut, sd = ORDINAL_CUTS[1] * strata.item_sd, strata.item_sd
    small = [
        table.means_within(cut, effect * sd, error * sd, focal)
        for focal, (effect, error) in enumerate(zip(effects, errors, strict=True), 1)
    ]
    columns: dict[str, object] = {}
    crossing = (df > 1) & ~(table.p(z[surest] ** 2, 1) < alpha)
    notes = np.where(np.isnan(statistic), NO_STRATUM, "").tolist()
    people = table.people
    if len(labels) > 2:
        crossing[:] = False
        columns["effect_group"] = np.array(labels[1:])[surest[0]]
        people = np.column_stack([people[:, 0], people[:, 1:].sum(axis=1)])
    return table.tests(
        statistic,
        df,
        effect=effects[surest],
        effect_se=errors[surest],
        sizes=ordinal_sizes(effects[surest]),
        not_large=np.all(small, axis=0),
        notes=notes,
        people=people,
        crossing=crossing,
        columns=columns,
    )


def _differences(strata: Strata) -> tuple[Floats, Floats]:
    """Focal groups x items, in item SDs, and their standard errors."""
    focal_groups = range(1, strata.by_group.shape[2])
    found = np.array([strata.mean_difference(focal) for focal in focal_groups])
    errors = np.sqrt(found[:, 1]) / strata.item_sd
    return np.where(np.isnan(errors), np.nan, found[:, 0] / strata.item_sd), errors


def _prepare(study: Study, options: Options) -> Procedure:
    if (df := (len(study.labels) - 1) * study.max_scores.max()) > _MOST_DF:
        raise InputError(
            f"These groups and item scores give a test of {df:,} df, and {opt('method', 'gmh')} "
            f"takes up to {_MOST_DF}.",
            f"Name fewer groups with {opt('focal=')}, or use {opt('method', 'mh')}.",
        )
    test = partial(generalised_mh, labels=study.labels, alpha=options.level)
    return observed_score_procedure(study, options, test, stratified=True)


METHOD = Method(
    title="Generalised Mantel-Haenszel",
    effect=ORDINAL_EFFECT,
    description=(
        "The groups' distributions over each item's scores were compared at each matching score "
        "with the generalised Mantel-Haenszel test (Landis et al., 1978)."
    ),
    references=(
        "Landis, J. R., Heyman, E. R., & Koch, G. G. (1978). Average partial association in "
        "three-way contingency tables: A review and discussion of alternative tests. "
        "*International Statistical Review, 46*, 237-254.",
    ),
    prepare=_prepare,
    options=("score",),
    supports=Feature.ANY_PAIR | Feature.SEVERAL_FOCAL_GROUPS,
    unflagged_size="AA",
)
