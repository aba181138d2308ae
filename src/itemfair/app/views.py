"""The parts of the page that show what the library returned. Every name goes in as text."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence

from htmltools import Tag, TagChild, TagList, tags

from itemfair.app import jobs
from itemfair.app.fields import PRESETS, as_label
from itemfair.data.names import counted, people
from itemfair.data.reading.preview import ColumnPreview, Preview
from itemfair.messages import sentences
from itemfair.report.blocks import Block, Grid
from itemfair.report.formats.writers import DOCUMENTS
from itemfair.report.plots.figures import short
from itemfair.simulation.demo import SIMULATED

_MAIN_FILES = {
    jobs.ARCHIVE: "Everything (zip)",
    DOCUMENTS["html"]: "Report",
    DOCUMENTS["xlsx"]: "Excel workbook",
    DOCUMENTS["docx"]: "Word tables",
    jobs.DEMO_FILE: "The simulated data",
}


def preview(reading: jobs.Reading, found: Preview) -> TagList:
    size = f"{people(found.n_people)} and {counted(len(found.columns), 'column')}"
    notices = [*found.notices, *[SIMULATED] * reading.is_demo]
    notes = [f"{reading.file.name} has {size}.", *sentences(notices, as_label)]
    rows = [[short(cell, 30) for cell in row] for row in found.first_rows]
    return TagList(
        tags.p(" ".join([*notes, "The first rows:"])), _table(Grid([*found.columns], rows))
    )


def column_name(name: str, column: ColumnPreview) -> str:
    return f"{name}: {short(column.title, 50)}" if column.title else name


def column_row(name: str, column: ColumnPreview) -> TagList:
    return TagList(column_name(name, column), " ", tags.small(column.summary))


def suggestions(sets: Mapping[str, Sequence[str]], n_ticked: int) -> Tag:
    def button(label: str, names: Sequence[str]) -> Tag:
        look = "btn btn-sm btn-outline-primary"
        return tags.button(label, type="button", class_=look, data_tick=json.dumps(names))

    return tags.div(
        tags.b(f"{n_ticked:,} ticked"),
        button("Clear", []),
        *(button(f"Tick {title} ({len(names):,})", names) for title, names in sets.items()),
        class_="buttons",
    )


def design_hint(preset: str) -> Tag:
    return tags.p(
        f"This file has the weights of {PRESETS[preset]}, which are not in use. ",
        tags.button("Use them", type="button", class_="btn btn-sm btn-primary", data_design=preset),
        class_="alert alert-warning",
    )


def checked(found: jobs.Checked) -> TagList:
    check = tags.ul(*map(tags.li, found.check))
    return TagList(tags.h3("Data check"), check, *map(_balance, found.balances))


def _balance(balance: jobs.BalanceCheck) -> TagList:
    section = balance.section
    figures = [
        tags.figure(
            tags.img(src="data:image/svg+xml;base64," + b64encode(svg).decode(), alt=caption),
            tags.figcaption(caption, class_="hint"),
        )
        for caption, svg in balance.figures.items()
    ]
    verdict = tags.p("The groups are balanced.", class_="alert alert-success")
    if balance.problems:
        verdict = tags.div(
            tags.b("The groups are not balanced, so no item can get a verdict."),
            *map(tags.div, balance.problems),
            class_="alert alert-danger",
        )
    return TagList(
        tags.h3("Balance"),
        tags.p(section.title),
        verdict,
        *map(tags.p, section.paragraphs),
        tags.div(*figures, class_="fields"),
        *(tags.details(tags.summary(t.title), _table(t.grid), t.note) for t in section.tables),
    )


def results(found: jobs.Finished, address: Callable[[str], str]) -> TagList:
    """`address` gives the address of a file."""

    def download(name: str, label: str, look: str | None = None) -> Tag:
        return tags.a(label, href=address(name), download=name, class_=look)

    main = [
        download(
            name, label, "btn btn-primary" if name == jobs.ARCHIVE else "btn btn-outline-primary"
        )
        for name, label in _MAIN_FILES.items()
        if name in found.files and not (found.overview and name == DOCUMENTS["html"])
    ]
    others = tags.div(*(download(name, name) for name in found.files), class_="buttons")
    reports = [_report(title, address(name)) for title, name in found.reports.items()]
    if found.overview:
        reports = [
            tags.details(tags.summary(f"Full report: {title}"), report)
            for title, report in zip(found.reports, reports, strict=True)
        ]
    return TagList(
        tags.div(tags.b("Download"), *main, class_="buttons"),
        tags.p("Nothing is saved until you download it.", class_="hint mb-2"),
        tags.details(tags.summary("Single files"), others),
        tags.details(
            tags.summary("The same analysis as a command or in Python"),
            tags.p("Run it in the folder that holds your files.", class_="hint"),
            found.command and _code("command", "Copy the command", found.command),
            _code("python", "Copy the Python", found.python),
            tags.p(
                download(jobs.SPECIFICATION, "Download the saved specification"),
                f", and repeat the analysis with: itemfair run {jobs.SPECIFICATION}",
                class_="mt-3",
            ),
        ),
        *map(_block, found.overview),
        *reports,
    )


def _report(title: str, address: str) -> Tag:
    return tags.div(
        tags.a("Open the report in a new tab", href=address, target="_blank"),
        tags.iframe(src=address, title=title or "Report", sandbox="allow-scripts", loading="lazy"),
        class_="report",
    )


def _code(name: str, label: str, text: str) -> TagList:
    return TagList(
        tags.pre(text, id=name),
        tags.button(label, type="button", class_="btn btn-sm btn-outline-primary", data_copy=name),
    )


def _block(block: Block) -> TagChild:
    return tags.p(block) if isinstance(block, str) else _table(block)


def _table(grid: Grid) -> Tag:
    head = tags.thead(tags.tr(*map(tags.th, grid.headers)))
    body = tags.tbody(*(tags.tr(*map(tags.td, row)) for row in grid.rows))
    return tags.div(tags.table(head, body, class_="table table-sm"), class_="scroll", tabindex=0)
