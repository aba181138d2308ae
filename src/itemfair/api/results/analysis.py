"""The result of `analyze`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from itemfair.api.results.item_result import ItemResult
from itemfair.api.results.match import MatchResult
from itemfair.matching.design import Matching
from itemfair.report.document import Report
from itemfair.results.comparison import BiasComparison
from itemfair.results.tables import stacked
from itemfair.results.test_level import TestLevel


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult(ItemResult[BiasComparison]):
    """The outcome of `analyze`.

    Attributes
    ----------
    table : polars.DataFrame
        A row an item, with its `action` and `verdict`. With several focal groups it has the column
        `focal`, `omnibus` tests each item over all of them, and `result[label]` is that of one.
    long_table : polars.DataFrame
        The same, always with the columns `scale`, `focal` and `method`.
    summary, bundles, history : polars.DataFrame or None
        A row a verdict; a bundle; a round of purification and item.
    groups, camps : polars.DataFrame or None
        Each group's mean and SD on the trait; the results under rival sets of anchors.
    test_level : TestLevel or None
        The gap in total score, split into bias and impact.
    matching : MatchResult
        How the groups were balanced.
    notices : tuple of Notice
        All that a reader should know, as data. `remarks` and `sentences` are in words.

    Examples
    --------
    >>> import itemfair
    >>> result = itemfair.analyze(itemfair.simulate(3000, 10, biased=1, bias=1.5, seed=1))
    >>> result.summary.filter(verdict="biased")["favour_reference"].item()
    1
    >>> result.test_level.bias.high < 0
    True
    """

    VERB = "analyze"
    FILES = ("items.csv", "balance.csv", "matching.csv", "results.json")
    TABLES = (*ItemResult.TABLES, "summary")

    matchings: Mapping[tuple[str | None, str], Matching] = field(default_factory=dict)

    @property
    def summary(self) -> pl.DataFrame:
        """A row a verdict."""
        return stacked(((each, each.summary) for each in self.comparisons), self.axes)

    @property
    def test_level(self) -> TestLevel | None:
        """The gap in total score and its parts, under the latent procedure."""
        return self._only.test_level

    @property
    def matching(self) -> MatchResult:
        """How the groups were balanced."""
        return self._matching(self._only)

    def document(self, comparison: BiasComparison) -> Report:
        from itemfair.report.analysis_report import analysis_report

        return analysis_report(comparison)

    def tables(self, comparison: BiasComparison) -> dict[str, pl.DataFrame | None]:
        matched = self._matching(comparison)
        people = matched.people if self.matchings else None
        return super().tables(comparison) | {"balance": matched.balance, "matching": people}

    def _matching(self, comparison: BiasComparison) -> MatchResult:
        data = comparison.study
        return MatchResult(data, comparison.balance, self.matchings.get((data.scale, data.focal)))
