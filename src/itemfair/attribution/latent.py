"""The paper's three steps on latent ability: the default procedure."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.attribution.background import background_indices
from itemfair.attribution.change import latent_change_p
from itemfair.attribution.findings import Findings, FourSteps, Step, name_kinds
from itemfair.attribution.request import Request
from itemfair.attribution.test_level import check_cut_score, describe_test
from itemfair.data.study import Study
from itemfair.detection.detect import detect
from itemfair.detection.latent import wald
from itemfair.detection.latent.bundles import BundleTests, compare_bundles
from itemfair.detection.latent.item_tests import UNIFORM_SHARE, LatentTests
from itemfair.detection.latent.sample import screen_items
from itemfair.detection.method import cleared_by
from itemfair.detection.sizes import DELTA_PER_LOGIT, ets_sizes
from itemfair.matching.design import Matching
from itemfair.messages import Notice
from itemfair.results.comparison import DifComparison
from itemfair.results.test_level import TestLevel
from itemfair.stats.gaps import MeanGaps, mean_gaps
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import allow_for_few_clusters, sampling_weights

METHOD, SUPPORTS = wald.METHOD, wald.METHOD.supports
_LOGITS_A_STANDARD_DEVIATION = np.pi / np.sqrt(3)
_RENAMED = {
    "effect_low": "bias_low",
    "effect_high": "bias_high",
    "unsigned_effect": "bias_unsigned",
    "detectable": "detectable_bias",
    "rms": "bias_rms",
    "rms_high": "bias_rms_high",
}


def attribute(study: Study, matching: Matching, request: Request) -> Findings:
    check_cut_score(study, request.cut_score)
    study = allow_for_few_clusters(study)[0]
    options: dict[str, Any] = {
        "anchors": request.anchors,
        "alpha": request.alpha,
        "adjust": request.adjust,
    }
    options["negligible"] = request.negligible
    plain, dif, _ = detect(study, "latent", options)
    assert isinstance(dif, LatentTests)

    sampling = sampling_weights(study.design, study.n_people)
    is_adjusted = matching.balance.settings["balance"] == "adjustment"
    weights = sampling if is_adjusted else matching.overlap_weights
    if matching.balance.overlap.common_range is None or not weights.any():
        weights = np.zeros(study.n_people)
    obstacles = screen_items(study, weights)[1]
    counted = study.in_score & np.array([not obstacle for obstacle in obstacles])
    gaps = partial(
        mean_gaps,
        study.responses,
        study.is_focal,
        design=study.design,
        counted=counted,
        points=study.points,
    )
    raw = gaps(sampling)
    if weights.any():
        proxy = np.zeros(study.n_people) if dif.fit is None else dif.fit.abilities
        indices = background_indices(study, matching, weights, proxy)
        balanced = gaps(weights, background=indices)
    else:
        unknown = np.full(len(study.items), np.nan)
        indices, balanced = np.empty((study.n_people, 0)), replace(raw, estimates=unknown)

    design = wald.Balanced(weights, indices, dif)
    method = replace(wald.METHOD, prepare=partial(wald.prepare, balanced=design))
    tested, bias, trusted = detect(study, "latent", options, method)
    assert isinstance(bias, LatentTests)

    def test_level(biased: Mask) -> TestLevel:
        return describe_test(study, raw, balanced, bias, biased, request.cut_score)

    anchors, bundles = np.isin(study.items, tested.anchors), None
    change_p = partial(latent_change_p, dif, bias, anchors)
    if request.bundles is not None:
        before = compare_bundles(study, dif, request.bundles)
        after = compare_bundles(study, bias, request.bundles, trusted)
        bundles = _of_bundles(before, after, change_p(after.items), raw, balanced)
    kept = cleared_by(trusted, len(anchors))
    items = _of_items(
        study,
        dif,
        bias,
        change_p(np.eye(len(kept), dtype=bool)),
        kept,
        raw,
        balanced,
        request.alpha,
    )
    return Findings(
        items=replace(items, columns={"anchor": anchors, **items.columns}),
        bundles=bundles,
        anchors=anchors,
        curves=bias.curves,
        remarks=(*tested.remarks, *_doubt_before_balancing(plain, tested)),
        tested=(plain, tested),
        tests=bias.for_figures(),
        test_level=None if bias.fit is None else test_level,
    )


def _doubt_before_balancing(dif: DifComparison, bias: DifComparison) -> list[Notice]:
    return [
        replace(each, parts=("In the test of plain DIF: ", *each.parts))
        for each in dif.noted("anchors_in_doubt")
        if not bias.anchors_in_doubt
    ]


def _of_items(
    study: Study,
    dif: LatentTests,
    bias: LatentTests,
    change_p: Floats,
    kept: Mask,
    raw: MeanGaps,
    balanced: MeanGaps,
    alpha: float,
) -> FourSteps:
    part = bias.columns
    tilted = part["nonuniform_p"] < (1 - UNIFORM_SHARE) * alpha
    return FourSteps(
        names=study.items,
        dif=Step(dif.p, dif.effect, dif.columns["uniform"], None, dif.crossing, dif.negligible),
        bias=Step(
            bias.p, bias.effect, part["uniform"], part["uniform_se"], bias.crossing, bias.negligible
        ),
        change_p=change_p,
        not_large=kept,
        sizes=bias.sizes,
        kinds=name_kinds(part["uniform_p"] < alpha, tilted),
        notes=bias.notes,
        columns={
            "bias_se": bias.effect_se,
            **{_RENAMED.get(name, name): values for name, values in part.items()},
        },
        **_gap_steps(raw, balanced),
    )


def _of_bundles(
    dif: BundleTests, bias: BundleTests, change_p: Floats, raw: MeanGaps, balanced: MeanGaps
) -> FourSteps:
    return FourSteps(
        names=bias.names,
        dif=Step(dif.p, dif.effect, dif.log_odds, negligible=dif.negligible),
        bias=Step(bias.p, bias.effect, bias.log_odds, bias.log_odds_se, None, bias.negligible),
        change_p=change_p,
        not_large=bias.not_large,
        sizes=ets_sizes(DELTA_PER_LOGIT * bias.log_odds, DELTA_PER_LOGIT * bias.log_odds_se),
        kinds=["uniform"] * len(bias.names),
        notes=bias.notes,
        columns={
            "items": bias.items.sum(axis=1),
            "bias_se": bias.se,
            "bias_low": bias.effect - bias.margin,
            "bias_high": bias.effect + bias.margin,
        },
        **_gap_steps(raw.summed(bias.items), balanced.summed(bias.items)),
    )


def _gap_steps(raw: MeanGaps, balanced: MeanGaps) -> dict[str, Any]:
    gaps, errors = balanced.estimates, balanced.standard_errors
    margin = critical_value(0.05, balanced.df) * errors
    to_logits = _LOGITS_A_STANDARD_DEVIATION / np.where(balanced.item_sds > 0, balanced.item_sds, 1)
    return {
        "raw": Step(raw.p, raw.estimates),
        "impact": Step(balanced.p, gaps, gaps * to_logits, errors * to_logits),
        "impact_columns": {
            "impact_se": errors,
            "impact_low": gaps - margin,
            "impact_high": gaps + margin,
        },
    }
