"""The fitted curves as they are drawn, and the observed scores to draw beside them.

Ability is in SDs within a group, from midway between the groups' means.
"""

import numpy as np

from itemfair.arrays import Floats
from itemfair.irt.latent.compare import AnchorContrasts, LatentLinker
from itemfair.irt.latent.effects import linked_abilities
from itemfair.irt.latent.fit import LatentFit
from itemfair.irt.latent.kernel import integrate
from itemfair.irt.latent.sample import HALVES, LatentSample

ABILITIES = np.linspace(-3, 3, 41)
_BAND_EDGES = np.linspace(-3, 3, 11)


def drawn_curves(linker: LatentLinker, found: AnchorContrasts, moved: float = 0.0) -> Floats:
    """Expected scores at `ABILITIES`, averaged over backgrounds: items x groups x points.

    Each curve is `moved` up by so many half standard errors of the gap between the two. Bands
    made in this way part exactly where that gap is significant. Its uniform and non-uniform parts
    are taken as independent, which the choice of the centres nearly makes them.
    """
    curves, distances = linker.curves, ABILITIES - linker.centres[:, None]
    gaps = found.uniform[:, None] + found.nonuniform[:, None] * distances
    errors = np.hypot(found.uniform_se[:, None], found.nonuniform_se[:, None] * distances)
    midway = np.outer(linker.slopes, ABILITIES) + moved * errors / 2
    logits = midway[:, None] + HALVES[:, None] * gaps[:, None]
    backgrounds, shares = curves.logits.mean(axis=(1, 3)), curves.masses.sum(axis=(0, 2))
    return curves.scores(logits[..., None] + backgrounds[:, None, None]) @ shares


def observed_means(
    fit: LatentFit, found: AnchorContrasts, sample: LatentSample
) -> tuple[Floats, Floats, Floats]:
    """Mean ability, mean score and number of people, each as items x groups x bands of ability.

    A person counts in each band by the posterior chance of being in it. Sorting people by an
    estimate of their ability would make every item look steeper than it is.
    """
    model, layout = fit.model, fit.model.layout
    n_bands, abilities = len(_BAND_EDGES) - 1, linked_abilities(found, model.nodes)
    scores = np.zeros((len(sample.points), max(map(len, sample.points)) + 1))
    for item, points in enumerate(sample.points):
        scores[item, : len(points)] = points
    sums = np.zeros((4, len(scores), 2, n_bands))
    for block in sample.blocks:
        values, nodes = layout.of_group(fit.parameters, block.group), abilities[block.group]
        inside = np.digitize(nodes, _BAND_EDGES) == np.arange(1, n_bands + 1)[:, None]
        # The kernel gives each person's posterior mean of any functions put in place of shapes.
        functions = np.vstack([inside, inside * nodes])
        columns, table = layout.columns(block.items)
        padded = np.append(values[columns], np.zeros(len(functions)))
        means = np.zeros((1, len(block.people), len(padded)))
        integrate(
            block.answers, block.background, block.weights, table, padded, model.nodes,
            model.density(values), functions, means, np.zeros((len(padded), len(padded))),
        )  # fmt: skip
        chances, moments = np.hsplit(means[0, :, -len(functions) :], 2)
        answered = (block.answers >= 0).T * 1.0
        weighted, earned = answered * block.weights, scores[block.items, block.answers].T
        sums[:, block.items, block.group] += [
            weighted @ moments,
            (weighted * earned) @ chances,
            weighted @ chances,
            answered @ chances,
        ]
    mass = np.where(sums[2] > 0, sums[2], np.nan)
    return sums[0] / mass, sums[1] / mass, sums[3]
