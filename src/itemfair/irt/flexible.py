"""The graded response model with curves of any smooth shape.

The mean of an item's cumulative logits is a natural cubic spline in ability: a slope, an intercept
and three bends. The gap between two neighbouring logits is the exponential of a spline, so they
never cross. With all bends at 0 this is the graded model, and for two scores the 2PL.
"""

import math
from functools import cache

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.irt.models import logistic

KNOTS = np.linspace(-2, 2, 5)
BENDS = slice(2, 5)
FIRST_GAP = 5
"""After the bends come the log gaps, and after those the gaps' own bends."""
N_GAP_BENDS = 3
MOST_PATTERNS = 3
"""From one gap to the next, the bends change by at most this many polynomials."""


def n_columns(n_scores: int) -> int:
    return FIRST_GAP + n_scores - 2 + N_GAP_BENDS * min(n_scores - 2, MOST_PATTERNS)


def gap_bends(n_scores: int) -> slice:
    """Their columns, in a test whose items have up to `n_scores` scores."""
    return slice(FIRST_GAP + n_scores - 2, n_columns(n_scores))


def existing(observed: Mask) -> Mask:
    """Curves x columns: the parameters that each curve has."""
    n_scores, n_gaps = observed.shape[1], observed.sum(axis=1, keepdims=True) - 2
    patterns = np.arange(min(n_scores - 2, MOST_PATTERNS)).repeat(N_GAP_BENDS)
    return np.concatenate([np.full(FIRST_GAP, -1), np.arange(n_scores - 2), patterns]) < n_gaps


def from_graded(graded: Floats, observed: Mask) -> Floats:
    """The same curves as the rows of slope and intercepts in `graded`."""
    n_scores = observed.shape[1]
    intercepts = np.where(observed[:, 1:], graded[:, 1:n_scores], np.nan)
    items = np.zeros((len(graded), n_columns(n_scores)))
    items[:, 0], items[:, 1] = graded[:, 0], np.nanmean(intercepts, axis=1)
    gaps = np.nan_to_num(-np.diff(intercepts, axis=1), nan=1.0)
    items[:, FIRST_GAP : gap_bends(n_scores).start] = np.log(np.maximum(gaps, 1e-6))
    return items


def spline_basis(abilities: Floats, span: float) -> Floats:
    """Rows for the slope, the intercept and the bends. `span` is the SD that the knots are in."""
    bends = _orthonormal_bends() @ _natural_spline(abilities / span)
    return np.vstack([abilities, np.ones(len(abilities)), bends])


def fill_tables(
    items: Floats,
    observed: Mask,
    first_row: Ints,
    basis: Floats,
    log_p: Floats,
    scores: Floats,
) -> None:
    """As the families of `models.tabulate` do. The observed scores of an item run from 0."""
    n_scores = observed.shape[1]
    of_gaps = np.vstack([basis[0], basis[BENDS][: N_GAP_BENDS - 1]])
    n_thresholds, first = observed.sum(axis=1) - 1, gap_bends(n_scores).start
    _tabulate(
        items, n_thresholds, first_row, basis, of_gaps, _patterns(n_scores), first, log_p, scores
    )


def _natural_spline(x: Floats) -> Floats:
    cubes = np.maximum(x - KNOTS[:, None], 0) ** 3
    ramps = (cubes[:-1] - cubes[-1]) / (KNOTS[-1] - KNOTS[:-1, None])
    return np.vstack([np.ones(len(x)), x, ramps[:-1] - ramps[-1]])


@cache
def _orthonormal_bends() -> Floats:
    """The splines nearest to x^2, x^3 and x^4, made orthonormal under the standard normal."""
    x = np.linspace(-6, 6, 241)
    root = np.exp(-(x**2) / 4) / np.sqrt(np.exp(-(x**2) / 2).sum())
    splines = (_natural_spline(x) * root).T
    nearest = np.linalg.lstsq(splines, np.vander(x, 5, increasing=True) * root[:, None])[0]
    triangle = np.linalg.qr(splines @ nearest)[1]
    return (nearest @ np.linalg.inv(triangle) * np.sign(triangle.diagonal())).T[2:]


@cache
def _patterns(n_scores: int) -> Floats:
    """Number of gaps x gap x pattern: orthogonal polynomials over an item's gaps."""
    patterns = np.zeros((n_scores - 1, n_scores - 1, MOST_PATTERNS))
    for n in range(1, n_scores - 1):
        axes = np.linalg.qr(np.vander(np.arange(n), min(n, MOST_PATTERNS), increasing=True))[0]
        patterns[n, :n, : axes.shape[1]] = axes * np.sqrt(n)
    return patterns


@kernel(error_model="numpy")
def _tabulate(
    items: Floats,
    n_thresholds: Ints,
    first_row: Ints,
    basis: Floats,
    of_gaps: Floats,
    patterns: Floats,
    first_bend: int,
    log_p: Floats,
    scores: Floats,
) -> None:
    gaps, shares = np.empty(len(patterns)), np.empty(len(patterns))
    for j in range(len(n_thresholds)):
        top = n_thresholds[j]
        pattern, n_bends = patterns[max(top - 1, 0)], N_GAP_BENDS * min(top - 1, MOST_PATTERNS)
        for q in range(basis.shape[1] if top > 0 else 0):
            logit = 0.0
            for m in range(len(basis)):
                logit += items[j, m] * basis[m, q]
            for g in range(top - 1):
                log_gap = items[j, FIRST_GAP + g]
                for m in range(n_bends):
                    term = pattern[g, m // N_GAP_BENDS] * of_gaps[m % N_GAP_BENDS, q]
                    log_gap += items[j, first_bend + m] * term
                gaps[g], shares[g] = math.exp(log_gap), (top - 1 - g) / top
                logit += gaps[g] * shares[g]
            # A score is a success at its own threshold and a failure at the next.
            log_reached = not_reached = 0.0
            for k in range(top + 1):
                row, beyond, not_beyond, log_beyond = first_row[j] + k, 0.0, 1.0, 0.0
                log_p[row, q] = log_reached
                if 0 < k < top:
                    logit -= gaps[k - 1]
                    log_p[row, q] += math.log(-math.expm1(-gaps[k - 1]))
                if k < top:
                    beyond, not_beyond, log_beyond = logistic(logit)
                    log_p[row, q] += log_beyond - logit
                for m in range(len(basis)):
                    scores[row, m, q] = (not_reached - beyond) * basis[m, q]
                for g in range(top - 1):
                    score = not_reached * (shares[g] - (g < k - 1)) - beyond * (shares[g] - (g < k))
                    if g == k - 1:
                        score += 1 / math.expm1(gaps[g])
                    scores[row, FIRST_GAP + g, q] = score * gaps[g]
                    for m in range(n_bends):
                        term = pattern[g, m // N_GAP_BENDS] * of_gaps[m % N_GAP_BENDS, q]
                        scores[row, first_bend + m, q] += score * gaps[g] * term
                log_reached, not_reached = log_beyond, not_beyond
