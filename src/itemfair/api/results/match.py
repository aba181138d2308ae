"""The result of `match`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from itemfair.api.results.base import Result
from itemfair.arrays import Floats, Ints
from itemfair.data.study import Study
from itemfair.errors import InputError
from itemfair.matching.balance import Balance, Overlap
from itemfair.matching.design import Matching
from itemfair.matching.line import UNMATCHED
from itemfair.messages import Notice, Spelling, sentences
from itemfair.options import public
from itemfair.report.blocks import Block
from itemfair.report.document import find_plot
from itemfair.report.text import balance as words
from itemfair.results.study import StudySummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_AGAIN = "Run the analysis again, or see matching.csv in its folder."


@dataclass(frozen=True, eq=False, repr=False)
class MatchResult(Result):
    """The outcome of `match`. Arrays have an entry for every input row, in input order.

    A row that is left out or has no counterpart has the set -1 and the weight 0. A result that was
    read back has the balance, and nothing about people.

    Attributes
    ----------
    propensity, sets, weights : numpy.ndarray
        Each person's propensity score, matched set and overlap weight.
    people, balance : polars.DataFrame
        A row a person; a row a term of the covariates.
    overlap : Overlap
        The common range of propensity, and the effective sizes.
    problems : tuple of str
        Why the groups count as unbalanced. `notices` has these and the rest as data.

    Examples
    --------
    >>> import itemfair
    >>> matched = itemfair.match(itemfair.simulate(2000, seed=1))
    >>> matched.problems, len(matched.weights)
    ((), 2000)
    """

    TABLES = ("balance", "people")

    data: StudySummary
    outcome: Balance
    design: Matching | None

    @property
    def study(self) -> Study:
        return self._design.study

    @property
    def propensity(self) -> Floats:
        return self._by_row(self._design.propensity, np.nan)

    @property
    def sets(self) -> Ints | None:
        """None for overlap weights and covariate adjustment, which form no sets."""
        return None if self._design.sets is None else self._by_row(self._design.sets, UNMATCHED)

    @property
    def weights(self) -> Floats:
        """The overlap weights that the tests use, times any sampling weights scaled to mean 1."""
        return self._by_row(self._design.overlap_weights, 0.0)

    @property
    def balance(self) -> pl.DataFrame:
        """A row a term: means, standardised difference and variance ratio, before and after."""
        return self.outcome.table

    @property
    def overlap(self) -> Overlap:
        return self.outcome.overlap

    @property
    def problems(self) -> tuple[str, ...]:
        """Why the groups count as unbalanced, and what to try. Empty if they are balanced."""
        return sentences(self.outcome.problems)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The data check, and what balancing found."""
        return self.data.notices + self.outcome.notices + self.outcome.problems

    @property
    def people(self) -> pl.DataFrame:
        """A row an input row, counted from 1: its group, propensity, set and matching weights."""
        study, weights = self.study, self._design.weights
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

    @public
    def plot(self, name: str = "balance", *, ax: "Axes | None" = None) -> "Figure":
        """The Love plot ("balance"), or the "propensity" scores before and after, on any `ax`.

        Examples
        --------
        >>> import itemfair
        >>> len(itemfair.match(itemfair.simulate(seed=1)).plot("propensity").axes)
        2
        """
        from itemfair.report.sections import balance_section

        if name == "propensity" and self.outcome.histograms is None:
            raise InputError("Results in format 1 hold no propensity scores.", _AGAIN)
        return find_plot(balance_section(self.data, self.outcome).plots, name).draw(ax)

    def blocks(self, spell: Spelling) -> list[Block]:
        return words.blocks(self.data, self.outcome, spell)

    def _headline(self) -> str:
        return words.describe_balance(self.data, self.outcome)

    @property
    def _design(self) -> Matching:
        if self.design is None:
            raise InputError("A result that was read back holds nothing about people.", _AGAIN)
        return self.design

    def _by_row(self, values: Any, blank: Any) -> Any:
        whole = np.full(self.study.source.n_rows, blank, dtype=values.dtype)
        whole[self.study.rows] = values
        return whole
