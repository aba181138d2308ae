"""What a report says, before it becomes a page, a workbook or a Word file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from itemfair.errors import choose
from itemfair.report.blocks import Grid
from itemfair.results.figures import ItemFigures
from itemfair.results.study import StudySummary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """`name` is the figure's name in `.plot()` and in its file. `draw` takes an optional `ax`."""

    name: str
    title: str
    note: str
    draw: Callable[..., "Figure"]


@dataclass(frozen=True)
class Exhibit:
    """A table `of_items` has a row for each of the report's entries, in their order."""

    title: str
    grid: Grid
    note: str = ""
    of_items: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    bullets: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    tables: Sequence[Exhibit] = ()


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One item's finding. `row` is its place in the study, and `favours` a group's name.

    Results that were saved in format 1 have no `action`.
    """

    row: int
    item: str
    action: str | None
    finding: str
    sentence: str
    detail: str
    flagged: bool | None
    favours: str | None
    size: str | None
    effect: float | None
    interval: tuple[float | None, float | None]
    p: float | None


@dataclass(frozen=True)
class MethodsSection:
    """A paragraph for a paper, and its references with *italics* between stars."""

    text: str
    references: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Report:
    """`alerts` qualify every finding. `key_figures` are a number, its meaning and a detail.

    `entries` stand in the order in which a panel should read them, and `effect` is their unit.
    Without `figures` the items get no pictures. `sheets` are tables of numbers for the workbook.
    """

    study: StudySummary
    title: str
    headline: str
    alerts: Sequence[str]
    key_figures: Sequence[tuple[str, str, str]]
    answer: Sequence[str]
    sections: Sequence[Section]
    effect: str
    entries: Sequence[Entry]
    figures: ItemFigures | None
    item_plots: Mapping[str, Plot]
    guide: Mapping[str, str]
    methods: MethodsSection
    sheets: Mapping[str, pl.DataFrame]

    @property
    def plots(self) -> list[Plot]:
        return [plot for section in self.sections for plot in section.plots]


def find_plot(plots: Sequence[Plot], name: str) -> Plot:
    by_name = {plot.name: plot for plot in plots}
    return by_name[choose("name", name, by_name)]
