"""Six-point Lagrange interpolation on an even grid, and its transpose.

The transpose spreads people over the grid so that the sum of any smooth function over the people
equals its weighted sum over the grid.
"""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel

POINTS = 6


def grid_over(low: float, high: float, step: float) -> Floats:
    """A grid on which every value from `low` to `high` has three neighbours on each side."""
    return low + step * np.arange(-3, int((high - low) / step) + 5)


@kernel(fastmath=True)
def _neighbours(value: float, grid: Floats, shares: Floats) -> int:
    """Fill in the shares of the six nearest grid points and return the first one's index."""
    place = (value - grid[0]) / (grid[1] - grid[0])
    cell = int(place)
    x = place - cell
    left, middle, right = (x + 2) * (x + 1), x * (x - 1), (x - 2) * (x - 3)
    shares[0] = -(x + 1) * middle * right / 120
    shares[1] = (x + 2) * middle * right / 24
    shares[2] = -left * (x - 1) * right / 12
    shares[3] = left * x * right / 12
    shares[4] = -left * middle * (x - 3) / 24
    shares[5] = left * middle * (x - 2) / 120
    return cell - 2


@kernel(fastmath=True)
def interpolate(values: Floats, grid: Floats, heights: Floats) -> Floats:
    found, shares = np.zeros(len(values)), np.empty(POINTS)
    for i in range(len(values)):
        first = _neighbours(values[i], grid, shares)
        for k in range(POINTS):
            found[i] += shares[k] * heights[first + k]
    return found


@kernel(fastmath=True)
def spread(values: Floats, grid: Floats, weights: Floats, marks: Ints) -> tuple[Floats, Floats]:
    """The people's weight at each grid point: in all, and times each column of `marks`."""
    n_columns = marks.shape[1]
    totals, marked = np.zeros(len(grid)), np.zeros((len(grid), n_columns))
    shares, own = np.empty(POINTS), np.empty(n_columns)
    for i in range(len(values)):
        first = _neighbours(values[i], grid, shares)
        for j in range(n_columns):
            own[j] = marks[i, j]
        for k in range(POINTS):
            point, share = np.uint64(first + k), weights[i] * shares[k]
            totals[point] += share
            for j in range(n_columns):
                marked[point, j] += share * own[j]
    return totals, marked
