"""Find two sets of items that each agree on a link, where the data hardly favour either."""

import numpy as np

from itemfair.arrays import Mask
from itemfair.detection.latent.link import NONUNIFORM, UNIFORM, Gaps, LatentLink

_REJECTION = 4.0
"""Tukey's biweight ignores an item this many standard errors from a link."""
_NEAR = 2.5
_ALIKE_LOGITS = 0.05
"""In a huge sample every item departs a little, and a camp is still a camp."""
_AS_GOOD, _AS_LIKELY = 0.75, 0.1
_MOST_ITEMS = 2 / 3


def find_camps(gaps: Gaps, link: LatentLink, negligible: float) -> list[Mask]:
    """Two camps, the larger first, or none. Together they hold most of the items."""
    posterior, slopes = link.posterior(), gaps.along(UNIFORM)
    assert posterior is not None
    values = gaps.values[UNIFORM] - gaps.slopes[UNIFORM, :, NONUNIFORM] * link.value[NONUNIFORM]
    sds = np.sqrt(gaps.variances[UNIFORM] + _ALIKE_LOGITS**2)
    distances = np.abs(values - np.outer(posterior.links, slopes)) / sds
    distances[:, ~link.voting] = np.inf
    closeness = (np.maximum(1 - (distances / _REJECTION) ** 2, 0) ** 3).sum(axis=1)
    peaks = 1 + np.flatnonzero(
        (closeness[1:-1] > closeness[:-2]) & (closeness[1:-1] >= closeness[2:])
    )
    if len(peaks) < 2:
        return []
    pair = peaks[np.argsort(-closeness[peaks])[:2]]
    links = posterior.links[pair]
    camps = (distances[pair] <= _NEAR) & (distances[pair] < distances[pair[::-1]])
    nearer_rival = np.abs(posterior.links - links[1]) < np.abs(posterior.links - links[0])
    is_rival = (
        closeness[pair[1]] >= _AS_GOOD * closeness[pair[0]]
        or posterior.masses[nearer_rival].sum() >= _AS_LIKELY
    )
    is_apart = abs(links[1] - links[0]) * np.median(np.abs(slopes[link.voting])) >= negligible
    is_division = camps.sum(axis=1).min() > 1 and camps.sum() >= _MOST_ITEMS * link.voting.sum()
    return (
        sorted(camps, key=lambda camp: -camp.sum()) if is_rival and is_apart and is_division else []
    )
