"""From a study to a verdict on every item: balance, test, decide."""

from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from itertools import compress

import numpy as np
import polars as pl

from itemfair.attribution.findings import Findings
from itemfair.attribution.request import Request
from itemfair.attribution.verdicts import Adjusted, adjust_steps, summary_table, verdict_table
from itemfair.data.checks.features import require
from itemfair.data.names import listing, select
from itemfair.data.study import Study
from itemfair.detection.detect import naming_scale
from itemfair.detection.latent.bundles import within
from itemfair.detection.profiles import item_figures
from itemfair.errors import InputError, choose, opt
from itemfair.matching.design import Matching, balance_groups
from itemfair.matching.options import BalanceOptions
from itemfair.results.comparison import BIASED, BiasComparison, MethodDescription
from itemfair.results.study import StudySummary
from itemfair.stats.pvalues import ADJUSTMENTS, check_alpha
from itemfair.threads import one_thread

PROCEDURES = {"latent": "bh", "wu2017": "none"}
"""Each procedure is the module of that name here, and has its default adjustment."""


def balance_for(procedure: str, study: Study, balance: BalanceOptions) -> Matching:
    # Few people in a set have answered the same item unless the set lies within one booklet.
    return balance_groups(study, balance, within_booklets=procedure == "wu2017")


def attribute(
    study: Study, request: Request, balancing: BalanceOptions
) -> tuple[BiasComparison, Matching]:
    return attribute_on_scales(study, request, balancing)[0]


@one_thread()
def attribute_on_scales(
    study: Study, request: Request, balancing: BalanceOptions
) -> list[tuple[BiasComparison, Matching]]:
    """Each scale has its own trait and anchors, and one adjustment covers them all."""
    procedure = choose("procedure", request.procedure, PROCEDURES)
    adjust = PROCEDURES[procedure] if request.adjust is None else request.adjust
    adjust, alpha = choose("adjust", adjust, ADJUSTMENTS), check_alpha(request.alpha)
    module = import_module(f"itemfair.attribution.{procedure}")
    require(study, opt("procedure", procedure), module.SUPPORTS)
    request = replace(request, procedure=procedure, adjust=adjust)
    if len(study.scales) > 1:
        request = _for_scales(study, request)

    parts, matchings, findings = study.by_scale(), list[Matching](), list[Findings]()
    for part in parts:
        own = replace(request, bundles=within(part, request.bundles) or None)
        if part is not study and request.anchors:
            own = replace(own, anchors=[i for i in request.anchors if i in part.items] or None)
        with naming_scale(study, part):
            is_again = matchings and np.array_equal(part.rows, matchings[-1].study.rows)
            matchings.append(matchings[-1] if is_again else balance_for(procedure, part, balancing))
            findings.append(module.attribute(part, matchings[-1], own))
    of_items = adjust_steps([each.items for each in findings], adjust, alpha)
    of_bundles = iter(
        adjust_steps([each.bundles for each in findings if each.bundles], adjust, alpha)
    )
    if len(parts) == 1 and request.anchors is not None:
        request = replace(request, anchors=tuple(compress(study.items, findings[0].anchors)))
    return [
        (
            _decide(
                part,
                request,
                module.METHOD,
                matching,
                found,
                p,
                next(of_bundles) if found.bundles else None,
            ),
            matching,
        )
        for part, matching, found, p in zip(parts, matchings, findings, of_items, strict=True)
    ]


def _for_scales(study: Study, request: Request) -> Request:
    if request.cut_score is not None:
        raise InputError(
            f"{opt('cut_score')} is for one total, and the study has the scales "
            f"{listing(study.scales)}.",
            f"Load the one that it concerns, with {opt('items=')}.",
        )
    if request.anchors is None:
        return request
    return replace(request, anchors=tuple(select("anchors", request.anchors, study.items)))


def _decide(
    study: Study,
    request: Request,
    method: MethodDescription,
    matching: Matching,
    found: Findings,
    of_items: Adjusted,
    of_bundles: Adjusted | None,
) -> BiasComparison:
    balance, alpha = matching.balance, request.alpha
    table, notices = verdict_table(study, found.items, of_items, balance.problems, alpha)
    bundles = test_level = None
    if found.bundles is not None and of_bundles is not None:
        bundles = verdict_table(study, found.bundles, of_bundles, balance.problems, alpha)[0]
        bundles = bundles.rename({"item": "bundle"})
    if found.test_level is not None and not balance.problems:
        test_level = found.test_level(table["verdict"].is_in(BIASED).to_numpy())
    anchors = tuple(compress(study.items, found.anchors))
    dif, bias = found.tested or (None, None)
    own = {key: bias.settings.get(key) for key in ("negligible", "model", "purify") if bias}
    camps = [
        each.camps.select(pl.lit(step).alias("test"), pl.all())
        for step, each in (("bias", bias), ("dif", dif))
        if each and each.camps is not None
    ]
    return BiasComparison(
        study=StudySummary.of(study),
        method=method,
        settings={**asdict(request), **balance.settings, **own},
        table=table,
        history=bias.history if bias else None,
        bundles=bundles,
        groups=dif.groups if dif else None,
        camps=pl.concat(camps) if camps else None,
        anchors=anchors,
        anchors_in_doubt=any(each.anchors_in_doubt for each in found.tested or ()),
        remarks=(*balance.notices, *found.remarks),
        notices=notices,
        make_figures=partial(
            item_figures, study, found.curves, found.tests, matching.overlap_weights
        ),
        balance=balance,
        summary=summary_table(study, table),
        test_level=test_level,
    )
