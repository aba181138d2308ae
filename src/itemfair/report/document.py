"""What a report says, before it becomes a page, a workbook or a Word file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from itemfair.data.study import Study
from itemfair.errors import choose
from itemfair.report.blocks import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from itemfair.detection.profiles import OptionShares, Profiles


@dataclass(frozen=True)
class Plot:
    """`name` is the figure's name in `.plot()` and in its file."""

    name: str
    title: str
    note: str
    draw: Callable[[], "Figure"]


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
    """One item's finding. `row` is its place in the study, and `favours` a group's name."""

    row: int
    item: str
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
    Without `profiles` the items get no pictures. `sheets` are tables of numbers for the workbook.
    """

    study: Study
    title: str
    headline: str
    alerts: Sequence[str]
    key_figures: Sequence[tuple[str, str, str]]
    answer: Sequence[str]
    sections: Sequence[Section]
    effect: str
    entries: Sequence[Entry]
    profiles: Callable[[], "Profiles"] | None
    options: Callable[[int], "OptionShares | None"]
    guide: Mapping[str, str]
    methods: MethodsSection
    sheets: Mapping[str, pl.DataFrame]

    @property
    def plots(self) -> list[Plot]:
        return [plot for section in self.sections for plot in section.plots]

    def item_plot(self, entry: Entry) -> Plot:
        """The picture on an item's card, named by the item's place in the study."""
        from itemfair.report.plots.curves import plot_item

        assert self.profiles is not None
        drawn = partial(plot_item, self.study, self.profiles(), entry)
        return Plot(f"item-{entry.row + 1}", entry.item, entry.sentence, drawn)


def draw(plots: Sequence[Plot], name: str) -> "Figure":
    by_name = {plot.name: plot for plot in plots}
    return by_name[choose("The plot's name", name, by_name)].draw()
