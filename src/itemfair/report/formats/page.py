"""report.html: one file that loads nothing and holds no person's data."""

import hashlib
import html
import re
from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import itemfair
from itemfair.data.reading.item_text import ItemText
from itemfair.report.document import Report
from itemfair.report.plots import figures as fig
from itemfair.report.plots.curves import CARD_SIZE, card_images
from itemfair.report.sections import describe_cards
from itemfair.report.text.phrases import comparison, group_names, printable
from itemfair.storage.rerun import Run, command_line, python_code


def templates() -> Environment:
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


def page(report: Report, run: Run, item_text: ItemText) -> str:
    environment = templates()
    script = environment.get_template("sort.js").render()
    study = report.study
    return environment.get_template("report.html").render(
        report=report,
        study=study,
        comparison=comparison(study),
        groups=list(group_names(study).values()),
        colours=fig.GROUP_COLOURS,
        item_text=item_text,
        pictures=_pictures(report),
        command=command_line(run),
        python=python_code(run),
        version=itemfair.__version__,
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _pictures(report: Report) -> dict[str, Any] | None:
    if report.profiles is None:
        return None
    profiles = report.profiles()
    rows = [entry.row for entry in report.entries if entry.flagged is not None]
    frames, curves = card_images(report.study, profiles, rows)
    size = [round(72 * inches) for inches in CARD_SIZE]
    note = describe_cards(report.study, profiles)
    return {"frames": frames, "curves": curves, "size": size, "note": note}


def _data_address(svg: bytes) -> str:
    """A hundredth of a point is finer than any printer, and the digits beyond are half the file."""
    text = svg.decode()
    text = text[text.index("<svg") :]
    text = re.sub(r'<path d="[^"]*"', lambda path: _shortened(path[0]), text)
    return "data:image/svg+xml;base64," + b64encode(text.encode()).decode()


def _shortened(path: str) -> str:
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path).split())
