"""Each item's own cut-off and p-value for an area index, by parameter replication.

Both groups' estimates are drawn again with no DIF, each from its full covariance, and every draw
is linked anew. That gives the covariance of an item's gap in slope and intercept, linking error
included. The chance of a larger index is then integrated over that gap in polar coordinates, so
that a p-value is not limited to one over the number of draws.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats
from itemfair.detection.parametric.area_comparison import AreaComparison
from itemfair.detection.parametric.area_indices import (
    GRID,
    Index,
    curve_gradients,
    curve_variances,
    item_curves,
)
from itemfair.detection.parametric.gap_tails import radial_p, unit_gaps
from itemfair.irt.linking import Link

_FEWEST_DRAWS = 1000
_ANGLES = (np.arange(48) + 0.5) * 2 * np.pi / 48
_RADII = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4.25, 5, 6.5, 8])
_GRID_THINNING = 10


@dataclass(frozen=True, eq=False)
class NullGaps:
    """Without DIF: the `common` parameters of each item, and the `covariance` of its gap.

    A gap e puts the reference estimate at common - `shrinkage` e, and the focal one e further on.
    """

    common: Floats
    shrinkage: Floats
    covariance: Floats

    def signed_area_se(self, weights: Floats) -> Floats:
        """By the delta method, for the sum of the gaps on `GRID` with these `weights`."""
        gradient = curve_gradients(self.common, GRID) @ weights
        return np.sqrt(np.einsum("ja,jab,jb->j", gradient, self.covariance, gradient))


def replicate_gaps(comparison: AreaComparison, seed: int) -> NullGaps:
    """Draw and relink both groups' parameters around their precision-weighted mean."""
    common = comparison.common
    exists, width = np.isfinite(common), common.shape[1]

    # Random numbers go to items in the order of their estimates, so column order cannot matter.
    order = np.argsort(common[:, 1])
    rows = (width * order[:, None] + np.arange(width))[exists[order]]
    noise = _standard_draws(2 * len(rows), np.random.default_rng(seed)).reshape(-1, 2, len(rows))
    scale, shift = comparison.link.scale, comparison.link.shift
    centres = (common, Link(1 / scale, -shift / scale).parameters(common))
    draws = np.array(centres)[:, None].repeat(len(noise), axis=1)
    for group, calibration in enumerate((comparison.reference, comparison.focal)):
        root = np.linalg.cholesky(calibration.covariance[np.ix_(rows, rows)])
        draws[group].reshape(len(noise), -1)[:, rows] += noise[:, group] @ root.T

    links = comparison.relink(*draws)
    gaps = (links.parameters(draws[1]) - draws[0])[np.isfinite(links.scale)].transpose(1, 0, 2)
    gaps = np.nan_to_num(gaps)
    return NullGaps(common, comparison.shrinkage, gaps.mT @ gaps / max(gaps.shape[1], 1))


def replication_test(
    comparison: AreaComparison, null: NullGaps, index: Index, observed: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """The p-value of each `observed` index, and the size that it must exceed for p < `alpha`.

    In units of its own covariance, a gap exceeds the radius r with chance exp(-r^2 / 2) whatever
    its direction. So p is the mean of that over directions, at the r where the index is reached.
    """
    if index.weighted:
        abilities, weights = comparison.population
    else:
        abilities, weights = GRID[::_GRID_THINNING], index.grid_weights(_GRID_THINNING)
    circle = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    own_variance = np.trace(comparison.covariances.sum(axis=0), axis1=1, axis2=2)
    # An anchor that fixes the link by itself has no gap left to test.
    free = np.trace(null.covariance, axis1=1, axis2=2) > 1e-6 * own_variance
    sizes = np.full((len(observed), len(_ANGLES), len(_RADII)), np.nan)
    is_ordinal = comparison.is_ordinal
    for item in np.flatnonzero(free & ~is_ordinal).tolist():
        variances, axes = np.linalg.eigh(null.covariance[item, :2, :2])
        root = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
        gaps = _RADII[:, None] * (circle @ root)[:, None, :]
        reference = null.common[item, :2] - gaps @ null.shrinkage[item, :2, :2].T
        chances = item_curves(np.array([reference, reference + gaps]), abilities)
        divisor = _moved_variances(comparison, item, chances) if index.weighted else 1.0
        sizes[item] = np.abs(index.of(chances[1] - chances[0], weights / divisor))
    # The root of a sum of squares grows about linearly with the radius, and so interpolates well.
    sizes = np.maximum.accumulate(sizes, axis=2) ** (1 / index.power)

    # An ordinal item's gap has too many directions for that, so its curve is taken as linear in it.
    linear = {}
    for item in np.flatnonzero(free & is_ordinal).tolist():
        n = int(np.isfinite(null.common[item]).sum())
        gradients = curve_gradients(null.common[item], abilities)
        covariance = comparison.covariances[:, item].sum(axis=0)
        variance = curve_variances(null.common[item], covariance, abilities)
        gaps = unit_gaps(null.covariance[item, :n, :n]) @ gradients[:n]
        own = index.of(gaps, weights / (variance + 1e-30) if index.weighted else weights)
        linear[item] = np.abs(own) ** (1 / index.power), n

    def tail(level: Floats) -> Floats:
        p = _tail(sizes, level)
        for item, (own, n) in linear.items():
            p[item] = radial_p(level[item], own, n)
        return p

    high = sizes.max(axis=(1, 2))
    for item, (own, n) in linear.items():
        high[item] = own.max() * (_RADII[-1] + n**0.5)
    return tail(np.abs(observed) ** (1 / index.power)), _bisect(tail, alpha, high) ** index.power


def _bisect(tail: Callable[[Floats], Floats], alpha: float, high: Floats) -> Floats:
    """The levels, between 0 and `high`, at which `tail` falls to `alpha`."""
    low = np.zeros(len(high))
    for _ in range(24):
        middle = (low + high) / 2
        too_low = tail(middle) > alpha
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    return high


def _moved_variances(comparison: AreaComparison, item: int, chances: Floats) -> Floats:
    """v as it would have been estimated had the item's two curves come out as `chances`.

    A sampling variance moves with the estimate, as the inverse of the information does. Holding it
    fixed would misplace the cut-offs of the weighted indices.
    """
    abilities, shares = comparison.population
    own = comparison.parameters[:, item, None, None, :2]
    observed = item_curves(own, abilities)
    variances = curve_variances(own, comparison.covariances[:, item, None, None, :2, :2], abilities)

    def unit_variances(curves: Floats) -> Floats:
        spread = np.maximum(curves * (1 - curves), 1e-12)
        powers = np.vander(abilities, 3)
        second, first, total = np.moveaxis((spread * shares) @ powers, -1, 0)
        form = np.stack([total, -2 * first, second], axis=-1) @ powers.T
        return spread**2 * form / np.maximum(total * second - first**2, 1e-300)[..., None]

    return (variances / unit_variances(observed) * unit_variances(chances)).sum(axis=0) + 1e-30


def _tail(sizes: Floats, level: Floats) -> Floats:
    """The chance of exceeding each item's `level`, from its sizes by direction and radius."""
    below = (sizes < level[:, None, None]).sum(axis=2, keepdims=True)
    step = np.clip(below - 1, 0, len(_RADII) - 2)
    start, end = (np.take_along_axis(sizes, step + k, axis=2) for k in (0, 1))
    along = (level[:, None, None] - start) / np.maximum(end - start, 1e-30)
    radius = _RADII[step] + np.diff(_RADII)[step] * along
    return np.exp(-(radius**2) / 2).mean(axis=(1, 2))


def _standard_draws(n_variables: int, rng: np.random.Generator) -> Floats:
    """Normal draws whose second moments are exactly those of the standard normal.

    The seed then matters only as far as the link is not linear.
    """
    draws = rng.standard_normal((max(_FEWEST_DRAWS, 2 * n_variables), n_variables))
    root = np.linalg.cholesky(draws.T @ draws / len(draws))
    return np.linalg.solve(root, draws.T).T
