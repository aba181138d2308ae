"""Bring an optimal full matching inside a caliper, and keep it optimal.

The flow along the line cannot see how far one unit has travelled, so its optimum now and then
holds a pair that is too far apart. A matching is a monotone path through the grid of sorted
focal x sorted reference people. Its cost, first the excess over the caliper and then the distance,
is convex in that path. A path that is the best in a corridor around itself is therefore the best
of all, and dynamic programming finds the best in a corridor.
"""

import numpy as np

from itemfair.arrays import Ints
from itemfair.compiled import kernel

_CELL_BUDGET = 20_000_000
_UNREACHABLE = 2**62


def repair(
    focal: Ints, reference: Ints, path: tuple[Ints, Ints], limits: tuple[int, int], reach: int
) -> tuple[Ints, Ints]:
    """The optimal pairs, as indices into the sorted positions `focal` and `reference`."""
    rows = np.arange(len(focal))
    widest = max(_CELL_BUDGET // (2 * (len(focal) + len(reference))), 2)
    width, best = 2, None
    while True:
        first = path[1][np.searchsorted(path[0], np.maximum(rows - width, 0))] - width
        last = path[1][np.searchsorted(path[0], rows + width, side="right") - 1] + width
        first, last = np.maximum(first, 0), np.minimum(last, len(reference) - 1)
        starts = np.concatenate([[0], np.cumsum(last - first + 1)])
        pairs, cost = _best_path(focal, reference, first, starts, np.array(limits), reach)
        if cost == best:
            return path
        path, best, width = (pairs[0], pairs[1]), cost, min(2 * width, widest)


@kernel()
def _best_path(
    focal: Ints, reference: Ints, first: Ints, starts: Ints, limits: Ints, reach: int
) -> tuple[Ints, tuple[int, int]]:
    """Row i of the corridor begins at column `first[i]` and is stored from `starts[i]`.

    A cell holds the best (excess, distance) of the matchings whose last set ends in it. That set
    runs along the cell's row (way 0: one focal person) or down its column (way 1).
    """
    costs = np.empty((starts[-1], 2), dtype=np.int64)
    last_set = np.empty(starts[-1], dtype=np.int32)
    # The best set that is still open along this row, and down each column: excess, distance, size.
    open_sets = np.zeros((len(reference) + 1, 3), dtype=np.int64)
    for i in range(len(focal)):
        open_sets[-1, 2] = 0
        for cell in range(starts[i], starts[i + 1]):
            j = first[i] + cell - starts[i]
            for way in range(2):
                slot = j if way else len(reference)
                size = open_sets[slot, 2]
                best, best_size = (_UNREACHABLE, 0), 1
                if 0 < size < limits[way] and open_sets[slot, 0] < _UNREACHABLE:
                    pair = abs(focal[i] - reference[j])
                    over = max(pair - reach, 0)
                    best = (open_sets[slot, 0] + over, open_sets[slot, 1] + pair + 1)
                    best_size = size + 1
                # Only when the open set is full can one of middling size be the best.
                excess = distance = 0
                for back in range(size if size == limits[way] else 1):
                    row, column = i - back * way, j - back * (1 - way)
                    pair = abs(focal[row] - reference[column])
                    excess += max(pair - reach, 0)
                    distance += pair + 1
                    before = (0, 0) if row == 0 and column == 0 else (_UNREACHABLE, 0)
                    if row > 0 and 0 < column - first[row - 1] <= starts[row] - starts[row - 1]:
                        corner = starts[row - 1] + column - 1 - first[row - 1]
                        before = (costs[corner, 0], costs[corner, 1])
                    total = (before[0] + excess, before[1] + distance)
                    if before[0] < _UNREACHABLE and total <= best:
                        best, best_size = total, back + 1
                open_sets[slot, 0], open_sets[slot, 1] = best
                open_sets[slot, 2] = best_size
                if way == 0 or best < (costs[cell, 0], costs[cell, 1]):
                    costs[cell, 0], costs[cell, 1] = best
                    last_set[cell] = -best_size if way else best_size

    pairs = np.empty((2, len(focal) + len(reference)), dtype=np.int64)
    i, j, front = len(focal) - 1, len(reference) - 1, pairs.shape[1]
    while i >= 0:
        size = last_set[starts[i] + j - first[i]]
        for back in range(abs(size)):
            front -= 1
            pairs[0, front] = i - back * (size < 0)
            pairs[1, front] = j - back * (size > 0)
        i, j = pairs[0, front] - 1, pairs[1, front] - 1
    return pairs[:, front:], (costs[-1, 0], costs[-1, 1])
