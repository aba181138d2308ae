"""Each person's gradient, and how it varies over that person's posterior.

The observed information is the complete-data information less the posterior variance of the
complete-data gradient (Louis 1982). That gradient is smooth over one person's posterior, so its
variance is the sum of its squared projections on a few orthonormal polynomials. The projection of
degree 0 is the gradient of the marginal likelihood.
"""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel

FEWEST, MOST = 3, 24


@dataclass(frozen=True, eq=False)
class Projections:
    """A row a person and degree, from `first` for each person, and a column for each position."""

    values: Floats
    first: Ints
    positions: Ints

    def variance(self, weights: Floats) -> Floats:
        """The weighted sum of the people's posterior covariances."""
        roots = np.sqrt(weights).repeat(np.diff(self.first))
        roots[self.first[:-1]] = 0
        scaled = self.values * roots[:, None]
        return scaled.T @ scaled


def polynomials(posterior: Floats, nodes: Floats, steepest: float) -> tuple[Floats, Ints]:
    """Each person's posterior times its orthonormal polynomials, and where those rows start."""
    variances = np.maximum(posterior @ nodes**2 - (posterior @ nodes) ** 2, 0)
    # Steep curves are less like polynomials, and with a wide posterior most information is missing.
    more = 2 * steepest * np.sqrt(variances) + 12 * variances
    counts = np.minimum(FEWEST + more.astype(np.int64), MOST)
    first = np.append(0, counts.cumsum())
    return _orthonormal(posterior, nodes, first), first


@kernel(fastmath=True, inline="always")
def add_projections(
    function: Floats, basis: Floats, start: int, stop: int, values: Floats, column: int
) -> None:
    """Of one `function` on the nodes, on the rows of `basis` from `start` to `stop`."""
    row = start
    while row + 4 <= stop:
        a = b = c = d = 0.0
        for q in range(len(function)):
            a += function[q] * basis[row, q]
            b += function[q] * basis[row + 1, q]
            c += function[q] * basis[row + 2, q]
            d += function[q] * basis[row + 3, q]
        values[row, column] += a
        values[row + 1, column] += b
        values[row + 2, column] += c
        values[row + 3, column] += d
        row += 4
    for rest in range(row, stop):
        a = 0.0
        for q in range(len(function)):
            a += function[q] * basis[rest, q]
        values[rest, column] += a


@kernel(fastmath=True)
def project(
    rows: Ints,
    starts: Ints,
    basis: Floats,
    first: Ints,
    scores: Floats,
    column: Ints,
    values: Floats,
) -> None:
    """Add the projections of the `scores` in each person's table `rows`."""
    for i in range(len(first) - 1):
        for at in range(starts[i], starts[i + 1]):
            row = rows[at]
            for m in range(scores.shape[1]):
                if column[row, m] >= 0:
                    add_projections(
                        scores[row, m], basis, first[i], first[i + 1], values, column[row, m]
                    )


@kernel(fastmath=True, error_model="numpy")
def _orthonormal(posterior: Floats, nodes: Floats, first: Ints) -> Floats:
    """By Gram and Schmidt. The three-term recurrence drifts once a posterior has a far-off mode."""
    n_nodes = len(nodes)
    basis, values = np.empty((first[-1], n_nodes)), np.ones((MOST, n_nodes))
    for i in range(len(posterior)):
        start = first[i]
        for q in range(n_nodes):
            basis[start, q] = posterior[i, q]
        for degree in range(1, first[i + 1] - start):
            for q in range(n_nodes):
                values[degree, q] = values[degree - 1, q] * nodes[q]
            for lower in range(degree - 1, -1, -1):
                overlap = 0.0
                for q in range(n_nodes):
                    overlap += values[degree, q] * basis[start + lower, q]
                for q in range(n_nodes):
                    values[degree, q] -= overlap * values[lower, q]
            squares = 1e-18
            for q in range(n_nodes):
                squares += values[degree, q] ** 2 * posterior[i, q]
            scale = 1 / np.sqrt(squares)
            for q in range(n_nodes):
                values[degree, q] *= scale
                basis[start + degree, q] = values[degree, q] * posterior[i, q]
    return basis
