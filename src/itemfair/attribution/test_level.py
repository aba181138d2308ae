"""The whole test: how much of the gap between the groups is background, bias and impact."""

from numbers import Real

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Study
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.latent.sums import sum_effects
from itemfair.detection.observed.counts import total_scores
from itemfair.errors import InputError, opt
from itemfair.results.test_level import Estimate, PassRates, TestLevel
from itemfair.stats.gaps import MeanGaps
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import sampling_weights, sum_covariance


def check_cut_score(study: Study, cut_score: float | None) -> None:
    if cut_score is None:
        return
    top = int(study.max_scores[study.in_score].sum())
    if not (isinstance(cut_score, Real) and 0 < cut_score <= top):
        raise InputError(
            f"{opt('cut_score')} is {cut_score!r}.",
            f"Give the lowest passing total, above 0 and up to {top}, with every item scored from "
            "0.",
        )
    if study.responses.min() < 0 and (blanks := (study.responses[:, study.in_score] < 0).sum()):
        raise InputError(
            f"{opt('cut_score')} needs everyone's total, but {blanks:,} answers are missing.",
            f"If a blank is a wrong answer, say so with {opt('omitted', 'blank')}.",
        )


def describe_test(
    study: Study,
    raw: MeanGaps,
    balanced: MeanGaps,
    bias: LatentTests,
    biased: Mask,
    cut: float | None,
) -> TestLevel:
    """Bias is the sum of all items' effects, flagged or not, and impact is the rest of the gap."""
    fit, link = bias.fit, bias.link
    assert fit is not None
    assert link is not None
    counted = bias.modelled & study.in_score
    fair = counted & ~biased
    critical = critical_value(0.05, raw.df)

    def interval(estimate: float, se: float) -> Estimate:
        return Estimate(estimate, se, estimate - critical * se, estimate + critical * se)

    summed = (counted & bias.tested)[bias.modelled]
    total, gap = sum_effects(fit, link, summed), interval(*balanced.total(counted))
    both = np.column_stack(
        [balanced.contributions, fit.influence @ total.contrast.astype(np.float32)]
    )
    rest_variance = gap.se**2 + total.se**2 - 2 * sum_covariance(fit.design, both)[0, 1]
    return TestLevel(
        points=int(study.max_scores[counted].sum()),
        raw_gap=interval(*raw.total(counted)),
        balanced_gap=gap,
        bias=interval(total.points, total.se),
        impact=interval(gap.estimate - total.points, float(np.sqrt(max(rest_variance, 0)))),
        unsigned_dtf=fit.curves.unsigned_test_points(link.departures, summed),
        points_without_biased=int(study.max_scores[fair].sum()),
        raw_gap_without_biased=interval(*raw.total(fair)),
        balanced_gap_without_biased=interval(*balanced.total(fair)),
        pass_rates=None if cut is None else _pass_rates(study, biased, cut),
    )


def _pass_rates(study: Study, biased: Mask, cut: float) -> PassRates:
    weights = sampling_weights(study.design, study.n_people)
    whole, short = (
        _at_or_above(
            total_scores(study, items), study.groups, weights, study.max_scores[items].sum()
        )
        for items in (study.in_score, study.in_score & ~biased)
    )
    before = whole[:, int(np.ceil(cut))]
    scores = np.arange(short.shape[1])
    equivalent = np.ceil(cut)
    if (biased & study.in_score).any():
        equivalent = np.interp(-before[0], -short[0], scores)
    after = [float(np.interp(equivalent, scores, shares)) for shares in short]
    return PassRates(float(cut), tuple(before.tolist()), float(equivalent), (after[0], after[1]))


def _at_or_above(totals: Ints, groups: Ints, weights: Floats, top: int) -> Floats:
    counts = np.array([np.bincount(totals, weights * (groups == g), top + 2) for g in (0, 1)])
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1] / counts.sum(axis=1, keepdims=True)
