"""`itemfair.match`: make the groups alike on their covariates, without looking at the items."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints
from itemfair.data.study import Study, check_study
from itemfair.matching.balance import Overlap
from itemfair.matching.design import Matching, balance_groups
from itemfair.matching.line import UNMATCHED
from itemfair.matching.options import BalanceKeywords, BalanceOptions
from itemfair.report.blocks import as_html
from itemfair.report.document import draw
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import balance as words

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class MatchResult:
    """Arrays have an entry for every input row, in input order.

    A row that is left out or has no counterpart has the set -1 and the weight 0.
    """

    study: Study
    design: Matching

    @property
    def propensity(self) -> Floats:
        return self._by_row(self.design.propensity, np.nan)

    @property
    def sets(self) -> Ints | None:
        """None for overlap weights and covariate adjustment, which form no sets."""
        return None if self.design.sets is None else self._by_row(self.design.sets, UNMATCHED)

    @property
    def weights(self) -> Floats:
        """The overlap weights that the tests use, times any sampling weights scaled to mean 1."""
        return self._by_row(self.design.overlap_weights, 0.0)

    @property
    def balance(self) -> pl.DataFrame:
        """A row a term: means, standardised difference and variance ratio, before and after."""
        return self.design.table

    @property
    def overlap(self) -> Overlap:
        return self.design.overlap

    @property
    def problems(self) -> tuple[str, ...]:
        """Why the groups count as unbalanced, and what to try. Empty if they are balanced."""
        return self.design.problems

    @property
    def people(self) -> pl.DataFrame:
        """A row an input row, counted from 1: its group, propensity, set and matching weights."""
        study, weights = self.study, self.design.weights
        in_study = self._by_row(np.ones(study.n_people, dtype=bool), False)
        sets = pl.Series(np.full(len(in_study), UNMATCHED) if self.sets is None else self.sets)
        columns = {
            "row": np.arange(1, len(in_study) + 1),
            **({} if study.id is None else {"id": study.source.columns[study.id]}),
            "group": pl.Series([*study.labels, None]).gather(self._by_row(study.groups, 2)),
            "propensity": self.propensity,
            "set": sets.replace(UNMATCHED, None),
            "weight": self.weights,
            "att_weight": self._by_row(weights.att, 0.0),
            "ate_weight": self._by_row(weights.ate, 0.0),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def plot(self, name: str = "balance") -> "Figure":
        """The Love plot ("balance"), or the "propensity" scores before and after."""
        from itemfair.report.sections import balance_section

        return draw(balance_section(self.study, self.design).plots, name)

    def __repr__(self) -> str:
        return as_text(words.blocks(self.study, self.design))

    def _repr_html_(self) -> str:
        return as_html(words.blocks(self.study, self.design))

    def _by_row(self, values: Any, blank: Any) -> Any:
        whole = np.full(self.study.source.n_rows, blank, dtype=values.dtype)
        whole[self.study.rows] = values
        return whole


def match(study: Study, **options: Unpack[BalanceKeywords]) -> MatchResult:
    """Balance the groups, by default with optimal full matching on the propensity score.

    Args:
        study: What `itemfair.load` or `itemfair.simulate` returned, with covariates.
        balance: "full", "pair", "mahalanobis", "strata", "overlap" (weights) or "adjustment".
        max_reference: The most reference people in a set of a full matching.
        max_focal: The most focal people in such a set.
        caliper: The farthest that partners may be apart, in SDs of the propensity score. Full
            matching has none by default, and the two kinds of pairs have 0.2.
        exact: Columns on which partners must agree.
        n_strata: The number of propensity strata; 10.
        squares: Add the squares of numeric covariates to the propensity model.
        interactions: Add all products of two covariates.
        sets: Ready matched sets: a column's name, or a label for each input row.
    """
    check_study("match", study)
    features = ("missing answers", "ordinal items", "pretest items", "weights", "clusters")
    study.require("match", supports=(*features, "replicate weights"))
    return MatchResult(study, balance_groups(study, BalanceOptions(**options)))
