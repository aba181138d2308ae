"""Treat alike the people whom a matching cannot tell apart.

A tie is the people of either group who agree on all that is matched on. Any allocation of a
group's tied people to their places in the sets is as good as another, so no statistic may use one.
"""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.matching.line import UNMATCHED
from itemfair.stats.ordering import neutral_order_within


def merge_near_ties(values: Floats, tolerance: float) -> Floats:
    """Give each run of values that lie within `tolerance` of the next its lowest value.

    Rounding alone would now and then fall between two values that differ by rounding error.
    """
    distinct, places = np.unique(values, return_inverse=True)
    opens_run = np.diff(distinct, prepend=-np.inf) > tolerance
    return distinct[opens_run][np.cumsum(opens_run) - 1][places]


def number_ties(*keys: Floats | Ints | None) -> Ints:
    """Number the combinations of the keys from 0, in sorted order."""
    first, *rest = (np.unique(key, return_inverse=True)[1] for key in keys if key is not None)
    for ranks in rest:
        first = np.unique(first * (ranks.max() + 1) + ranks, return_inverse=True)[1]
    return first


def mean_of_ties(values: Floats, ties: Ints, is_focal: Mask) -> Floats:
    """Give the tied people of a group the mean of their values."""
    cells = 2 * ties + is_focal
    return np.bincount(cells, values)[cells] / np.bincount(cells)[cells]


def pool_ties(sets: Ints, ties: Ints, is_focal: Mask, scores: Floats) -> Ints:
    """Strata that keep every tie whole, and are the sets themselves where nobody is tied.

    A tie that holds both groups is a stratum. One that holds a single group joins the nearest tie
    in which it has a partner. Joining all of them would chain the sets along the whole score.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_ties = int(ties.max()) + 1
    if n_ties == len(ties):
        return sets
    focal, reference = _partners(sets, is_focal)
    own, partner = np.append(focal, reference), np.append(reference, focal)
    n_focal = np.bincount(ties, is_focal)
    is_mixed = (n_focal > 0) & (n_focal < np.bincount(ties))
    seeking = ~is_mixed[ties[own]]
    own, partner = own[seeking], partner[seeking]
    order = np.lexsort((ties[partner], np.abs(scores[own] - scores[partner]), ties[own]))
    nearest = order[np.diff(ties[own[order]], prepend=-1) > 0]
    links = ties[own[nearest]], ties[partner[nearest]]
    graph = coo_array((np.ones(len(nearest)), links), shape=(n_ties, n_ties))
    components = connected_components(graph, directed=False)[1]

    placed = is_mixed.copy()
    placed[links[0]] = True
    strata = np.full(n_ties, UNMATCHED)
    strata[placed] = np.unique(components[placed], return_inverse=True)[1]
    return strata[ties]


def allocate_ties(
    sets: Ints, ties: Ints, is_focal: Mask, responses: Ints, sampling: Floats
) -> Ints:
    """Deal each group's places in a tie to its people, in an order that ignores the covariates."""
    cells = 2 * ties + is_focal
    if np.bincount(cells).max() == 1:
        return sets
    # The group is hashed too, or partners would tend to have the same answers.
    people = neutral_order_within(cells, responses, [is_focal * 1.0, sampling.round(9)])
    allocated = sets.copy()
    allocated[people] = sets[people][np.lexsort((sets[people], cells[people]))]
    return allocated


def _partners(sets: Ints, is_focal: Mask) -> tuple[Ints, Ints]:
    """The focal and the reference end of every pair. One group has a single person in each set."""
    people = np.flatnonzero(sets != UNMATCHED)
    members = np.zeros((2, sets.max() + 1), dtype=np.int64)
    sides = is_focal[people].astype(np.int64)
    members[sides, sets[people]] = people
    others = members[1 - sides, sets[people]]
    return np.where(sides, people, others), np.where(sides, others, people)
