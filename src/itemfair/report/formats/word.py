"""The methods, tables and figures as a Word file in APA style."""

import io
from pathlib import Path
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt

from itemfair.report.blocks import Grid
from itemfair.report.document import Report
from itemfair.report.plots import figures as fig
from itemfair.report.text.phrases import printable

_TEXT_WIDTH, _MOST_HEIGHT = 6.5, 7.0
_CELL_STYLE = "TableText"


def write_word(report: Report, path: Path) -> None:
    document = Document()
    about = document.core_properties
    about.title, about.author, about.comments = report.title, "", ""
    body = document.styles["Normal"]
    body.font.name, body.font.size = "Times New Roman", Pt(12)
    body.paragraph_format.line_spacing, body.paragraph_format.space_after = 2, Pt(0)
    cells = document.styles.add_style(_CELL_STYLE, WD_STYLE_TYPE.PARAGRAPH)
    cells.base_style, cells.font.size, cells.paragraph_format.line_spacing = body, Pt(10), 1.15
    for section in document.sections:
        section.left_margin = section.right_margin = Inches(1)

    answer = [report.headline, *report.answer] if report.answer else []
    figures = [
        f"{' '.join(parts[:2])} ({parts[2]})." for parts in report.key_figures[1:] if parts[2]
    ]
    _heading(document, "Method")
    _paragraph(document, report.methods.text)
    _heading(document, "Results")
    for text in (*report.alerts, *answer[:1], *figures, *answer[1:]):
        _paragraph(document, text, bold=text in report.alerts)
    if report.methods.references:
        _heading(document, "References").paragraph_format.page_break_before = True
    for reference in report.methods.references:
        paragraph = document.add_paragraph()
        layout = paragraph.paragraph_format
        layout.left_indent, layout.first_line_indent = Inches(0.5), Inches(-0.5)
        for number, part in enumerate(reference.split("*")):
            paragraph.add_run(part).italic = number % 2 == 1

    tables = [table for section in report.sections for table in section.tables]
    for number, table in enumerate(tables, 1):
        _caption(document, f"Table {number}", table.title)
        _table(document, table.grid)
        _note(document, table.note)
    for number, plot in enumerate(report.plots, 1):
        _caption(document, f"Figure {number}", plot.title)
        figure = plot.draw()
        height = Inches(min(figure.get_figheight(), _MOST_HEIGHT))
        document.add_picture(io.BytesIO(fig.image(figure, "png")), height=height)
        _note(document, plot.note)
    document.save(str(path))


def _heading(document: Any, text: str) -> Any:
    paragraph = document.add_paragraph()
    paragraph.add_run(text).bold = True
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    return paragraph


def _paragraph(document: Any, text: str, *, bold: bool = False) -> None:
    paragraph = document.add_paragraph()
    paragraph.add_run(printable(text)).bold = bold
    paragraph.paragraph_format.first_line_indent = Inches(0.5)


def _caption(document: Any, number: str, title: str) -> None:
    first, second = document.add_paragraph(), document.add_paragraph()
    first.add_run(number).bold = True
    first.paragraph_format.page_break_before = True
    words = [
        word if len(word) < 4 and place else word[0].upper() + word[1:]
        for place, word in enumerate(title.split())
    ]
    second.add_run(" ".join(words)).italic = True


def _note(document: Any, text: str) -> None:
    if text:
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.space_before = Pt(6)
        paragraph.add_run("Note. ").italic = True
        paragraph.add_run(printable(text))


def _table(document: Any, grid: Grid) -> None:
    """Rules above and below the headings and below the last row, and no others."""
    lines = [
        [header[:1].upper() + header[1:] if header != "p" else header for header in grid.headers]
    ]
    lines += [list(row) for row in grid.rows]
    table = document.add_table(len(lines), len(grid.headers))
    table.autofit = False
    # A heading may wrap between its words, and a long cell anywhere.
    needs = [
        3 + max(*map(len, heading.split()), *(min(len(cell), 30) for cell in cells), 0)
        for heading, *cells in zip(*lines, strict=True)
    ]
    widths = [Inches(_TEXT_WIDTH * need / sum(needs)) for need in needs]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for number, (row, texts) in enumerate(zip(table.rows, lines, strict=True)):
        edges = ["top"] * (number == 0) + ["bottom"] * (number in (0, len(lines) - 1))
        for cell, text, header, width in zip(row.cells, texts, grid.headers, widths, strict=True):
            cell.width = width
            paragraph = cell.paragraphs[0]
            paragraph.add_run(printable(text))
            # Looking a style up by name costs more than the rest of the cell.
            paragraph._p.style = _CELL_STYLE
            if header in grid.numbers:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if edges:
                _rule(cell, edges)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))


def _rule(cell: Any, edges: list[str]) -> None:
    borders = OxmlElement("w:tcBorders")
    for edge in edges:
        borders.append(OxmlElement(f"w:{edge}", {qn("w:val"): "single", qn("w:sz"): "6"}))
    cell._tc.get_or_add_tcPr().append(borders)
