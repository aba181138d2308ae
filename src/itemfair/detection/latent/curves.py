"""The fitted curves midway between the groups, and the people whom the result describes."""

from itertools import product

import numpy as np
from scipy.special import expit, logit, softmax

from itemfair.arrays import Floats, Mask
from itemfair.detection.latent.model import HALVES
from itemfair.detection.latent.sample import Points
from itemfair.irt.flexible import spline_basis
from itemfair.irt.likelihood import Point
from itemfair.irt.models import INTERCEPT
from itemfair.irt.sample import Sample


class ItemCurves:
    """Ability is on the model's scale, on which the SD within a group is `unit`.

    People stand at a few backgrounds a group, and `masses` is backgrounds x nodes. Both groups
    count equally. Each item tells most around its `centres`, over `spreads` SDs. `parts` turns
    a curve's slope, intercept and bends into its height there, and into its rise in one SD.
    """

    def __init__(self, point: Point, sample: Sample, points: Points) -> None:
        tables, layout = point.tables, point.tables.layout
        self.layout, self.parameters, self.nodes = layout, tables.parameters, tables.nodes
        self._counts = np.array([len(values) - 1 for values in points])
        self._item = np.arange(len(points)).repeat(self._counts)
        self._steps = np.concatenate([np.diff(values) for values in points])
        self._lowest = np.array([values[0] for values in points])

        backgrounds, shares = zip(*(_backgrounds(sample, group) for group in (0, 1)), strict=True)
        groups = self.parameters[layout.n_curves :, layout.moderators]
        tilts = (np.array(backgrounds) @ groups[:, :, None]) * self.nodes
        masses = softmax(tilts + tables.log_p[-2:, None], axis=2) * np.array(shares)[:, :, None]
        self.masses = masses.reshape(-1, len(self.nodes)) / 2
        self.means = masses.sum(axis=1) @ self.nodes
        self.sds = np.sqrt(masses.sum(axis=1) @ self.nodes**2 - self.means**2)
        self.unit = float(np.sqrt(np.mean(self.sds**2)))
        self._direct = (
            self.parameters[layout.curve[0], layout.moderators] @ np.vstack(backgrounds).T
        )
        self._logits = self._midway(self.nodes)

        starts = layout.first_row[:-1]
        takers = np.add.reduceat(point.sums.counts, starts)[layout.curve]
        each = np.add.reduceat(tables.chances * tables.scores[:, INTERCEPT] ** 2, starts)
        told = takers * each[layout.curve] + 1e-100
        self.variances = (told.sum(axis=2) / takers.sum(axis=2)).mean(axis=0)
        told /= told.sum(axis=2, keepdims=True)
        # The smaller group's slope is the less certain, so its centre counts for more.
        shares = 1 / takers.sum(axis=2, keepdims=True)
        weights = (told * shares).sum(axis=0) / shares.sum(axis=0)
        self.centres = weights @ self.nodes
        distances = self.nodes - self.centres[:, None]
        self.spreads = np.sqrt((told.mean(axis=0) * distances**2).sum(axis=1)) / self.unit
        basis = spline_basis(self.nodes, layout.span)
        middle = self.parameters[layout.curve, : len(basis)].mean(axis=0) @ basis
        self.slopes = (told.mean(axis=0) * np.gradient(middle, self.nodes, axis=1)).sum(axis=1)
        tilts = weights * distances * self.unit / (weights * distances**2).sum(axis=1)[:, None]
        self.parts = np.array([weights, tilts]) @ basis.T

    @property
    def gaps(self) -> Floats:
        """Parts x items: focal minus reference."""
        reference, focal = self.parameters[self.layout.curve, : self.parts.shape[2]]
        return (self.parts * (focal - reference)).sum(axis=2)

    def differences(self, parts: Floats, abilities: Floats) -> Floats:
        """Items x abilities: the gap in logits that a uniform and a non-uniform part make."""
        uniform, nonuniform = parts[:, :, None]
        return uniform + nonuniform * (abilities - self.centres[:, None]) / self.unit

    def points(self, logits: Floats) -> Floats:
        """The focal group's mean gain on each item from a uniform difference of `logits`."""
        return self._mean(self._gains(logits[:, None]))

    def points_a_logit(self) -> Floats:
        chances = self._chances(self._logits, np.zeros((len(self._counts), 1)))
        return self._mean(self._by_item(chances * (1 - chances)))

    def unsigned_points(self, parts: Floats) -> Floats:
        return self._mean(np.abs(self._gains(self.differences(parts, self.nodes))))

    def unsigned_test_points(self, parts: Floats, items: Mask) -> float:
        """The mean absolute gap between the two test curves, over `items`."""
        gains = self._gains(self.differences(parts, self.nodes))[items]
        return float(self._mean(np.abs(gains.sum(axis=0, keepdims=True)))[0])

    def scores(self, abilities: Floats, moves: Floats) -> Floats:
        """Expected scores with the logits moved, among the people at each of the `abilities`."""
        nearest = np.abs(self.nodes - abilities[:, None]).argmin(axis=1)
        shares = self.masses[:, nearest] + 1e-300
        scores = self._by_item(self._chances(self._midway(abilities), moves))
        return (scores * shares).sum(axis=1) / shares.sum(axis=0) + self._lowest[:, None]

    def _midway(self, abilities: Floats) -> Floats:
        """Thresholds x abilities."""
        layout, parameters = self.layout, self.parameters.copy()
        parameters[layout.curve] = parameters[layout.curve].mean(axis=0)
        at_least = layout.tabulate(parameters, abilities).at_least
        rows = np.arange(len(self._item)) + self._item + 1
        return logit(at_least[rows].clip(1e-15, 1 - 1e-15))

    def _chances(self, logits: Floats, moves: Floats) -> Floats:
        """Thresholds x backgrounds x abilities."""
        return expit((logits + moves[self._item])[:, None] + self._direct[self._item, :, None])

    def _gains(self, differences: Floats) -> Floats:
        below, above = (self._chances(self._logits, half * differences) for half in HALVES)
        return self._by_item(above - below)

    def _by_item(self, values: Floats) -> Floats:
        weighted = values * self._steps[:, None, None]
        if self._counts.max() == 1:
            return weighted
        return np.add.reduceat(weighted, np.cumsum(self._counts) - self._counts)

    def _mean(self, values: Floats) -> Floats:
        return values.reshape(len(values), -1) @ self.masses.ravel()


def _backgrounds(sample: Sample, group: int) -> tuple[Floats, Floats]:
    """Gauss-Hermite points with the mean and covariance of the group's moderators, and shares."""
    weights, n = sample.weights * (sample.groups == group), sample.moderators.shape[1]
    weights = weights / weights.sum()
    centre = weights @ sample.moderators
    covariance = (sample.moderators.T * weights) @ sample.moderators - np.outer(centre, centre)
    values, vectors = np.linalg.eigh(covariance)
    points, shares = np.polynomial.hermite_e.hermegauss(3)
    grid = np.array(list(product(range(3), repeat=n)), dtype=np.int64)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    return centre + points[grid] @ root, (shares / shares.sum())[grid].prod(axis=1)
