"""Cumulative-logit (proportional odds) regression on counts, batched over items.

logit P(Y > t) = threshold_t + x'b. With F_t that chance, a category's chance factors as
F_(k-1) (1 - F_k) (1 - exp(-gap)), with gap = threshold_(k-1) - threshold_k. So the likelihood is
that of one logistic regression a threshold on its two neighbouring categories, plus a term in the
gaps. Two categories give ordinary logistic regression.
"""

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Ints
from itemfair.stats.newton import RegressionFit, maximise


def fit_cumulative(predictors: Floats, counts: Floats) -> RegressionFit:
    """The coefficients are the thresholds and then the slopes.

    `predictors` is items x cells x terms, without a constant. `counts` is items x categories x
    cells, and every category must occur.
    """
    totals = counts.sum(axis=2)
    above = totals[:, :0:-1].cumsum(axis=1)[:, ::-1]
    thresholds = np.log(above / totals[:, :-1].cumsum(axis=1))

    def evaluate(coefficients: Floats, models: Ints) -> tuple[Floats, Floats, Floats]:
        return likelihood(coefficients, predictors[models], counts[models])

    return maximise(evaluate, np.hstack([thresholds, np.zeros(predictors.shape[::2])]))


def likelihood(
    coefficients: Floats, predictors: Floats, counts: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood, which is NaN for disordered thresholds; its gradient; the information."""
    n_cuts = counts.shape[1] - 1
    logits = _logits(coefficients, predictors)
    chance, upper, both = expit(logits), counts[:, 1:], counts[:, 1:] + counts[:, :-1]
    log_normaliser = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    loglik = (upper * logits - both * log_normaliser).sum(axis=(1, 2))
    residual, weight = upper - both * chance, both * chance * (1 - chance)
    gradient = np.hstack([residual.sum(axis=2), (residual @ predictors).sum(axis=1)])
    information = np.empty((*gradient.shape, gradient.shape[1]))
    information[:, :n_cuts, :n_cuts] = weight.sum(axis=2)[:, :, None] * np.eye(n_cuts)
    information[:, :n_cuts, n_cuts:] = weight @ predictors
    information[:, n_cuts:, :n_cuts] = information[:, :n_cuts, n_cuts:].mT
    information[:, n_cuts:, n_cuts:] = (predictors.mT * weight.sum(axis=1)[:, None]) @ predictors
    if n_cuts > 1:
        contrasts, middle = _gap_contrasts(n_cuts), counts[:, 1:-1].sum(axis=2)
        with np.errstate(all="ignore"):
            gaps = coefficients[:, :n_cuts] @ contrasts.T
            gap_score = 1 / np.expm1(gaps)
            loglik += (middle * np.log(-np.expm1(-gaps))).sum(axis=1)
            gradient[:, :n_cuts] += (middle * gap_score) @ contrasts
            curvature = (middle * gap_score * (1 + gap_score))[:, None]
            information[:, :n_cuts, :n_cuts] += (contrasts.T * curvature) @ contrasts
    return loglik, gradient, information


def category_chances(coefficients: Floats, predictors: Floats) -> Floats:
    """Items x categories x cells."""
    return -np.diff(expit(_logits(coefficients, predictors)), axis=1, prepend=1, append=0)


def answer_scores(coefficients: Floats, predictors: Floats, directions: Floats) -> Floats:
    """The gradient of one answer's log chance, times `directions` (items x coefficients x sums).

    The result is items x categories x cells x sums.
    """
    chance = expit(_logits(coefficients, predictors))[..., None]
    n_items, n_cuts, n_cells, _ = chance.shape
    along = directions[:, :n_cuts, None] + (predictors @ directions[:, n_cuts:])[:, None]
    scores = np.zeros((n_items, n_cuts + 1, n_cells, directions.shape[2]))
    scores[:, 1:] += (1 - chance) * along
    scores[:, :-1] -= chance * along
    contrasts = _gap_contrasts(n_cuts)
    with np.errstate(over="ignore"):
        gap_score = 1 / np.expm1(coefficients[:, :n_cuts] @ contrasts.T)
    scores[:, 1:-1] += (gap_score[:, :, None] * (contrasts @ directions[:, :n_cuts]))[:, :, None]
    return scores


def _logits(coefficients: Floats, predictors: Floats) -> Floats:
    n_cuts = coefficients.shape[1] - predictors.shape[2]
    return coefficients[:, :n_cuts, None] + (predictors @ coefficients[:, n_cuts:, None]).mT


def _gap_contrasts(n_cuts: int) -> Floats:
    return -np.diff(np.eye(n_cuts), axis=0)
