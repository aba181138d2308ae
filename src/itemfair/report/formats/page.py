"""report.html: one file that loads nothing and holds no person's data."""

import hashlib
import html
import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import itemfair
from itemfair.data.reading.item_text import ItemText
from itemfair.report.document import Report
from itemfair.report.plots import figures as fig
from itemfair.report.plots.curves import CARD_SIZE, card_images
from itemfair.report.text.phrases import comparison, group_names, printable
from itemfair.results.figures import FEWEST_PEOPLE, ItemFigures
from itemfair.storage.rerun import Run, command_line, python_code


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("itemfair.report.formats"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "svg": _data_address,
        "drawn": lambda plot: fig.image(plot.draw(), "svg"),
        "italics": lambda text: Markup(re.sub(r"\*(.+?)\*", r"<i>\1</i>", html.escape(text))),
    }
    return environment


def write_page(template: str, path: Path, **content: Any) -> None:
    text = _templates().get_template(template).render(version=itemfair.__version__, **content)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_report(report: Report, run: Run, item_text: ItemText, path: Path) -> None:
    script = _templates().get_template("sort.js").render()
    rows = [entry.row for entry in report.entries if entry.flagged is not None]
    frames, curves = card_images(report.figures, rows) if report.figures else ({}, {})
    size, note = [round(72 * inches) for inches in CARD_SIZE], _describe_cards(report.figures)
    pictures = {"frames": frames, "curves": curves, "size": size, "note": note}
    write_page(
        "report.html",
        path,
        report=report,
        study=report.study,
        comparison=comparison(report.study),
        groups=list(group_names(report.study).values()),
        colours=fig.GROUP_COLOURS,
        item_text=item_text,
        pictures=pictures if rows else None,
        command=command_line(run),
        python=python_code(run),
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _describe_cards(figures: ItemFigures | None) -> str:
    if figures is None:
        return ""
    fitted, has_bands = figures.profiles.fitted, figures.profiles.bands is not None
    has_dots = figures.profiles.dots is not None
    applies = {
        "Lines are fitted curves.": fitted,
        f"Points are observed mean scores of {FEWEST_PEOPLE} or more people.": has_dots,
        "Where the bands part, the curves differ at the 5% level; among many items, some do so by "
        "chance.": has_bands and fitted,
        "Bands are approximate 95% intervals.": has_bands and not fitted,
        "Percentages are of those who answered, whatever their ability.": any(figures.answers),
    }
    return " ".join(sentence for sentence, holds in applies.items() if holds)


def _data_address(svg: bytes) -> str:
    """A hundredth of a point is finer than any printer, and the digits beyond are half the file."""
    text = svg.decode()
    text = text[text.index("<svg") :]
    text = re.sub(r'<path d="[^"]*"', lambda path: _shortened(path[0]), text)
    return "data:image/svg+xml;base64," + b64encode(text.encode()).decode()


def _shortened(path: str) -> str:
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path).split())
