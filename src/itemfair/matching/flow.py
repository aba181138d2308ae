"""The cheapest flow from focal to reference people along a line, in O(n log n).

A stop is the people of one group who share a position. It emits (focal) or absorbs (reference)
its required units, and any of its optional ones at a price. A unit pays the distance that it
travels. The least cost so far is convex and piecewise linear in the net flow that passes a point,
so only its slopes are kept: those left of flow 0 in one heap and the rest in another.
"""

import numpy as np

from itemfair.arrays import Ints, Mask
from itemfair.compiled import kernel

_LEFT, _RIGHT = 0, 1
_KEY, _UNITS, _STOP = 0, 1, 2


@kernel()
def optional_units_used(
    positions: Ints, is_focal: Mask, required: Ints, optional: Ints, price: int, starts: Ints
) -> Ints:
    """Solve each stretch `starts[k]:starts[k + 1]` of the sorted stops; all must be feasible."""
    used = np.where(is_focal, 0, optional)
    # Both are min-heaps of runs of equal slopes. The left one holds its slopes negated, so one
    # growing offset lowers every left slope and raises every right one.
    heaps = np.empty((2, 2 * len(positions) + 2, 3), dtype=np.int64)
    sizes = np.zeros(2, dtype=np.int64)
    for stretch in range(len(starts) - 1):
        sizes[:] = 0
        lowest_flow = left_units = all_units = 0
        for stop in range(starts[stretch], starts[stretch + 1]):
            offset = positions[stop] - positions[starts[stretch]]
            slope = price if is_focal[stop] else -price
            lowest_flow += required[stop] if is_focal[stop] else -required[stop] - optional[stop]
            if optional[stop] > 0:
                all_units += optional[stop]
                if sizes[_RIGHT] > 0 and slope > heaps[_RIGHT, 0, _KEY] + offset:
                    side, key = _RIGHT, slope - offset
                else:
                    side, key = _LEFT, -slope - offset
                    left_units += optional[stop]
                _push(heaps, sizes, side, key, optional[stop], stop)

            surplus = left_units - min(max(-lowest_flow, 0), all_units)
            left_units -= surplus
            side, to_move = (_LEFT, surplus) if surplus > 0 else (_RIGHT, -surplus)
            while to_move > 0:
                units = min(to_move, heaps[side, 0, _UNITS])
                key = -heaps[side, 0, _KEY] - 2 * offset
                _push(heaps, sizes, 1 - side, key, units, heaps[side, 0, _STOP])
                to_move -= units
                heaps[side, 0, _UNITS] -= units
                if heaps[side, 0, _UNITS] == 0:
                    _pop(heaps, sizes, side)

        # The flow ends at 0, so the left slopes are the ones taken.
        for run in range(sizes[_LEFT]):
            stop, units = heaps[_LEFT, run, _STOP], heaps[_LEFT, run, _UNITS]
            used[stop] += units if is_focal[stop] else -units
    return used


@kernel()
def _push(heaps: Ints, sizes: Ints, side: int, key: int, units: int, stop: int) -> None:
    child = sizes[side]
    sizes[side] += 1
    while child > 0 and heaps[side, (child - 1) // 2, _KEY] > key:
        for field in range(3):
            heaps[side, child, field] = heaps[side, (child - 1) // 2, field]
        child = (child - 1) // 2
    heaps[side, child, _KEY] = key
    heaps[side, child, _UNITS] = units
    heaps[side, child, _STOP] = stop


@kernel()
def _pop(heaps: Ints, sizes: Ints, side: int) -> None:
    sizes[side] -= 1
    last, parent = sizes[side], 0
    while 2 * parent + 1 < last:
        child = 2 * parent + 1
        if child + 1 < last and heaps[side, child + 1, _KEY] < heaps[side, child, _KEY]:
            child += 1
        if heaps[side, child, _KEY] >= heaps[side, last, _KEY]:
            break
        for field in range(3):
            heaps[side, parent, field] = heaps[side, child, field]
        parent = child
    for field in range(3):
        heaps[side, parent, field] = heaps[side, last, field]
