"""The propensity score: a person's chance of being in the focal group, given the covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Covariate
from itemfair.errors import InputError
from itemfair.matching.terms import Terms, covariate_terms
from itemfair.matching.ties import merge_near_ties
from itemfair.stats.logistic import fit_logistic

# Scores that differ only by rounding error must tie.
_ROUNDING_ERROR = 1e-12
_DECIMALS = 11
_CERTAIN = 1e-6


@dataclass(frozen=True)
class Propensity:
    """`separators` names the terms that, for some people, leave no doubt about the group."""

    scores: Floats
    separators: tuple[str, ...]

    def of_other_group(self) -> "Propensity":
        return Propensity((1 - self.scores).round(_DECIMALS), self.separators)


def fit_propensity(
    terms: Terms, covariates: Sequence[Covariate], is_focal: Mask, weights: Floats
) -> Propensity:
    """Logistic regression of the group on the terms (Wu et al. 2017, equation 1)."""
    predictors = np.column_stack([np.ones(len(is_focal)), terms.matrix])
    fit = fit_logistic(predictors[None], (weights * is_focal)[None], weights[None])
    if not fit.converged[0]:
        raise InputError(
            f"The propensity model did not converge with {len(terms.names)} terms for "
            f"{len(is_focal):,} people.",
            "Use fewer covariates, or merge their rare categories.",
            option="covariates",
        )
    # Column by column, because a matrix product may round equal rows differently.
    logit = np.zeros(len(is_focal))
    for coefficient, column in zip(fit.coefficients[0], predictors.T, strict=True):
        logit += coefficient * column
    scores = expit(logit)
    separators: tuple[str, ...] = ()
    if fit.separated[0]:
        # The limit is 0 or 1. How near the fit has come to it depends on the coding of the terms.
        scores = np.where(np.minimum(scores, 1 - scores) < _CERTAIN, scores.round(), scores)
        drifting = fit.standard_errors[0, 1:] > 1e3
        together = " with ".join(np.array(terms.names)[drifting])
        separators = _separators(covariates, is_focal) or (together,)
    return Propensity(merge_near_ties(scores, _ROUNDING_ERROR).round(_DECIMALS), separators)


def _separators(covariates: Sequence[Covariate], is_focal: Mask) -> tuple[str, ...]:
    names = []
    for covariate in covariates:
        for term in covariate_terms(covariate):
            known = ~np.isnan(term.values)
            focal, reference = term.values[known & is_focal], term.values[known & ~is_focal]
            if not (len(focal) and len(reference)) or np.ptp(term.values[known]) == 0:
                continue
            if term.level is not None:
                apart = not (focal.any() and reference.any())
            else:
                apart = focal.min() >= reference.max() or reference.min() >= focal.max()
            if apart:
                names.append(term.name)
    return tuple(names)
