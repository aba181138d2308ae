"""From a study to a verdict on every item: balance, test, decide."""

from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from itertools import compress

import polars as pl

from itemfair.attribution.request import Request
from itemfair.attribution.verdicts import summary_table, verdict_table
from itemfair.data.checks.features import require
from itemfair.data.study import Study
from itemfair.detection.profiles import item_figures
from itemfair.errors import choose, opt
from itemfair.matching.design import Matching, balance_groups
from itemfair.matching.options import BalanceOptions
from itemfair.results.comparison import BIASED, BiasComparison
from itemfair.results.study import StudySummary
from itemfair.stats.pvalues import ADJUSTMENTS, check_alpha
from itemfair.threads import one_thread

PROCEDURES = {"latent": "bh", "wu2017": "none"}
"""Each procedure is the module of that name here, and has its default adjustment."""


def balance_for(procedure: str, study: Study, balance: BalanceOptions) -> Matching:
    # Few people in a set have answered the same item unless the set lies within one booklet.
    return balance_groups(study, balance, within_booklets=procedure == "wu2017")


@one_thread()
def attribute(
    study: Study, request: Request, balancing: BalanceOptions
) -> tuple[BiasComparison, Matching]:
    procedure = choose("procedure", request.procedure, PROCEDURES)
    adjust = PROCEDURES[procedure] if request.adjust is None else request.adjust
    adjust, alpha = choose("adjust", adjust, ADJUSTMENTS), check_alpha(request.alpha)
    module = import_module(f"itemfair.attribution.{procedure}")
    require(study, opt("procedure", procedure), module.SUPPORTS)

    matching = balance_for(procedure, study, balancing)
    balance, found = matching.balance, module.attribute(study, matching, request)
    table, notices = verdict_table(study, found.items, balance.problems, adjust, alpha)
    bundles = test_level = None
    if found.bundles is not None:
        bundles = verdict_table(study, found.bundles, balance.problems, adjust, alpha)[0]
        bundles = bundles.rename({"item": "bundle"})
    if found.test_level is not None and not balance.problems:
        test_level = found.test_level(table["verdict"].is_in(BIASED).to_numpy())
    anchors = tuple(compress(study.items, found.anchors))
    fixed = None if request.anchors is None else anchors
    resolved = replace(request, procedure=procedure, adjust=adjust, anchors=fixed)
    dif, bias = found.tested or (None, None)
    own = {key: bias.settings.get(key) for key in ("negligible", "model", "purify") if bias}
    camps = [
        each.camps.select(pl.lit(step).alias("test"), pl.all())
        for step, each in (("bias", bias), ("dif", dif))
        if each and each.camps is not None
    ]
    comparison = BiasComparison(
        study=StudySummary.of(study),
        method=module.METHOD,
        settings={**asdict(resolved), **balance.settings, **own},
        table=table,
        history=bias and bias.history,
        bundles=bundles,
        groups=dif and dif.groups,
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
    return comparison, matching
