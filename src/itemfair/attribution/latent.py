"""The paper's three steps on latent ability: the default procedure."""

from dataclasses import replace
from functools import partial

import numpy as np

from itemfair.arrays import Mask
from itemfair.attribution.background import background_indices
from itemfair.attribution.findings import Findings, Step, name_kinds
from itemfair.attribution.request import Request
from itemfair.attribution.test_level import TestLevel, check_cut_score, describe_test
from itemfair.data.study import Study
from itemfair.detection import latent
from itemfair.detection.detect import detect
from itemfair.detection.method import Options
from itemfair.irt.latent.sample import ability_proxy
from itemfair.matching.design import Matching
from itemfair.stats.gaps import mean_gaps
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import sampling_weights

SUPPORTS = latent.METHOD.supports
_LOGITS_A_STANDARD_DEVIATION = np.pi / np.sqrt(3)
_RENAMED = {
    "effect_low": "bias_low",
    "effect_high": "bias_high",
    "unsigned_effect": "bias_unsigned",
    "detectable": "detectable_bias",
}


def attribute(study: Study, matching: Matching, request: Request) -> Findings:
    check_cut_score(study, request.cut_score)
    options = Options(anchors=request.anchors, alpha=request.alpha)
    unbalanced = detect(study, "latent", options)
    dif = unbalanced.tests
    assert isinstance(dif, latent.LatentTests)

    sampling = sampling_weights(study.design, study.n_people)
    weights = sampling if matching.options.balance == "adjustment" else matching.overlap_weights
    if matching.overlap.common_range is None or not weights.any():
        weights = np.zeros(study.n_people)
    counts, obstacles = latent.screen_items(study, weights)
    counted = study.in_score & np.array([not obstacle for obstacle in obstacles])
    gaps = partial(mean_gaps, study.responses, study.is_focal, design=study.design, counted=counted)
    raw = gaps(sampling)
    if weights.any():
        proxy = ability_proxy(study.responses, counts.sum(axis=1), counted)
        background = background_indices(study, matching, weights, proxy)
        indices = background.indices
        balanced = gaps(weights, background=indices, spent=background.n_terms + 1)
    else:
        unknown = np.full(len(study.items), np.nan)
        indices, balanced = np.empty((study.n_people, 0)), replace(raw, estimates=unknown)

    # Whether people guess is a matter of the items, so the first fit settles it.
    guessing = None if dif.linker is None else bool(dif.linker.fit.model.layout.guesses.any())
    dif_anchors = np.isin(study.items, unbalanced.anchors)
    design = latent.Balanced(weights, indices, balanced.contributions, guessing, dif_anchors)
    method = replace(latent.METHOD, prepare=partial(latent.prepare, balanced=design))
    detection = detect(study, "latent", options if counted.any() else Options(), method)
    bias = detection.tests
    assert isinstance(bias, latent.LatentTests)

    def test_level(biased: Mask) -> TestLevel:
        return describe_test(study, raw, balanced, bias, biased, request)

    part = bias.columns
    tilted = part["nonuniform_p"] < (1 - latent.UNIFORM_SHARE) * request.alpha
    margin = critical_value(0.05, balanced.df) * balanced.standard_errors
    to_logits = _LOGITS_A_STANDARD_DEVIATION / np.where(balanced.item_sds > 0, balanced.item_sds, 1)
    return Findings(
        dif=Step(dif.p, dif.effect, crossing=dif.crossing),
        raw=Step(raw.p, raw.estimates),
        bias=Step(bias.p, bias.effect, part["uniform"], part["uniform_se"], bias.crossing),
        impact=Step(
            balanced.p,
            balanced.estimates,
            balanced.estimates * to_logits,
            balanced.standard_errors * to_logits,
        ),
        sizes=bias.sizes,
        kinds=name_kinds(part["uniform_p"] < request.alpha, tilted),
        notes=bias.notes,
        anchors=np.isin(study.items, detection.anchors),
        curves=bias.curves,
        columns={
            "bias_se": bias.effect_se,
            **{_RENAMED.get(name, name): values for name, values in part.items()},
        },
        impact_columns={
            "impact_se": balanced.standard_errors,
            "impact_low": balanced.estimates - margin,
            "impact_high": balanced.estimates + margin,
        },
        remarks=detection.remarks,
        settings={"model": detection.settings.get("model")},
        anchors_in_doubt=detection.anchors_in_doubt,
        history=detection.history,
        bias_tests=bias,
        test_level=None if bias.linker is None else test_level,
    )
