"""`itemfair.analyze`: DIF, bias or impact, one verdict an item."""

from dataclasses import asdict
from inspect import signature
from typing import Any, Unpack

from itemfair.api.match import MatchResult
from itemfair.api.saving import Reported
from itemfair.api.several import for_each_focal_group
from itemfair.attribution.attribute import Attribution, attribute
from itemfair.data.names import Bundles, Names
from itemfair.data.study import Study, check_study
from itemfair.matching.options import BalanceKeywords, BalanceOptions
from itemfair.report.blocks import as_html
from itemfair.report.document import Report
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import analysis as words
from itemfair.storage.files import csv_writer, optional_csv, results_writer
from itemfair.storage.folder import Writer

FILES = ("items.csv", "balance.csv", "matching.csv", "results.json")


class AnalysisResult(Attribution, Reported):
    """The outcome of `analyze`: `.table`, `.summary`, `.test_level`, `.matching`, `.remarks`."""

    @property
    def matching(self) -> MatchResult:
        return MatchResult(self.study, self.design)

    @property
    def sentences(self) -> dict[str, str]:
        """What was found on each item, in words."""
        return words.item_sentences(self)

    def data_files(self) -> dict[str, Writer]:
        content = {
            "headline": words.headline(self),
            "remarks": self.remarks,
            "summary": self.summary,
            "test_level": self.test_level and asdict(self.test_level),
            "anchors": self.anchors,
            "anchors_in_doubt": self.anchors_in_doubt,
            "overlap": asdict(self.design.overlap),
            "balance_problems": self.design.problems,
            "balance": self.design.table,
            "items": self.table,
            "bundles": self.bundles,
            "history": self.history,
        }
        writers = (
            csv_writer(self.table),
            csv_writer(self.design.table),
            csv_writer(self.matching.people),
            results_writer("analyze", self.study, self.settings, content),
        )
        return dict(zip(FILES, writers, strict=True)) | optional_csv("bundles.csv", self.bundles)

    def document(self) -> Report:
        from itemfair.report.analysis_report import analysis_report

        return analysis_report(self)

    def call(self) -> tuple[str, dict[str, Any]]:
        taken = {*signature(analyze).parameters, *BalanceKeywords.__annotations__}
        return "analyze", {name: value for name, value in self.settings.items() if name in taken}

    def __repr__(self) -> str:
        return as_text(words.blocks(self))

    def _repr_html_(self) -> str:
        return as_html(words.blocks(self))


def analyze(
    study: Study,
    *,
    procedure: str = "latent",
    anchors: Names | None = None,
    adjust: str | None = None,
    alpha: float = 0.05,
    cut_score: float | None = None,
    bundles: Bundles | None = None,
    **balance: Unpack[BalanceKeywords],
) -> Any:
    """Balance the groups, test each item for bias, and test the unbiased ones for impact.

    Args:
        study: What `itemfair.load` or `itemfair.simulate` returned, with covariates.
        procedure: "latent", or "wu2017" for the equations of Wu et al. (2017).
        anchors: Items known to be fair. Without them the latent procedure finds its own.
        adjust: "bh" (Benjamini-Hochberg), "holm" or "none"; "bh" for latent, "none" for wu2017.
        alpha: The level for the adjusted p-values.
        cut_score: The lowest passing total, for pass rates with and without the biased items.
        bundles: Groups of items to give a verdict on as well: {"algebra": "Q1:Q5"}.
        balance: The options of `itemfair.match`, among them `sets` for ready matched sets.

    Returns:
        An `AnalysisResult`, or with several focal groups a `GroupsResult` that holds one for each.
        A positive effect favours the focal group.
    """
    check_study("analyze", study)

    def compare(pair: Study) -> AnalysisResult:
        found = attribute(
            pair,
            options,
            procedure=procedure,
            anchors=anchors,
            adjust=adjust,
            alpha=alpha,
            cut_score=cut_score,
            bundles=bundles,
        )
        return AnalysisResult(**vars(found))

    options = BalanceOptions(**balance)
    return compare(study) if len(study.labels) == 2 else for_each_focal_group(study, compare)
