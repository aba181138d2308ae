"""Tail probabilities for a normal gap in an item's parameters."""

from functools import cache

import numpy as np
from scipy.special import chdtrc, fdtrc

from itemfair.arrays import Floats

_ANGLES = 180
_DIRECTIONS = 1500


def wald_p(statistic: float, n_parameters: int, df: float) -> float:
    """Chi-square, or on a design's `df` the F test W (df - k + 1) / (df k) on k and df - k + 1."""
    if np.isinf(df):
        return float(chdtrc(n_parameters, statistic))
    left = df - n_parameters + 1
    return float(fdtrc(n_parameters, left, statistic * left / (df * n_parameters)))


def unit_gaps(covariance: Floats) -> Floats:
    """Gaps one standard deviation long, spread over all directions up to their sign.

    The slope, which comes first, is factored out as by Cholesky. Then these are the same gaps on
    any scale of ability, so whichever group sets that scale.
    """
    root = np.zeros_like(covariance)
    if covariance[0, 0] > 0:
        root[0] = covariance[0] / np.sqrt(covariance[0, 0])
    variances, axes = np.linalg.eigh((covariance - np.outer(root[0], root[0]))[1:, 1:])
    root[1:, 1:] = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
    return _directions(len(covariance)) @ root


def radial_p(observed: float, sizes: Floats, n_parameters: int, df: float = np.inf) -> float:
    """The chance that a measure of the gap exceeds `observed`, from its `sizes` at `unit_gaps`.

    The measure must grow in proportion to the gap's length. That length is independent of the
    direction and its square is chi-square, so p is the mean over directions of a known tail.
    """
    squares = (observed / np.maximum(sizes, 1e-100)) ** 2
    if np.isinf(df):
        return float(chdtrc(n_parameters, squares).mean())
    return float(fdtrc(n_parameters, df, squares / n_parameters).mean())


@cache
def _directions(n_parameters: int) -> Floats:
    if n_parameters == 1:
        return np.ones((1, 1))
    if n_parameters == 2:
        angles = (np.arange(_ANGLES) + 0.5) * np.pi / _ANGLES
        return np.column_stack([np.cos(angles), np.sin(angles)])
    # Whole orthogonal frames cover the sphere more evenly than single draws do.
    shape = (_DIRECTIONS // n_parameters, n_parameters, n_parameters)
    return np.concatenate(np.linalg.qr(np.random.default_rng(0).standard_normal(shape))[0].mT)
