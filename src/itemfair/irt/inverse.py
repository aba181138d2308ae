"""Invert an information matrix, in less than cubic time where booklets leave most of it zero."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from itemfair.arrays import Floats, Ints

BLOCK = 64
NARROW = 0.15
"""Elimination by blocks pays if a row's entries span less than this share of the matrix."""


def narrow_envelope(information: Floats) -> Ints | None:
    """Each row's first column that is not 0, or None if the matrix is too small or too full."""
    size = len(information)
    if size <= 4 * BLOCK:
        return None
    first = (information != 0).argmax(axis=1)
    return first if (np.arange(size) - first).mean() < NARROW * size else None


def invert_whole(information: Floats) -> Floats | None:
    """By Cholesky's factor; None unless the matrix is positive definite."""
    if not information.size:
        return information
    factor, failed = dpotrf(information, lower=True)
    if failed:
        return None
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse


def invert_by_blocks(information: Floats, first: Ints) -> Floats | None:
    """Eliminate a block of rows at a time, then build the inverse from the last block back.

    `first` is each row's first column that is not 0. A block touches only the later rows that
    reach back to it, its front, so the cost is the square of the size times that of the fronts.
    """
    matrix, steps = information.copy(), []
    for start in range(0, len(matrix), BLOCK):
        block, stop = slice(start, start + BLOCK), start + BLOCK
        front = stop + np.flatnonzero(first[stop:] < stop)
        if (own := invert_whole(matrix[block, block])) is None:
            return None
        coupling = matrix[block, front]
        multiplier = own @ coupling
        matrix[np.ix_(front, front)] -= coupling.T @ multiplier
        steps.append((block, front, own, multiplier))
    for block, front, own, multiplier in reversed(steps):
        across = -multiplier @ matrix[front, block.stop :]
        matrix[block, block.stop :], matrix[block.stop :, block] = across, across.T
        within = own - matrix[block, front] @ multiplier.T
        matrix[block, block] = (within + within.T) / 2
    return matrix
