"""The one shape of what `analyze` and `dif` return, for any number of comparisons."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self

import polars as pl

from itemfair.api.results.base import Result
from itemfair.data.study import Study
from itemfair.errors import InputError
from itemfair.messages import Notice, Spelling, in_python, sentences
from itemfair.report.blocks import Block
from itemfair.report.text.overview import overview, title, wording
from itemfair.report.text.phrases import data_check
from itemfair.results.comparison import AXES
from itemfair.results.study import StudySummary
from itemfair.results.tables import C, stacked, varying_axes


@dataclass(frozen=True, eq=False, repr=False)
class ItemTables(Result, Generic[C]):
    """Findings on items, from one comparison for each scale, focal group and method.

    Each table has a column for those of the three that differ, and `long_table` has them all.
    `result["French"]` and `result["mh"]` are results for one value. What a single comparison has,
    such as `anchors`, needs a result with one.

    Attributes
    ----------
    omnibus : polars.DataFrame or None
        With several focal groups, each item's test over all of them.
    study : Study or None
        None for a result that was read back.
    """

    TABLES: ClassVar[tuple[str, ...]] = (
        "table",
        "long_table",
        "groups",
        "camps",
        "history",
        "bundles",
        "omnibus",
    )

    comparisons: tuple[C, ...]
    data: StudySummary
    omnibus: pl.DataFrame | None = None
    study: Study | None = None

    @cached_property
    def long_table(self) -> pl.DataFrame:
        """A row for each scale, focal group, method and item."""
        return stacked(((each, each.table) for each in self.comparisons), AXES)

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row an item and focal group."""
        return stacked(((each, each.table) for each in self.comparisons), self.axes)

    @property
    def groups(self) -> pl.DataFrame | None:
        """Each group's mean and SD of the trait, under the latent test."""
        return self._stacked(lambda each: each.groups)

    @property
    def camps(self) -> pl.DataFrame | None:
        """Where the items fall into two camps: each item's result with either as the anchors."""
        return self._stacked(lambda each: each.camps)

    @property
    def history(self) -> pl.DataFrame | None:
        """A row a round of purification and item."""
        return self._stacked(lambda each: each.history)

    @property
    def bundles(self) -> pl.DataFrame | None:
        """A row a bundle."""
        return self._stacked(lambda each: each.bundles)

    @property
    def settings(self) -> Mapping[str, Any]:
        """The options as they were resolved."""
        return self._only.settings

    @property
    def anchors(self) -> tuple[str, ...]:
        """The anchors of the deciding round."""
        return self._only.anchors

    @property
    def anchors_in_doubt(self) -> bool:
        """Whether those of any comparison are."""
        return any(each.anchors_in_doubt for each in self.comparisons)

    @property
    def sentences(self) -> dict[str, str]:
        """What was found on each item, in words."""
        return wording(self._only).item_sentences(self._only)

    @property
    def remarks(self) -> tuple[str, ...]:
        """What a reader must know about the whole analysis, in words."""
        return tuple(
            f"{title(each, self.axes)}: " * bool(self.axes) + text
            for each in self.comparisons
            for text in sentences(each.remarks)
        )

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The data check, then each comparison's notices, whose `values` name it among several."""
        return self.data.notices + tuple(
            replace(notice, values={**notice.values, **{k: each.key[k] for k in self.axes}})
            for each in self.comparisons
            for notice in each.all_notices
        )

    @cached_property
    def axes(self) -> list[str]:
        """Those of "scale", "focal" and "method" in which the comparisons differ."""
        return varying_axes(self.comparisons)

    @property
    def results(self) -> dict[str, Self]:
        """The result for each value of the first of `axes`."""
        names = (str(each.key[(*self.axes, "focal")[0]]) for each in self.comparisons)
        return {name: self[name] for name in dict.fromkeys(names)}

    def __getitem__(self, name: object) -> Self:
        for axis in (*self.axes, *AXES):
            if chosen := tuple(each for each in self.comparisons if each.key[axis] == str(name)):
                break
        else:
            raise KeyError(f"{name!r} is no scale, focal group or method of this result")
        part = replace(self, comparisons=chosen)
        if axis == "focal":
            study = self.study and self.study.comparison(name)
            data = replace(chosen[0].study, items=self.data.items, scale=self.data.scale)
            return replace(part, data=data, omnibus=None, study=study)
        if axis == "scale" and axis in self.axes:
            data = replace(self.data, items=chosen[0].study.items, scale=str(name))
            part = replace(part, data=data, study=self.study and self.study.scale(name))
        if self.omnibus is None or axis not in self.axes:
            return part
        return replace(part, omnibus=self.omnibus.filter(pl.col(axis) == str(name)).drop(axis))

    def blocks(self, spell: Spelling) -> list[Block]:
        if not self.axes:
            return wording(self._only).blocks(self._only, spell)
        return [data_check(self.data, spell), *overview(self.comparisons, self.omnibus, spell)]

    def _headline(self) -> str:
        if self.axes:
            return str(self.blocks(in_python)[1])
        return wording(self._only).headline(self._only)

    @property
    def _only(self) -> C:
        if self.axes:
            example = self.comparisons[0].key[self.axes[0]]
            raise InputError(
                f"This result has {len(self.comparisons)} comparisons, and each has its own.",
                f"Choose one, as in result[{example!r}].",
                option=self.axes[0],
            )
        return self.comparisons[0]

    def _stacked(self, pick: Callable[[C], pl.DataFrame | None]) -> pl.DataFrame | None:
        tables = [(each, table) for each in self.comparisons if (table := pick(each)) is not None]
        return stacked(tables, self.axes) if tables else None
