"""The result of `dif`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from itemfair.api.results.item_result import ItemResult
from itemfair.detection.method import SHARED_OPTIONS
from itemfair.detection.methods import find_method
from itemfair.report.document import Report
from itemfair.results.comparison import DifComparison
from itemfair.results.tables import agreement_table, along, stacked


@dataclass(frozen=True, eq=False, repr=False)
class DifResult(ItemResult[DifComparison]):
    """The outcome of `dif`.

    Attributes
    ----------
    table : polars.DataFrame
        A row an item, with `flagged` as the one decision. With several focal groups it has the
        column `focal`, and `omnibus` tests each item over all of them. With several methods it is
        wide, and says how far they agree. `result[name]` is the result for one group or method.
    long_table : polars.DataFrame
        A row for each `scale`, `focal` group, `method` and item.
    history, bundles : polars.DataFrame or None
        A row a round of purification and item; a row a bundle.
    groups, camps : polars.DataFrame or None
        From the latent test: each group's mean and SD; the results under rival sets of anchors.
    anchors, unstable : tuple of str
        The anchors of the deciding round, and the items on which purification could not settle.
    notices : tuple of Notice
        All that a reader should know, as data. `remarks` and `sentences` are in words.

    Examples
    --------
    >>> import itemfair
    >>> both = itemfair.dif(itemfair.simulate(n_items=10, seed=1), method=["mh", "logistic"])
    >>> both.table.height, both.long_table.height, both["mh"].table.height
    (10, 20, 10)
    >>> both.long_table.columns[:4]
    ['scale', 'focal', 'method', 'item']
    """

    VERB = "dif"
    FILES = ("items.csv", "history.csv", "results.json")

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row an item and focal group. Several methods stand side by side."""
        if "method" not in self.axes:
            return super().table
        views = ((each[0], agreement_table(each)) for each in along("method", self.comparisons))
        return stacked(views, [axis for axis in self.axes if axis != "method"])

    @property
    def unstable(self) -> tuple[str, ...]:
        """The items on which purification could not settle."""
        return self._only.unstable

    def document(self, comparison: DifComparison) -> Report:
        from itemfair.report.dif_report import dif_report

        return dif_report(comparison)

    def tables(self, comparison: DifComparison) -> dict[str, pl.DataFrame | None]:
        return super().tables(comparison) | {"history": comparison.history}

    def call(self, comparison: DifComparison) -> dict[str, Any]:
        # A method may report a setting that it chose itself, as the latent test does its model.
        taken = ("method", *SHARED_OPTIONS, *find_method(comparison.settings["method"]).options)
        return {name: value for name, value in comparison.settings.items() if name in taken}
