"""Measure the gaps between the item curves of two linked calibrations."""

from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.parametric.area_indices import GRID, INDICES, curve_variances, item_curves
from itemfair.detection.parametric.linked import Linked
from itemfair.irt.models import Priors

BILOG_PRIORS = Priors(slope_median=1.7)
"""Log-normal(0, 0.5) on a, where the slope is 1.7 a."""
_ABILITY_BIN = 0.1


class AreaComparison(Linked):
    """The area indices of two calibrations, and the abilities that weight them."""

    @cached_property
    def shrinkage(self) -> Floats:
        """Times an item's gap, this is the way from its reference estimate to `common`."""
        padding = np.isnan(self.parameters.sum(axis=0))[:, :, None] * np.eye(
            self.parameters.shape[2]
        )
        return self.covariances[0] @ np.linalg.inv(self.covariances.sum(axis=0) + padding)

    @cached_property
    def common(self) -> Floats:
        """The precision-weighted mean of both groups' parameters."""
        reference, focal = self.parameters
        moves = (self.shrinkage @ np.nan_to_num(focal - reference)[:, :, None])[:, :, 0]
        return np.where(np.isnan(focal), np.nan, reference + moves)

    @property
    def is_ordinal(self) -> Mask:
        return np.isfinite(self.common).sum(axis=1) > 2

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
        # One sparse threshold can make an ordinal item's own variance far too small.
        at = np.where(self.is_ordinal[:, None], self.common, self.parameters)
        variances = curve_variances(at, self.covariances, abilities).sum(axis=0)
        precision = shares / (variances + 1e-30)
        grid_gaps, people_gaps = on_grid[1] - on_grid[0], at_people[1] - at_people[0]
        return {
            name: index.of(people_gaps, precision)
            if index.weighted
            else index.of(grid_gaps, index.grid_weights())
            for name, index in INDICES.items()
        }
