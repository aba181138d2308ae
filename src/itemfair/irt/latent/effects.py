"""What an item's departure from the link is worth in score points."""

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.irt.latent.compare import AnchorContrasts, LatentLinker
from itemfair.irt.latent.sample import HALVES


def linked_abilities(comparison: AnchorContrasts, nodes: Floats) -> Floats:
    """Where each group's own `nodes` lie on the scale that the groups share."""
    spreads = 1 + HALVES * np.clip(comparison.scale_gap, -1.5, 1.5)
    return np.outer(spreads, nodes) + HALVES[:, None] * comparison.gap


class Effects:
    """Each person is scored on both groups' curves, at their own ability and background."""

    def __init__(self, linker: LatentLinker, comparison: AnchorContrasts) -> None:
        self._curves, self._comparison, self._linker = linker.curves, comparison, linker
        abilities = linked_abilities(comparison, linker.curves.nodes)
        self._differences = self._logit_differences(abilities)[:, :, None, :]
        self._midway = linker.curves.logits - HALVES[:, None, None] * self._differences

    def points(self, logits: Floats) -> Floats:
        """The focal group's mean gain on each item from a uniform difference of `logits`."""
        return self._curves.mean(self._gains(logits[:, None, None, None]))

    def points_a_logit(self) -> Floats:
        return self._curves.mean(self._curves.gradients(self._midway))

    def unsigned_points(self) -> Floats:
        return self._curves.mean(np.abs(self._gains(self._differences)))

    def unsigned_test_points(self, items: Mask) -> float:
        """The mean absolute gap between the two test curves, over `items`."""
        gains = self._gains(self._differences)[items].sum(axis=0, keepdims=True)
        return float(self._curves.mean(np.abs(gains))[0])

    def typical_logits(self) -> Floats:
        """The root mean square difference in logits, weighted by how much it moves the score."""
        gradients = self._curves.gradients(self._midway)
        squares = self._curves.mean(gradients * self._differences**2)
        return np.sqrt(squares / (self._curves.mean(gradients) + 1e-300))

    def _logit_differences(self, abilities: Floats) -> Floats:
        parts = self._comparison.uniform, self._comparison.nonuniform, self._linker.centres
        uniform, nonuniform, centres = (part[:, None, None] for part in parts)
        return uniform + nonuniform * (abilities - centres)

    def _gains(self, differences: Floats) -> Floats:
        above, below = (self._curves.scores(self._midway + h * differences) for h in HALVES[::-1])
        return above - below
