"""`itemfair.analyze`: DIF, bias or impact, one verdict an item."""

from dataclasses import asdict
from inspect import signature
from typing import Any, Unpack

from itemfair.api.match import MatchResult
from itemfair.api.saving import Reported
from itemfair.attribution.attribute import Attribution, attribute
from itemfair.data.names import Names
from itemfair.data.study import Study, check_study
from itemfair.matching.options import BalanceKeywords, BalanceOptions
from itemfair.report import analysis as words
from itemfair.report.blocks import as_html
from itemfair.report.document import Report
from itemfair.report.files import csv_writer, results_writer
from itemfair.report.folder import Writer
from itemfair.report.terminal import as_text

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
            "history": self.history,
        }
        writers = (
            csv_writer(self.table),
            csv_writer(self.design.table),
            csv_writer(self.matching.people),
            results_writer("analyze", self.study, self.settings, content),
        )
        return dict(zip(FILES, writers, strict=True))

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
    **balance: Unpack[BalanceKeywords],
) -> AnalysisResult:
    """Balance the groups, test each item for bias, and test the unbiased ones for impact.

    Args:
        study: What `itemfair.load` or `itemfair.simulate` returned, with covariates.
        procedure: "latent", or "wu2017" for the equations of Wu et al. (2017).
        anchors: Items known to be fair. Without them the latent procedure finds its own.
        adjust: "bh" (Benjamini-Hochberg), "holm" or "none"; "bh" for latent, "none" for wu2017.
        alpha: The level for the adjusted p-values.
        cut_score: The lowest passing total, for pass rates with and without the biased items.
        balance: The options of `itemfair.match`, among them `sets` for ready matched sets.

    A positive effect favours the focal group.
    """
    check_study("analyze", study)
    found = attribute(
        study,
        BalanceOptions(**balance),
        procedure=procedure,
        anchors=anchors,
        adjust=adjust,
        alpha=alpha,
        cut_score=cut_score,
    )
    return AnalysisResult(**vars(found))
