"""Optimal pairs on the Mahalanobis distance, within a propensity caliper."""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.errors import InputError, opt
from itemfair.matching.line import UNMATCHED

MAX_PAIRS = 50_000_000


def mahalanobis_sets(
    terms: Floats, scores: Floats, is_focal: Mask, blocks: Ints | None, caliper: float
) -> Ints:
    """As many pairs as the caliper allows, at the least total distance.

    The distance uses the covariance of the terms pooled within groups.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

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

    sets, n_sets = np.full(len(scores), UNMATCHED), 0
    by_block = np.argsort(blocks, kind="stable")
    for people in np.split(by_block, np.flatnonzero(np.diff(blocks[by_block])) + 1):
        focal, reference = people[is_focal[people]], people[~is_focal[people]]
        distances = cdist(whitened[focal], whitened[reference])
        too_far = np.abs(scores[focal, None] - scores[reference]) > caliper
        distances[too_far] = (distances.max(initial=0) + 1) * len(people)
        rows, columns = linear_sum_assignment(distances)
        kept = ~too_far[rows, columns]
        numbers = n_sets + np.arange(kept.sum())
        sets[focal[rows[kept]]] = sets[reference[columns[kept]]] = numbers
        n_sets += len(numbers)
    return sets
