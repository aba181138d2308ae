"""Calibrate two groups apart, link them, and measure the gaps between their item curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.detection.area_indices import GRID, INDICES, curve_variances, item_curves
from itemfair.irt.estimate import fit_items, fit_items_given_abilities
from itemfair.irt.fit import Fit
from itemfair.irt.linking import Link, link
from itemfair.irt.models import Priors
from itemfair.irt.scoring import score_abilities

BILOG_PRIORS = Priors(slope_median=1.7)
"""Log-normal(0, 0.5) on a, where the slope is 1.7 a."""
_ABILITY_BIN = 0.1


@dataclass(frozen=True, eq=False)
class Calibration:
    """One group's slopes and intercepts, items x 2, with NaN for an item that has no estimate.

    `covariance` is that of `parameters.ravel()`.
    """

    parameters: Floats
    covariance: Floats
    abilities: Floats

    @classmethod
    def from_fit(cls, fit: Fit, items: Mask, abilities: Floats) -> "Calibration":
        """`fit` was made on the columns that `items` marks."""
        good = fit.usable() & np.isfinite(fit.item_covariances()).all(axis=(1, 2))
        parameters = np.full((len(items), 2), np.nan)
        parameters[items] = np.where(good[:, None], fit.parameters(), np.nan)
        covariance = np.full((parameters.size, parameters.size), np.nan)
        covariance[np.ix_(items.repeat(2), items.repeat(2))] = fit.joint_covariance()
        return cls(parameters, covariance, abilities)

    @property
    def estimated(self) -> Mask:
        return np.isfinite(self.parameters[:, 0])

    @property
    def item_covariances(self) -> Floats:
        rows = np.arange(self.parameters.size).reshape(-1, 2)
        return self.covariance[rows[:, :, None], rows[:, None, :]]


class Sample:
    """One group's answers, and their calibration on the whole test or on some of its items."""

    def __init__(self, responses: Ints, priors: Priors | None) -> None:
        self.responses, self.priors = responses, priors
        self.fit = fit_items(responses, priors=priors)
        everything = np.ones(responses.shape[1], dtype=bool)
        self.whole = Calibration.from_fit(
            self.fit, everything, score_abilities(self.fit, responses)[0]
        )
        self._calibrations = {everything.tobytes(): self.whole}

    def on(self, items: Mask) -> Calibration:
        """Calibrate as if the test held only `items`."""
        if (key := items.tobytes()) not in self._calibrations:
            responses = np.ascontiguousarray(self.responses[:, items])
            fit = fit_items(responses, priors=self.priors)
            abilities = score_abilities(fit, responses)[0]
            self._calibrations[key] = Calibration.from_fit(fit, items, abilities)
        return self._calibrations[key]

    def given(self, abilities: Floats) -> Calibration:
        """Fit every item with the people's `abilities` held fixed."""
        fit = fit_items_given_abilities(self.responses, abilities, priors=self.priors)
        return Calibration.from_fit(fit, np.ones(self.responses.shape[1], dtype=bool), abilities)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two calibrations on the reference scale. With no `method` they share a scale already."""

    reference: Calibration
    focal: Calibration
    anchors: Mask
    method: str | None

    @cached_property
    def link(self) -> Link:
        return self.relink(self.reference.parameters, self.focal.parameters)

    def relink(self, reference: Floats, focal: Floats) -> Link:
        """The link that these anchors and this method give for other parameters."""
        if self.method is None:
            return Link(np.ones(focal.shape[:-2]), np.zeros(focal.shape[:-2]))
        return link(reference, focal, method=self.method, anchors=self.anchors)

    @cached_property
    def parameters(self) -> Floats:
        """Groups x items x 2."""
        return np.array([self.reference.parameters, self.link.parameters(self.focal.parameters)])

    @cached_property
    def covariances(self) -> Floats:
        """Groups x items x 2 x 2, taking the link as known."""
        focal = self.link.item_covariances(self.focal.item_covariances)
        return np.array([self.reference.item_covariances, focal])

    @cached_property
    def population(self) -> tuple[Floats, Floats]:
        """Both groups' abilities in narrow bins: each bin's mean, and its share of the people."""
        focal = self.link.abilities(self.focal.abilities)
        abilities = np.concatenate([self.reference.abilities, focal])
        abilities = abilities[np.isfinite(abilities)].clip(-12, 12)
        bins = ((abilities - abilities.min()) / _ABILITY_BIN).astype(np.int64)
        people, sums = np.bincount(bins), np.bincount(bins, abilities)
        return sums[people > 0] / people[people > 0], people[people > 0] / len(abilities)

    @cached_property
    def indices(self) -> dict[str, Floats]:
        abilities, shares = self.population
        on_grid, at_people = (item_curves(self.parameters, x) for x in (GRID, abilities))
        variances = curve_variances(at_people, self.covariances, abilities).sum(axis=0)
        precision = shares / (variances + 1e-30)
        grid_gaps, people_gaps = on_grid[1] - on_grid[0], at_people[1] - at_people[0]
        return {
            name: index.of(people_gaps, precision)
            if index.weighted
            else index.of(grid_gaps, index.grid_weights())
            for name, index in INDICES.items()
        }
