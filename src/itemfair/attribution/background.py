"""Reduce the covariates to the two indices that can pass for a difference between the groups.

One is what predicts the group in the weighted sample: whatever imbalance is left. The other is
what predicts ability. Given ability, that one goes with the group again as soon as there is
impact, however well the groups are balanced. An item's response to anything else in the
covariates is unrelated to both, so these two are all that the model must hold.
"""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import Covariate, Study
from itemfair.matching.design import Matching
from itemfair.matching.terms import model_terms
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import effective_size

_PEOPLE_A_TERM = 25
_MOST_BLOCKS = 100
_FARTHEST = 6.0
_PRODUCT_LEVEL = 0.01
_MOST_PRODUCTS = 20


def background_indices(study: Study, matching: Matching, weights: Floats, proxy: Floats) -> Floats:
    """Uncorrelated, of mean 0 and SD 1.

    A few large blocks join the terms if there is room, and so do clear squares and products.
    """
    room = effective_size(weights) / _PEOPLE_A_TERM
    covariates, options = list(study.covariates), matching.balance.settings
    given_sets = None if options["sets"] is None else matching.sets
    for name, blocks in (("exact", matching.blocks), ("sets", given_sets)):
        if blocks is not None and blocks.max() < min(room, _MOST_BLOCKS):
            covariates.append(_as_covariate(f"{name}=", blocks))
    squares, crossed = options["squares"], options["interactions"]
    terms = model_terms(covariates, study.n_people, squares=squares, interactions=crossed).matrix

    shares = weights / weights.sum()
    group, proxy = study.is_focal - shares @ study.is_focal, proxy - shares @ proxy
    terms -= shares @ terms
    to_group, to_proxy = _regress(terms, shares, group, proxy)
    residuals = group - terms @ to_group, proxy - terms @ to_proxy
    if (products := _telling_products(terms, shares, residuals, int(room))).size:
        terms = np.hstack([terms, products - shares @ products])
        to_group, to_proxy = _regress(terms, shares, group, proxy)
    # Take the group's own effect out of the prediction of ability (Frisch and Waugh).
    unexplained = group - terms @ to_group
    impact = shares @ (unexplained * proxy) / max(shares @ unexplained**2, 1e-9)

    indices: list[Floats] = []
    for coefficients in (to_proxy - impact * to_group, to_group):
        index = terms @ coefficients
        for earlier in indices:
            index -= earlier * (shares @ (index * earlier))
        if (sd := np.sqrt(shares @ index**2)) > 1e-6:
            indices.append(index / sd)
    matrix = np.array(indices).reshape(len(indices), study.n_people).T
    return matrix.clip(-_FARTHEST, _FARTHEST)


def _regress(terms: Floats, shares: Floats, *targets: Floats) -> Floats:
    weighted = terms.T * shares
    inverse = np.linalg.pinv(weighted @ terms, rtol=1e-9, hermitian=True)
    return (inverse @ (weighted @ np.column_stack(targets))).T


def _telling_products(
    terms: Floats, shares: Floats, residuals: tuple[Floats, Floats], room: int
) -> Floats:
    """The products of two terms that clearly predict what is left of the group or of ability."""
    squares, z = terms**2, np.zeros((terms.shape[1],) * 2)
    for influences in (shares * residual for residual in residuals):
        variances = (squares.T * influences**2) @ squares
        z = np.maximum(z, np.abs((terms.T * influences) @ terms) / np.sqrt(variances + 1e-20))
    rows, columns = np.nonzero(np.triu(z > critical_value(_PRODUCT_LEVEL / max(z.size, 1))))
    kept = np.argsort(-z[rows, columns])[: min(room, _MOST_PRODUCTS)]
    return terms[:, rows[kept]] * terms[:, columns[kept]]


def _as_covariate(name: str, blocks: Ints) -> Covariate:
    levels = tuple(map(str, range(blocks.max() + 1)))
    return Covariate(name, np.where(blocks < 0, np.nan, blocks), levels)
