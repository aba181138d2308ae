"""A comparison as the keys of results.json."""

from dataclasses import fields
from typing import Any

from itemfair.messages import sentences
from itemfair.results.comparison import BiasComparison, Comparison, DifComparison, MethodDescription
from itemfair.results.study import StudySummary


def input_content(study: StudySummary) -> dict[str, Any]:
    return {**vars(study), "data_check": sentences(study.notices)}


def comparison_content(comparison: Comparison, headline: str) -> dict[str, Any]:
    notices = {"remarks": comparison.remarks, "others": comparison.notices}
    own: dict[str, Any] = {}
    if isinstance(comparison, DifComparison):
        own = {"summary": headline, "unstable": comparison.unstable}
    elif isinstance(comparison, BiasComparison):
        balance = comparison.balance
        notices |= {"balance": balance.notices, "balance_problems": balance.problems}
        own = {
            "headline": headline,
            "summary": comparison.summary,
            "test_level": comparison.test_level,
            "overlap": balance.overlap,
            "balance_problems": sentences(balance.problems),
            "balance": balance.table,
            "n_sets": balance.n_sets,
            "histograms": balance.histograms,
        }
    return {
        "analysed_with": comparison.version,
        "input": input_content(comparison.study),
        "scale": comparison.scale,
        "method": {
            key.name: getattr(comparison.method, key.name) for key in fields(MethodDescription)
        },
        **own,
        "remarks": sentences(comparison.remarks),
        "notices": notices,
        "anchors": comparison.anchors,
        "anchors_in_doubt": comparison.anchors_in_doubt,
        "items": comparison.table,
        "bundles": comparison.bundles,
        "groups": comparison.groups,
        "camps": comparison.camps,
        "history": comparison.history,
        "figures": comparison.figures,
    }
