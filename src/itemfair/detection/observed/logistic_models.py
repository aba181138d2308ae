"""The three nested regressions of every item: on the score, with the group, with their product."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.detection.observed.counts import CountTable, mean_ratio
from itemfair.stats.cumulative import answer_scores, category_chances, fit_cumulative, likelihood
from itemfair.stats.newton import RegressionFit

TESTS = {"joint": (0, 2), "uniform": (0, 1), "nonuniform": (1, 2)}
"""The two models that each test compares."""
_MOST_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Models:
    """Models x items. `coefficient`, `se` and `estimable` are of each model's last term.

    `design_effect` is tests x items: what the survey design multiplies a likelihood ratio by.
    """

    loglik: Floats
    coefficient: Floats
    se: Floats
    estimable: Mask
    separated: Mask
    converged: Mask
    design_effect: Floats


def fit_models(table: CountTable, standard: Floats) -> Models:
    """Fit on each item's and stratum's `standard` score, and on the item scores that occur."""
    shape = (3, len(table.counts))
    models = Models(
        np.zeros(shape),
        np.full(shape, np.nan),
        np.full(shape, np.nan),
        np.zeros(shape, bool),
        np.zeros(shape, bool),
        np.ones(shape, bool),
        np.ones(shape),
    )
    occurring = table.by_score > 0
    n_categories = occurring.sum(axis=1)
    strata, groups = np.nonzero(table.by_group.any(axis=0))
    for n in np.unique(n_categories[n_categories > 1]):
        alike = np.flatnonzero(n_categories == n)
        # A continuous score has a cell a person, so then the items are fitted a few at a time.
        step = max(_MOST_CELLS // (len(strata) * (n - 1)), 1)
        for items in np.split(alike, range(step, len(alike), step)):
            categories = np.nonzero(occurring[items])[1].reshape(-1, n, 1)
            cells = (items[:, None, None], strata, groups, categories)
            score = standard[items][:, strata]
            predictors = np.stack(np.broadcast_arrays(score, groups, score * groups), axis=2)
            counts = table.counts[cells]
            fits = [fit_cumulative(predictors[:, :, : last + 1], counts) for last in range(3)]
            for model, fit in enumerate(fits):
                models.loglik[model, items] = fit.loglik
                models.coefficient[model, items] = fit.coefficients[:, -1]
                models.se[model, items] = fit.standard_errors[:, -1]
                models.estimable[model, items] = fit.estimable[:, -1]
                models.separated[model, items] = fit.separated
                models.converged[model, items] = fit.converged
            if table.sampling is not None:
                models.se[1:, items], models.design_effect[:, items] = _by_design(
                    table, cells, predictors, fits
                )
    return models


def _by_design(
    table: CountTable,
    cells: tuple[Ints, Ints, Ints, Ints],
    predictors: Floats,
    fits: list[RegressionFit],
) -> tuple[Floats, Floats]:
    """Sandwich errors of models 1 and 2, and each test's design effect (Rao and Scott 1984).

    A design effect is taken at the smaller model, where separation does not disturb it. It is the
    factor of the unequal weights, expected under that model, times the factor of the clusters.
    """
    assert table.sampling is not None
    items, counts = cells[0].ravel(), table.counts[cells]
    squares = table.squares[cells[:3]]
    parts = [
        answer_scores(fit.coefficients, predictors[:, :, : model + 1], fit.covariance[:, :, -1:])
        for model, fit in enumerate(fits[1:], 1)
    ]
    weighting = []
    for small, large in TESTS.values():
        terms = predictors[:, :, : large + 1]
        null = np.pad(fits[small].coefficients, ((0, 0), (0, large - small)))
        inverse = np.linalg.pinv(likelihood(null, terms, counts)[2], 1e-13, hermitian=True)
        scores = answer_scores(null, terms, inverse[:, :, small - large :])
        chances = category_chances(null, terms)
        weighted, plain = (
            np.einsum("ikca,ikcb->iab", scores * (chances * mass)[..., None], scores)
            for mass in (squares, counts.sum(axis=1, keepdims=True))
        )
        weighting.append(mean_ratio(weighted, plain))
        parts.append(scores)

    ends = np.cumsum([part.shape[-1] for part in parts])
    influence = np.zeros((len(items), *table.counts.shape[1:], ends[-1]))
    rows = np.arange(len(items))[:, None, None]
    influence[(rows, *cells[1:])] = np.concatenate(parts, axis=3)
    designed, independent = table.sampling.covariances(influence, items)
    blocks = map(slice, ends[1:-1], ends[2:])
    clustering = [mean_ratio(designed[:, b, b], independent[:, b, b]) for b in blocks]
    variances = np.maximum(designed[:, [0, 1], [0, 1]].T, 0)
    return np.sqrt(variances), np.multiply(weighting, clustering)
