"""Paragraphs and tables that belong to no medium yet, and their form in a notebook."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Grid:
    """A table of ready strings, for any medium. The columns named in `numbers` align right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Collection[str] = ()


Block = str | Grid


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
