"""What a report says, before it becomes a page, a workbook or a Word file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from itemfair.report.blocks import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """`name` is the figure's name in `.plot()` and in its file."""

    name: str
    title: str
    note: str
    draw: Callable[[], "Figure"]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    grids: Sequence[Grid] = ()
