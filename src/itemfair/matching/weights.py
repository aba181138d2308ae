"""Weights that make the groups alike, from matched sets or from the propensity score."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.matching.line import UNMATCHED


@dataclass(frozen=True)
class Weights:
    """Weights for three targets: people who could be in either group, the focal group, everyone."""

    overlap: Floats
    att: Floats
    ate: Floats


def weights_from_shares(focal_share: Floats, is_focal: Mask) -> Weights:
    """With e the share of focal people among those like a person, overlap weights are 1 - e and e.

    ATT weights are 1 and e / (1 - e), and ATE weights 1 / e and 1 / (1 - e). All are 0 for a
    person with no counterpart.
    """
    usable = (focal_share > 0) & (focal_share < 1)
    own_share = np.where(usable, np.where(is_focal, focal_share, 1 - focal_share), 1.0)
    return Weights(1 - own_share, usable * focal_share / own_share, usable / own_share)


def focal_shares(sets: Ints, is_focal: Mask) -> Floats:
    """The share of focal people in each person's set, and 0 for a person without a set."""
    sizes = np.bincount(sets - UNMATCHED)
    shares = np.bincount(sets - UNMATCHED, is_focal) / np.maximum(sizes, 1)
    shares[0] = 0
    return shares[sets - UNMATCHED]


def effective_size(weights: Floats) -> float:
    """Kish's (sum w)^2 / sum w^2."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
