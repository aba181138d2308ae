"""The propensity scores' distribution in each group, before and after balancing."""

import numpy as np

from itemfair.arrays import Floats, Mask

_BINS = 24
_LEAST_RANGE = 0.05


def propensity_histograms(scores: Floats, is_focal: Mask, *stages: Floats) -> tuple[Floats, Floats]:
    """The bins' edges, and each group's share in each bin under the weights before and after."""
    margin = max(_LEAST_RANGE - float(np.ptp(scores)), 0) / 2
    low, high = max(scores.min() - margin, 0), min(scores.max() + margin, 1)
    bins = np.minimum(((scores - low) / (high - low) * _BINS).astype(np.int64), _BINS - 1)
    cells = bins + _BINS * is_focal
    mass = np.array([np.bincount(cells, weights, 2 * _BINS) for weights in stages])
    mass = mass.reshape(2, 2, _BINS)
    return np.linspace(low, high, _BINS + 1), mass / (mass.sum(axis=2, keepdims=True) + 1e-300)
