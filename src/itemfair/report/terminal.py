"""Text for a terminal or a notebook, in which users' names are never read as markup."""

import io
import math
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from itemfair.data.names import listing
from itemfair.stats.pvalues import ADJUSTMENTS

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Replace the control characters with which a name could steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def format_number(value: float | None, spec: str = "z.2f") -> str:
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


@dataclass(frozen=True)
class Grid:
    """A table of ready strings, for any medium. The columns named in `numbers` align right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Collection[str] = ()


Block = str | Grid


def as_text(blocks: Iterable[Block]) -> str:
    return render(
        *(
            block
            if isinstance(block, str)
            else text_table(block.headers, block.rows, right=block.numbers)
            for block in blocks
        )
    )


def as_html(blocks: Iterable[Block]) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    def markup(block: Block) -> str:
        if isinstance(block, str):
            return "<p>" + escape(block).replace("\n", "<br>") + "</p>"
        body = "".join(cells("td", row) for row in block.rows)
        return f"<table><thead>{cells('th', block.headers)}</thead><tbody>{body}</tbody></table>"

    # The classes keep a notebook's MathJax away from names with dollar signs.
    content = "".join(markup(block) for block in blocks if block)
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def describe_level(settings: Mapping[str, Any]) -> str:
    level = f"{settings['alpha']:g}".removeprefix("0")
    return f"{ADJUSTMENTS[settings['adjust']]} p < {level}"


def grouped_notes(table: pl.DataFrame) -> list[str]:
    """Each note of an item table once, with the items that it concerns."""
    concerned: dict[str, list[str]] = {}
    for item, note in table.select("item", "note").iter_rows():
        for part in filter(None, note.split("; ")):
            concerned.setdefault(part, []).append(item)
    return [
        f"{'All items' if len(items) == table.height else listing(items)}: {note}."
        for note, items in concerned.items()
    ]
