"""The exact missing information of people who share their curves, from counts of pairs of answers.

Its cost grows with the square of a person's answers but not with an item's parameters. For
parametric curves that beats `irt.projections`, threefold in the 3PL.
"""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel


@kernel(fastmath=True)
def score_products(
    rows: Ints,
    starts: Ints,
    posterior: Floats,
    scores: Floats,
    first_row: Ints,
    column: Ints,
    half: Floats,
) -> None:
    """Fill `half`, which with its transpose sums the posterior means of gradient x gradient.

    Two items' gradients depend on a person only through the two answers, so it is enough to count
    the pairs of answers at each node. One item at a time keeps that table small.
    """
    n_nodes, width = posterior.shape[1], scores.shape[1]
    cursor = starts[:-1].copy()
    product = np.empty(n_nodes)
    for j in range(len(column)):
        first, stop = first_row[j], first_row[j + 1]
        pairs = np.zeros((stop - first, stop, n_nodes))
        for i in range(len(posterior)):
            if rows[cursor[i]] >= stop:
                continue
            answer = np.uint32(rows[cursor[i]] - first)
            cursor[i] += 1
            for at in range(starts[i], cursor[i]):
                row = rows[at]
                for q in range(n_nodes):
                    pairs[answer, row, q] += posterior[i, q]
        for other in range(j + 1):
            share = 0.5 if other == j else 1.0
            for row in range(first_row[other], first_row[other + 1]):
                for m in range(width):
                    if column[j, m] < 0:
                        continue
                    for q in range(n_nodes):
                        product[q] = 0.0
                    for k in range(stop - first):
                        for q in range(n_nodes):
                            product[q] += pairs[k, row, q] * scores[first + k, m, q]
                    for n in range(width):
                        if column[other, n] >= 0:
                            total = 0.0
                            for q in range(n_nodes):
                                total += product[q] * scores[row, n, q]
                            half[column[j, m], column[other, n]] += share * total
