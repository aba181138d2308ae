"""The fitted curves as they are drawn, and the observed scores to draw beside them.

Ability is in SDs within a group, from midway between the groups' means.
"""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats
from itemfair.detection.latent.curves import ItemCurves
from itemfair.detection.latent.fit import LatentFit
from itemfair.detection.latent.link import LatentLink
from itemfair.detection.latent.model import HALVES
from itemfair.detection.latent.sample import pilot_people

ABILITIES = np.linspace(-3, 3, 41)
_BAND_EDGES = np.linspace(-3, 3, 11)


def drawn_curves(curves: ItemCurves, link: LatentLink, moved: float = 0.0) -> Floats:
    """Expected scores at `ABILITIES`, averaged over backgrounds: items x groups x points.

    Each curve is `moved` up by so many half standard errors of the gap between the two. Bands
    made in this way part where that gap is significant. Its uniform and non-uniform parts are taken
    as independent, which the choice of the centres nearly makes them.
    """
    abilities = curves.means.mean() + curves.unit * ABILITIES
    gaps = curves.differences(link.departures, abilities)
    errors = np.hypot(
        *(curves.differences(link.errors * only[:, None], abilities) for only in np.eye(2))
    )
    moves = (moved * errors / 2 + half * gaps for half in HALVES)
    return np.stack([curves.scores(abilities, move) for move in moves], axis=1)


def observed_means(
    fit: LatentFit, link: LatentLink, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Mean ability, mean score and number of people, each as items x groups x bands of ability.

    A person counts in each band by the posterior chance of being in it. Sorting people by an
    estimate of their ability would make every item look steeper than it is.
    """
    curves, layout, n_bands = fit.curves, fit.curves.layout, len(_BAND_EDGES) - 1
    sample = replace(fit.sample, subtests=None)
    if weights is not None:
        sample = replace(sample, weights=weights * (sample.weights > 0))
    # Ten thousand answers a group place the dots as well as the eye can tell.
    if (few := pilot_people(sample)) is not None:
        sample = sample.take(few)
    moves = link.value[0] + link.value[1] * (curves.nodes - curves.means[:, None])
    abilities = (curves.nodes + HALVES[:, None] * moves - curves.means.mean()) / curves.unit
    scores = np.zeros((len(fit.points), max(map(len, fit.points)) + 1))
    for item, points in enumerate(fit.points):
        scores[item, : len(points)] = points
    tables, sums = (
        layout.tabulate(curves.parameters, curves.nodes),
        np.zeros((4, len(scores), 2, n_bands)),
    )
    for block in sample.blocks(layout):
        group, items = block.units[-1] - layout.n_curves, layout.item_of[block.units[:-1]]
        inside = np.digitize(abilities[group], _BAND_EDGES)[:, None] == np.arange(1, n_bands + 1)
        posterior, answered = block.posterior(tables)[0], (block.answers >= 0).T * 1.0
        chances, moments = posterior @ inside, posterior @ (inside * abilities[group, :, None])
        weighted, earned = answered * block.weights, scores[items, block.answers].T
        sums[:, items, group] += [
            weighted @ moments,
            (weighted * earned) @ chances,
            weighted @ chances,
            answered @ chances,
        ]
    mass = np.where(sums[2] > 0, sums[2], np.nan)
    return sums[0] / mass, sums[1] / mass, sums[3]
