"""The fitted item curves, averaged over the people whom the result describes."""

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats
from itemfair.irt.latent.fit import LatentFit
from itemfair.irt.latent.kernel import guessing_floor


class ItemCurves:
    """Logits are items x groups x background points x nodes, and leave out the thresholds.

    An item's direct effect varies between people; it is integrated as a normal variable.
    """

    def __init__(self, fit: LatentFit) -> None:
        layout, sample, parameters = fit.model.layout, fit.sample, fit.parameters
        self._layout, self.nodes = layout, fit.model.nodes
        self._thresholds = parameters[layout.thresholds]
        floors = self._floors = np.zeros(len(layout.slopes))
        floors[layout.guesses] = [guessing_floor(value) for value in parameters[layout.guessing]]
        self._steps = np.concatenate([np.diff(points) for points in sample.points])
        self._steps *= 1 - floors[layout.threshold_item]
        self._lowest = np.array(
            [p[0] + c * np.ptp(p) for p, c in zip(sample.points, floors, strict=True)]
        )

        points, shares = np.polynomial.hermite_e.hermegauss(5 if layout.direct.size else 1)
        direct = parameters[layout.direct]
        logits, masses = [], []
        for group in (0, 1):
            values = layout.of_group(parameters, group)
            weights = sample.weights * (sample.groups == group)
            weights = weights / weights.sum()
            centre = weights @ sample.background
            spread = (sample.background.T * weights) @ sample.background - np.outer(centre, centre)
            sds = np.sqrt(np.maximum(((direct @ spread) * direct).sum(axis=1), 0))
            offsets = direct @ centre + (group - 0.5) * parameters[layout.shifts]
            offsets = offsets[:, None] + sds[:, None] * points
            logits.append(offsets[:, :, None] + values[layout.slopes, None, None] * self.nodes)
            masses.append(np.outer(shares / shares.sum(), fit.model.density(values)) / 2)
        self.logits, self.masses = np.stack(logits, axis=1), np.array(masses)

    def scores(self, logits: Floats) -> Floats:
        """The expected item score at `logits`, whose first axis is the items."""
        return (self._over_thresholds(self._chances(logits)).T + self._lowest).T

    def gradients(self, logits: Floats) -> Floats:
        """The score points gained for each logit."""
        chances = self._chances(logits)
        return self._over_thresholds(chances * (1 - chances))

    def guessed_shares(self) -> Floats:
        """Each item's guessing floor over its mean score, in the group that scores lower."""
        means = 2 * (self.scores(self.logits) * self.masses).sum(axis=(2, 3))
        return self._floors / (means.min(axis=1) + 1e-12)

    def mean(self, values: Floats) -> Floats:
        """The mean for each item over both groups, which count equally."""
        return values.reshape(len(values), -1) @ self.masses.ravel()

    def _chances(self, logits: Floats) -> Floats:
        return expit(logits[self._layout.threshold_item].T + self._thresholds).T

    def _over_thresholds(self, values: Floats) -> Floats:
        counts = self._layout.n_thresholds
        weighted = (values.T * self._steps).T
        if counts.max() == 1:
            return weighted
        return np.add.reduceat(weighted, np.cumsum(counts) - counts)
