"""The summed effect of several items, and each person's share in its error."""

from typing import NamedTuple

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.latent.fit import LatentFit
from itemfair.detection.latent.link import UNIFORM, LatentLink


class SummedEffect(NamedTuple):
    """In score points. `contrast` gives it, to first order, from the fit's flattened gaps."""

    points: float
    se: float
    points_a_logit: float
    contrast: Floats


def sum_effects(fit: LatentFit, link: LatentLink, items: Mask) -> SummedEffect:
    rates = fit.curves.points_a_logit() * items
    contrast = rates @ link.contrasts[: len(items)]
    doubt = (rates @ fit.gaps.slopes[UNIFORM]) ** 2 @ link.doubt
    se = np.sqrt(contrast @ fit.gaps.covariance @ contrast + doubt)
    points = fit.curves.points(link.departures[UNIFORM])[items].sum()
    return SummedEffect(float(points), float(se), float(rates.sum()), contrast)
