"""Six measures of the gap between two groups' item curves, as Miller and Oshima (1992) use them.

With d the focal curve less the reference curve, and v the sum of their sampling variances:

    SA     .01 x sum of d       UA     .01 x sum of |d|      on 601 abilities from -3 to 3
    SSOS   sum of d |d|         USOS   sum of d^2            on the same abilities
    WSSOS  mean of d |d| / v    WUSOS  mean of d^2 / v       at both groups' estimated abilities

The paper names the indices without defining them; these readings give its Table 1.
"""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats
from itemfair.irt.curves import expected_scores, score_gradients

GRID = np.linspace(-3, 3, 601)
GRID_STEP = 0.01


@dataclass(frozen=True)
class Index:
    """A sum of |d| to a `power`, with the sign of d if `signed`, and over v if `weighted`."""

    power: int
    signed: bool
    weighted: bool = False

    def of(self, gaps: Floats, weights: Floats) -> Floats:
        """Sum over the last axis. `weights` holds the spacing, or the share of people over v."""
        terms = gaps if self.signed else np.abs(gaps)
        if self.power == 2:
            terms = terms * np.abs(gaps)
        return np.einsum("...q,...q->...", terms, weights)

    def grid_weights(self, every: int = 1) -> Floats:
        """The weights of `GRID[::every]` that stand for the sum over the whole grid."""
        weights = np.full(len(GRID[::every]), float(every))
        weights[[0, -1]] = (every + 1) / 2
        return weights * (GRID_STEP if self.power == 1 else 1)


INDICES = {
    "sa": Index(1, signed=True),
    "ua": Index(1, signed=False),
    "ssos": Index(2, signed=True),
    "usos": Index(2, signed=False),
    "wssos": Index(2, signed=True, weighted=True),
    "wusos": Index(2, signed=False, weighted=True),
}


def item_curves(parameters: Floats, abilities: Floats) -> Floats:
    """The expected score of 2PL or graded items, for (..., width) slopes and intercepts."""
    return expected_scores("graded", parameters, abilities)


def curve_gradients(parameters: Floats, abilities: Floats) -> Floats:
    return score_gradients("graded", parameters, abilities)


def curve_variances(parameters: Floats, covariances: Floats, abilities: Floats) -> Floats:
    """By the delta method: g' C g, with g the gradient of the curve."""
    gradients = curve_gradients(parameters, abilities)
    return ((covariances @ gradients) * gradients).sum(axis=-2)
