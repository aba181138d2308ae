"""Find items that depend on each other beyond ability, and keep them from measuring it together.

Parts of one task, or near copies, agree more than one trait explains. A model that takes them as
independent makes that agreement its trait, and then mistakes impact for their bias. So the fit
is composite: it averages the log-likelihood over subtests that hold no dependent pair. Each
subtest's likelihood is right, and the sandwich covariance allows for their overlap.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import factorial, ndtri

from itemfair.arrays import Floats, Mask
from itemfair.irt.latent.sample import LatentSample

_LEAST_CORRELATION = 0.12
_LEAST_Z = 4.5
_MOST_SUBTESTS = 6
_FEWEST_MEASURING = 3
_N_TERMS = 10


@dataclass(frozen=True, eq=False)
class Dependence:
    """`pairs` is items x items and `subtests` is subtests x items.

    `unresolved` says that there was more dependence than subtests of a useful length can part.
    """

    pairs: Mask
    subtests: Mask
    unresolved: bool


def find_dependence(sample: LatentSample, measuring: Mask) -> Dependence:
    """Every subtest keeps a few of the `measuring` items, or the weakest pairs stay together."""
    strengths = _residual_correlations(sample)
    # Ties between items are broken by their answers, never by their order.
    shares_lowest = sample.tallies[:, :, 0].sum(axis=0) / sample.tallies.sum(axis=(0, 2))
    threshold = _LEAST_CORRELATION
    while True:
        pairs = strengths > threshold
        subtests = _subtests(pairs, pairs.sum(axis=1) + shares_lowest)
        long_enough = (subtests & measuring).sum(axis=1).min() >= _FEWEST_MEASURING
        if not pairs.any() or (len(subtests) <= _MOST_SUBTESTS and long_enough):
            return Dependence(pairs, subtests, bool((strengths > _LEAST_CORRELATION)[~pairs].any()))
        threshold *= 1.15


def _residual_correlations(sample: LatentSample) -> Floats:
    """What one normal trait leaves of each pair's covariance within groups; 0 if within chance.

    Items with loadings l and m covary by the sum over k of (l m)^k H_k H'_k, with H_k an item's
    Hermite coefficients at its thresholds (the tetrachoric series). The loadings are fitted by
    least squares that plays down large residuals.
    """
    n_items = len(sample.points)
    counts, sums, squares, products = np.zeros((4, 2, n_items, n_items))
    heads = np.zeros((n_items, n_items))
    for block in sample.blocks:
        given, scores = (block.answers >= 0) * 1.0, np.maximum(block.answers, 0) * 1.0
        weighted, square = given.T * block.weights, np.ix_(block.items, block.items)
        counts[block.group][square] += weighted @ given
        sums[block.group][square] += weighted @ scores
        squares[block.group][square] += weighted @ scores**2
        products[block.group][square] += (scores.T * block.weights) @ scores
        heads[square] += (weighted * block.weights) @ given
    known = np.maximum(counts, 1e-9)
    total = known.sum(axis=0)
    covariances = (products - sums * sums.mT / known).sum(axis=0) / total
    variances = (squares - sums**2 / known).sum(axis=0) / total
    sizes = total**2 / np.maximum(heads, 1e-9)
    # One coincidence of two rare answers is no evidence.
    usable = (sizes * variances * variances.T > 2) & ~np.eye(n_items, dtype=bool)

    coefficients = _hermite_coefficients(sample.tallies)
    series = np.einsum("gjl,gjk,glk->kjl", known / total, coefficients, coefficients)
    # Medians, because a few close copies would otherwise pass for the trait from the start.
    rough = np.ma.masked_array(covariances / (series[0] + 1e-9), ~usable)
    typical = np.ma.median(rough, axis=1).filled(0)
    loadings = np.clip(typical / np.sqrt(max(np.median(np.abs(typical)), 0.01)), -0.9, 0.9)
    for _ in range(20):
        shared = np.outer(loadings, loadings)
        implied, slopes = np.zeros((2, n_items, n_items))
        for term in series[::-1]:
            slopes = slopes * shared + implied + term
            implied = (implied + term) * shared
        unique = np.maximum(np.diag(variances) - np.diag(implied), np.diag(variances) / 5) + 1e-9
        scale = np.sqrt(np.outer(unique, unique))
        residuals, slopes = usable * (covariances - implied) / scale, slopes * loadings / scale
        weights = usable * sizes / (1 + (residuals / 0.1) ** 2) * slopes
        step = (weights * residuals).sum(axis=1) / ((weights * slopes).sum(axis=1) + 1e-9)
        loadings = np.clip(loadings + np.clip(step / 2, -0.2, 0.2), -0.95, 0.95)
    return np.abs(residuals) * (np.abs(residuals) * np.sqrt(sizes) > _LEAST_Z)


def _hermite_coefficients(tallies: Floats) -> Floats:
    """Groups x items x terms: the sum over thresholds t of phi(t) He_(k-1)(t) / sqrt(k!)."""
    below = tallies.cumsum(axis=2)[:, :, :-1] / np.maximum(tallies.sum(axis=2, keepdims=True), 1e-9)
    thresholds = ndtri(below.clip(1e-12, 1 - 1e-12))
    heights = np.exp(-(thresholds**2) / 2) / np.sqrt(2 * np.pi)
    polynomials = np.polynomial.hermite_e.hermevander(thresholds, _N_TERMS - 1)
    return (heights[..., None] * polynomials).sum(axis=2) / np.sqrt(
        factorial(range(1, _N_TERMS + 1))
    )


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
