"""Text for a terminal or a notebook, in which users' names are never read as markup."""

import io
import math
import re
import shutil
from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Replace the control characters with which a name could steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def format_number(value: float | None, spec: str = ".2f") -> str:
    return "" if value is None or math.isnan(value) else format(value, spec)


def format_p(p: float | None) -> str:
    return "<.001" if p is not None and p < 0.001 else format_number(p, ".3f").removeprefix("0")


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
