"""A group's ability: normal, and in the flexible model bent by a skewness and a kurtosis term."""

import math
from functools import cache

import numpy as np

from itemfair.arrays import Floats
from itemfair.compiled import kernel

MEAN, LOG_SD = 0, 1
SHAPES = slice(2, 4)


def fill_tables(groups: Floats, nodes: Floats, shaped: bool, log_p: Floats, scores: Floats) -> None:
    """A row a group: the log of its weights on the nodes, and their gradients."""
    _tabulate(groups, nodes, _shape_coefficients()[: 2 * shaped], log_p, scores)


@kernel(error_model="numpy")
def _terms(z: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The powers of z up to the fourth, and their derivatives.

    The third and fourth grow more slowly than a square far from 0, so that the tails stay normal.
    """
    damping = 1 / (1 + z * z / 4)
    third, fourth = z**3 * damping, z**4 * damping * math.sqrt(damping)
    of_third = 3 * z * z * damping - third * z * damping / 2
    of_fourth = 4 * third * math.sqrt(damping) - 0.75 * fourth * z * damping
    return (1.0, z, z * z, third, fourth), (0.0, 1.0, 2 * z, of_third, of_fourth)


@cache
def _shape_coefficients() -> Floats:
    """Two combinations of the terms that are orthonormal, and leave mean and variance alone."""
    z = np.linspace(-6, 6, 121)
    root = np.exp(-(z**2) / 4) / np.sqrt(np.exp(-(z**2) / 2).sum())
    triangle = np.linalg.qr(np.array([_terms(each)[0] for each in z]) * root[:, None])[1]
    return np.ascontiguousarray((np.linalg.inv(triangle) * np.sign(triangle.diagonal())).T[3:])


@kernel(error_model="numpy")
def _tabulate(
    groups: Floats, nodes: Floats, coefficients: Floats, log_p: Floats, scores: Floats
) -> None:
    width = 2 + len(coefficients)
    for g in range(len(groups)):
        sd, total, means = math.exp(groups[g, LOG_SD]), 0.0, np.zeros(width)
        for q in range(len(nodes)):
            z = (nodes[q] - groups[g, MEAN]) / sd
            log_density, descent = -0.5 * z * z, z
            for s in range(len(coefficients)):
                values, derivatives = _terms(z)
                for t in range(len(values)):
                    scores[g, 2 + s, q] += coefficients[s, t] * values[t]
                    descent -= groups[g, 2 + s] * coefficients[s, t] * derivatives[t]
                log_density += groups[g, 2 + s] * scores[g, 2 + s, q]
            log_p[g, q], density = log_density, math.exp(log_density)
            scores[g, MEAN, q], scores[g, LOG_SD, q] = descent / sd, descent * z
            total += density
            for m in range(width):
                means[m] += density * scores[g, m, q]
        for q in range(len(nodes)):
            log_p[g, q] -= math.log(total)
            for m in range(width):
                scores[g, m, q] -= means[m] / total
