"""The files that present a report, by format. Their libraries load only when they are written."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from itemfair.data.names import Names, choose_several
from itemfair.data.reading.item_text import ItemText
from itemfair.errors import InputError, opt
from itemfair.report.document import Report
from itemfair.storage.folder import Writer
from itemfair.storage.rerun import Run

DOCUMENTS = {"html": "report.html", "xlsx": "review.xlsx", "docx": "tables.docx"}
IMAGES = ("svg", "png")
WITH_ITEM_TEXT = frozenset(("html", "xlsx"))
DEFAULT_FORMATS = ("html", "xlsx")


def choose_formats(
    report: bool = True, formats: Names | None = None, item_text: object = None
) -> tuple[str, ...]:
    if not report and formats is not None:
        raise InputError(f"{opt('formats')} has no effect without a report.", "Leave it out.")
    chosen: tuple[str, ...] = DEFAULT_FORMATS if report else ()
    if formats is not None:
        known = (*DOCUMENTS, *IMAGES)
        named = set(choose_several("formats", formats, (*known, "all")))
        chosen = tuple(name for name in known if named & {name, "all"})
    if item_text is not None and WITH_ITEM_TEXT.isdisjoint(chosen):
        raise InputError(
            f"{opt('item_text')} appears only in the formats html and xlsx.", "Ask for one."
        )
    return chosen


def report_writers(
    report: Report, run: Run, formats: Sequence[str], item_text: ItemText
) -> dict[str, Writer]:
    """Images are made of the report's figures and of each flagged item."""

    def html(path: Path) -> None:
        from itemfair.report.formats.page import write_report

        write_report(report, run, item_text, path)

    def xlsx(path: Path) -> None:
        from itemfair.report.formats.workbook import write_workbook

        write_workbook(report, item_text, path)

    def docx(path: Path) -> None:
        from itemfair.report.formats.word import write_word

        write_word(report, path)

    documents = {"html": html, "xlsx": xlsx, "docx": docx}
    writers: dict[str, Writer] = {DOCUMENTS[f]: documents[f] for f in formats if f in DOCUMENTS}
    if kinds := [kind for kind in formats if kind in IMAGES]:
        flagged = {entry.item for entry in report.entries if entry.flagged}
        plots = report.plots + [p for item, p in report.item_plots.items() if item in flagged]
        for plot, kind in product(plots, kinds):
            writers[f"figure-{plot.name}.{kind}"] = partial(write_image, plot.draw, kind)
    return writers


def page_writer(template: str, **content: Any) -> Writer:
    def write(path: Path) -> None:
        from itemfair.report.formats.page import write_page

        write_page(template, path, **content)

    return write


def write_image(draw: Callable[[], Any], kind: str, path: Path) -> None:
    from itemfair.report.plots.figures import image

    path.write_bytes(image(draw(), kind))
