"""Optimal pairs on the Mahalanobis distance, within a propensity caliper."""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.errors import InputError, opt
from itemfair.matching.line import UNMATCHED
from itemfair.matching.ties import merge_near_ties, number_ties

MAX_PAIRS = 50_000_000

# Distances this close are equal but for rounding error, which changes with the covariates' units.
_TOLERANCE = 1e-9


def mahalanobis_sets(
    terms: Floats, scores: Floats, is_focal: Mask, blocks: Ints | None, caliper: float
) -> tuple[Ints, Ints]:
    """As many pairs as the caliper allows, at the least total distance; and each person's tie.

    The distance uses the covariance of the terms pooled within groups. People are tied if they
    share their propensity and their distance from the mean: they have the same covariates, or ones
    that only a sign or a label tells apart.
    """
    blocks = np.zeros(len(scores), dtype=np.int64) if blocks is None else blocks
    largest = int((np.bincount(blocks, is_focal) * np.bincount(blocks, ~is_focal)).max())
    if largest > MAX_PAIRS:
        raise InputError(
            f"Mahalanobis matching would compare {largest:,} pairs, and its limit is "
            f"{MAX_PAIRS:,}.",
            f"Split the people with {opt('exact=')}, or use {opt('balance', 'full')}.",
        )
    within = terms.copy()
    for side in (is_focal, ~is_focal):
        within[side] -= within[side].mean(axis=0)
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    whitened = terms @ (axes / np.sqrt(np.maximum(variances, 1e-9)))
    radii = np.linalg.norm(whitened - whitened.mean(axis=0), axis=1)
    ties = number_ties(blocks, scores, merge_near_ties(radii, _TOLERANCE))

    sets, n_sets = np.full(len(scores), UNMATCHED), 0
    order = np.argsort(ties, kind="stable")
    for people in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        fewer, more = sorted((people[is_focal[people]], people[~is_focal[people]]), key=len)
        if len(fewer):
            rows, columns = _pairs(
                whitened[fewer], whitened[more], scores[fewer], scores[more], caliper
            )
            ends = fewer[rows], more[columns]
            by_tie = np.lexsort((ties[ends[1]], ties[ends[0]]))
            sets[ends[0][by_tie]] = sets[ends[1][by_tie]] = n_sets + np.arange(len(rows))
            n_sets += len(rows)
    return sets, ties


def _pairs(
    fewer: Floats, more: Floats, fewer_scores: Floats, more_scores: Floats, caliper: float
) -> tuple[Ints, Ints]:
    """Of the optimal assignments, the one with the least sum of squared gaps in propensity.

    Neighbours are often equidistant on discrete covariates, and along one covariate partners can
    be exchanged at no cost. The optimal assignments are those that use only pairs of reduced cost
    0, and every column with a positive price (complementary slackness).
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    too_far = np.abs(fewer_scores[:, None] - more_scores) > caliper
    costs = cdist(fewer, more)
    penalty = (costs.max() + 1) * len(fewer)
    costs[too_far] = penalty
    rows, columns = linear_sum_assignment(costs)

    noise = 16 * float(np.spacing(penalty))
    prices = _least_prices(costs, columns, noise)
    costs += prices
    costs -= costs[rows, columns][:, None]
    dearer = costs > _TOLERANCE + noise

    np.subtract(fewer_scores[:, None], more_scores, out=costs)
    costs **= 2
    costs[too_far] = 0
    costs[dearer] = 0
    costs -= (costs.max(axis=1).sum() + _TOLERANCE) * 2 * (prices > _TOLERANCE + noise)
    costs[dearer] = np.inf
    rows, columns = linear_sum_assignment(costs)
    kept = ~too_far[rows, columns]
    return rows[kept], columns[kept]


@kernel()
def _least_prices(costs: Floats, assigned: Ints, noise: float) -> Floats:
    """The dual of an optimal assignment: column prices at which no row prefers another column.

    This is the Bellman-Ford algorithm. The least prices are the same for every optimal assignment.
    """
    n_rows, n_columns = costs.shape
    prices, checked_at = np.zeros(n_columns), np.full(n_rows, -1.0)
    for sweep in range(n_rows + 1):
        settled = True
        # Rows are in order of propensity, and a rise in price may travel either way along it.
        for step in range(n_rows):
            row = n_rows - 1 - step if sweep % 2 else step
            price = prices[assigned[row]]
            if price > checked_at[row] + noise:
                checked_at[row], settled = price, False
                paid = costs[row, assigned[row]] + price
                for column in range(n_columns):
                    prices[column] = max(prices[column], paid - costs[row, column])
        if settled:
            break
    return prices
