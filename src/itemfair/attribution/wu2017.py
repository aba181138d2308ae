"""The equations of Wu et al. (2017), with T the standardised rest score and G the focal group.

Bias is conditional logistic regression within matched sets, item ~ T + G + T x G, and impact is
item ~ G. The same two models on the unmatched groups give DIF and the raw difference.
Tied people are pooled, so that no allocation of them to the sets decides a result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Ints, Mask
from itemfair.attribution.change import hausman_change_p
from itemfair.attribution.findings import Findings, FourSteps, Step, name_kinds
from itemfair.attribution.request import Request
from itemfair.attribution.rest_scores import RestScores, rest_scores
from itemfair.data.checks.features import Feature
from itemfair.data.names import listing, select
from itemfair.data.study import Study
from itemfair.detection.observed.inflation import expected_inflation
from itemfair.detection.observed.procedure import item_obstacle
from itemfair.detection.sizes import DELTA_PER_LOGIT, LARGE_LOGITS, ets_sizes
from itemfair.errors import InputError, opt
from itemfair.matching.design import Matching
from itemfair.results.comparison import MethodDescription
from itemfair.stats.conditional import fit_conditional, informative_answers
from itemfair.stats.logistic import fit_logistic
from itemfair.stats.newton import RegressionFit
from itemfair.stats.pvalues import chi_square_p, critical_value, normal_p

METHOD = MethodDescription(title="The equations of Wu et al. (2017)", effect="bias in score points")
SUPPORTS = Feature.MISSING_ANSWERS | Feature.PRETEST_ITEMS

_T, _G, _TG = 0, 1, 2
_ENDLESS_ERROR = 100.0

Fitter = Callable[[list[int], Ints], RegressionFit]
"""Fits some of the terms T, G and T x G, which come first in the result, to some of the items."""


@dataclass(frozen=True, eq=False)
class _Term:
    """A coefficient with its Wald test, or under separation its likelihood-ratio test."""

    estimate: Floats
    se: Floats
    p: Floats
    separated: Mask

    def columns(self, name: str) -> dict[str, Floats]:
        estimate = np.where(self.separated, np.copysign(np.inf, self.estimate), self.estimate)
        return {name: estimate, f"{name}_se": self.se}


def attribute(study: Study, matching: Matching, request: Request) -> Findings:
    if matching.strata is None:
        raise InputError(
            f"{opt('balance', matching.balance.settings['balance'])} forms no sets, and "
            f"{opt('procedure', 'wu2017')} needs matched sets.",
            f"Use {opt('balance', 'full')}, or {opt('procedure', 'latent')}.",
        )
    for option in ("cut_score", "bundles", "negligible"):
        if getattr(request, option) is not None:
            raise InputError(
                f"{opt('procedure', 'wu2017')} cannot use {opt(option)}.",
                f"Use {opt('procedure', 'latent')}.",
                option=option,
            )
    anchors = _anchors(study, request)
    scores = rest_scores(study, anchors)
    everyone = np.arange(len(study.items))
    unmatched = _ordinary(scores)
    dif_fit = unmatched([_T, _G, _TG], everyone)
    matched = _conditional(study, scores, matching.strata, near=dif_fit)
    dif_uniform, dif_nonuniform = _group_terms(unmatched, dif_fit)
    bias_fit = matched([_T, _G, _TG], everyone)
    uniform, nonuniform = _group_terms(matched, bias_fit)
    raw, impact = _group_term(unmatched, everyone), _group_term(matched, everyone)

    weighted = scores.count(matching.overlap_weights)
    dif_effect = study.steps * _points(scores, scores.counts, dif_fit.coefficients)
    bias_effect = study.steps * _points(scores, weighted, bias_fit.coefficients)
    alpha = request.alpha
    remarks = list(scores.remarks)
    if not matching.balance.problems:
        weights = matching.overlap_weights
        inflation = expected_inflation(study, alpha=alpha, rest_score=True, weights=weights)
        remarks += inflation.notices(f"the default, {opt('procedure', 'latent')}")
    bounded = np.where(uniform.separated, np.sign(uniform.estimate) * 30, uniform.estimate)
    sizes = ets_sizes(DELTA_PER_LOGIT * bounded, DELTA_PER_LOGIT * np.nan_to_num(uniform.se))
    margin = critical_value(0.05) * np.maximum(uniform.se, nonuniform.se)
    items = FourSteps(
        names=study.items,
        dif=_step(dif_uniform, dif_nonuniform, dif_effect, alpha),
        raw=Step(raw.p, study.steps * _mean_gap(scores.counts)),
        bias=_step(uniform, nonuniform, bias_effect, alpha),
        impact=Step(impact.p, study.steps * _mean_gap(weighted), impact.estimate, impact.se),
        change_p=hausman_change_p(
            uniform.estimate - dif_uniform.estimate, dif_uniform.se, uniform.se
        ),
        not_large=np.hypot(uniform.estimate, nonuniform.estimate) + margin < LARGE_LOGITS,
        sizes=sizes,
        kinds=name_kinds(uniform.p < alpha, nonuniform.p < alpha),
        notes=_notes(study, scores, uniform.p, bias_fit.separated | impact.separated),
        columns={
            "anchor": anchors,
            "uniform_p": uniform.p,
            "nonuniform_p": nonuniform.p,
            **dif_uniform.columns("dif_b2"),
            **dif_nonuniform.columns("dif_b3"),
            **raw.columns("raw_b1"),
            **uniform.columns("bias_b2"),
            **nonuniform.columns("bias_b3"),
            **impact.columns("impact_b1"),
        },
    )
    return Findings(items=items, anchors=anchors, curves=scores.curves(weighted), remarks=remarks)


def _anchors(study: Study, request: Request) -> Mask:
    anchors = study.in_score
    if request.anchors is not None:
        anchors = np.isin(study.items, select("anchors", request.anchors, study.items))
        if unfit := np.array(study.items)[anchors & ~study.in_score].tolist():
            raise InputError(
                f"{opt('anchors')}: {listing(unfit)} stay out of the score.", "Leave them out."
            )
    if anchors.sum() < 2:
        raise InputError(
            f"A rest score needs at least two items, and there are {anchors.sum()}.", "Name more."
        )
    return anchors


def _ordinary(scores: RestScores) -> Fitter:
    def fit(terms: list[int], items: Ints) -> RegressionFit:
        x = scores.predictors[items][:, :, terms]
        counts = scores.counts[items]
        with_constant = np.concatenate([x, np.ones((*x.shape[:2], 1))], axis=2)
        return fit_logistic(with_constant, counts * scores.answers, counts)

    return fit


def _conditional(study: Study, scores: RestScores, sets: Ints, near: RegressionFit) -> Fitter:
    """The fit of all three terms starts from the unmatched one, where that is tame."""
    people = np.flatnonzero(sets >= 0)
    people = people[np.argsort(sets[people], kind="stable")]
    sets, cells = sets[people], scores.cells[people]
    by_item = np.ascontiguousarray(study.responses[people].T)
    samples = [informative_answers(cells + answers, answers, sets) for answers in by_item]
    start = near.coefficients[:, :3]
    start = np.where(np.abs(start).max(axis=1, keepdims=True) < 3, start, 0)

    def fit(terms: list[int], items: Ints) -> RegressionFit:
        chosen = [samples[item] for item in items]
        x = scores.predictors[items][:, :, terms]
        return fit_conditional(x, chosen, start[items] if len(terms) == 3 else None)

    return fit


def _group_terms(fitter: Fitter, fit: RegressionFit) -> tuple[_Term, _Term]:
    """G and T x G. Under separation G is tested given T, and T x G given both."""
    terms = [_wald(fit, _G), _wald(fit, _TG)]
    if len(items := np.flatnonzero(fit.separated)):
        base, shifted = fitter([_T], items), fitter([_T, _G], items)
        ratios = shifted.loglik - base.loglik, fit.loglik[items] - shifted.loglik
        usable = shifted.estimable[:, _G], fit.estimable[items, _TG]
        for term, ratio, known in zip(terms, ratios, usable, strict=True):
            known = known & base.converged & shifted.converged
            term.p[items] = np.where(known, chi_square_p(2 * ratio, 1), np.nan)
        # With T x G at infinity too, only the model without it says which way G points.
        drifting = terms[0].separated[items] | np.isnan(terms[0].estimate[items])
        simpler = _wald(shifted, _G)
        for field in ("estimate", "se", "separated"):
            getattr(terms[0], field)[items[drifting]] = getattr(simpler, field)[drifting]
    return terms[0], terms[1]


def _group_term(fitter: Fitter, items: Ints) -> _Term:
    fit = fitter([_G], items)
    term = _wald(fit, 0)
    if len(items := np.flatnonzero(fit.separated)):
        term.p[items] = chi_square_p(2 * (fit.loglik[items] - fitter([], items).loglik), 1)
    return term


def _wald(fit: RegressionFit, term: int) -> _Term:
    known = fit.converged & fit.estimable[:, term]
    se = np.where(known, fit.standard_errors[:, term], np.nan)
    drifting = known & fit.separated & ~(se < _ENDLESS_ERROR)
    estimate = np.where(known, fit.coefficients[:, term], np.nan)
    se[drifting] = np.nan
    return _Term(estimate, se, normal_p(estimate / se), drifting)


def _step(uniform: _Term, nonuniform: _Term, effect: Floats, alpha: float) -> Step:
    """The smaller p-value decides. Without a test of G the item is not cleared by T x G."""
    p = np.where(np.isnan(uniform.p), np.nan, np.fmin(uniform.p, nonuniform.p))
    crossing = (uniform.p >= alpha) & (nonuniform.p < alpha)
    return Step(p, effect, uniform.estimate, uniform.se, crossing)


def _points(scores: RestScores, counts: Floats, coefficients: Floats) -> Floats:
    """The mean gain in the chance of a right answer from being focal, at the same rest score.

    The conditional model has no constant, so it gets the one that reproduces the share right.
    """
    rest, group = scores.predictors[:, :, _T], scores.predictors[:, :, _G]
    base = coefficients[:, [_T]] * rest
    gain = coefficients[:, [_G]] + coefficients[:, [_TG]] * rest
    logits, right = base + gain * group, counts @ scores.answers
    constant, step = np.zeros((len(counts), 1)), np.abs(logits).max(axis=1, keepdims=True) + 30
    for _ in range(45):
        step /= 2
        constant += step * np.sign(right - (counts * expit(constant + logits)).sum(axis=1))[:, None]
    gains = expit(constant + base + gain) - expit(constant + base)
    return (counts * gains).sum(axis=1) / np.maximum(counts.sum(axis=1), 1e-300)


def _mean_gap(counts: Floats) -> Floats:
    by_group = counts.reshape(len(counts), -1, 2, 2).sum(axis=1)
    totals = by_group.sum(axis=2)
    return np.diff(by_group[:, :, 1] / np.where(totals > 0, totals, np.nan))[:, 0]


def _notes(study: Study, scores: RestScores, bias_p: Floats, separated: Mask) -> list[str]:
    notes = []
    by_group = scores.counts.reshape(len(bias_p), -1, 2, 2).sum(axis=1)
    for counts, p, apart in zip(by_group, bias_p, separated, strict=True):
        if np.isnan(p):
            unmatched = "the matched sets hold too few people who differ in group and in answer"
            notes.append(item_obstacle(study, counts) or unmatched)
        else:
            notes.append("separation: a likelihood-ratio test decides" * bool(apart))
    return notes
