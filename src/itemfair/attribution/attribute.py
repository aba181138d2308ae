"""From a study to a verdict on every item: balance, test, decide."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from itemfair.attribution.request import Request
from itemfair.attribution.test_level import TestLevel
from itemfair.attribution.verdicts import BIASED, summary_table, verdict_table
from itemfair.data.names import Bundles, Names
from itemfair.data.study import Study
from itemfair.detection.latent.bundles import bundle_members
from itemfair.detection.method import Curves, ItemTests
from itemfair.errors import choose
from itemfair.matching.design import Matching, balance_groups
from itemfair.matching.options import BalanceOptions
from itemfair.stats.pvalues import ADJUSTMENTS, check_alpha
from itemfair.threads import one_thread

PROCEDURES = {"latent": "bh", "wu2017": "none"}
"""Each procedure is the module of that name here, and has its default adjustment."""


@dataclass(frozen=True, eq=False, repr=False)
class Attribution:
    """A row an item in `table`, and a row a verdict in `summary`.

    `remarks` says in sentences what a reader must know about the whole analysis. `bundles`,
    `test_level` and the purification `history` belong to the latent procedure.
    """

    study: Study
    settings: Mapping[str, Any]
    design: Matching
    table: pl.DataFrame
    summary: pl.DataFrame
    bundles: pl.DataFrame | None
    test_level: TestLevel | None
    anchors: tuple[str, ...]
    anchors_in_doubt: bool
    history: pl.DataFrame | None
    remarks: tuple[str, ...]
    curves: Curves
    bias_tests: ItemTests | None


def balance_for(procedure: str, study: Study, balance: BalanceOptions) -> Matching:
    # Few people in a set have answered the same item unless the set lies within one booklet.
    return balance_groups(study, balance, within_booklets=procedure == "wu2017")


@one_thread()
def attribute(
    study: Study,
    balance: BalanceOptions,
    *,
    procedure: str,
    anchors: Names | None = None,
    adjust: str | None = None,
    alpha: float = 0.05,
    cut_score: float | None = None,
    bundles: Bundles | None = None,
) -> Attribution:
    procedure = choose("procedure", procedure, PROCEDURES)
    adjust = choose("adjust", PROCEDURES[procedure] if adjust is None else adjust, ADJUSTMENTS)
    members = None if bundles is None else bundle_members(study, bundles)
    request = Request(
        anchors=anchors, alpha=check_alpha(alpha), cut_score=cut_score, bundles=members
    )
    module = import_module(f"itemfair.attribution.{procedure}")
    study.require(f"procedure={procedure!r}", supports=module.SUPPORTS)
    matching = balance_for(procedure, study, balance)

    found = module.attribute(study, matching, request)
    table = verdict_table(study, found.items, matching.problems, adjust, alpha)
    by_bundle = None
    if found.bundles is not None:
        by_bundle = verdict_table(study, found.bundles, matching.problems, adjust, alpha)
        by_bundle = by_bundle.rename({"item": "bundle"})
    test_level = None
    if found.test_level is not None and not matching.problems:
        test_level = found.test_level(table["verdict"].is_in(BIASED).to_numpy())
    names = tuple(np.array(study.items)[found.anchors].tolist())
    settings = {
        "procedure": procedure,
        "anchors": None if anchors is None else names,
        "adjust": adjust,
        "alpha": alpha,
        "cut_score": cut_score,
        "bundles": members,
        **balance.settings(),
        **found.settings,
    }
    return Attribution(
        study=study,
        settings=settings,
        design=matching,
        table=table,
        summary=summary_table(study, table),
        bundles=by_bundle,
        test_level=test_level,
        anchors=names,
        anchors_in_doubt=found.anchors_in_doubt,
        history=found.history,
        remarks=tuple(filter(None, (*matching.notes, *found.remarks))),
        curves=found.curves,
        bias_tests=found.bias_tests,
    )
