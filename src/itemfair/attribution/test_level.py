"""The whole test: how much of the gap between the groups is background, bias and impact."""

from numbers import Real

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.reading.codes import show
from itemfair.data.study import Study
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.latent.sums import sum_effects
from itemfair.errors import InputError, opt
from itemfair.results.test_level import Estimate, PassRates, TestLevel
from itemfair.stats.gaps import MeanGaps
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import sampling_weights, sum_covariance

_DECIMALS, _ROUNDING = 6, 1e-7
"""Three times 0.1 must reach a cut of 0.3."""


def check_cut_score(study: Study, cut_score: float | None) -> None:
    if cut_score is None:
        return
    lowest, top = (each[study.in_score].sum() for each in (study.points[:, 0], study.max_points))
    if not (isinstance(cut_score, Real) and lowest < cut_score <= top + _ROUNDING):
        raise InputError(
            f"{opt('cut_score')} is {cut_score!r}.",
            f"Give the lowest passing total in the items' own points, above {show(lowest)} and up "
            f"to {show(top)}.",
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
        points=_out_of(study, counted),
        raw_gap=interval(*raw.total(counted)),
        balanced_gap=gap,
        bias=interval(total.points, total.se),
        impact=interval(gap.estimate - total.points, float(np.sqrt(max(rest_variance, 0)))),
        unsigned_dtf=fit.curves.unsigned_test_points(link.departures, summed),
        points_without_biased=_out_of(study, fair),
        raw_gap_without_biased=interval(*raw.total(fair)),
        balanced_gap_without_biased=interval(*balanced.total(fair)),
        pass_rates=None if cut is None else _pass_rates(study, biased, cut),
    )


def total_points(study: Study, items: Mask) -> Floats:
    """Each person's total on `items`, all of which they answered."""
    totals = np.zeros(study.n_people)
    for item in np.flatnonzero(items):
        totals += study.points[item].take(study.responses[:, item])
    return totals.round(_DECIMALS)


def _out_of(study: Study, items: Mask) -> float:
    top = round(float(study.max_points[items].sum()), _DECIMALS)
    return int(top) if top.is_integer() else top


def _pass_rates(study: Study, biased: Mask, cut: float) -> PassRates:
    totals, whole = _at_or_above(study, study.in_score)
    place = np.searchsorted(totals, cut - _ROUNDING)
    before = after = whole[:, place]
    equivalent = totals[place]
    if (biased & study.in_score).any():
        totals, short = _at_or_above(study, study.in_score & ~biased)
        equivalent = np.interp(-before[0], -short[0], totals)
        after = np.array([np.interp(equivalent, totals, shares) for shares in short])
    return PassRates(float(cut), tuple(before.tolist()), float(equivalent), tuple(after.tolist()))


def _at_or_above(study: Study, items: Mask) -> tuple[Floats, Floats]:
    """The totals on `items`, to one beyond the highest, and each group's share at or above each."""
    own, step = total_points(study, items), study.steps[items].min(initial=1)
    lowest, top = study.points[items, 0].sum(), study.max_points[items].sum()
    totals = np.union1d(own, np.arange(lowest, top + 1.5 * step, step).round(_DECIMALS))
    places, weights = np.searchsorted(totals, own), sampling_weights(study.design, study.n_people)
    counts = np.array(
        [np.bincount(places, weights * (study.groups == g), len(totals)) for g in (0, 1)]
    )
    return totals, counts[:, ::-1].cumsum(axis=1)[:, ::-1] / counts.sum(axis=1, keepdims=True)
