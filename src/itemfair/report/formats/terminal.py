"""Plain text for a terminal, in which users' names are never read as markup."""

import io
import shutil
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from itemfair.messages import for_output
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.phrases import printable

_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
"""Hyphens under the headings, as not every terminal has the characters for lines."""


def as_text(blocks: Iterable[Block]) -> str:
    """Join paragraphs and tables into plain text of the terminal's width."""
    page = io.StringIO()
    width = max(shutil.get_terminal_size((110, 24)).columns, 80)
    console = Console(file=page, width=width, color_system=None, force_jupyter=False)
    for block in filter(None, blocks):
        console.print(Text(printable(block)) if isinstance(block, str) else _table(block))
        console.print()
    return for_output("\n".join(line.rstrip() for line in page.getvalue().rstrip().splitlines()))


def _table(grid: Grid) -> Table:
    table = Table(box=_RULED, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in grid.headers:
        title, is_number = Text(printable(header)), header in grid.numbers
        table.add_column(title, justify="right" if is_number else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
