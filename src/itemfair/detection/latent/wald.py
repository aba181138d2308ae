"""The latent test: compare each item's curves on ability itself, so that impact cannot leak in.

`dif` runs it on the groups as they are. `analyze` runs it again with balancing weights and
background indices, and then what it finds is bias.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.names import select
from itemfair.data.study import Study
from itemfair.detection.latent.camps import find_camps
from itemfair.detection.latent.dependence import Dependence
from itemfair.detection.latent.fit import LatentFit, fit_latent
from itemfair.detection.latent.item_tests import LatentTests, Tester
from itemfair.detection.latent.link import averaged_link, link_on_anchors
from itemfair.detection.latent.sample import make_sample, screen_items
from itemfair.detection.method import PLAIN_SCHEMES, Camp, Feature, Method, Options, Procedure
from itemfair.errors import InputError, opt, wrong_value
from itemfair.irt.models import FLEXIBLE
from itemfair.stats.survey import sampling_weights

AVERAGED = "averaged"
NEGLIGIBLE = 0.2
MIN_ITEMS = 3
MAX_THRESHOLDS = 1_200


@dataclass(frozen=True, eq=False)
class Balanced:
    """What turns the DIF test into the bias test. The `dif` test says which items are dependent."""

    weights: Floats
    background: Floats
    dif: LatentTests

    def dependence(self, modelled: Mask) -> Dependence | None:
        same = np.array_equal(self.dif.modelled, modelled)
        return self.dif.fit.dependence if self.dif.fit and same else None


def prepare(study: Study, options: Options, balanced: Balanced | None = None) -> Procedure:
    """Fit the model once; each link then costs only a weighted regression."""
    negligible = check_negligible(options.negligible)
    if study.max_scores.sum() > MAX_THRESHOLDS:
        raise InputError(
            f"The items have {study.max_scores.sum():,} score points in all, and the latent test "
            f"takes up to {MAX_THRESHOLDS:,}.",
            f"Analyse one scale at a time, or use {opt('method', 'mh')}.",
        )
    n_people = study.n_people
    weights = sampling_weights(study.design, n_people) if balanced is None else balanced.weights
    counts, notes = screen_items(study, weights)
    modelled = np.array([not note for note in notes])
    eligible, settings = modelled & study.in_score, {"negligible": negligible}
    tester = Tester(modelled, counts.sum(axis=2), notes, study.labels, options.level, negligible)

    fit = None
    reason = f"a scale needs {MIN_ITEMS} items that both groups answered in more than one way"
    if eligible.sum() >= MIN_ITEMS:
        background = np.empty((n_people, 0)) if balanced is None else balanced.background
        given = np.isin(study.items, select("anchors", options.anchors, study.items)) & eligible
        given = eligible if options.purify == "none" and not given.any() else given
        reason = "the model did not converge"
        fit = fit_latent(
            *make_sample(study, counts, modelled, weights, background),
            study.design,
            voting=eligible[modelled],
            anchors=given[modelled] if given.any() else None,
            dependence=balanced.dependence(modelled) if balanced else None,
        )
    if fit is None:
        failed = tester.failed(reason)
        return Procedure(test=lambda _: failed, eligible=eligible, settings=settings)

    notes = [note or _separation(item) for note, item in zip(notes, counts, strict=True)]
    return replace(
        _procedure(fit, replace(tester, notes=notes), eligible, options.purify),
        settings={**settings, "model": FLEXIBLE},
        remarks=fit.dependence.notices(np.array(study.items)[modelled].tolist()),
    )


def check_negligible(negligible: float | None) -> float:
    if negligible is None:
        return NEGLIGIBLE
    if isinstance(negligible, bool) or not (isinstance(negligible, Real) and 0 <= negligible < 10):
        raise wrong_value("negligible", negligible, "Give a size in logits, such as 0.2, or 0.")
    return float(negligible)


def _procedure(fit: LatentFit, tester: Tester, eligible: Mask, scheme: str) -> Procedure:
    modelled = tester.modelled

    def on_anchors(anchors: Mask, doubt: Floats | float = 0.0) -> LatentTests:
        return tester.test(fit, link_on_anchors(fit.gaps, anchors[modelled], doubt))

    if scheme == "none":
        return Procedure(test=on_anchors, eligible=eligible)
    link = averaged_link(fit.gaps, eligible[modelled])
    averaged, camps = tester.test(fit, link), []
    for members in find_camps(fit.gaps, link, tester.negligible):
        anchors = np.zeros_like(modelled)
        anchors[modelled] = members
        camps.append(Camp(anchors, on_anchors(anchors)))
    averaged = replace(averaged, has_camps=bool(camps))
    sound = eligible & ~averaged.suspects(tester.alpha)
    return Procedure(
        test=lambda anchors: averaged if scheme == AVERAGED else on_anchors(anchors, link.doubt),
        eligible=eligible,
        start=sound if sound.any() else eligible,
        min_anchors=max(MIN_ITEMS - 1, math.ceil(eligible.sum() / 3)),
        camps=camps,
    )


def _separation(counts: Floats) -> str:
    extremes = np.flatnonzero(counts.any(axis=0))[[0, -1]]
    if (counts[:, extremes] < counts.sum(axis=1, keepdims=True)).all():
        return ""
    return "separation: everyone in one group has the same score, so a weak prior bounds the effect"


METHOD = Method(
    title="Latent test",
    effect="difference in score points",
    description=(
        "Both groups were fitted in one multiple-group item response model (Bock & Zimowski, "
        "1997), and each item was given a Wald test (Lord, 1980) of a uniform and a non-uniform "
        "departure from the link between the groups, with sandwich standard errors."
    ),
    references=(
        "Bock, R. D., & Zimowski, M. F. (1997). Multiple group IRT. In W. J. van der Linden & "
        "R. K. Hambleton (Eds.), *Handbook of modern item response theory* (pp. 433-448). "
        "Springer.",
        "Lord, F. M. (1980). *Applications of item response theory to practical testing problems*. "
        "Erlbaum.",
    ),
    prepare=prepare,
    options=("bundles", "negligible"),
    supports=Feature.ANY_PAIR,
    schemes={AVERAGED: "none", **PLAIN_SCHEMES},
    default_scheme=AVERAGED,
)
