"""The workbook in which a panel records its decisions. Text is never written as a formula."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from itemfair.data.reading.item_text import ItemText
from itemfair.report.document import Report
from itemfair.report.text.phrases import printable

DECISIONS = ("Keep", "Revise", "Drop", "Undecided")
_PANEL_COLUMNS = {"Decision": 12, "Reason": 40, "Reviewer": 16, "Date": 12}
_HIGHEST_ROW = 409
_P_FORMAT = '[<0.001]"<.001";0.000'
_CELL: Mapping[str, Any] = {"valign": "top", "text_wrap": True}
_HEADING = {**_CELL, "bold": True, "bottom": 2, "bg_color": "#E9ECEF"}
_WARNING = {**_CELL, "bold": True, "bg_color": "#FFE0B0"}


def write_workbook(report: Report, item_text: ItemText, path: Path) -> None:
    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        _review(book, report, item_text)
        _summary(book, report)
        for name, table in report.sheets.items():
            sheet = book.add_worksheet(name)
            _write_row(sheet, 0, table.columns, [book.add_format(_HEADING)] * table.width)
            for number, row in enumerate(table.rows(), 1):
                _write_row(sheet, number, row, [None] * table.width)
            sheet.set_column(0, table.width - 1, 18)
            sheet.freeze_panes(1, 1)


def _review(book: Any, report: Report, item_text: ItemText) -> None:
    sheet = book.add_worksheet("Review")
    plain, warning = book.add_format(_CELL), book.add_format(_WARNING)
    effect, p = (
        book.add_format({**_CELL, "num_format": f, "align": "center"})
        for f in ("+0.00;-0.00;0.00", _P_FORMAT)
    )
    to_fill = book.add_format(
        {**_CELL, "bg_color": "#FFFBE6", "border": 1, "border_color": "silver"}
    )
    columns = [
        ("Item", 14, plain),
        *((heading, 44 if heading.lower() == "text" else 16, plain) for heading in item_text),
        ("Action", 12, plain),
        ("Finding", 12, plain),
        ("Favours", 12, plain),
        ("Size", 7, plain),
        (report.effect[0].upper() + report.effect[1:], 14, effect),
        ("Deciding p", 10, p),
        ("In words", 60, plain),
        *((heading, width, to_fill) for heading, width in _PANEL_COLUMNS.items()),
    ]
    headings, widths, styles = zip(*columns, strict=True)
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    for number, alert in enumerate(report.alerts):
        sheet.merge_range(number, 0, number, len(item_text) + 7, "", warning)
        _write_row(sheet, number, [alert], [warning])
        _fit_row(sheet, number, [alert], [sum(widths[: len(item_text) + 8])])
    top = len(report.alerts)
    _write_row(sheet, top, headings, [book.add_format(_HEADING)] * len(columns))
    _fit_row(sheet, top, headings, widths)
    for number, entry in enumerate(report.entries, top + 1):
        about = [texts.get(entry.item) for texts in item_text.values()]
        found = [entry.finding, entry.favours, entry.size, entry.effect, entry.p, entry.sentence]
        cells = [entry.item, *about, entry.action, *found, *[None] * len(_PANEL_COLUMNS)]
        _write_row(sheet, number, cells, styles)
        _fit_row(sheet, number, cells, widths)
    last, decision = top + len(report.entries), len(columns) - len(_PANEL_COLUMNS)
    choices = {"validate": "list", "source": list(DECISIONS)}
    sheet.data_validation(top + 1, decision, last, decision, choices)
    sheet.autofilter(top, 0, last, len(columns) - 1)
    # Many alerts, once frozen, would leave no room for the items.
    sheet.freeze_panes(top + 1 if top <= 2 else 0, 1)
    sheet.repeat_rows(top)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _summary(book: Any, report: Report) -> None:
    sheet = book.add_worksheet("Summary")
    widths = (18, 110)
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    styles = [book.add_format({**_CELL, "bold": True}), book.add_format(_CELL)]
    rows = [
        *(("Read this first", alert) for alert in report.alerts),
        ("Result", report.headline),
        *((number, f"{meaning}. {detail}") for number, meaning, detail in report.key_figures),
        *(("", text) for text in report.answer),
        *report.guide.items(),
        *(("Data check" * (k == 0), each.text) for k, each in enumerate(report.study.notices)),
        ("Methods", report.methods.text),
    ]
    for number, row in enumerate(rows):
        _write_row(sheet, number, row, styles)
        _fit_row(sheet, number, row, widths)


def _fit_row(sheet: Any, row: int, values: Iterable[Any], widths: Sequence[int]) -> None:
    """Not every spreadsheet makes a row as high as its wrapped text."""
    lines = [
        sum(len(textwrap.wrap(line, width - 2)) or 1 for line in value.splitlines())
        for value, width in zip(values, widths, strict=True)
        if isinstance(value, str)
    ]
    sheet.set_row(row, min(15 * max(lines) + 4, _HIGHEST_ROW))


def _write_row(sheet: Any, row: int, values: Iterable[Any], styles: Sequence[Any]) -> None:
    for column, (value, style) in enumerate(zip(values, styles, strict=True)):
        if value is None or value != value:
            sheet.write_blank(row, column, None, style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        elif isinstance(value, int | float) and math.isfinite(value):
            sheet.write_number(row, column, value, style)
        else:
            text = printable(str(value))
            # XlsxWriter takes text between <r> and </r> for ready XML.
            sheet.write_string(row, column, text + " " * text.endswith("</r>"), style)
