"""Link the groups on a set of anchors, and measure how far each item departs from the link.

If focal ability is `gap` higher and (1 + `scale_gap` / 2) / (1 - `scale_gap` / 2) times as spread,
a fair item has shift = gap x slope and slope gap = scale_gap x slope. What is left over is the
difference between its two logits at ability t:

    (shift - gap x slope) + (slope gap - scale_gap x slope) t

The non-uniform part is the factor of t. The uniform part is the whole difference at the ability
where the item tells most, which makes the two parts nearly independent.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from itemfair.arrays import Floats, Mask
from itemfair.irt.latent.curves import ItemCurves
from itemfair.irt.latent.fit import LatentFit
from itemfair.irt.latent.sample import HALVES

# Tukey's biweight ignores an item this many standard errors from the line.
_REJECTION = 4.0
# In a huge sample every item departs a little, and a cluster is still a cluster.
_NEGLIGIBLE_LOGITS = 0.03
# About the critical values of the uniform and the non-uniform test.
_NEAR, _TILTED = 2.0, 2.6
_AS_GOOD = 0.85
_MOSTLY_GUESSED, _LARGE_LOGITS, _CLEAR = 0.4, 0.8, 5.0


class Cluster(NamedTuple):
    """`contested` says that a line through mostly other items fits about as well."""

    items: Mask
    contested: bool


class _Lines(NamedTuple):
    lines: Floats
    distances: Floats
    closeness: Floats


@dataclass(frozen=True, eq=False)
class AnchorContrasts:
    """Both parts are in logits, and each item is measured against the anchors other than itself.

    `uniform_contrasts` gives the uniform parts' derivatives in the order of the fit's covariances.
    """

    anchors: Mask
    gap: float
    scale_gap: float
    uniform: Floats
    uniform_se: Floats
    nonuniform: Floats
    nonuniform_se: Floats
    uniform_contrasts: Floats


class LatentLinker:
    """What every set of anchors shares. Only `eligible` items have a say in the link."""

    def __init__(self, fit: LatentFit, eligible: Mask) -> None:
        layout = fit.model.layout
        self.fit, self.eligible, self.curves = fit, eligible, ItemCurves(fit)
        self._near_floor = self.curves.guessed_shares() > _MOSTLY_GUESSED
        self._ratios: dict[int, float] = {}
        self.slopes = fit.parameters[layout.slopes]
        self._gaps = fit.parameters[np.append(layout.shifts, layout.slope_gaps)]

        shifts, slope_gaps = np.split(self._gaps, 2)
        informative = (self.curves.gradients(self.curves.logits) * self.curves.masses).sum(axis=2)
        centres = informative @ self.curves.nodes / (informative.sum(axis=2) + 1e-300)
        weights = [np.bincount(fit.sample.groups, fit.sample.weights**power) for power in (1, 2)]
        # The smaller group's slope is the less certain, so its centre counts for more.
        noise = weights[1] / weights[0] ** 2
        rough_gap = (self.slopes * shifts)[eligible].sum() / (self.slopes[eligible] ** 2).sum()
        self.centres = (centres + HALVES * rough_gap) @ (noise / noise.sum())
        self._levels = shifts + self.centres * slope_gaps

        # Inverse variances, once the noise that all items share has been linked away.
        self._precisions = np.ones((2, len(shifts)))
        parts = self._contrasts(eligible, own=True)[2:]
        spare = 1 - eligible * self.slopes**2 / (self.slopes[eligible] ** 2).sum()
        variances = np.array([((part @ fit.posterior) * part).sum(axis=1) for part in parts])
        self._precisions = np.maximum(spare, 0.05) / (variances + 1e-12)

    def compare(self, anchors: Mask) -> AnchorContrasts:
        gap, scale_gap, uniform, nonuniform = self._contrasts(anchors, own=False)
        n_gaps = len(self._gaps)
        estimates, errors = uniform[:, :n_gaps] @ self._gaps, self.fit.standard_errors(uniform)
        sharpening = self._sharpening(uniform, estimates, errors)
        return AnchorContrasts(
            anchors=anchors,
            gap=gap,
            scale_gap=scale_gap,
            uniform=estimates,
            uniform_se=errors / sharpening,
            nonuniform=nonuniform[:, :n_gaps] @ self._gaps,
            nonuniform_se=self.fit.standard_errors(nonuniform),
            uniform_contrasts=uniform,
        )

    def densest_cluster(self, fewest: int, favourite: Mask | None = None) -> Cluster:
        """The items near the line that most items lie near: a start that survives much bias.

        The `favourite` anchors are kept if their line is about as good.
        """
        scale_gap = self._lines(np.split(self._gaps, 2)[1], part=1)
        best_scale = scale_gap.closeness.argmax()
        levels = self._levels - scale_gap.lines[best_scale] * self.slopes * self.centres
        gap = self._lines(levels, part=0)
        best = gap.closeness.argmax()
        distances = np.maximum(
            gap.distances[best], scale_gap.distances[best_scale] * _NEAR / _TILTED
        )
        distances[~self.eligible] = np.inf
        items = distances <= max(_NEAR, np.sort(distances)[fewest - 1])

        as_good = gap.closeness >= _AS_GOOD * gap.closeness[best]
        near = (gap.distances <= _NEAR) & self.eligible
        others = 2 * (near & near[best]).sum(axis=1) < near.sum(axis=1)
        if favourite is not None and favourite.sum() >= fewest:
            line = self._contrasts(favourite, own=True)[0]
            items = favourite if as_good[np.abs(gap.lines - line).argmin()] else items
        return Cluster(items, contested=bool((as_good & others).any()))

    def selection_variance(self, found: AnchorContrasts, critical: float) -> float:
        """What choosing the anchors from the data adds to the variance of the `gap`.

        A link on the items within `critical` standard errors of it is a skipped mean. Its variance
        is var(psi) / E(psi')^2 summed over items, here with anchors taken to be fair and the other
        items to depart by as much as they seem to.
        """
        anchors = found.anchors
        z = np.where(anchors, 0, found.uniform / found.uniform_se)
        weights = self.eligible * (self.slopes / found.uniform_se) ** 2
        ends = np.array([-critical - z, critical - z])
        heights, inside = (
            np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi),
            np.diff(ndtr(ends), axis=0)[0],
        )
        mean = z * inside + heights[0] - heights[1]
        square = (1 + z**2) * inside - np.diff((ends + 2 * z) * heights, axis=0)[0]
        fixed = weights[anchors].sum()
        derivative = max(weights @ (inside - critical * heights.sum(axis=0)), fixed / 4)
        return max(float(weights @ (square - mean**2) / derivative**2 - 1 / fixed), 0.0)

    def _sharpening(self, contrasts: Floats, estimates: Floats, errors: Floats) -> Floats:
        """Factors that turn Wald statistics into likelihood-ratio ones, where it can matter.

        Near an item's guessing floor a large gap in logits has an even larger error (the effect of
        Hauck and Donner), and the Wald test would clear the item. Each item is refitted once.
        """
        size = np.abs(estimates)
        doubtful = self._near_floor & (size > _LARGE_LOGITS) & (size > errors)
        for item in np.flatnonzero(doubtful & (size < _CLEAR * errors)).tolist():
            if item not in self._ratios:
                self._ratios[item] = self.fit.ratio_to_wald(contrasts[item], estimates[item])
        return np.array([self._ratios.get(item, 1.0) for item in range(len(size))])

    def _lines(self, values: Floats, part: int) -> _Lines:
        """Lines through 0 and through or between the items, scored by Tukey's biweight."""
        slopes, chosen = self.slopes, self.eligible
        sds = np.sqrt(1 / self._precisions[part] + _NEGLIGIBLE_LOGITS**2)
        through = values[chosen] / np.where(slopes == 0, 1, slopes)[chosen]
        lines = np.quantile(through, np.linspace(0, 1, 4 * len(through) - 3))
        distances = np.abs(values - lines[:, None] * slopes) / sds
        closeness = np.maximum(1 - (distances[:, chosen] / _REJECTION) ** 2, 0) ** 3
        return _Lines(lines, distances, closeness.sum(axis=1))

    def _contrasts(self, anchors: Mask, *, own: bool) -> tuple[float, float, Floats, Floats]:
        """Weighted least squares on the anchors. With `own`, an anchor is part of its own link."""
        slopes, centres, n_items = self.slopes, self.centres, len(self.slopes)
        identity = np.eye(n_items)
        # The last row is the link on all anchors.
        others = np.vstack([anchors & (own | (identity == 0)), anchors])
        by_level, by_tilt = (
            others
            * precision
            * slopes
            / np.maximum(others @ (precision * slopes**2), 1e-300)[:, None]
            for precision in self._precisions
        )
        to_scale_gap = np.hstack([np.zeros_like(by_tilt), by_tilt])
        to_gap = np.hstack([by_level, by_level * centres])
        to_gap -= (by_level @ (slopes * centres))[:, None] * to_scale_gap
        gap, scale_gap = float(to_gap[-1] @ self._gaps), float(to_scale_gap[-1] @ self._gaps)

        nonuniform = np.hstack([0 * identity, identity]) - slopes[:, None] * to_scale_gap[:-1]
        uniform = np.hstack([identity, 0 * identity]) - slopes[:, None] * to_gap[:-1]
        uniform += centres[:, None] * nonuniform

        def with_slopes(part: Floats) -> Floats:
            by_slopes = -gap * part[:, :n_items] - scale_gap * part[:, n_items:]
            return np.hstack([part, by_slopes, np.zeros((n_items, 1))])

        return gap, scale_gap, with_slopes(uniform), with_slopes(nonuniform)
