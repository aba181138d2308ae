"""Find items that depend on each other beyond ability, and keep them from measuring it together.

Parts of one task, or near copies, agree more than one trait explains. A model that takes them as
independent makes that agreement its trait, and then mistakes impact for their bias. So the fit
is composite: it averages the log-likelihood over subtests that hold no dependent pair. Each
subtest's likelihood is right, and the sandwich covariance allows for their overlap.
"""

from dataclasses import dataclass, replace

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.names import listing
from itemfair.detection.latent.curves import ItemCurves
from itemfair.irt.likelihood import MarginalLikelihood, Point
from itemfair.irt.models import INTERCEPT
from itemfair.messages import Notice, info, warning

_LEAST_CORRELATION, _STRONG_CORRELATION = 0.05, 0.12
_MODEL_ERROR = 0.02
_LEAST_Z = 5.0
_MOST_SUBTESTS = 6
_FEWEST_MEASURING = 3


@dataclass(frozen=True, eq=False)
class Dependence:
    """`strengths` and `pairs` are items x items, and `subtests` is subtests x items or None.

    `unresolved` says that there was more dependence than subtests of a useful length can part.
    """

    strengths: Floats
    pairs: Mask
    subtests: Mask | None
    unresolved: bool

    def notices(self, items: list[str]) -> list[Notice]:
        pairs = [(items[i], items[j]) for i, j in np.argwhere(np.triu(self.pairs))]
        found = (
            "Some items go together more closely than ability explains: "
            f"{listing(map(' and '.join, pairs), 8)}. The model allows for that."
        )
        unresolved = (
            "The items do not seem to measure one trait, so flags may be inflated where the groups "
            "differ in ability. Declare distinct scales, or add up the parts of each task."
        )
        paired = np.array(items)[self.pairs.any(axis=0)]
        notices = [info("dependent_items", found, paired, pairs=pairs)] * bool(pairs)
        return notices + [warning("several_traits", unresolved)] * self.unresolved


def find_dependence(
    likelihood: MarginalLikelihood,
    point: Point,
    curves: ItemCurves,
    measuring: Mask,
    known: Dependence | None,
) -> Dependence:
    """Every subtest keeps a few of the `measuring` items, or the weakest pairs stay together.

    The `likelihood` allows for the `known` dependence already, and that is kept.
    """
    correlations, sizes = _residual_correlations(likelihood, point)
    if known is not None and known.subtests is not None:
        # A pair was counted once in each subtest that holds it.
        sizes /= np.maximum(1.0 * known.subtests.T @ known.subtests, 1)
    signals = curves.slopes * curves.unit * np.sqrt(curves.variances)
    correlations = np.abs(_beyond_most_items(correlations, sizes, signals / np.hypot(1, signals)))
    strengths = correlations * (correlations * np.sqrt(sizes) > _LEAST_Z)
    if known is not None:
        strengths = np.maximum(strengths, known.strengths)
    # Ties between items are broken by their answers, never by their order.
    tallies = likelihood.layout.tallies[: len(measuring)]
    shares_lowest = tallies[:, 0] / tallies.sum(axis=1)
    threshold = _LEAST_CORRELATION
    while True:
        pairs = strengths > threshold
        subtests = _subtests(pairs, pairs.sum(axis=1) + shares_lowest)
        long_enough = (subtests & measuring).sum(axis=1).min() >= _FEWEST_MEASURING
        if not pairs.any() or (len(subtests) <= _MOST_SUBTESTS and long_enough):
            # Short subtests say little about the trait, so only the whole test can rule one out.
            first = strengths if known is None else known.strengths
            unresolved = bool((first > _STRONG_CORRELATION)[~pairs].any())
            return Dependence(strengths, pairs, subtests if pairs.any() else None, unresolved)
        threshold *= 1.15


def _residual_correlations(likelihood: MarginalLikelihood, point: Point) -> tuple[Floats, Floats]:
    """Between each pair's residuals at the same ability, and the number of people that it is worth.

    Posterior means of the products are right even where earlier answers chose the later items.
    """
    layout = likelihood.layout
    fixed, n_items = np.ones_like(layout.exists), layout.curve.shape[1]
    fixed[layout.curve, INTERCEPT] = False
    layout = replace(layout, fixed=fixed, tied=np.ones_like(fixed[:n_items]))
    tables = replace(point.tables, layout=layout)
    products, squares, noise = np.zeros((3, n_items, n_items))
    for block in likelihood.blocks:
        found = block.projections(tables, spread=True)
        pairs, weights = np.ix_(found.positions, found.positions), block.weights[:, None]
        own = np.add.reduceat(found.values**2, found.first[:-1]) * weights
        products[pairs] += (found.values * weights.repeat(np.diff(found.first), 0)).T @ found.values
        squares[pairs] += own.T @ (block.answers >= 0)
        noise[pairs] += own.T @ own
    scale = squares * squares.T * ~np.eye(n_items, dtype=bool)
    return products * (scale > 0) / np.sqrt(scale + 1e-300), scale / (noise + 1e-300)


def _beyond_most_items(residuals: Floats, sizes: Floats, loadings: Floats) -> Floats:
    """The residual correlations again, from the trait that most of the items share.

    Dependent items pull the fitted trait towards what they share, which hides their dependence and
    leaves other pairs with less than the trait implies. So the loadings are fitted anew, as a floor
    under the correlations: a pair far above it has next to no say, and one below it has much.
    """
    unique, signs = np.sqrt(1 - loadings**2), np.where(loadings < 0, -1, 1)
    totals = (np.outer(loadings, loadings) + residuals * np.outer(unique, unique)) * np.outer(
        signs, signs
    )
    typical = np.ma.median(np.ma.masked_array(totals, sizes == 0), axis=1).filled(0)
    loadings = np.clip(typical / np.sqrt(max(np.median(typical), 0.01)), -0.9, 0.9)
    scales = _MODEL_ERROR**2 + 4 / (sizes + 1e-9)
    for _ in range(60):
        unique = np.sqrt(1 - loadings**2)
        residuals = (totals - np.outer(loadings, loadings)) / np.outer(unique, unique)
        slopes = loadings / np.outer(unique, unique)
        doubts = 1 + residuals**2 / scales
        weights = slopes / scales / np.where(residuals > 0, doubts**2, np.sqrt(doubts))
        step = (weights * residuals).sum(axis=1) / ((weights * slopes).sum(axis=1) + 1e-9)
        loadings = np.clip(loadings + np.clip(step / 2, -0.2, 0.2), -0.95, 0.95)
    return residuals


def _subtests(pairs: Mask, priority: Floats) -> Mask:
    """Colour the graph of pairs greedily; then each colour takes every item that it still can."""
    dependent = np.flatnonzero(pairs.any(axis=1))
    order = dependent[np.argsort(-priority[dependent].round(9), kind="stable")]
    subtests: list[Mask] = []
    unplaced = list(order)
    while unplaced or not subtests:
        subtest = pairs.sum(axis=1) == 0
        for item in [*unplaced, *order]:
            subtest[item] |= not (pairs[item] & subtest).any()
        subtests.append(subtest)
        unplaced = [item for item in unplaced if not subtest[item]]
    return np.array(subtests)
