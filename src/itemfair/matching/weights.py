"""Weights that make the groups alike, from matched sets or from the propensity score."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.matching.line import UNMATCHED
from itemfair.stats.bands import equal_bands
from itemfair.stats.survey import effective_size

_PEOPLE_A_BAND = 25
_MOST_BANDS = 20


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


def with_sampling_weights(
    overlap: Floats, sampling: Floats, scores: Floats, sets: Ints, is_focal: Mask
) -> Floats:
    """The product of both weights, with the groups evened out again in bands of propensity.

    Sets balance heads, not sampling weights, and those often go with the covariates. Evening them
    out set by set would undo the weights, so whole sets are pooled into wide bands.
    """
    weights, members = overlap * sampling, sets - UNMATCHED
    # A set can lie exactly on a band's edge. Neither the choice of focal group nor the order of
    # summation may decide its side.
    scores = 1 - scores if np.mean((scores - 0.5) ** 3) > 0 else scores
    set_scores = np.bincount(members, scores) / np.maximum(np.bincount(members), 1)
    _, places = np.unique(set_scores.round(9)[members], return_inverse=True)
    masses = np.bincount(places, overlap).round(9)
    smaller = min(effective_size(weights[side]) for side in (is_focal, ~is_focal))
    n_bands = int(np.clip(smaller // _PEOPLE_A_BAND, 1, _MOST_BANDS))
    bands = equal_bands(masses, n_bands)[places]
    totals = np.bincount(bands, weights)
    shares = (np.bincount(bands, weights * is_focal) / np.where(totals > 0, totals, 1))[bands]
    return weights * 2 * np.where(is_focal, 1 - shares, shares)
