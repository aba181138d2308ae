"""Ordinary logistic regression on counts, batched over items."""

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Ints
from itemfair.stats.newton import RegressionFit, maximise


def fit_logistic(predictors: Floats, successes: Floats, trials: Floats) -> RegressionFit:
    """Fit one model an item to a table of counts.

    `predictors` is items x cells x terms, with its own constant column; `successes` and `trials`
    are items x cells. The log-likelihood is that of the single answers, sum(s eta - n log(1 +
    exp eta)), so it does not depend on how they are collapsed into cells.
    """

    def evaluate(coefficients: Floats, models: Ints) -> tuple[Floats, Floats, Floats]:
        # A slice spares a copy of the predictors, which for a propensity model are people x terms.
        chosen = slice(None) if len(models) == len(predictors) else models
        x, right, total = predictors[chosen], successes[chosen], trials[chosen]
        logit = (x @ coefficients[:, :, None])[:, :, 0]
        chance = expit(logit)
        log_normaliser = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
        loglik = (right * logit - total * log_normaliser).sum(axis=1)
        gradient = ((right - total * chance)[:, None, :] @ x)[:, 0]
        weighted = x * (total * chance * (1 - chance))[:, :, None]
        return loglik, gradient, weighted.transpose(0, 2, 1) @ x

    return maximise(evaluate, np.zeros((len(predictors), predictors.shape[2])))
