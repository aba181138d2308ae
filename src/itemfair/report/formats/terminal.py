"""Plain text for a terminal, in which users' names are never read as markup."""

import io
import shutil
from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from itemfair.report.blocks import Block
from itemfair.report.text.phrases import printable


def text_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[str] = ()
) -> Table:
    """A table of ready strings. The columns named in `right` are numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        justify = "right" if header in right else "left"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def render(*blocks: str | RenderableType) -> str:
    """Join paragraphs and tables into plain text of the terminal's width."""
    page = io.StringIO()
    width = max(shutil.get_terminal_size((110, 24)).columns, 80)
    console = Console(file=page, width=width, color_system=None, force_jupyter=False)
    for block in blocks:
        if block != "":
            console.print(Text(printable(block)) if isinstance(block, str) else block)
            console.print()
    return "\n".join(line.rstrip() for line in page.getvalue().rstrip().splitlines())


def as_text(blocks: Iterable[Block]) -> str:
    return render(
        *(
            block
            if isinstance(block, str)
            else text_table(block.headers, block.rows, right=block.numbers)
            for block in blocks
        )
    )
