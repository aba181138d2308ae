"""From a study to a verdict on every item: balance, test, decide."""

from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from itertools import compress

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
    tested, tests = found.detection or (None, None)
    model = {} if tested is None else {"model": tested.settings.get("model")}
    comparison = BiasComparison(
        study=StudySummary.of(study),
        method=module.METHOD,
        settings={**asdict(resolved), **balance.settings, **model},
        table=table,
        history=tested and tested.history,
        bundles=bundles,
        anchors=anchors,
        anchors_in_doubt=tested is not None and tested.anchors_in_doubt,
        remarks=(*balance.notices, *found.remarks),
        notices=notices,
        make_figures=partial(item_figures, study, found.curves, tests, matching.overlap_weights),
        balance=balance,
        summary=summary_table(study, table),
        test_level=test_level,
    )
    return comparison, matching
