"""The propensity scores' distribution in each group, before and after balancing."""

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.study import Study
from itemfair.matching.design import Matching
from itemfair.stats.survey import sampling_weights

_BINS = 24
_LEAST_RANGE = 0.05


def propensity_histograms(study: Study, design: Matching) -> tuple[Floats, Floats]:
    """The bins' edges, and each group's share in each bin as (before, after) x groups x bins."""
    scores = design.propensity
    margin = max(_LEAST_RANGE - float(np.ptp(scores)), 0) / 2
    low, high = max(scores.min() - margin, 0), min(scores.max() + margin, 1)
    bins = np.minimum(((scores - low) / (high - low) * _BINS).astype(np.int64), _BINS - 1)
    cells = bins + _BINS * study.is_focal
    stages = sampling_weights(study.design, study.n_people), design.overlap_weights
    mass = np.array([np.bincount(cells, weights, 2 * _BINS) for weights in stages])
    mass = mass.reshape(2, 2, _BINS)
    return np.linspace(low, high, _BINS + 1), mass / (mass.sum(axis=2, keepdims=True) + 1e-300)
